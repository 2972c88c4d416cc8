"""`simulate` adds a whole cohort or nobody, and gives people the scores that shifts name."""

import pytest

from gazebias.experiments.visit import cohort
from gazebias.experiments.visit.cohort import simulate_cohort
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.template import create_study
from support.studies import command, set_backup_folder
from support.visits import SHORT

pytestmark = pytest.mark.slow


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(cohort, "cpu_count", lambda: 1)
    create_study(tmp_path / "study")
    return tmp_path / "study"


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_a_shift_by_a_column_that_no_session_has_leaves_nobody(study, task):
    shift = f"synthetic.{task}.shifts={{diet: {{a: {{}}, b: {{}}}}}}"
    shift = shift.replace("b: {}", "b: {log_tau: 1}" if task == "bandit" else "b: {lapse: 0.1}")
    with pytest.raises(GazebiasError, match="diet"):
        simulate_cohort(study, task, 3, overrides=[*SHORT, shift])
    assert read_register(study, "synthetic").people == {}
    assert not list(study.rglob("sub-*"))


def test_an_interruption_takes_away_only_what_it_had_added(study, tmp_path):
    (tmp_path / "drive").mkdir()
    set_backup_folder(study, tmp_path / "drive")
    simulate_cohort(study, "bandit", 1, overrides=SHORT)

    def state():
        folders = sorted([*tmp_path.rglob("sub-*"), *tmp_path.rglob("session.json")])
        return folders, read_register(study, "synthetic").people, command(study, "status")

    def stop_after_two(label, done, total):
        if done == 2:
            raise KeyboardInterrupt

    before = state()
    assert len(before[0]) == 4
    with pytest.raises(KeyboardInterrupt):
        simulate_cohort(study, "saccade", 3, overrides=SHORT, progress=stop_after_two)
    assert state() == before
    (folder,) = simulate_cohort(study, "saccade", 1, overrides=SHORT)
    assert folder.parent.name == "sub-s001"

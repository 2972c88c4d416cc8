"""`simulate` adds a whole cohort or nobody, and gives people the scores that shifts name."""

import pandas as pd
import pytest

from gazebias.experiments.visit import cohort
from gazebias.experiments.visit.cohort import scores_file, simulate_cohort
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


@pytest.mark.parametrize(("task", "parameter"), [("bandit", "log_tau"), ("saccade", "lapse")])
def test_a_shift_by_a_column_that_no_session_has_leaves_nobody(study, task, parameter):
    shift = f"synthetic.{task}.shifts={{diet: {{a: {{}}, b: {{{parameter}: 0.1}}}}}}"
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


def test_the_saved_score_is_the_one_that_moved_each_persons_choices(study):
    people = ["synthetic.bandit.model=m1+side", "synthetic.bandit.mean.log_tau=-9"]
    shift = "synthetic.bandit.shifts={age: {per_sd: {side: -10}}}"
    folders = simulate_cohort(
        study, "bandit", 3, overrides=[*SHORT, "bandit.main_trials=12", *people, shift]
    )
    ages = pd.read_csv(scores_file(study, "bandit"), index_col="participant")["age"]
    sides = [set(pd.read_csv(folder / "trials.csv")["choice"]) for folder in folders]
    assert (ages > 0.5).tolist() == [False, True, True] and abs(ages["s001"]) < 0.1
    assert sides == [{"left", "right"}, {"right"}, {"right"}]

    shift = "synthetic.saccade.shifts={age: {per_sd: {confirming: 0.2}}}"
    simulate_cohort(study, "saccade", 1, overrides=[*SHORT, shift])
    assert pd.read_csv(scores_file(study, "saccade"))["age"].tolist() == ages.tolist()

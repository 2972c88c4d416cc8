"""Sessions that earlier releases stored open whole. The files in tests/stored are never edited."""

import shutil
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.physiology import physiology_tables
from gazebias.sessions.session import read_info, read_sessions
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.storage.files import write_csv
from gazebias.sessions.storage.records import Episode
from gazebias.sessions.trials.rows import trial_table
from support.studies import back_up, command, contents, folder_of
from support.visits import visit

STORED = Path(__file__).parents[2] / "stored"
STUDIES = sorted(STORED.iterdir())


@pytest.fixture(params=STUDIES, ids=lambda study: study.name)
def study(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "study")


def test_both_tasks_open_with_every_record_sample_and_trial(study, tmp_path):
    sessions = read_sessions(study)
    assert [session.name for session in sessions][:2] == ["bandit-1", "saccade-1"]
    assert len(sessions) == len(list(study.glob("data/synthetic/*/*/journal.jsonl")))
    for session in sessions:
        assert len(session.records) == (session.folder / "journal.jsonl").read_bytes().count(b"\n")
        assert session.info.study == load_settings(study)[0]
        assert (
            session.info.cell
            == read_register(study, "synthetic").people[session.info.participant].cell
        )
        episodes = session.all(Episode)
        stored_samples = len(pd.read_parquet(session.folder / "samples"))
        assert sum(len(session.samples(episode)) for episode in episodes) == stored_samples
        assert replay_session(session).confirmed == sum(e.result is not None for e in episodes)

        then = pd.read_csv(session.folder / "trials.csv").drop(columns="format_version")
        # Landings are measured again from the samples (tests/analysis/saccade/test_landings.py).
        then = then.drop(columns=then.filter(regex="^(landing_ms|in_flight|late_changes)").columns)
        write_csv(tmp_path / "now.csv", trial_table(session))
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "now.csv")[then.columns], then)
        paid = pd.read_json(session.folder / "payment.json", typ="series", dtype=False)
        assert pay_for(session).total == Decimal(paid["total"])


@pytest.mark.slow
def test_their_checksums_hold_and_the_study_can_go_on(study):
    assert visit(study, "bandit", resume=True).is_finished
    assert visit(study, None).name == "saccade-2"
    visit(study, "bandit", participant="009")
    back_up(study)
    command(study, "rename", "--participant", "007", "--to", "070", "--yes")
    command(study, "status", "--verify")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["format-1-release-0.4.0", "format-1-identities"])
def test_a_rename_an_exclusion_a_discard_and_a_withdrawal_stand(name, tmp_path):
    study = shutil.copytree(STORED / name, tmp_path / "study")
    before = contents(study)
    text = command(study, "status", "--verify")
    assert contents(study) == before
    assert "2 included, 1 excluded, 1 withdrawn. Sessions: 2 done, 2 partial" in text
    assert "Excluded: 011 (no valid calibration)" in text
    assert "paid now" not in command(study, "pay", "--participant", "007")
    assert visit(study, None, participant="008", resume=True).is_finished
    # The newcomer takes the excluded person's place, with the conditions that it had.
    command(study, "run", "bandit", "--participant", "013", "--headless")
    newcomer = read_info(folder_of(study, "013"))
    assert newcomer.cell == read_register(study, "synthetic").people["011"].cell
    assert set(gather([study], Selection()).trials["bandit"]["participant"]) == {
        "007",
        "008",
        "013",
    }
    command(study, "withdraw", "--participant", "007", "--yes")
    assert not list(study.rglob("sub-007"))
    command(study, "status", "--verify")


def test_markers_and_a_persons_fields_are_read_as_they_were_stored(tmp_path):
    study = shutil.copytree(STORED / "format-1-release-0.5.0", tmp_path / "study")
    fields = read_register(study, "synthetic").people["007"].fields
    assert fields == {"consent": "yes", "age": "24", "anxiety": "7"}
    for session in read_sessions(study):
        for name in ("markers.csv", "marker_codes.csv"):
            then = pd.read_csv(session.folder / name).drop(columns="format_version")
            write_csv(tmp_path / name, physiology_tables(session)[name].round(3))
            pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name)[then.columns], then)


def test_an_unfinished_session_is_continued_and_paid_the_difference(tmp_path):
    study = shutil.copytree(STORED / "format-1-release-0.3.1", tmp_path / "study")
    before = contents(folder_of(study, "008"))
    assert "008, bandit-1: fell asleep" in command(study, "status", "--verify")
    session = visit(study, None, participant="008", resume=True)
    after = contents(session.folder)
    assert after["journal.jsonl"].startswith(before["journal.jsonl"])
    assert all(after[name] == before[name] for name in before if name.startswith(("sam", "ses")))
    assert trial_table(session)["trial"].tolist() == list(range(1, 9))
    owed = pay_for(session).total - Decimal("10.00")
    assert f"GBP {owed} paid now" in command(study, "pay", "--participant", "008")
    command(study, "status", "--verify")


@pytest.mark.slow
def test_the_same_seed_gives_the_allocation_and_schedules_of_release_0_4_0(tmp_path):
    stored = STORED / "format-1-release-0.4.0"
    for name in ("study.yaml", "rig.yaml"):
        shutil.copy(stored / name, tmp_path)
    # 008 was run as 080, and a session's seed follows from the ID that it was run under.
    for run_as, stored_as in (("007", "007"), ("080", "008"), ("011", "011")):
        command(tmp_path, "run", "bandit", "--participant", run_as, "--headless")
        now, then = read_info(folder_of(tmp_path, run_as)), read_info(folder_of(stored, stored_as))
        assert (now.cell, now.seed, now.schedule) == (then.cell, then.seed, then.schedule)

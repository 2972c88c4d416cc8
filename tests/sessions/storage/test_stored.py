"""Sessions that earlier releases stored open whole. The files in tests/stored are never edited."""

import shutil
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest

from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.session import read_sessions
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.storage.files import write_csv
from gazebias.sessions.storage.records import Episode
from gazebias.sessions.trials.rows import trial_table
from support.visits import visit

STUDIES = sorted((Path(__file__).parents[2] / "stored").iterdir())


@pytest.fixture(params=STUDIES, ids=lambda study: study.name)
def study(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "study")


def test_both_tasks_open_with_every_record_sample_and_trial(study, tmp_path):
    sessions = read_sessions(study)
    assert [session.name for session in sessions] == ["bandit-1", "saccade-1"]
    for session in sessions:
        assert len(session.records) == (session.folder / "journal.jsonl").read_bytes().count(b"\n")
        assert session.info.study == load_settings(study)[0]
        assert session.info.cell == read_register(study, "synthetic").people["007"].cell
        episodes = session.all(Episode)
        stored_samples = len(pd.read_parquet(session.folder / "samples"))
        assert sum(len(session.samples(episode)) for episode in episodes) == stored_samples
        assert replay_session(session).confirmed == len(episodes)

        then = pd.read_csv(session.folder / "trials.csv").drop(columns="format_version")
        # Landings are measured again from the samples (tests/sessions/trials/test_landings.py).
        then = then.drop(columns=then.filter(regex="^(landing_ms|in_flight|late_changes)").columns)
        write_csv(tmp_path / "now.csv", trial_table(session))
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "now.csv")[then.columns], then)
        paid = pd.read_json(session.folder / "payment.json", typ="series", dtype=False)
        assert pay_for(session).total == Decimal(paid["total"])


def test_their_checksums_hold_and_the_study_can_go_on(study):
    assert visit(study, "bandit", resume=True).is_finished
    assert visit(study, None).name == "saccade-2"

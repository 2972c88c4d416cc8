import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from gazebias.analysis.measures import GazeTable, Measure
from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.derived import write_derived_tables
from gazebias.analysis.study.export import export_bids
from gazebias.analysis.study.measured import with_measures
from gazebias.analysis.study.review import review_session, with_completed_measures
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.session import Session, read_session
from gazebias.sessions.storage.files import plain
from gazebias.sessions.storage.records import Episode

FIRST_RELEASE = Path(__file__).parents[2] / "stored/format-1"


def measures_of(session):
    return [plain(episode.measures) for episode in session.all(Episode)]


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_the_samples_alone_give_what_the_run_stored(request, task):
    session = request.getfixturevalue(task)
    records = [
        record.model_copy(update={"measures": {}}) if isinstance(record, Episode) else record
        for record in session.records
    ]
    assert any(measures_of(session))
    assert measures_of(with_measures(replace(session, records=records))) == measures_of(session)


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_no_sample_is_read_for_a_measure_that_the_journal_holds(request, task, monkeypatch):
    session = request.getfixturevalue(task)
    monkeypatch.setattr(Session, "samples", lambda *_: pytest.fail("Samples were read."))
    assert measures_of(with_measures(session)) == measures_of(session)


@pytest.mark.parametrize("release", ["", "-release-0.2", "-conditions", "-release-0.4.0"])
def test_a_report_gets_the_whole_table_of_old_sessions_from_its_reviews(release, tmp_path):
    study = shutil.copytree(f"{FIRST_RELEASE}{release}", tmp_path / "study")
    data = gather([study], Selection(), journals_alone=True)
    assert data.trials["bandit"]["left_choice_dwell"].isna().all()
    reviews = [review_session(session.folder) for session in data.sessions]
    for task, whole in gather([study], Selection()).trials.items():
        of_task = [review for review in reviews if review.info.task == task]
        pd.testing.assert_frame_equal(with_completed_measures(data.trials[task], of_task), whole)


@pytest.mark.slow
def test_a_new_measure_and_a_new_table_cover_a_session_of_the_first_release(tmp_path, monkeypatch):
    def fixation_counts(trials):
        rows = [(trial.episode.plan["trial"], len(trial.fixations.start_ms)) for trial in trials]
        return pd.DataFrame(rows, columns=["trial", "count"])

    # This design leaves the column left_shown_ms empty, so it can stand in for a new one.
    counting = Measure(lambda trial: {"left_shown_ms": len(trial.samples)}, key="left_shown_ms")
    task = ANALYSED_TASKS["bandit"]
    measures = task.measures._replace(
        of_trial=(*task.measures.of_trial, counting), tables={"counts": GazeTable(fixation_counts)}
    )
    monkeypatch.setitem(ANALYSED_TASKS, "bandit", task._replace(measures=measures))
    study = shutil.copytree(FIRST_RELEASE, tmp_path / "study")
    session = read_session(study / "data/synthetic/sub-007/bandit-1")
    completed = [episode for episode in session.episodes("bandit") if episode.result]
    expected = [len(session.samples(episode)) for episode in completed]

    write_derived_tables(session)
    export_bids(study, tmp_path / "bids")
    for table in (
        gather([session.folder], Selection()).trials["bandit"],
        pd.read_csv(session.folder / "trials.csv"),
        pd.read_csv(next((tmp_path / "bids").rglob("sub-007*bandit_beh.tsv")), sep="\t"),
    ):
        assert pd.to_numeric(table["left_shown_ms"]).dropna().tolist() == expected
    counts = review_session(session.folder).gaze_tables["counts"]
    assert list(counts) == ["participant", "visit", "trial", "count"]
    assert (counts["count"] > 0).sum() == len(completed)
    assert replay_session(session).differences == []

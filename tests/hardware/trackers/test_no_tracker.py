"""`--tracker none`: real choices, with gaze missing everywhere and zero nowhere."""

import json
import math
from types import SimpleNamespace

import pandas as pd
import pytest

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.export import export_bids
from gazebias.analysis.study.methods.section import methods_section
from gazebias.analysis.study.review import review_session
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.replay import replay_session
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Episode
from support.device_lsl import room_with
from support.visits import SHORT, trials_csv

NO_DEVICE = SimpleNamespace(attach=lambda *_: None)


def play(folder, task="bandit", *changes, participant="1", tracker="none"):
    request = VisitRequest(folder, participant, task, tracker=tracker, overrides=SHORT + changes)
    return run_visit(request, make_equipment=room_with(NO_DEVICE))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    create_study(folder)
    return SimpleNamespace(folder=folder, session=play(folder))


def test_the_session_is_real_paid_and_replayed_without_gaze(study):
    session, trials = study.session, trials_csv(study.session)
    assert session.is_finished and session.info.source == "real"
    assert {episode.kind for episode in session.all(Episode)} == {"bandit"}
    assert trials["choice"].notna().all() and not trials["gaze_gated"].any()
    assert trials.filter(regex="dwell|drift|look|pupil").isna().all(axis=None)
    main = trials[trials["practice"] == 0]
    won = main["left_reward"].where(main["choice"] == "left", main["right_reward"]).sum()
    assert pay_for(session).rewards == won
    assert replay_session(session).differences == []


def test_its_quality_is_usable_and_has_no_figure_of_gaze(study):
    review = review_session(study.session.folder)
    assert review.problems == []
    for name in ("missing_share", "invalid_share", "set_rate_hz", "precision_rms_deg"):
        assert math.isnan(review.quality.summary[name])
    page = (study.session.folder / "quality.html").read_text(encoding="utf-8")
    assert "gaze was not recorded" in page and "Samples lost" not in page


def test_the_methods_claim_no_gaze(study):
    data, reviews = gather([study.folder], Selection()), [review_session(study.session.folder)]
    methods = methods_section(data, reviews, Study(), {"bandit": {}}).results["methods"]
    text = " ".join(methods["bandit"].values())
    assert "No eye tracker was used" in text
    for claim in ("gaze had rested", "Dwell was", "Fixations were", "accuracy", "waived"):
        assert claim not in text


def test_its_export_has_choices_and_events_but_no_gaze(study, tmp_path):
    export_bids(study.folder, tmp_path)
    assert not list(tmp_path.rglob("*physio*"))
    (table,) = tmp_path.rglob("*_beh.tsv")
    assert pd.read_csv(table, sep="\t")["left_dwell"].isna().all()
    (events,) = tmp_path.rglob("*_events.tsv")
    assert pd.read_csv(events, sep="\t")["onset"].is_monotonic_increasing
    assert "without an eye tracker: 1" in (tmp_path / "README").read_text(encoding="utf-8")
    description = json.loads((tmp_path / "dataset_description.json").read_bytes())
    assert "eye tracking" not in description["Keywords"]


def test_a_study_does_not_change_between_a_tracker_and_none_unasked(study):
    with pytest.raises(GazebiasError, match=r"protocol has changed.*Use --tracker none"):
        play(study.folder, participant="2", tracker="eyelink")


@pytest.mark.parametrize(
    ("task", "changes", "words"),
    [
        ("saccade", (), "eye movements choose the patches"),
        ("bandit", ("bandit.reveal=gaze",), "only while it is looked at"),
        ("bandit", ("bandit.blocks=2", "bandit.conditions={a: {}, b: {reveal: gaze}}"), "looked"),
    ],
)
def test_what_needs_gaze_is_refused_before_anything_is_stored(tmp_path, task, changes, words):
    create_study(tmp_path)
    with pytest.raises(GazebiasError, match=f"without a tracker.*{words}"):
        play(tmp_path, task, *changes)
    assert not (tmp_path / "data").exists()

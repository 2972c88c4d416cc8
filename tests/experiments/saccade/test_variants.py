"""Sessions with other numbers of saccades, a prior cue, a rating, and conditions by trial."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gazebias as gb
from gazebias.analysis.saccade.report.methods import procedure
from gazebias.analysis.saccade.trial_view import SACCADE_VIEW
from gazebias.analysis.study.review import review_sessions
from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.saccade.scenes import study_strength
from gazebias.experiments.saccade.trial import SaccadeTrial
from gazebias.experiments.visit.proofreading import first_session
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.columns import patch_columns
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import create_study
from gazebias.stimuli.scene import Phase
from support.amplifier import Amplifier, markers_csv
from support.fake_pylink_session import play_eyelink_session
from support.studies import command, folder_of
from support.visits import durations_ms, trials_csv, visit

FRAME_MS = 1000 / 120
MIXED = (
    "saccade.saccades=2",
    "saccade.trials_per_block=12",
    "saccade.states_match_probability=true",
    "saccade.conditions_by=trial",
    "saccade.conditions={sure: {prior_validity: 0.99, match_probability: 0.55}, "
    "rated: {confidence_levels: 5, match_probability: 0.9, viewing_ms: 400}}",
    "synthetic.saccade={lapse: 0, lapse_half_range: 0}",
    "synthetic.mistake_probability=0.25",
)


def drawn_trials(count, **saccade):
    context = Context(first_session(Study(saccade=saccade), Rig(), "saccade"), FRAME_MS, True)
    return [SaccadeTrial.draw(context, trial, 1, study_strength(context)) for trial in range(count)]


def test_the_papers_protocol_has_the_hash_and_the_trials_of_release_0_4_0(tmp_path):
    """That release wrote the file's columns, for the same seed and settings."""
    create_study(tmp_path, Study(seed=11))
    changes = "blocks=2", "trials_per_block=20", "training_trials=4", "fovea_test.trials=4"
    options = [f"--set=saccade.{change}" for change in changes]
    command(tmp_path, "simulate", "saccade", "--participants", 1, *options)
    then = pd.read_csv(Path(__file__).with_name("paper_trials_0.4.0.csv"))
    now = pd.read_csv(folder_of(tmp_path, "s001", "saccade-1") / "trials.csv")
    pd.testing.assert_frame_equal(now[then.columns], then)
    assert "fovea_5" not in now


def test_a_cue_is_right_as_often_as_it_states_and_changes_no_patch():
    cued = drawn_trials(1500, prior_validity=0.8)
    for prior in (-1, 1):
        is_right = [trial.category == prior for trial in cued if trial.prior == prior]
        assert np.mean(is_right) == pytest.approx(0.8, abs=0.045)
    for uncued, trial in zip(drawn_trials(20), cued, strict=False):
        assert uncued.model_dump() == trial.model_dump(exclude={"prior"})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("saccade.saccades=6", "saccades"),
        ("saccade.prior_validity=80", "prior_validity"),
        ("saccade.conditions={a: {saccades: 2}}", "cannot set saccades"),
        ("saccade={conditions_by: trial, trials_per_block: 1, conditions: {a: , b: }}", "Raise"),
        ("bandit.conditions_by=trial", "conditions_by"),
    ],
)
def test_a_design_that_cannot_be_run_is_refused(tmp_path, change, cause):
    with pytest.raises(GazebiasError, match=cause):
        load_settings(tmp_path, [change], required=False)


@pytest.mark.parametrize("saccades", [1, 5])
def test_every_saccade_is_played_stored_measured_and_replayed(tmp_path, saccades):
    changes = f"saccade.saccades={saccades}", "synthetic.mistake_probability=0"
    session = visit(tmp_path, "saccade", *changes)
    trials = trials_csv(session).query("aborted == 0")
    assert len(trials) == 8
    assert (trials.saccades_made == saccades).all()
    assert trials[[*patch_columns(saccades), f"landing_ms_{saccades}"]].notna().all(axis=None)
    assert f"skipped_{saccades + 1}" not in trials
    episode = session.episodes("saccade")[-1]
    assert [flip.phase for flip in episode.flips].count("cue") == saccades
    assert sorted(episode.plan["orientations"]) == sorted(trials.iloc[-1][patch_columns(saccades)])
    assert gb.read_fixations(tmp_path, "saccade")["view"].max() == saccades + 1
    assert replay_session(session).differences == []


def test_the_synthetic_participant_shifts_with_each_trials_condition(tmp_path):
    session = visit(
        tmp_path,
        "saccade",
        "saccade={saccades: 1, training_trials: 0, trials_per_block: 20, blocks: 2}",
        "saccade.fovea_test.trials=0",
        "saccade.conditions_by=trial",
        "saccade.conditions={toward: {}, away: {}}",
        "synthetic.mistake_probability=0",
        "synthetic.saccade={lapse: 0, lapse_half_range: 0, sigma_periphery: 0.2, shift_scale: 0}",
        "synthetic.saccade.shifts={condition: {toward: {confirming: 1}, away: {confirming: -1}}}",
    )
    trials = trials_csv(session).query("aborted == 0 and fovea_2 != skipped_1")
    agrees = (trials.fovea_2 == trials.fovea_1).groupby(trials.condition).mean()
    assert agrees.to_dict() == {"toward": 1, "away": 0}
    # Conditions of which nothing is to be said add no display.
    assert "prior" not in {flip.phase for flip in session.episodes("saccade")[0].flips}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A session that was stopped during a rating, and then resumed."""
    folder = tmp_path_factory.mktemp("mixed")
    amplifier, console, ratings = Amplifier(folder), OperatorConsole(), []

    def quit_in_a_rating(scene, _person, _at_ms):
        if scene.phase == Phase.RATING:
            ratings.append(scene)
            if len(ratings) == 9:
                console.request = Request.QUIT

    changes = (*MIXED, *amplifier.settings)
    stopped = visit(folder, "saccade", *changes, console=console, on_scene=quit_in_a_rating)
    assert not stopped.is_finished
    yield visit(folder, "saccade", *changes, resume=True)
    amplifier.unplug()


def answered(session):
    return [
        episode for episode in session.episodes("saccade") if "choice" in (episode.result or {})
    ]


def test_each_block_has_equal_shares_of_the_conditions_in_a_mixed_order(mixed):
    trials = trials_csv(mixed)
    assert trials.aborted.sum() > 2
    completed = trials.query("aborted == 0")
    assert completed.groupby(["block", "condition"]).size().tolist() == [1, 1, 6, 6, 6, 6]
    repeats = (completed.condition == completed.condition.shift()).mean()
    assert 0.2 < repeats < 0.8
    assert replay_session(mixed).differences == []
    assert pay_for(mixed).total == 10


def test_a_row_holds_its_own_conditions_values(mixed):
    trials = trials_csv(mixed).query("aborted == 0")
    is_cued = trials.condition == "sure"
    assert trials.prior.notna().equals(is_cued)
    assert trials.confidence.between(1, 5).equals(~is_cued)
    assert trials.prior_validity.eq(0.99).equals(is_cued)
    assert trials.match_probability.tolist() == np.where(is_cued, 0.55, 0.9).tolist()
    assert trials.match_stated.all()


def test_the_screen_says_what_the_plan_does_and_feedback_waits_for_the_rating(mixed):
    words = {1: "Leans right: 99%", -1: "Leans left: 99%", None: "No clue"}
    for episode in answered(mixed):
        cue, notice = (item.value for item in episode.flips[1].drawn)
        assert cue == words[episode.plan.get("prior")]
        assert ("55%" if episode.plan["condition"] == "sure" else "90%") in notice
        assert durations_ms(episode)[1] == ("prior", pytest.approx(1000, abs=FRAME_MS))
        phases = [flip.phase for flip in episode.flips]
        after_answer = phases[phases.index("answer") + 1]
        assert (after_answer == "rating") == (episode.plan["condition"] == "rated")


def test_the_synthetic_participant_follows_a_sure_cue_and_is_sure_of_clear_patches(mixed):
    trials = trials_csv(mixed).query("aborted == 0")
    cued = trials.dropna(subset="prior")
    # Seven patches that match 55% of the time cannot outweigh odds of 99 to 1.
    assert (cued.choice == cued.prior).all()
    assert trials.confidence.median() == 5


def test_markers_fixations_and_captions_tell_of_the_cue_and_the_rating(mixed):
    markers = markers_csv(mixed)
    assert "other" not in set(markers.name)
    for episode in answered(mixed):
        names = set(markers.name[markers.trial == episode.plan["trial"]])
        note = SACCADE_VIEW.caption(mixed.info, episode).note
        if prior := episode.plan.get("prior"):
            tilt = "clockwise" if prior == 1 else "anticlockwise"
            assert f"prior/{tilt}" in names
            assert f"had named {tilt}." in note
        else:
            assert {"prior/none", f"confidence/{episode.result['confidence']}"} <= names
            assert f"rated {episode.result['confidence']}." in note
    fixations = gb.read_fixations(mixed.folder, "saccade")
    assert "prior" in set(fixations.phase)
    # Moving the mark does not cut a fixation into pieces.
    assert fixations.query("phase == 'rating'").groupby("trial").size().median() == 1


def test_the_export_and_the_methods_describe_the_design(mixed, tmp_path):
    command(mixed.folder.parents[3], "export", "bids", "--out", tmp_path)
    events = pd.concat(pd.read_csv(path, sep="\t") for path in tmp_path.rglob("*_events.tsv"))
    cues = events.query("trial_type == 'prior' and completed == 1").set_index("trial").sort_index()
    trials = trials_csv(mixed).set_index("trial")
    assert cues.prior.map({"clockwise": 1, "anticlockwise": -1}).tolist() == pytest.approx(
        trials.prior.tolist(), nan_ok=True
    )
    assert cues.confidence.tolist() == pytest.approx(trials.confidence.tolist(), nan_ok=True)

    text = procedure(gb.read_trials(mixed.folder, "saccade"), review_sessions([mixed.folder]))
    for words in (
        "7 patches had its category with probability 0.55 or 0.9. Participants were told so.",
        "After 2 saccades",
        "right with probability 0.99, which they stated",
        "rated on 5 steps",
        "from trial to trial",
        "In the condition sure, confidence_levels was not set;",
    ):
        assert words in text
    assert "____" not in text


def test_an_eyelink_is_told_of_every_phase_of_the_longest_trial(tmp_path):
    changes = "saccades=5", "prior_validity=0.8", "confidence_levels=3", "trials_per_block=2"
    overrides = (*(f"saccade.{change}" for change in changes), "synthetic.mistake_probability=0")
    session = play_eyelink_session(tmp_path, "saccade", overrides=overrides)
    assert trials_csv(session).saccades_made.tolist() == [5, 5]
    (tracker_file,) = (session.folder / "edf").iterdir()
    messages = " ".join(re.findall(r"^MSG.*", tracker_file.read_text(encoding="utf-8"), re.M))
    assert all(words in messages.lower() for words in ("prior", "rating", "patch_13"))
    assert replay_session(session).differences == []

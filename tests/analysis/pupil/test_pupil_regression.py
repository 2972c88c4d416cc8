"""What the bandit's report says of the pupil, from made-up epochs and from whole sessions."""

import warnings

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gazebias as gb
from gazebias.analysis.bandit.pupil import regression
from gazebias.analysis.bandit.pupil.blocks import pupil_part
from gazebias.analysis.study.review import review_session
from gazebias.cli.main import app
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.luminance import relative_luminance
from support.manual import DOCS
from support.visits import visit

BUMP = np.exp(-0.5 * ((np.arange(40) - 19) / 5) ** 2)


def study(reward=0.0, surprise=0.0, orange=0.0, orange_people=6, partial=False, **facts):
    """Return the epochs, trials and model's values of 12 people who always choose left."""
    rng = np.random.default_rng(1)
    keys = pd.DataFrame({"participant": np.repeat(list("abcdefghijkl"), 60), "visit": 1})
    keys["trial"] = np.tile(np.arange(60), 12)
    values = rng.uniform(0.1, 0.9, (2, len(keys)))
    rewards = (rng.random(values.shape) < values).astype(float)
    is_orange = np.arange(len(keys)) < 60 * orange_people
    peaks = (reward + np.where(is_orange, orange, -orange)) * rewards[0]
    peaks += surprise * np.abs(rewards[0] - values[0])
    if partial:
        rewards[1] = np.nan
    changes = list(peaks[:, None] * BUMP + rng.normal(0, 0.2, (len(keys), 40)).cumsum(axis=1))
    usual = {
        **dict.fromkeys(["baseline_diameter", "measured_share", "gaze_shift_deg"], 1.0),
        **dict.fromkeys(["orange_luminance", "purple_luminance"], 0.22),
        "status": "kept",
        "is_corrected": True,
        "is_gaze_held": True,
        "has_points": False,
        "reward_colour": np.where(is_orange, "orange", "purple"),
    }
    epochs = keys.assign(change_percent=changes, uncorrected_percent=changes, **usual | facts)
    trials = keys.assign(choice="left", left_reward=rewards[0], right_reward=rewards[1])
    trialwise = pd.concat(
        keys.assign(chosen=1 - side, value=values[side], prediction_error=(rewards - values)[side])
        for side in (0, 1)
    )
    return epochs, trials, trialwise


def results(data, **settings):
    return pupil_part(*data, BanditAnalysisSettings(**settings), seed=1).results["pupil"]


def test_reward_and_surprise_are_told_apart():
    pupil = results(study(reward=-1, surprise=3))
    assert pupil["effects"] == ["chosen_reward", "chosen_surprise"]
    assert pupil["terms"]["chosen_reward"]["peak_percent"] == pytest.approx(-1, abs=0.3)
    assert pupil["terms"]["chosen_surprise"]["peak_percent"] == pytest.approx(3, abs=0.5)
    assert pupil["terms"]["chosen_surprise"]["peak_ms"] == pytest.approx(950, abs=100)


def test_a_response_to_hue_cancels_though_one_colour_has_more_people():
    data = study(orange=3, orange_people=10)
    fitted = regression.regress(regression.with_regressors(*data))
    assert fitted.curves["chosen_reward"][:, 19].mean() == pytest.approx(2, abs=0.3)
    assert fitted.balanced("chosen_reward")[:, 19].mean() == pytest.approx(0, abs=0.3)
    assert results(data)["effects"] == []


def test_only_terms_that_can_be_estimated_are_tested():
    epochs, trials, trialwise = study(reward=2, partial=True)
    assert list(results((epochs, trials, trialwise))["terms"]) == [
        "chosen_reward",
        "chosen_surprise",
    ]
    assert list(results((epochs, trials, None))["terms"]) == ["chosen_reward"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"is_gaze_held": False}, "gaze was free"),
        ({"purple_luminance": 0.195}, "differ in luminance by 11%"),
        ({"has_points": True}, "written points"),
        ({"orange_people": 12}, "same colour for everyone"),
        ({"status": np.tile(["kept"] * 10 + ["gaze left"] * 50, 12)}, "fewer than 6 people"),
    ],
)
def test_no_claim_is_made_where_the_design_cannot_show_it(change, reason):
    pupil = results(study(reward=3, **change))
    assert (pupil["tested"], pupil["effects"]) == (False, [])
    assert reason in " ".join(pupil["not_tested_because"])


def test_sessions_without_a_correction_for_position_support_no_claim():
    pupil = results(study(reward=3, is_corrected=np.repeat([True] * 3 + [False] * 9, 60)))
    assert (pupil["kept"], pupil["tested"]) == (180, False)
    assert not results(study(reward=3, is_corrected=False))["tested"]


def test_a_photometer_overrules_the_calculated_luminance():
    assert results(study(reward=3, purple_luminance=0.195), colours_were_matched=True)["tested"]


def test_a_study_without_a_pupil_says_nothing_of_it():
    epochs, *rest = study(status="no pupil at the baseline")
    assert pupil_part(epochs, *rest, BanditAnalysisSettings(), 1).blocks == []


def test_quick_cohorts_have_no_dwell_either_where_gaze_is_held():
    trials = gb.simulate(None, 2, trials=24, settings={"bandit.feedback_gaze": "centre"})
    assert trials.left_dwell.isna().all()
    assert trials.left_reward.notna().all()


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pupil") / "my-study"
    CliRunner().invoke(app, ["init", str(folder), "--design", "pupil", "--seed", "4"])
    planted = "synthetic.pupil.reward_percent=6", "synthetic.pupil.surprise_percent=0"
    return visit(
        folder, "bandit", "bandit.main_trials=40", "bandit.break_every_trials=40", *planted
    )


@pytest.mark.slow
def test_the_design_changes_only_a_hue_and_has_no_dwell(session):
    gamma = session.info.rig.screen.gamma
    for episode in session.episodes("bandit"):
        hold, outcomes = (
            sorted(flip.drawn, key=lambda item: item[1:5]) for flip in episode.flips[-3:-1]
        )
        assert [item[1:5] for item in hold] == [item[1:5] for item in outcomes]
        colours = [item.value for item in hold + outcomes if item.kind in ("box", "cover")]
        luminances = [relative_luminance(colour, gamma) for colour in colours]
        assert luminances == pytest.approx([0.22] * 4, rel=0.01)
        assert episode.measures["left_dwell"] is None
    assert replay_session(session).differences == []
    assert review_session(session.folder).problems == []


@pytest.mark.slow
def test_the_manuals_lines_give_mne_the_planted_response(session, monkeypatch):
    monkeypatch.chdir(
        next(path for path in session.folder.parents if path.name == "my-study").parent
    )
    blocks = (DOCS / "pupil.md").read_text("utf-8").split("```python\n")[1:]
    names = {}
    with pytest.warns(UserWarning, match="of 40 trials have no pupil"):
        exec("\n".join(block.split("```")[0] for block in blocks), names)
    epochs = names["epochs"]
    trials = epochs.metadata
    is_rewarded = trials.left_reward.where(trials.choice == "left", trials.right_reward) == 1
    changes = epochs.get_data()[:, 0]
    effect = changes[is_rewarded].mean(axis=0) - changes[~is_rewarded].mean(axis=0)
    assert effect.max() == pytest.approx(6, abs=1.2)
    assert epochs.times[effect.argmax()] == pytest.approx(0.93, abs=0.1)


@pytest.mark.slow
def test_the_saccade_task_has_epochs_too(tmp_path):
    folder = visit(tmp_path, "saccade").folder
    with warnings.catch_warnings(action="ignore"):
        pupil = gb.read_pupil(folder)
    assert set(pupil.trial) <= set(gb.read_trials(folder).trial)
    assert pupil.query("time_ms < 50").groupby("trial").change_percent.mean().abs().max() < 0.01

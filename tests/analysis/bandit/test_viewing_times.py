"""Designs that limit how long outcomes show: their columns, the dealt durations, and uncovering."""

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.bandit.behaviour.gaze_blocks import gaze_part
from gazebias.analysis.bandit.behaviour.performance import learning_curves
from gazebias.analysis.bandit.behaviour.summary import Bootstrap
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.dealt_durations import has_dealt_durations, with_dealt_durations
from gazebias.analysis.bandit.models.wide import USUAL_DWELL
from gazebias.analysis.bandit.report.looking import durations_cautions
from gazebias.analysis.report.blocks import Paragraph
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import check_trials, reading_notes, unused_columns
from support.bandit_cohorts import cohort_trials

BOOTSTRAP = Bootstrap(50, 1)
DWELLS = ["left_dwell", "right_dwell"]


@pytest.fixture(scope="module")
def cohort():
    return check_trials(cohort_trials(3, 96))


def timed(trials, left_is_long=None, **columns):
    if left_is_long is None:
        left_is_long = np.random.default_rng(0).random(len(trials)) < 0.5
    left_ms = np.where(left_is_long, 1800, 600)
    times = {"reveal": "timed", "left_shown_ms": left_ms, "right_shown_ms": 2400 - left_ms}
    return check_trials(trials.assign(**times | columns))


def predictor(trials):
    """What the wide model multiplies by `fixation`, as (row, side)."""
    choices = with_dealt_durations(arrange(trials))
    return choices.by_row(choices.sides("dwell")) - USUAL_DWELL


def test_dealt_durations_replace_dwell_as_shares_of_the_feedback_period(cohort):
    trials = timed(cohort)
    assert unused_columns(trials) == unused_columns(cohort)
    left = pd.Series(predictor(trials)[:, 0])
    kinds = [trials[name] for name in ("participant", "choice", "left_reward")]
    steps = left.groupby(kinds).max() - left.groupby(kinds).min()
    np.testing.assert_allclose(steps, 1200 / 3000)
    assert np.corrcoef(left, trials["left_shown_ms"])[0, 1] > 0.95
    np.testing.assert_array_equal(predictor(trials.drop(columns=DWELLS)), predictor(trials))


def test_trials_without_dealt_durations_add_nothing_to_the_effect(cohort):
    reveal = np.resize(["timed", "always", "timed_by_choice"], len(cohort))
    values = predictor(timed(cohort, reveal=reveal))
    assert (values[reveal != "timed"] == 0).all()
    assert values[reveal == "timed"].std() > 0.15


def test_durations_that_follow_the_choice_or_the_gaze_are_not_dealt(cohort):
    assert not has_dealt_durations(timed(cohort, reveal="gaze"))
    assert not has_dealt_durations(timed(cohort, reveal="timed_by_choice"))
    mislabelled = timed(cohort, cohort["choice"] == "left")
    mislabelled["left_shown_ms"] += np.resize([0, 16.7], len(cohort))
    for trials in (mislabelled, check_trials(cohort.assign(reveal="Timed"))):
        assert not has_dealt_durations(trials)
        assert "no effect of viewing time can be estimated" in next(durations_cautions(trials))


def test_a_missing_time_is_counted(cohort):
    trials = timed(cohort)
    assert list(durations_cautions(trials)) == []
    trials.loc[:2, "left_shown_ms"] = np.nan
    assert "missing for 3 timed outcomes" in next(durations_cautions(trials))
    assert (predictor(trials)[:3, 0] == 0).all()


def test_the_reader_explains_times_that_it_cannot_use(cohort):
    trials = timed(cohort)
    assert "add a column reveal" in reading_notes(check_trials(trials.drop(columns="reveal")))[0]
    with pytest.raises(GazebiasError, match="multiply them by 1000"):
        timed(cohort, left_shown_ms=0.6, right_shown_ms=1.8)
    with pytest.raises(GazebiasError, match=r"'timd'.*must be always, gaze, timed"):
        timed(cohort, reveal=["timd"] + ["timed"] * (len(cohort) - 1))
    assert "reveal" in unused_columns(check_trials(cohort.assign(reveal="early")))


def look_to_reveal(trials):
    """Every chosen outcome is uncovered, and one unchosen outcome in four. All are logged."""
    columns = {"reveal": "gaze"}
    for side in ("left", "right"):
        is_uncovered = (trials["choice"] == side) | (trials["trial"] % 4 == 0)
        columns |= {f"{side}_shown_ms": 600 * is_uncovered, f"{side}_dwell": 0.2 * is_uncovered}
    return trials.assign(**columns)


def test_look_to_reveal_gives_the_share_uncovered_and_keeps_every_trial(cohort):
    part = gaze_part(check_trials(look_to_reveal(cohort)), None, None, 3000, BOOTSTRAP)
    assert part.results["uncovered_chosen"]["mean"] == 1
    assert part.results["uncovered_unchosen"]["mean"] == 0.25
    assert "25% of the other symbol's outcomes" in part.headlines[0]
    assert part.results["gaze"]["trials"] == len(cohort)
    assert "looked" not in part.results


def test_an_outcome_that_could_not_be_uncovered_does_not_count_as_left_covered(cohort):
    feedback = np.where(cohort["trial"] % 2, "partial", "complete")
    trials = look_to_reveal(cohort).assign(feedback=feedback)
    trials.loc[trials["trial"] % 8 == 2, DWELLS] = np.nan
    results = gaze_part(check_trials(trials), None, None, 3000, BOOTSTRAP).results
    assert results["uncovered_unchosen"]["mean"] == pytest.approx(2 / 3)


def test_lost_gaze_is_counted_in_the_trials_that_are_described(cohort):
    trials = cohort.assign(feedback=np.where(cohort["trial"] > 48, "partial", "complete"))
    trials.loc[trials["trial"].isin([1, 60, 61]), DWELLS] = np.nan
    part = gaze_part(check_trials(trials), None, None, 3000, BOOTSTRAP)
    assert (part.results["gaze"]["trials"], part.results["gaze"]["lost_trials"]) == (141, 3)
    assert any("lost gaze: 3 trials" in b.text for b in part.blocks if isinstance(b, Paragraph))


@pytest.mark.parametrize(("length", "last"), [(49, 43), (54, 45.5), (55, 52), (1, 1)])
def test_a_learning_curve_does_not_end_in_a_stub(cohort, length, last):
    curves = learning_curves(cohort[cohort["trial"] <= length])
    assert curves["trial"].max() == last

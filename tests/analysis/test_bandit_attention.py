"""The first look, its time course, and the choice phase, on tables with known habits."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from gazebias.analysis.bandit.behaviour.attention_blocks import attention_part
from gazebias.analysis.bandit.behaviour.deciding_blocks import deciding_part
from gazebias.analysis.report.blocks import Paragraph
from gazebias.analysis.study.descriptions import USERS_OWN, dictionary_table

TRIAL = ["participant", "visit", "trial"]


def cohort(people=20, count=300, seed=0, *, left=0.0, chosen=0.0, rewarded=0.0, confirming=0.0):
    """People who mostly choose left and are mostly rewarded, so that no plain average is fair.

    The last arguments are what each feature adds to the log odds of being looked at first. The
    first look lasts from 200 to 1000 ms, and the other outcome then gets as long.
    """
    rng, size = np.random.default_rng(seed), people * count
    chose_left = rng.random(size) < 0.75
    paid, other_paid = rng.random(size) < 0.8, rng.random(size) < 0.45
    for_chosen = (
        chosen
        + left * np.where(chose_left, 1, -1)
        + rewarded * (paid * 1 - other_paid)
        + confirming * (paid * 1 - ~other_paid)
    )
    left_first = (rng.random(size) < expit(for_chosen)) == chose_left
    left_p = rng.uniform(0.1, 0.9, size)
    return pd.DataFrame(
        {
            "participant": np.repeat([f"p{n:02}" for n in range(people)], count),
            "visit": 1,
            "trial": np.tile(np.arange(count) + 1, people),
            "left": "A",
            "right": "B",
            "left_p": left_p,
            "right_p": 1 - left_p,
            "choice": np.where(chose_left, "left", "right"),
            "left_reward": np.where(chose_left, paid, other_paid) * 1.0,
            "right_reward": np.where(chose_left, other_paid, paid) * 1.0,
            "left_dwell": 800 / 3000,
            "right_dwell": 800 / 3000,
            "first_look": np.where(left_first, "left", "right"),
            "first_look_ms": rng.normal(200, 20, size),
        }
    )


def part_of(trials, by=()):
    first = trials[TRIAL].assign(side=trials["first_look"], start_ms=200.0, end_ms=1000.0)
    second = first.assign(side=first["side"].map({"left": "right", "right": "left"}))
    looks = pd.concat([first, second.assign(start_ms=1000.0, end_ms=1800.0)], ignore_index=True)
    return attention_part(trials, looks, 3000, 0, by)


def found(results):
    return {name for name, test in results.items() if isinstance(test, dict) and test.get("found")}


def words(part):
    return " ".join(block.text for block in part.blocks if isinstance(block, Paragraph))


@pytest.mark.parametrize(
    ("habits", "expected"),
    [
        ({"left": 1.5}, set()),
        ({"left": 1, "chosen": 0.8, "rewarded": 1}, {"chosen_first", "rewarded_first"}),
    ],
)
def test_other_habits_do_not_pass_for_a_taste_for_confirmation(habits, expected):
    results = part_of(cohort(**habits)).results
    assert found(results["first_look"]) == expected
    assert results["confirmatory_looking"]["p_value"] > 0.05


def test_a_taste_for_confirmation_is_found_at_its_size_and_time():
    part = part_of(cohort(confirming=0.6))
    assert found(part.results["first_look"]) == {"confirmatory_first"}
    test = part.results["first_look"]["confirmatory_first"]
    assert test["low"] < expit(0.6) < test["high"]
    early, late = (row for row in part.results["confirmatory_looking"]["clusters"] if row["found"])
    assert (early["start_ms"], early["end_ms"], early["mass"] > 0) == (225, 975, True)
    assert (late["start_ms"], late["end_ms"], late["mass"] < 0) == (1025, 1775, True)


def test_groups_conditions_and_forced_choices_are_told_apart():
    plain, biased = cohort(), cohort(confirming=1, seed=1)
    is_patient = plain["participant"] >= "p10"
    trials = plain.mask(is_patient, biased).assign(
        group=np.where(is_patient, "patient", "control"),
        pair=np.resize(["near", "far"], len(plain)),
        forced=(plain["trial"] > 220) * 1,
    )
    part = part_of(trials, ["group", "pair"])
    by = part.results["first_look"]["confirmatory_first"]["by"]
    assert found(by["group"]["levels"]) == {"patient"}
    assert found(by["group"]["differences"]) == {"patient - control"}
    assert found(by["pair"]["differences"]) == found(by["kind of choice"]["differences"]) == set()
    assert "The lead of confirmatory outcomes differs by group" in words(part)
    assert USERS_OWN not in set(dictionary_table(part.tables).rows["description"])


@pytest.mark.parametrize(
    ("change", "reason", "measures"),
    [
        ({"reveal": "timed"}, "the program decided", set()),
        ({"reveal": "gaze"}, "covered until looked at", {"chosen_uncovered_first"}),
        ({"reveal": "gaze", "feedback": "partial"}, "covered until looked at", set()),
        ({"right_reward": np.nan, "choice": "left"}, "only one outcome was shown", set()),
        ({"left_reward": np.resize([0, 0.5, 1], 600)}, "over two values", set()),
    ],
)
def test_a_design_that_steers_the_eye_supports_no_claim_on_outcomes(change, reason, measures):
    part = part_of(cohort(6, 100, confirming=2).assign(**change))
    assert reason in words(part)
    assert set(part.results.get("first_look", ())) == measures
    assert "confirmatory_looking" not in part.results
    assert not part.figures


def test_looks_that_were_already_there_are_left_out():
    part = part_of(cohort(6, 100, chosen=2).assign(first_look_ms=0.0))
    assert "In 600 trials it came within 80 ms" in words(part)
    assert "first_look" not in part.results


@pytest.mark.parametrize(("people", "count"), [(1, 1), (1, 100), (3, 5)])
def test_little_data_and_a_table_without_times_claim_nothing(people, count):
    trials = cohort(people, count, confirming=2).assign(rt_ms=500.0)
    bare = trials.drop(columns=["first_look_ms", "left_dwell", "right_dwell"])
    for part in (part_of(trials), attention_part(bare, None, 3000, 0)):
        assert not found(part.results.get("first_look", {}))
    assert not found(deciding_part(trials, None, None).results.get("deciding", {}))


def with_choice_phase(trials, *, for_choice, for_value, for_ease):
    rng = np.random.default_rng(0)
    value = trials["left_p"] - trials["right_p"]
    lead = 0.1 + for_choice * np.where(trials["choice"] == "left", 1, -1) + for_value * value / 0.1
    lead += rng.normal(0, 0.1, len(trials))
    log_rt = for_ease * value.abs() / 10 - 0.2 * np.log(trials["trial"])
    return trials.assign(
        left_choice_dwell=0.4 + lead / 2,
        right_choice_dwell=0.4 - lead / 2,
        rt_ms=2000 * np.exp(log_rt + rng.normal(0, 0.2, len(trials))),
    )


def test_the_choice_phase_gives_back_what_was_planted():
    trials = with_choice_phase(cohort(), for_choice=0.08, for_value=0.02, for_ease=-3)
    first = trials[TRIAL].assign(phase="choice", area="left")
    fixations = pd.concat([first, first.assign(area=trials["choice"]), first.assign(area="centre")])
    part = deciding_part(trials, None, fixations)
    means = {
        name: part.results["deciding"][name]["mean"] for name in found(part.results["deciding"])
    }
    planted = {"chosen_dwell_advantage": 0.08, "dwell_for_value": 0.02, "rt_for_ease_percent": -3}
    assert means == pytest.approx(planted | {"last_symbol_chosen": 1}, rel=0.1)
    assert len(part.figures[0].drawing.axes) == 3
    assert USERS_OWN not in set(dictionary_table(part.tables).rows["description"])


def test_practice_does_not_pass_for_ease():
    trials = cohort()
    # The symbols draw apart as the session goes on.
    trials["left_p"] = 0.5 + (trials["left_p"] - 0.5) * trials["trial"] / 300
    trials["right_p"] = 1 - trials["left_p"]
    trials = with_choice_phase(trials, for_choice=0, for_value=0, for_ease=0)
    assert found(deciding_part(trials, None, None).results["deciding"]) == set()

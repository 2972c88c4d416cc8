"""The analyses that need no model, in designs other than the paper's."""

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.bandit.behaviour import looking
from gazebias.analysis.bandit.behaviour.choice_blocks import inclusion_part, performance_part
from gazebias.analysis.bandit.behaviour.gaze_blocks import gaze_part
from gazebias.analysis.bandit.behaviour.inclusion import inclusion_log
from gazebias.analysis.bandit.behaviour.performance import learning_curves
from gazebias.analysis.bandit.behaviour.summary import Bootstrap
from gazebias.analysis.report.write import write_report
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.tables import check_trials, read_trials
from support.bandit_cohorts import cohort_trials, looks_of
from support.trial_tables import played, without_unchosen

BOOTSTRAP = Bootstrap(100, 1)
SETTINGS = BanditAnalysisSettings()
REWARDS = ["left_reward", "right_reward"]


@pytest.fixture(scope="module")
def cohort():
    return check_trials(cohort_trials(3, 96))


def parts_of(trials, looks=None):
    trials = check_trials(trials)
    return [
        performance_part(trials, BOOTSTRAP),
        gaze_part(trials, looks, None, 3000, BOOTSTRAP),
        inclusion_part(trials, inclusion_log(trials, SETTINGS), SETTINGS, 3000, BOOTSTRAP),
    ]


def results_of(trials):
    return {name: found for part in parts_of(trials) for name, found in part.results.items()}


def test_forced_trials_change_no_measure_of_choices_or_looks(cohort):
    forced = cohort.assign(trial=cohort["trial"] + 100, forced=1, choice="left", left_dwell=0)
    mixed, free = results_of(pd.concat([cohort, forced])), results_of(cohort)
    assert mixed["performance"] == free["performance"] | {"forced": len(cohort)}
    assert mixed["performance"]["choices"] == len(cohort)
    for name in ("inclusion", "dwell_ms", "look_regression"):
        assert mixed[name] == free[name]


def test_losses_give_the_results_of_gains_and_each_condition_is_reported(cohort):
    is_loss = cohort["trial"] % 2 == 0
    coded = cohort.assign(condition=np.where(is_loss, "loss", "gain"))
    coded[REWARDS] = 10 * cohort[REWARDS].sub(is_loss, axis=0)
    found, plain = results_of(coded), results_of(cohort)
    levels = found["performance"].pop("by")["condition"]
    assert found == plain
    assert levels["loss"]["reward"] == pytest.approx(
        results_of(cohort[is_loss])["performance"]["reward"]
    )


def test_an_unseen_outcome_is_neither_unrewarded_nor_ignored_by_the_eye(cohort):
    found, complete = results_of(without_unchosen(cohort)), results_of(cohort)
    assert found["performance"] == complete["performance"]
    assert list(found["dwell_ms"]) == ["chosen_rewarded", "chosen_unrewarded"]
    assert found["dwell_ms"]["chosen_rewarded"] == complete["dwell_ms"]["chosen_rewarded"]
    paid = found["performance"]["reward"]["mean"]
    assert list(found["outcome_shares"].values()) == pytest.approx([paid, 1 - paid, 0, 0])


def test_dwell_on_a_lone_outcome_is_not_pooled_with_dwell_on_two(cohort):
    mixed = results_of(without_unchosen(cohort, lambda rows: rows["trial"] > 48))
    assert mixed["dwell_ms"] == results_of(cohort[cohort["trial"] <= 48])["dwell_ms"]


def test_symbols_without_feedback_count_against_nobody():
    learned = played(trials=30, best_share=0.9)
    blind = played(trials=600, best_share=0.5, seed=2).replace({"A": "C", "B": "D"})
    blind = blind.assign(trial=blind["trial"] + 30, left_reward=np.nan, right_reward=np.nan)
    both, alone = results_of(pd.concat([learned, blind])), results_of(learned)
    assert both["performance"]["reward"] == alone["performance"]["reward"]
    assert both["inclusion"]["p1"] == alone["inclusion"]["p1"] | {"choices": 630}


def test_the_learning_curve_starts_again_with_fresh_symbols():
    trials = played(people=1, best_share=1)
    first_half = (trials["trial"] - 1) % 40 < 20
    trials.loc[first_half, "choice"] = trials["choice"].map({"left": "right", "right": "left"})
    trials[["left", "right"]] = trials[["left", "right"]].add(trials["block"].astype(str), axis=0)
    curve = learning_curves(check_trials(trials))
    assert curve["better_option"].tolist() == [0] * 10 + [1] * 10


def test_confidence_is_summarised():
    trials = played()
    chose_a = trials["left"].where(trials["choice"] == "left", trials["right"]) == "A"
    found = results_of(trials.assign(confidence=np.where(chose_a, 6, 2)))["performance"]
    assert (found["confidence_better"]["mean"], found["confidence_worse"]["mean"]) == (6, 2)


def test_a_trial_counts_in_the_time_course_only_while_its_outcomes_show(cohort):
    trials = cohort.assign(feedback_ms=np.where(cohort["trial"] % 2, 1000, 3000))
    outcomes = looking.seen_outcomes(trials, 3000)
    whole_time = outcomes[looking.OUTCOME].assign(start_ms=0, end_ms=outcomes["feedback_ms"])
    course = looking.time_course(outcomes, whole_time)
    assert course["fixating"].to_numpy() == pytest.approx(1)
    assert course["time_ms"].max() == 2975


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "change",
    [
        without_unchosen,
        lambda rows: rows.assign(forced=1),
        lambda rows: rows.assign(left_reward=np.nan, right_reward=np.nan),
        lambda rows: rows.drop(columns=["left_p", "right_p"]).assign(
            forced=1, group=rows["participant"]
        ),
    ],
)
def test_a_design_that_leaves_little_to_measure_is_still_reported(cohort, change, tmp_path):
    report = write_report(tmp_path, "Study", parts_of(change(cohort), looks_of(cohort)))
    assert "3 participants" in report.read_text(encoding="utf-8")


def test_the_known_accuracy_of_a_table_with_forced_trials(shared):
    found = results_of(read_trials(shared / "cases/forced.csv"))["performance"]
    assert (found["choices"], found["better_option"]["mean"]) == (600, pytest.approx(0.86))


def with_better_first(trials, where=True):
    """The same choices, listed with the better symbol on the left."""
    swap = (trials["left_p"] < trials["right_p"]) & where
    mirrored = trials.rename(
        columns=lambda name: (
            name.replace("left", "L").replace("right", "left").replace("L", "right")
        )
    ).assign(choice=trials["choice"].map({"left": "right", "right": "left"}))
    return trials.mask(swap, mirrored[trials.columns], axis=0)


@pytest.mark.parametrize("share_sorted", [1, 0.9])
def test_listing_the_better_symbol_first_excludes_the_same_people(share_sorted):
    easy = played(people=3, trials=50, rates=(0.9, 0.1), best_share=0.9)
    hard = played(people=3, trials=50, rates=(0.7, 0.3), best_share=0.9, seed=2)
    hard = hard.replace({"A": "C", "B": "D"}).assign(trial=hard["trial"] + 50)
    guesser = played(people=1).assign(participant="guesser", choice=["left", "right"] * 60)
    perfect = played(people=1, best_share=1).assign(participant="perfect")
    shuffled = pd.concat([easy, hard, guesser, perfect], ignore_index=True)
    is_sorted = np.random.default_rng(0).random(len(shuffled)) < share_sorted
    found, plain = results_of(with_better_first(shuffled, is_sorted)), results_of(shuffled)
    assert found["excluded"] == plain["excluded"] == ["guesser"]
    assert found["performance"] == plain["performance"]


def test_a_test_across_gains_and_losses_is_scored_by_expected_points():
    gain = played(people=1, trials=40, rates=(0.75, 0.25)).assign(condition="gain")
    loss = gain.replace({"A": "C", "B": "D"}).assign(condition="loss", trial=gain["trial"] + 40)
    loss[REWARDS] -= 1
    # B wins 1 with a chance of 0.25, and C avoids a loss of 1 with a chance of 0.75.
    test = {"left": "B", "right": "C", "left_p": 0.25, "right_p": 0.75, "choice": "left"}
    test = gain.assign(**test, condition="test", trial=gain["trial"] + 80).drop(columns=REWARDS)
    found = results_of(pd.concat([gain, loss, test]))
    assert found["performance"]["by"]["condition"]["test"]["better_option"]["mean"] == 1
    assert found["inclusion"]["p1"]["result"] == "passed"


def test_wrong_choices_in_a_transfer_test_exclude_no_learner():
    first = played(people=2, trials=40, best_share=0.9)
    second = first.replace({"A": "C", "B": "D"}).assign(trial=first["trial"] + 40)
    transfer = played(people=2, best_share=0).replace({"B": "D"}).drop(columns=REWARDS)
    transfer["trial"] += 80
    found = results_of(pd.concat([first, second, transfer]))["inclusion"]
    assert [person["result"] for person in found.values()] == ["passed", "passed"]


def test_graded_outcomes_are_scored_by_their_means_and_have_no_cells(cohort):
    noise = np.random.default_rng(0).normal(0, 3, (len(cohort), 2))
    means = {f"{side}_mean": 20 + 10 * cohort[f"{side}_p"] for side in ("left", "right")}
    graded = cohort.assign(**(20 + 10 * cohort[REWARDS] + noise), **means)
    found, plain = results_of(graded.drop(columns=["left_p", "right_p"])), results_of(cohort)
    assert found["performance"]["better_option"] == plain["performance"]["better_option"]
    assert found["graded_outcomes"]
    assert not found.keys() & {"outcome_shares", "dwell_ms", "look_regression"}


def test_symbols_with_prizes_of_their_own_are_ranked_by_chance_times_prize():
    trials = played(rates=(0.25, 0.75), best_share=1)
    for side in ("left", "right"):
        trials[f"{side}_reward"] *= np.where(trials[side] == "A", 10, 1)
    assert results_of(trials)["performance"]["better_option"]["mean"] == 1


def test_the_known_accuracy_of_tables_that_list_or_cross_their_symbols(shared):
    found = results_of(read_trials(shared / "cases/better_always_left_two_pairs.csv"))
    assert found["excluded"] == []
    assert found["performance"]["better_option"]["mean"] == pytest.approx(0.885)
    found = results_of(read_trials(shared / "cases/test_crosses_gain_and_loss.csv"))
    assert found["excluded"] == []
    in_test = found["performance"]["by"]["condition"]["test"]
    assert in_test["better_option"]["mean"] == pytest.approx(0.8875)

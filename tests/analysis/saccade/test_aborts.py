import numpy as np
import pytest

from gazebias.analysis.saccade.behaviour.aborts import abort_counts, abort_tests
from gazebias.sessions.saccade.columns import LAST_PAIR
from support.saccade_people import FOVEATED, PATCHES, SKIPPED, rule_cohort


def cut_short(chance_of, seed=0):
    """Trials as a session records them, ended at each saccade with a chance set by its pair."""
    whole, rng = rule_cohort(4, 400, seed, belief=0.6), np.random.default_rng(seed)
    trials = whole.astype(dict.fromkeys([*PATCHES, "choice"], float)).assign(saccades_made=3)
    for done in range(3):
        a, b = whole[FOVEATED[done + 1]], whole[SKIPPED[done]]
        chance = chance_of(a, b, whole[FOVEATED[: done + 1]].sum(axis=1))
        ends = (trials["aborted"] == 0) & (rng.random(len(trials)) < chance)
        trials.loc[ends, ["aborted", "saccades_made"]] = 1, done
        trials.loc[ends, "pending_a"], trials.loc[ends, "pending_b"] = a, b
        trials.loc[ends, [*FOVEATED[done + 1 :], *SKIPPED[done:], *LAST_PAIR, "choice"]] = np.nan
    return trials


def findings(trials):
    tests = abort_tests(trials)
    return list(tests.loc[tests["p_value"] < 0.05, "stimulus"])


def test_blind_aborts_are_rarely_blamed_on_the_stimuli():
    tables = [cut_short(lambda a, b, tally: 0.12, seed) for seed in range(12)]
    assert len(abort_tests(tables[0])) == 4
    assert sum(bool(findings(trials)) for trials in tables) <= 2


def test_aborts_before_mixed_pairs_are_found():
    trials = cut_short(lambda a, b, tally: np.where(a != b, 0.2, 0.1))
    assert findings(trials) == ["the two targets differ"]
    row = abort_tests(trials).set_index("stimulus").loc["the two targets differ"]
    shares = row["abort_share_if_so"], row["abort_share_if_not"]
    assert shares == pytest.approx((0.2, 0.1), abs=0.03)


def test_aborts_before_unwelcome_pairs_are_found():
    trials = cut_short(lambda a, b, tally: 0.15 - 0.04 * (a + b) * np.sign(tally))
    assert [name for name in findings(trials) if "oppose" in name]


def test_a_table_that_keeps_every_patch_of_aborted_trials_is_tested_too():
    trials, rng = rule_cohort(4, 400), np.random.default_rng(0)
    chance = np.where(trials["fovea_2"] != trials["skipped_1"], 0.4, 0.15)
    trials["aborted"] = (rng.random(len(trials)) < chance).astype(int)
    assert "the two targets differ" in findings(trials)


def test_patches_that_are_missing_because_of_an_abort_are_not_a_finding():
    trials = cut_short(lambda a, b, tally: 0.15)
    tests = abort_tests(trials.drop(columns=["saccades_made", "pending_a", "pending_b"]))
    assert list(tests["stimulus"]) == ["the category is clockwise", "the first patch is clockwise"]


def test_a_few_aborts_are_counted_but_not_tested():
    trials = rule_cohort(2, 50)
    trials.loc[:2, ["aborted", "abort_reason"]] = 1, "blink"
    assert abort_tests(trials).empty
    assert list(abort_counts(trials)["reason_blink"]) == [3, 0]

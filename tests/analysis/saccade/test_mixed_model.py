import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gazebias.analysis.saccade.verdict.mixed_model import MixedModel
from gazebias.analysis.saccade.verdict.pooling import pool


def interval(draws):
    return np.quantile(draws, [0.025, 0.975])


@pytest.mark.parametrize("people", [3, 12, 400])
def test_one_estimate_a_person_agrees_with_the_plain_random_effects_model(people):
    rng = np.random.default_rng(people)
    errors = rng.uniform(0.02, 0.08, people)
    estimates = rng.normal(0.1, np.hypot(errors, 0.06))
    rows = pd.DataFrame({"participant": range(people), "estimate": estimates, "error": errors})
    ones = np.ones((people, 1))
    draws, _ = MixedModel.of(rows, ones, [ones], 0.1).posterior(rng)
    plain = pool(estimates, errors, 0.1).estimate
    width = plain.high - plain.low
    assert interval(draws) == pytest.approx([plain.low, plain.high], abs=0.05 * width)


def test_precise_pairs_give_the_paired_t_interval_and_keep_their_values():
    rng, people = np.random.default_rng(0), 40
    values = rng.normal(0, 0.15, (people, 1)) + rng.normal([0, 0.03], 0.04, (people, 2))
    rows = pd.DataFrame(
        {"participant": np.arange(people).repeat(2), "estimate": values.ravel(), "error": 0.001}
    )
    levels = np.tile(np.eye(2), (people, 1))
    draws, cells = MixedModel.of(rows, levels, [np.ones((80, 1)), levels], 0.1).posterior(rng)
    paired = stats.ttest_rel(values[:, 1], values[:, 0]).confidence_interval()
    assert interval(draws @ [-1, 1]) == pytest.approx(list(paired), abs=0.002)
    assert cells.mean(axis=0) == pytest.approx(values.ravel(), abs=0.001)


def test_a_row_with_no_estimate_counts_for_nothing():
    rows = pd.DataFrame({"participant": "a", "estimate": [0.3, np.nan], "error": [0.01, np.nan]})
    draws, _ = MixedModel.of(rows, np.ones((2, 1)), [], 0.1).posterior(np.random.default_rng(0))
    assert (draws.mean(), draws.std()) == pytest.approx((0.3, 0.01), abs=0.001)

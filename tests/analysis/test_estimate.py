import numpy as np
import pytest

from gazebias.analysis.estimate import Estimate


def test_normal_draws_give_the_normal_interval():
    draws = np.random.default_rng(1).normal(2, 0.5, 200_000)
    assert Estimate.from_standard_error(2, 0.5) == pytest.approx((2, 1.02, 2.98), abs=1e-4)
    assert Estimate.of(draws) == pytest.approx((2, 1.02, 2.98), abs=0.01)


@pytest.mark.parametrize(("value", "side"), [(0.3, 1), (0.4, 0), (0.7, 0), (0.8, -1)])
def test_a_side_needs_the_whole_interval(value, side):
    assert Estimate(0.5, 0.4, 0.7).side_of(value) == side


def test_what_is_unknown_claims_nothing():
    assert not Estimate.unknown().is_known
    assert Estimate.unknown().sign == 0


def test_words_and_keys():
    estimate = Estimate(0.0591, -0.0001, 0.082)
    assert estimate.in_words() == "0.059 (95% interval 0.000 to 0.082)"
    assert estimate.as_dict("median") == {"median": 0.0591, "low": -0.0001, "high": 0.082}

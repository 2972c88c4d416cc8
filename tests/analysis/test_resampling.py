import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gazebias.analysis import resampling
from gazebias.analysis.resampling import bootstrap_mean, bootstrap_table


def rng():
    return np.random.default_rng(0)


@given(arrays(float, (12, 2), elements=st.integers(-50, 50)))
def test_the_error_is_that_of_a_mean_of_participants(values):
    mean, se = bootstrap_mean(values, 4000, rng())
    assert mean == pytest.approx(values.mean(axis=0))
    assert se == pytest.approx(values.std(axis=0) / np.sqrt(12), rel=0.06, abs=1e-9)


def test_missing_values_are_left_out_and_one_person_has_no_error():
    nan = np.nan
    mean, se = bootstrap_mean([[1, 5, nan], [3, nan, nan], [nan, nan, nan]], 500, rng())
    assert mean == pytest.approx([2, 5, nan], nan_ok=True)
    assert np.isnan(se).tolist() == [False, True, True]


def test_weights_give_the_mean_of_the_pooled_trials():
    assert bootstrap_mean([0.0, 1.0], 100, rng(), weights=[30, 10]).mean == 0.25


def test_batches_do_not_change_the_result(monkeypatch):
    values = rng().normal(size=(9, 3))
    whole = bootstrap_mean(values, 200, rng()).se
    monkeypatch.setattr(resampling, "WEIGHTS_PER_BATCH", 60)
    assert bootstrap_mean(values, 200, rng()).se == pytest.approx(whole)


def test_more_rows_from_one_person_add_neither_weight_nor_precision():
    rows = pd.DataFrame({"participant": list("abc"), "cell": "x", "value": [1.0, 2.0, 6.0]})
    many = pd.concat([rows, *[rows[:1]] * 50])
    few, more = (bootstrap_table(table, "value", ["cell"], 200, rng()) for table in (rows, many))
    pd.testing.assert_frame_equal(few, more)
    assert few.loc[0, ["mean", "participants"]].tolist() == [3, 3]

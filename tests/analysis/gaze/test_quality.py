import math

import numpy as np
import pytest

from gazebias.analysis.gaze.quality import loss, pooled_precision, window_noise_deg

TIME_MS = np.arange(10_000.0)
ALL = [(0, 10_000)]


def precision(*gaze_and_fixations):
    return pooled_precision([window_noise_deg(*gaze_and_fixations)])


def test_white_noise_has_its_textbook_precision():
    x_deg, y_deg = np.random.default_rng(1).normal(0, 0.03, (2, 10_000))
    assert precision(TIME_MS, x_deg, y_deg, ALL) == pytest.approx(
        (2 * 0.03, math.sqrt(2) * 0.03, 99), rel=0.03
    )


@pytest.mark.parametrize("as_gap", [True, False])
def test_precision_never_reaches_across_a_break(as_gap):
    x_deg = np.where(TIME_MS % 90 == 0, np.nan, TIME_MS // 90)
    kept = ~np.isnan(x_deg) if as_gap else slice(None)
    result = precision(TIME_MS[kept], x_deg[kept], x_deg[kept], ALL)
    assert result.windows == 0
    assert math.isnan(result.rms_deg)


def test_precision_leaves_out_the_ends_of_a_fixation():
    x_deg = np.where(TIME_MS < 15, 5.0, 0.0)
    assert precision(TIME_MS, x_deg, x_deg, [(0, 150)]) == (0, 0, 1)


def test_invalid_and_missing_samples_are_counted_apart():
    time_ms = np.delete(TIME_MS, slice(100, 300))
    x_deg = np.where(time_ms // 100 == 55, np.nan, 0)
    assert loss(time_ms, x_deg, [(0, 1000), (5000, 6000)]) == pytest.approx((0.05, 0.1, 900, 2000))


def test_the_set_rate_exposes_a_link_that_gives_every_second_sample():
    assert loss(TIME_MS[::2], TIME_MS[::2], ALL, rate_hz=1000)[:3] == (0, 0.5, 500)


def test_a_fraction_of_an_interval_is_not_a_missing_sample():
    assert loss(TIME_MS[::4], TIME_MS[::4], [(0.5, 103.9)]).missing_share == 0


def test_no_samples_is_all_lost_and_no_time_is_unknown():
    assert loss([], [], ALL).missing_share == 1
    assert math.isnan(loss(TIME_MS, TIME_MS, []).missing_share)

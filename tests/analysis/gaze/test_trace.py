import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.gaze.trace import simplified_trace

places = st.one_of(st.floats(0, 2000, width=32), st.just(np.nan))


def trace_of(x_px, times_ms, tolerance_px):
    arrays = (np.array(each, float) for each in (times_ms, x_px, [100] * len(x_px)))
    return simplified_trace(*arrays, tolerance_px)


@given(st.lists(places, min_size=2, max_size=80), st.floats(1, 50))
def test_a_trace_stays_within_its_tolerance_of_every_sample(x_px, tolerance_px):
    times_ms = 4 * np.arange(len(x_px))
    trace = trace_of(x_px, times_ms, tolerance_px)
    points = [(-1, None), *zip(trace[::3], trace[1::3], strict=True)]
    for time_ms, x in zip(times_ms[:-1], x_px, strict=False):
        held = [place for start_ms, place in points if start_ms <= time_ms][-1]
        assert held is None if np.isnan(x) else abs(held - x) <= tolerance_px + 0.51


def test_a_trace_shows_no_gaze_where_no_samples_came():
    times_ms = [*range(100), *range(300, 400)]
    trace = trace_of([50] * 200, times_ms, 5)
    assert trace == [0, 50, 100, 99, None, None, 300, 50, 100, 399, None, None]

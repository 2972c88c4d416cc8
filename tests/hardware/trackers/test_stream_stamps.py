"""Unsteady stamps give the fixations and the loss that steady ones would."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.gaze.events import FIXATION, detect_events
from gazebias.analysis.gaze.quality import loss
from gazebias.hardware.gaze_stream.stamps import StampSmoother
from gazebias.sessions.settings.gaze import GazeSettings

LENGTH_MS, SETTLED_MS = 9200, 1200
# The eye rests for 360 ms, then takes 40 ms over 10 degrees.
CYCLE_MS, SACCADE_MS = 400, 40
FAULTS = {
    "normal": lambda times_ms, rng: times_ms + rng.normal(0, 2, len(times_ms)),
    "late": lambda times_ms, rng: times_ms + rng.exponential(3, len(times_ms)) - 3,
    "bunched": lambda times_ms, _: np.ceil(times_ms / 8) * 8 - 4,
    "held up": lambda times_ms, _: np.maximum(times_ms, times_ms // 2000 * 2000 + 60),
}


def x_deg_at(times_ms, rng):
    progress = ((times_ms % CYCLE_MS - CYCLE_MS + SACCADE_MS) / SACCADE_MS).clip(0, 1)
    x_deg = 10 * np.where(times_ms // CYCLE_MS % 2, 1 - progress, progress)
    return x_deg + rng.normal(0, 0.04, len(times_ms))


def fixation_durations_ms(times_ms, x_deg):
    events = detect_events(times_ms, x_deg, 0 * x_deg, GazeSettings(), bridges_brief_gaps=True)
    is_kept = (events.kind == FIXATION) & (events.start_ms > SETTLED_MS - 100)
    return (events.end_ms - events.start_ms)[is_kept & (events.start_ms < LENGTH_MS - 100)]


@pytest.mark.parametrize("rate_hz", [60, 120, 600])
@pytest.mark.parametrize("fault", FAULTS)
def test_jitter_splits_no_fixation_and_is_no_loss(rate_hz, fault):
    rng = np.random.default_rng(1)
    true_ms = np.arange(0, LENGTH_MS + 200, 1000 / rate_hz / 1.003)
    times_ms = np.array(StampSmoother(rate_hz).feed(FAULTS[fault](true_ms, rng)))
    true_ms = true_ms[: len(times_ms)]
    x_deg = x_deg_at(true_ms, rng)
    assert np.median(np.abs(times_ms - true_ms)) < 1.5
    durations_ms = fixation_durations_ms(times_ms, x_deg)
    assert len(durations_ms) == 20
    assert durations_ms.mean() == pytest.approx(CYCLE_MS - SACCADE_MS, abs=12)
    assert loss(times_ms, x_deg, [(SETTLED_MS, LENGTH_MS)], rate_hz).lost_share < 0.002


@pytest.mark.parametrize("rate_hz", [60, 600])
def test_a_real_gap_keeps_its_place_and_its_length(rate_hz):
    rng = np.random.default_rng(2)
    true_ms = np.arange(0, LENGTH_MS, 1000 / rate_hz)
    true_ms = true_ms[(true_ms < 4000) | (true_ms >= 4150)]
    times_ms = np.array(StampSmoother(rate_hz).feed(FAULTS["normal"](true_ms, rng)))
    errors_ms = (times_ms - true_ms[: len(times_ms)])[times_ms > SETTLED_MS]
    assert np.abs(errors_ms).max() < 4
    assert loss(times_ms, times_ms, [(3500, 4500)]).missing_share == pytest.approx(0.15, abs=0.02)


def test_single_missing_samples_split_no_fixation_at_60_hz():
    times_ms = np.delete(np.arange(0, LENGTH_MS, 1000 / 60), slice(None, None, 7))
    assert len(fixation_durations_ms(times_ms, x_deg_at(times_ms, np.random.default_rng(3)))) == 20


@given(steps_ms=st.lists(st.floats(-30, 200), max_size=60), cut=st.integers(0, 60))
def test_any_stamps_give_rising_times_however_they_are_batched(steps_ms, cut):
    stamps_ms = np.cumsum(steps_ms).tolist()
    at_once, smoother = StampSmoother(120).feed(stamps_ms), StampSmoother(120)
    assert smoother.feed(stamps_ms[:cut]) + smoother.feed(stamps_ms[cut:]) == at_once
    assert len(at_once) <= len(stamps_ms)
    assert (np.diff(at_once) > 0).all()

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.gaze.areas import Area, TimedArea
from gazebias.analysis.gaze.dwell import dwell_in_areas
from gazebias.analysis.gaze.events import detect_events
from gazebias.analysis.gaze.quality import loss
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.settings.gaze import GazeSettings

SETTINGS = GazeSettings()
TIME_MS = np.arange(3000.0)
PERIOD = (0, 3000)
BOX = Area.box("box", 7.5, 0, 5, 4)


def events_along(x_deg, time_ms=TIME_MS):
    return detect_events(time_ms, x_deg, np.zeros(len(time_ms)), SETTINGS)


def dwell_in_box(events, period):
    return dwell_in_areas([TimedArea(BOX, *period)], events.fixations(1, 1))[BOX.name]


def dwell_of(x_deg, time_ms=TIME_MS):
    dwell = dwell_in_box(events_along(x_deg, time_ms), PERIOD)
    return dwell.share_of(3000, loss(time_ms, x_deg, [PERIOD]).lost_share, SETTINGS)


@pytest.mark.parametrize("rate_hz", [250, 500, 1000, 2000])
@pytest.mark.parametrize("noise_deg", [0, 0.02, 0.08])
def test_finds_a_saccade_at_any_rate_and_noise(rate_hz, noise_deg):
    time_ms = np.arange(0, 1000, 1000 / rate_hz)
    noise = np.random.default_rng(1).normal(0, noise_deg, (2, len(time_ms)))
    x_deg = np.interp(time_ms, [400, 440], [0, 8]) + noise[0]
    events = detect_events(time_ms, x_deg, 3 + noise[1], SETTINGS)
    assert events.kind.tolist() == ["fixation", "saccade", "fixation"]
    assert events.start_ms == pytest.approx([0, 400, 440], abs=5)
    assert events.end_ms[-1] == 1000
    assert events.x_deg[[0, 2]] == pytest.approx([0, 8], abs=0.03)
    assert events.y_deg == pytest.approx(3, abs=0.1)
    assert (events.start_x_deg[1], events.end_x_deg[1]) == pytest.approx((0, 8), abs=0.4)


def test_very_noisy_gaze_still_gives_the_right_dwell():
    x_deg = np.interp(TIME_MS, [1000, 1040], [0, 8]) + np.random.default_rng(2).normal(0, 0.4, 3000)
    assert dwell_of(x_deg) == pytest.approx(1960 / 3000, abs=0.02)


def test_a_mouse_that_jumps():
    x_deg = np.where(TIME_MS < 1000, 0.0, 8.0)
    assert events_along(x_deg).kind.tolist() == ["fixation", "saccade", "fixation"]
    assert dwell_of(x_deg) == pytest.approx(2 / 3, abs=0.002)


@pytest.mark.parametrize("frame_ms", [1, 8, 17, 60])
@pytest.mark.parametrize("move_ms", [100, 400, 2000])
def test_a_mouse_that_creeps_is_in_the_box_only_once_it_arrives(frame_ms, move_ms):
    x_deg = np.interp(TIME_MS // frame_ms * frame_ms, [500, 500 + move_ms], [0, 8])
    slack = (move_ms / 8 + frame_ms) / 3000
    assert np.mean(x_deg == 8) - 0.005 <= dwell_of(x_deg) <= np.mean(x_deg >= 5) + slack


def test_a_blink_takes_in_the_lid_and_does_not_void_the_trial():
    x_deg = np.interp(TIME_MS, [980, 1000, 1300, 1320], [8, 2, 2, 8])
    x_deg[1000:1300] = np.nan
    events = events_along(x_deg)
    assert events.kind.tolist() == ["fixation", "blink", "fixation"]
    assert (events.start_ms[1], events.end_ms[1]) == pytest.approx((980, 1320), abs=4)
    assert dwell_of(x_deg) == pytest.approx(2660 / 3000, abs=0.003)


def test_flickering_loss_does_not_break_up_a_fixation():
    x_deg = np.where(TIME_MS % 20 == 7, np.nan, 8)
    assert events_along(x_deg).kind.tolist() == ["fixation"]
    assert np.isnan(x_deg).sum() == 150


def test_scattered_missing_samples_cost_only_their_own_time():
    time_ms = TIME_MS[TIME_MS % 20 != 7]
    assert dwell_of(np.full(len(time_ms), 8.0), time_ms) == pytest.approx(0.95)


def test_lost_gaze_is_missing_and_looking_elsewhere_is_zero():
    invalid = np.where(TIME_MS < 1500, 8, np.nan)
    assert events_along(invalid).kind.tolist() == ["fixation"]
    assert math.isnan(dwell_of(invalid))
    for count in (0, 1, 1500):
        assert math.isnan(dwell_of(np.full(count, 8.0), TIME_MS[:count]))
    assert dwell_of(np.zeros(3000)) == 0


def test_lost_share_adds_invalid_and_missing_samples_of_the_period():
    time_ms = np.delete(TIME_MS, slice(1000, 1100))
    x_deg = np.where((time_ms < 500) | (time_ms // 100 == 15), np.nan, 0)
    assert loss(time_ms, x_deg, [(900, 1900)]).lost_share == pytest.approx(0.2)


def test_looks_are_clipped_to_the_period():
    events = events_along(np.where(TIME_MS // 1000 == 1, 0.0, 8.0))
    looks = [look.period for look in dwell_in_box(events, (500, 2500)).looks]
    assert np.ravel(looks) == pytest.approx([500, 1000, 2000, 2500], abs=3)


def test_repeated_stamps_at_2000_hz_are_no_gaps():
    assert len(events_along(np.zeros(6000), np.repeat(TIME_MS, 2)).kind) == 1


@given(
    st.lists(
        st.tuples(st.integers(2, 150), st.floats(-20, 20) | st.just(math.nan), st.booleans()),
        min_size=1,
        max_size=12,
    )
)
def test_events_are_in_order_and_span_no_gap(stretches):
    lengths, places, is_after_gap = zip(*stretches, strict=True)
    time_ms = np.arange(sum(lengths)) + np.repeat(30 * np.cumsum(is_after_gap), lengths)
    events = events_along(np.repeat(places, lengths), time_ms)
    assert (events.end_ms[:-1] <= events.start_ms[1:]).all()
    held = np.searchsorted(time_ms, events.end_ms) - np.searchsorted(time_ms, events.start_ms)
    assert np.array_equal(held, events.end_ms - events.start_ms)
    assert np.array_equal(np.isnan(events.x_deg), events.kind == "blink")


@pytest.mark.parametrize("name", ["cili/monoRemote500.asc", "fdbeye/1950168-anon.asc"])
def test_agrees_with_the_tracker_on_real_eyes(shared, name):
    recording = read_recording(shared / "recordings" / name)
    time_ms, x_px, y_px = recording.samples[["time_ms", "left_x", "left_y"]].to_numpy().T
    scale = recording.blocks["x_px_per_deg"].mean()
    events = detect_events(time_ms, x_px / scale, y_px / scale, SETTINGS)
    theirs = recording.events.query("kind == 'fixation' and eye == 'left'")
    still = events.kind == "fixation"
    assert still.sum() == pytest.approx(len(theirs), rel=0.05)
    total_ms = (events.end_ms - events.start_ms)[still].sum()
    assert total_ms == pytest.approx(theirs["duration_ms"].sum(), rel=0.02)


def test_what_runs_between_trials_loads_nothing_heavy():
    script = "import sys, gazebias.analysis.gaze.dwell; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pandas", "scipy", "numba", "matplotlib", "pyarrow"} & set(loaded)

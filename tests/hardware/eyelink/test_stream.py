"""Samples: their order, their clock, their eyes, and the faults that they show."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.hardware.eyelink.stream import align_clocks
from gazebias.hardware.tracker import TrackerError
from support.fake_pylink import installed
from support.fake_pylink_host import LEFT_EYE_SHIFT_PX, Host
from support.fake_pylink_session import Desktop


@given(
    rate_hz=st.sampled_from([250, 500, 1000, 2000]),
    style=st.sampled_from(["flag", "repeat", "half"]),
    waits_ms=st.lists(st.floats(0, 40), min_size=1, max_size=20),
)
def test_any_polling_gives_every_sample_once(rate_hz, style, waits_ms):
    with installed(Host(half_ms_style=style)) as host:
        desktop = Desktop(host, sample_rate_hz=rate_hz)
        desktop.record()
        samples = np.concatenate([desktop.read_after(wait_ms) for wait_ms in [*waits_ms, 10]])
    made_ms = np.concatenate([times_ms for times_ms, _ in host.block.chunks[1:]])
    assert samples["tracker_ms"].tolist() == made_ms.tolist()


def test_clocks_are_aligned_afresh_at_each_recording(host):
    # Gaze that tells the time of the task's clock.
    host.drift_ppm, host.gaze_px = 100, lambda times_ms: times_ms % 1000 + 0j
    desktop = Desktop(host)
    first = desktop.record()
    desktop.tracker.stop_recording({})
    host.wait(3_600_000)
    second = desktop.tracker.start_recording(2)
    samples = desktop.read_after(300)
    assert first.clock.offset_ms - second.clock.offset_ms == pytest.approx(360, abs=0.1)
    assert samples["time_ms"] % 1000 == pytest.approx(samples["x_px"], abs=0.05)


@pytest.mark.parametrize(("width_ms", "uncertainty_ms"), [(3, 1.5), (0.002, 0.5)])
def test_the_tightest_bracket_sets_the_offset_and_no_more_is_claimed(width_ms, uncertainty_ms):
    readings = iter([0, 9, 10, 10 + width_ms, 20, 25, 30, 34, 40, 47])

    class HostClock:
        def call(self, name):
            return 1_000_000

    clock = align_clocks(HostClock(), lambda: next(readings))
    assert (clock.offset_ms, clock.uncertainty_ms) == pytest.approx(
        (width_ms / 2 - 990, uncertainty_ms)
    )


def test_an_earlier_recordings_backlog_is_never_returned(desktop):
    desktop.record()
    desktop.host.wait(3000)
    desktop.tracker.stop_recording({})
    asked_ms = desktop.display.now_ms()
    desktop.tracker.start_recording(2)
    assert desktop.read_after(10)["time_ms"].min() > asked_ms


@pytest.mark.parametrize("eye", ["left", "right"])
def test_both_eyes_are_kept_apart_and_lost_apart(host, eye):
    desktop = Desktop(host, eye=eye, binocular=True)
    start = desktop.record()
    assert (start.eye, start.binocular) == (eye, True)
    sample = desktop.read_after(10)[-1]
    where = {"right": 700 + 300j, "left": 700 + 300j + LEFT_EYE_SHIFT_PX}
    assert complex(sample["x_px"], sample["y_px"]) == where.pop(eye)
    assert complex(sample["other_x_px"], sample["other_y_px"]) == where.popitem()[1]

    host.lost_eyes = {eye}
    lost = desktop.read_after(2000)
    assert np.isnan([lost["x_px"], lost["y_px"], lost["pupil"]]).all()
    assert np.isfinite(lost["other_x_px"]).all()


def test_an_eye_changed_on_the_host_is_followed_and_recorded(desktop):
    assert desktop.record().eye == "right"
    desktop.tracker.stop_recording({})
    desktop.host.settings["active_eye"] = "LEFT"
    assert desktop.tracker.start_recording(2).eye == "left"
    sample = desktop.read_after(10)[-1]
    assert sample["x_px"] == 700 + LEFT_EYE_SHIFT_PX.real
    assert np.isnan(sample["other_x_px"])


def test_a_rate_changed_on_the_host_is_refused(desktop):
    desktop.connect()
    desktop.host.settings["sample_rate"] = "500"
    with pytest.raises(TrackerError, match="samples at 500 Hz"):
        desktop.tracker.start_recording(1)


def stall(host):
    host.is_stalled = True


def turn_clock_back(host):
    host.clock_start_ms -= 60_000


@pytest.mark.parametrize("poll_ms", [1, 1500])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (stall, "stalled"),
        (turn_clock_back, "stalled"),
        (Host.unplug, "stalled"),
        (Host.hang_up, "link to the EyeLink was lost"),
        (Host.stop_block, "stopped on the Host PC"),
    ],
)
def test_a_fault_is_noticed_soon_on_either_kind_of_clock(desktop, fault, words, poll_ms):
    desktop.record()
    desktop.read_after(50)
    fault(desktop.host)
    with pytest.raises(TrackerError, match=words):
        for _ in range(max(1, 210 // poll_ms)):
            desktop.read_after(poll_ms)


def test_a_long_wait_between_polls_is_no_fault(desktop):
    desktop.host.queue_ms = 10_000
    desktop.record()
    assert len(desktop.read_after(8000)) == pytest.approx(8000, abs=1)
    assert len(desktop.tracker.read()) == 0


def test_a_brief_loss_leaves_a_gap_and_is_counted_in_the_file(desktop):
    desktop.record()
    before = desktop.read_after(10)
    after = desktop.read_after(2050)
    assert after["tracker_ms"][0] - before["tracker_ms"][-1] == pytest.approx(50, abs=1)
    desktop.tracker.stop_recording({})
    assert "!V TRIAL_VAR link_losses 1" in desktop.messages


def test_a_long_loss_is_a_fault_after_the_samples_that_did_come(desktop):
    desktop.record()
    assert len(desktop.read_after(3000)) == pytest.approx(2000, abs=1)
    with pytest.raises(TrackerError, match=r"lost 1\d\d\d ms of gaze|lost 99\d ms"):
        desktop.tracker.read()


def test_samples_far_from_the_hosts_clock_are_refused(desktop):
    desktop.connect()
    desktop.host.delay_ms = -500
    with pytest.raises(TrackerError, match="away from its own clock"):
        desktop.tracker.start_recording(1)

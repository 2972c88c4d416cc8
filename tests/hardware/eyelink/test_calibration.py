"""The set-up: every attempt comes back, and nothing in it can kill the process."""

import pytest

from gazebias.hardware.eyelink.calibration import parse_attempt
from gazebias.hardware.recordings.read import read_recording
from gazebias.hardware.tracker import TrackerError
from support.fake_pylink_graphics import EyeLinkCoreGraphicsPsychoPy
from support.fake_pylink_session import Desktop

STRUGGLE = (
    ("calibration", "FAILED"),
    ("calibration", "GOOD"),
    ("validation", 1.8, 3.0),
    ("validation", "ABORTED"),
    ("validation", 0.3, 0.6),
    ("validation", 0.3, 0.6),
)


def summary(attempts):
    return [(a.kind[0], a.eye, a.succeeded, a.mean_error_deg, a.max_error_deg) for a in attempts]


def test_every_attempt_comes_back_for_each_eye(host):
    desktop = Desktop(host, binocular=True)
    desktop.connect()
    host.setups.append(STRUGGLE)
    assert summary(desktop.tracker.calibrate()) == [
        *(("c", eye, good, None, None) for good in (False, True) for eye in ("left", "right")),
        *[("v", "left", True, 1.85, 3.05), ("v", "right", True, 1.8, 3.0)],
        ("v", None, False, None, None),
        *[("v", "left", True, 0.35, 0.65), ("v", "right", True, 0.3, 0.6)] * 2,
    ]


def test_a_set_up_left_at_once_repeats_no_earlier_result(desktop):
    desktop.connect()
    assert len(desktop.tracker.calibrate()) == 2
    desktop.host.setups.append(())
    assert desktop.tracker.calibrate() == []


@pytest.mark.parametrize("beeps", [1, 2])
def test_a_host_that_passes_no_messages_on_gives_attempts_without_errors(desktop, beeps):
    desktop.host.passes_messages_on, desktop.host.beeps_per_attempt = False, beeps
    desktop.connect()
    desktop.host.setups.append(STRUGGLE)
    attempts = desktop.tracker.calibrate()
    assert [a.kind for a in attempts] == [step[0] for step in STRUGGLE]
    assert [a.succeeded for a in attempts] == [False, True, True, False, True, True]
    assert {a.mean_error_deg for a in attempts} == {None}


@pytest.mark.parametrize("text", ["", "OK", "validation_result: 0.21 0.43"])
def test_no_attempt_is_made_up_from_a_text_without_a_code(desktop, text):
    desktop.host.passes_messages_on, desktop.host.result_text = False, text
    desktop.connect()
    assert desktop.tracker.calibrate() == []


def test_the_host_sends_events_outside_a_recording_only_during_the_set_up(desktop):
    settings, during = desktop.host.settings, []
    desktop.connect()
    assert settings["sticky_mode_data_enable"] == ""
    desktop.host.setups.append([lambda: during.append(settings["sticky_mode_data_enable"])])
    mode_changes = desktop.host.calls["setOfflineMode"]
    desktop.tracker.calibrate()
    assert during == ["DATA = 0 0 0 1"]
    assert settings["sticky_mode_data_enable"] == ""
    assert desktop.host.calls["setOfflineMode"] == mode_changes + 2


@pytest.mark.parametrize("by_code", [False, True])
def test_a_host_that_will_not_send_events_in_the_set_up_is_still_calibrated(desktop, by_code):
    desktop.host.refused_commands = {"sticky_mode_data_enable"}
    desktop.host.refuses_by_code = by_code
    desktop.connect()
    assert summary(desktop.tracker.calibrate()) == [
        ("c", None, True, None, None),
        ("v", None, True, None, None),
    ]


def test_errors_arrive_after_a_recording_too(desktop):
    desktop.record()
    desktop.tracker.stop_recording({})
    assert desktop.tracker.calibrate()[-1].mean_error_deg == 0.21


def test_a_set_up_that_pylink_ends_with_an_exception_is_no_fault(desktop):
    desktop.host.escape_raises = True
    desktop.connect()
    assert len(desktop.tracker.calibrate()) == 2


def test_keys_count_from_any_window_after_the_set_up(desktop):
    desktop.connect()
    desktop.tracker.calibrate()
    assert desktop.window.hears_other_windows


def test_the_messages_of_real_hosts_are_understood(shared):
    recording = read_recording(shared / "recordings/syelink/left_eye.asc")
    attempts = filter(None, map(parse_attempt, recording.messages["text"]))
    first = next(attempt for attempt in attempts if attempt.kind == "validation")
    assert first.eye == "left"
    assert f"ERROR {first.mean_error_deg:.2f} avg. {first.max_error_deg:.2f} max" in first.message


def test_the_window_is_flipped_on_entry_and_serviced_throughout(desktop):
    desktop.connect()
    seen, desktop.window.idles = [], 0
    desktop.host.setups.append(
        [lambda: seen.append((desktop.window.flips, desktop.window.idles))] * 2
    )
    desktop.tracker.calibrate()
    assert seen == [(1, 1), (1, 2)]


@pytest.mark.parametrize("callback", ["get_input_key", "draw_cal_target", "setup_cal_display"])
@pytest.mark.parametrize(
    ("error", "raised"), [(ValueError, TrackerError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_an_exception_in_the_graphics_ends_the_set_up_in_good_order(
    desktop, monkeypatch, callback, error, raised
):
    def broken(*_):
        raise error

    desktop.connect()
    with monkeypatch.context() as patch, pytest.raises(raised):
        patch.setattr(EyeLinkCoreGraphicsPsychoPy, callback, broken)
        desktop.tracker.calibrate()
    assert len(desktop.tracker.calibrate()) == 2


def test_after_the_set_up_pylink_takes_no_keys_from_the_task(desktop, monkeypatch):
    desktop.connect()
    desktop.tracker.calibrate()
    polls = []
    monkeypatch.setattr(EyeLinkCoreGraphicsPsychoPy, "get_input_key", lambda _: polls.append(1))
    desktop.tracker.start_recording(1)
    desktop.read_after(10)
    desktop.host.unplug()
    desktop.read_after(50)
    assert desktop.host.calls["isRecording"] and not polls


@pytest.mark.parametrize("how", ["unplug", "hang_up"])
def test_a_link_lost_in_the_set_up_is_a_fault(desktop, how):
    desktop.connect()
    desktop.host.setups.append([("calibration", "GOOD"), getattr(desktop.host, how)])
    with pytest.raises(TrackerError, match="was lost"):
        desktop.tracker.calibrate()


def test_a_set_up_can_be_ended_from_outside_and_keeps_its_attempts(desktop):
    desktop.connect()
    now_ms, began_ms = desktop.display.now_ms, desktop.display.now_ms()
    desktop.tracker.must_leave_setup = lambda: now_ms() > began_ms + 1000
    desktop.host.setups.append([("calibration", "GOOD"), *[lambda: desktop.host.wait(100)] * 1000])
    assert len(desktop.tracker.calibrate()) == 1
    assert 1000 <= now_ms() - began_ms < 1300

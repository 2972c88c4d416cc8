"""Connecting, configuring and closing."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import pytest

from gazebias.hardware.eyelink.link import HostLink
from gazebias.hardware.eyelink.tracker import require_eyelink
from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.rig import Rig
from support.fake_pylink import ADDRESS
from support.fake_pylink_session import Desktop


def test_there_is_no_default_address(host):
    with pytest.raises(GazebiasError, match=r"no tracker\.address"):
        require_eyelink(Rig())
    assert not host.calls


@pytest.mark.parametrize("package", ["pylink", "EyeLinkCoreGraphicsPsychoPy"])
def test_a_missing_extra_is_named(desktop, package):
    sys.modules[package] = None
    with pytest.raises(GazebiasError, match="--extra eyelink"):
        require_eyelink(desktop.rig)


def test_the_wrong_pylink_is_recognised(desktop):
    sys.modules["pylink"] = ModuleType("pylink")
    sys.modules["pylink"].__spec__ = ModuleSpec("pylink", None)
    with pytest.raises(GazebiasError, match=r"unrelated package.*sr-research-pylink"):
        require_eyelink(desktop.rig)


def test_a_pylink_that_cannot_load_is_explained(desktop, tmp_path, monkeypatch):
    (tmp_path / "pylink.py").write_text("raise OSError('no libeyelink_core')", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    del sys.modules["pylink"]
    with pytest.raises(GazebiasError, match=r"no libeyelink_core.*Developers Kit"):
        require_eyelink(desktop.rig)


def test_settings_are_sent_and_logged_in_journal_and_file(host):
    desktop = Desktop(host, sample_rate_hz=500, link_filter_level=0, calibration_points=13)
    facts = desktop.connect()
    expected = {
        # The last pixel's index, not the size.
        "screen_pixel_coords": "0 0 1919 1079",
        "screen_phys_coords": "-305.0 171.5 305.0 -171.5",
        "screen_distance": "1050",
        "calibration_type": "HV13",
        "active_eye": "RIGHT",
        "sample_rate": "500",
        "heuristic_filter": "0 2",
        # pylink's constructor sets this to 0.
        "saccade_motion_threshold": "0.15",
        # The last experiment left others.
        "generate_default_targets": "YES",
        "calibration_area_proportion": "0.88 0.83",
        "validation_area_proportion": "0.88 0.83",
        "enable_automatic_calibration": "YES",
    }
    for name, value in expected.items():
        assert host.settings[name] == str(facts["host_settings"][name]) == value
        assert f"SETTING {name} {value}" in desktop.messages
    assert "DISPLAY_COORDS 0 0 1919 1079" in desktop.messages
    assert desktop.SESSION_ID in host.file.preamble[0]
    assert "address" not in facts


@pytest.mark.parametrize(
    ("software", "model", "has_target"),
    [("3.04", "1000", False), ("4.594", "1000", True), ("5.50", "1000 Plus", True)],
)
def test_each_model_is_told_apart(desktop, software, model, has_target):
    desktop.host.software = software
    assert desktop.connect()["model"] == f"EyeLink {model}"
    assert ("HTARGET" in desktop.host.settings["link_sample_data"]) == has_target


@pytest.mark.parametrize("by_code", [False, True])
def test_a_refused_setting_is_a_fault_unless_the_data_do_without_it(desktop, by_code):
    desktop.host.refuses_by_code = by_code
    desktop.host.refused_commands = {"sticky_mode_data_enable"}
    assert desktop.connect()["refused_settings"] == ["sticky_mode_data_enable"]
    desktop.host.refused_commands = {"sample_rate"}
    with pytest.raises(TrackerError, match="refused `sample_rate = 1000`") as refusal:
        desktop.tracker.connect("GTEST002", "id")
    assert "cable" not in str(refusal.value)


@pytest.mark.parametrize("quietly", [False, True])
def test_a_file_is_fetched_whatever_the_host_says_to_closing_none(desktop, tmp_path, quietly):
    desktop.host.closes_no_file_quietly = quietly
    desktop.record()
    desktop.tracker.connect(None, desktop.SESSION_ID)
    assert desktop.fetch(tmp_path / "a.edf").exists()


def test_a_host_that_never_says_whether_it_simulates_gaze_is_accepted(desktop):
    desktop.host.reply_ms = float("inf")
    assert desktop.record().eye == "right"


def test_gaze_from_the_hosts_mouse_is_refused(desktop):
    desktop.host.simulates_mouse = True
    with pytest.raises(TrackerError, match="Mouse Simulation"):
        desktop.connect()


def test_a_window_of_another_size_is_refused(desktop):
    """As on a Retina screen, whose window has half the pixels."""
    desktop.window.size_px = (960, 540)
    with pytest.raises(TrackerError, match="size differs"):
        desktop.connect()


@pytest.mark.parametrize("name", ["", "NINECHARS", "A B", "../A", "É"])
def test_a_name_that_the_host_cannot_take_is_refused(desktop, name):
    with pytest.raises(TrackerError, match="cannot name a file"):
        desktop.tracker.connect(name, "id")


def test_an_absent_host_is_named_by_its_address(desktop):
    desktop.host.is_reachable = False
    with pytest.raises(TrackerError, match=f"No EyeLink answered at {ADDRESS}"):
        desktop.connect()


def test_a_closed_link_never_reaches_pylink(host):
    link = HostLink(ADDRESS, host.wait)
    link.close()
    calls = host.calls.copy()
    with pytest.raises(TrackerError, match="closed"):
        link.call("sendMessage", "late")
    link.close()
    assert host.calls == calls


def test_a_closed_tracker_refuses_everything(desktop, tmp_path):
    desktop.record()
    tracker = desktop.tracker
    tracker.close()
    for use in (
        tracker.read,
        tracker.calibrate,
        lambda: tracker.start_recording(2),
        lambda: tracker.stop_recording({}),
        lambda: desktop.fetch(tmp_path / "a.edf"),
    ):
        with pytest.raises(TrackerError, match="is not"):
            use()


def test_closing_in_a_trial_ends_the_block_and_the_file(desktop):
    desktop.record()
    file = desktop.host.file
    desktop.tracker.close()
    assert file.blocks[0].end_ms is not None
    assert desktop.host.file is None

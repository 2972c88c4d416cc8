"""Each check passes a sound rig and names the fault of an unsound one."""

import shutil
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.experiments.check import look_here, run
from gazebias.experiments.check.context import CheckPainter, Stripes
from gazebias.experiments.check.findings import Grade
from gazebias.experiments.check.link import LINK_CHECKS, RECORDING_MS
from gazebias.experiments.check.storage import check_backup, check_disk
from gazebias.experiments.engine.gaze_check import TARGETS
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.settings import PatchSettings
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.storage.records import KeyPress
from gazebias.stimuli.scene import Box, Disc, Text
from support import device_lsl
from support.fake_pylink import ADDRESS, installed
from support.fake_pylink_host import GOOD_SETUP, Host
from support.fake_pylink_session import attach_host

SIZE_PX = np.array([1920, 1080])
DOTS_PX = np.array(TARGETS) * SIZE_PX


class Room(VirtualDisplay):
    """A window with a person at it, whose screen, keys and ears a test can spoil."""

    scale, is_synced, size_px, color = 1, True, (1920, 1080), (186, 186, 186)
    true_gamma, lag_ms, hears, is_present = 2.2, None, True, True
    drop_every, wakes_late_ms, returns_early = 0, 0, False
    screen_sizes_px = ((1920, 1080),)
    size_complaints = refresh_complaints = ()

    def __init__(self):
        super().__init__(120)
        self.psychopy_window, self.host = self, Host()
        self.key_names = {}
        self.gaze_px, self.tones, self.flips = 960 + 540j, [], 0
        self._presses, self._last_flip_ms = deque(), 0.0

    def size_problems(self):
        return self.size_complaints

    def refresh_problems(self):
        return self.refresh_complaints

    def flip(self):
        pass

    reclaim_keyboard = flip

    def play(self, tone):
        self.tones.append(tone)
        return 0.0

    def show(self, scene):
        self.flips += 1
        has_rested = self._now_ms - self._last_flip_ms > 400
        self._now_ms += self.wakes_late_ms * has_rested
        self._now_ms += self.frame_ms * bool(self.drop_every and self.flips % self.drop_every == 0)
        if not (has_rested and self.returns_early):
            super().show(scene)
        self._last_flip_ms = self._now_ms
        self._see({type(item.stimulus): item for item in scene.items})
        return self._now_ms

    def _see(self, items):
        words = items[Text].stimulus.words if Text in items else ""
        level = int(items[Box].stimulus.colour[-2:], 16) if Box in items else None
        if Disc in items:
            self.gaze_px = complex(*items[Disc].centre)
        elif "photodiode" in words and self.lag_ms is not None and self.host.file:
            self.host.file.inputs.append((int(self.host.clock_ms() + self.lag_ms), level))
        elif Stripes in items:
            error = (level / 255) ** self.true_gamma - 0.5
            self._press("space" if abs(error) < 0.006 else "left" if error > 0 else "right")
        elif "hear" in words:
            self._press("right" if self.hears and len(self.tones) == 2 else "left")
        elif key := next((k for k in ("LEFT", "RIGHT", "SPACE") if k in words), None):
            self._press(key.lower())

    def _press(self, key):
        if self.is_present:
            self._presses.append(KeyPress(self.key_names.get(key, key), self._now_ms + 1))

    def idle(self, until_ms, eager):
        super().idle(min([until_ms, *(press.time_ms for press in self._presses)]), eager)

    def presses(self):
        is_due = self._presses and self._presses[0].time_ms <= self._now_ms
        return [self._presses.popleft()] if is_due else []


@pytest.fixture
def room(monkeypatch, tmp_path):
    room = Room()
    monkeypatch.setattr(run, "open_window", lambda *_, **__: room)
    monkeypatch.setattr(run, "Speaker", object)
    monkeypatch.setattr("gazebias.experiments.check.link.RECORDING_MS", 500)
    monkeypatch.setattr(look_here, "DOT_MS", 600)
    # This eye jumps with the dot, so it has no saccades to time. test_in_flight.py has real ones.
    monkeypatch.setattr("gazebias.experiments.saccade.rig_check.ROUNDS", 0)

    def check(*overrides, tracker="eyelink", **options):
        overrides = [f"tracker.address={ADDRESS}", *overrides]
        study, rig = load_settings(tmp_path, overrides, required=False)
        attach_host(room.host, room, lambda times_ms: np.full(len(times_ms), room.gaze_px), rig)
        request = run.CheckRequest(tmp_path, study, rig, tracker, **options)
        with installed(room.host):
            return {finding.name: finding for finding in run.check_rig(request)}

    room.check = check
    return room


def not_passed(findings):
    """Leaves out what depends on this computer's disks, or was not asked for."""
    aside = ("disk", "backup", "display delay")
    return {n: f.status for n, f in findings.items() if f.status != "pass" and n not in aside}


def test_a_sound_rig_passes(room):
    findings = room.check()
    assert not_passed(findings) == {}
    assert set(findings) == {
        *("disk", "backup", "geometry", "refresh rate", "dropped frames", "first flip", "keys"),
        *("sound", "gamma", "tracker", "link rate", "link delay", "clock drift", "calibration"),
        *("screen", "look here", "file transfer", "display delay", "in flight"),
    }
    assert room.host.file is None


def test_the_screen_tests_report_progress_every_two_seconds(room):
    reports = []
    room.check(progress=lambda label, *_: reports.append((label, room.now_ms())))
    times_ms = [ms for label, ms in reports if "frames" in label or "flips" in label]
    assert times_ms[-1] - times_ms[0] > 6000
    assert np.diff(times_ms).max() < 2000


@pytest.mark.parametrize(
    ("spoil", "name", "status", "words"),
    [
        ({"drop_every": 300}, "dropped frames", "warn", "1 of 360"),
        ({"drop_every": 45}, "dropped frames", "fail", "8 of 360"),
        ({"wakes_late_ms": 14}, "first flip", "fail", "8 of 8"),
        ({"returns_early": True}, "first flip", "fail", "adaptive sync"),
        ({"refresh_complaints": ["Correct refresh_hz."]}, "refresh rate", "fail", "refresh_hz"),
        ({"size_complaints": ["Turn display scaling off."]}, "geometry", "fail", "scaling"),
        ({"true_gamma": 1.8}, "gamma", "warn", "about 1.8"),
        ({"hears": False}, "sound", "fail", "not heard"),
    ],
)
def test_a_fault_of_the_room_is_named(room, spoil, name, status, words):
    vars(room).update(spoil)
    findings = room.check(tracker="synthetic")
    assert not_passed(findings) == {name: status, "in flight": Grade.UNKNOWN}
    assert words in findings[name].text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "name", "status", "words"),
    [
        ({"delay_ms": 12}, "link delay", "warn", "12."),
        ({"delay_ms": 25}, "link delay", "fail", "25."),
        ({"drift_ppm": -500}, "clock drift", "warn", "gains -50"),
        ({"drift_ppm": 2000}, "clock drift", "fail", "Restart"),
        ({"refused_commands": {"sticky_mode_data_enable"}}, "tracker", "warn", "sticky_mode"),
        ({"damage": lambda content: content[:99]}, "file transfer", "fail", "Only 99"),
        ({"_as_reported": lambda gaze: gaze.conj() + 1080j}, "look here", "fail", "mirrored top"),
    ],
)
def test_a_fault_of_the_tracker_is_named(room, monkeypatch, spoil, name, status, words):
    if name == "clock drift":
        monkeypatch.setattr("gazebias.experiments.check.link.RECORDING_MS", RECORDING_MS)
    vars(room.host).update(spoil)
    findings = room.check()
    consequences = {"in flight": status} if name == "link delay" else {}
    assert not_passed(findings) == {name: status} | consequences
    assert words in findings[name].text


def test_it_calibrates_before_it_records_as_a_session_does(room):
    blocks = []
    room.host.setups.append([lambda: blocks.extend(room.host.file.blocks), *GOOD_SETUP])
    assert "0.21 degrees" in room.check()["calibration"].text
    assert not blocks


def test_a_host_that_passes_no_errors_on_is_no_fault(room):
    room.host.passes_messages_on = False
    findings = room.check()
    assert not_passed(findings) == {}
    assert "own gaze check" in findings["calibration"].text


def test_a_set_up_that_nobody_leaves_ends_with_its_real_cause(room):
    room.host.setups.append([lambda: room.host.wait(60_000)] * 100)
    findings = room.check()
    assert not_passed(findings) == {"calibration": Grade.UNKNOWN}
    assert "within 10 minutes" in findings["calibration"].text


def test_missing_samples_fail_the_link_rate(room):
    catch_up = room.host.catch_up

    def lossy():
        room.host._next_ms += room.host.calls["getNextData"] % 10 == 0
        catch_up()

    room.host.catch_up = lossy
    assert not_passed(room.check()) == {"link rate": "fail"}


@pytest.mark.parametrize(("origin", "status"), [("top_left", "pass"), ("bottom_left", "fail")])
def test_a_stream_is_checked_on_five_dots(room, origin, status):
    sender = device_lsl.Sender(120)
    sender.attach(room, lambda times_ms: np.full(len(times_ms), room.gaze_px))
    room.is_closed, see = False, room._see
    room._see = lambda items: (see(items), "press Enter" in str(items) and room._press("return"))
    settings = (*device_lsl.SETTINGS, "tracker.sample_rate_hz=120", "tasks=[bandit]")
    with device_lsl.installed(sender):
        findings = room.check(*settings, f"tracker.stream.origin={origin}", tracker="lsl")
    assert not_passed(findings) == ({} if status == "pass" else {"look here": "fail"})
    assert ("origin under tracker.stream" in findings["look here"].text) == (status == "fail")


def test_without_a_tracker_the_rest_is_checked(room):
    findings = room.check("tasks=[bandit]", tracker="none")
    assert not_passed(findings) == {} and "link rate" not in findings
    assert not_passed(room.check(tracker="none")) == {"tracker": "fail"}


def test_a_key_with_another_name_is_named(room):
    room.key_names = {"left": "num_4"}
    keys = room.check(tracker="synthetic")["keys"]
    assert keys.status == "fail" and "only num_4" in keys.text


def test_with_nobody_there_it_ends_soon_and_checks_the_rest(room):
    room.is_present = False
    unchecked = dict.fromkeys(
        ("screen", "keys", "sound", "gamma", "calibration", "look here"), Grade.UNKNOWN
    )
    assert not_passed(room.check()) == unchecked
    assert room.now_ms() < 35_000


def test_escape_skips_only_one_step(room):
    room.key_names = {"right": "escape"}
    findings = room.check()
    assert "skipped" in findings["keys"].text
    assert findings["look here"].status == "pass"


def test_without_vertical_sync_frames_are_not_judged(room):
    room.is_synced = False
    expected = {
        "refresh rate": "fail",
        "dropped frames": Grade.UNKNOWN,
        "first flip": Grade.UNKNOWN,
        "in flight": Grade.UNKNOWN,
    }
    assert not_passed(room.check(tracker="synthetic")) == expected


def test_a_link_lost_midway_keeps_what_was_found(room):
    room.host.fail("startRecording", 3, "unplug")
    findings = room.check()
    unchecked = dict.fromkeys([*LINK_CHECKS, "in flight"], Grade.UNKNOWN)
    assert not_passed(findings) == {"tracker": "fail"} | unchecked
    assert findings["look here"].status == "pass"


def test_without_a_window_the_link_is_still_checked(room, monkeypatch):
    def no_window(*_, **__):
        raise GazebiasError("No window could be opened.")

    monkeypatch.setattr(run, "open_window", no_window)
    monkeypatch.setattr(run, "wall_clock_ms", room.now_ms)
    monkeypatch.setattr("time.sleep", lambda duration_s: room.host.wait(1000 * duration_s))
    findings = room.check()
    assert findings["window"].status == "fail"
    assert findings["link rate"].status == findings["file transfer"].status == "pass"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lag_ms", "stated", "status", "words"),
    [
        (11, "null", "warn", "Set screen.lag_ms to 1"),
        (11, "4", "warn", "Set screen.lag_ms to 1"),
        (11, "11", "pass", "follows a flip by 1"),
        (None, "11", Grade.UNKNOWN, "0 of 20 flashes"),
    ],
)
def test_a_photodiode_gives_the_displays_delay(room, lag_ms, stated, status, words):
    room.lag_ms, room.is_present = lag_ms, False
    delay = room.check(f"screen.lag_ms={stated}", with_photodiode=True)["display delay"]
    assert delay.status == status and words in delay.text
    if lag_ms:
        assert float(delay.text.split()[5]) == pytest.approx(lag_ms, abs=1)


@pytest.mark.parametrize(
    ("misplace", "status", "words"),
    [
        (lambda x, y: (x, y), "pass", "axes are right"),
        (lambda x, y: (1920 - x, y), "fail", "mirrored left to right (x)."),
        (lambda x, y: (x, 1080 - y), "fail", "mirrored top to bottom (y)."),
        (lambda x, y: (x - 960, 540 - y), "fail", "mirrored top to bottom (y)."),
        (lambda x, y: (1920 - x, 1080 - y), "fail", "(x) and top to bottom"),
        (lambda x, y: (y, x), "fail", "swapped"),
        (lambda x, y: (y * 16 / 9, 1080 - x * 9 / 16), "fail", "swapped"),
        (lambda x, y: (2 * x, 2 * y), "fail", "scaled"),
        (lambda x, y: (x - 960, y - 540), "fail", "px down"),
        (lambda x, y: (x + 55, y), "warn", "to the right"),
        (lambda x, y: (0 * x + 900, 0 * y + 500), Grade.UNKNOWN, "did not follow"),
        (lambda x, y: (x * np.nan, y), Grade.UNKNOWN, "No gaze"),
    ],
)
@given(seed=st.integers(0, 1000))
def test_look_here_names_what_is_wrong_with_the_axes(misplace, status, words, seed):
    noise_px = np.random.default_rng(seed).normal(0, 6, DOTS_PX.shape)
    finding = look_here.judge(DOTS_PX, np.column_stack(misplace(*DOTS_PX.T)) + noise_px, 57.7, 0.5)
    assert finding.status == status and words in finding.text


def test_stripes_are_half_black_and_half_white():
    pixels = np.asarray(CheckPainter(2.2, PatchSettings()).paint(Stripes(8, 12)))[..., 0]
    assert pixels[:, 0].tolist() == [0, 0, 255, 255] * 3
    assert (pixels == pixels[:, :1]).all()


@pytest.mark.parametrize(("free_gb", "status"), [(0.9, "fail"), (2, "warn")])
def test_a_filling_disk_is_named(tmp_path, monkeypatch, free_gb, status):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_gb * 1e9))
    finding = check_disk(tmp_path)
    assert finding.status == status and "Free some space" in finding.text
    assert not list(tmp_path.iterdir())


def test_folders_that_cannot_serve_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e12))
    study = tmp_path / "study"
    assert check_disk(study).status == "fail"
    study.mkdir()
    (tmp_path / "copies").mkdir()
    for folder, status, words in (
        (None, "warn", "No backup"),
        (".", "fail", "inside the study"),
        ("../absent", "fail", "not there"),
        ("../copies", "warn", "own drive"),
    ):
        finding = check_backup(study, folder)
        assert finding.status == status and words in finding.text

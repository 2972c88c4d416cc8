"""What can be missing on a computer that runs gazebias for the first time."""

import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from gazebias.hardware import open_window as opening
from gazebias.hardware import window_state
from gazebias.hardware.speaker import Speaker
from gazebias.sessions.errors import GazebiasError
from gazebias.stimuli.tones import Tone


@pytest.fixture
def window_class(monkeypatch):
    window_class = Mock()
    module = SimpleNamespace(Window=window_class)
    monkeypatch.setitem(sys.modules, "gazebias.hardware.window", module)
    monkeypatch.setattr(opening, "ctypes", Mock())
    return window_class


@pytest.mark.parametrize(
    ("platform", "remedy"),
    [("linux", "libjack"), ("win32", "Redistributable"), ("darwin", "reinstall-package")],
)
def test_no_window_opens_without_psychtoolbox(
    monkeypatch, tmp_path, window_class, platform, remedy
):
    (tmp_path / "psychtoolbox.py").write_text("raise ImportError('libfoo.so.0: cannot open')")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("psychtoolbox", "psychtoolbox.hid"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setattr(opening, "sys", SimpleNamespace(platform=platform))
    with pytest.raises(GazebiasError, match=f"No key would be heard.*libfoo.so.0.*{remedy}"):
        opening.open_window()
    window_class.assert_not_called()


def test_a_mac_opens_no_window_until_input_monitoring_is_allowed(monkeypatch, window_class):
    quartz = Mock(spec=["CGPreflightListenEventAccess", "CGRequestListenEventAccess"])
    monkeypatch.setitem(sys.modules, "Quartz", quartz)
    monkeypatch.setitem(sys.modules, "psychtoolbox.hid", Mock())
    monkeypatch.setattr(opening, "sys", SimpleNamespace(platform="darwin"))
    quartz.CGPreflightListenEventAccess.return_value = False
    with pytest.raises(GazebiasError, match="Privacy & Security > Input Monitoring"):
        opening.open_window()
    quartz.CGRequestListenEventAccess.assert_called_once()
    window_class.assert_not_called()
    quartz.CGPreflightListenEventAccess.return_value = True
    assert opening.open_window() is window_class.return_value


class MenuItem:
    """As in Cocoa, choosing it sends its action to its target."""

    def __init__(self, key, action, target):
        self.key, self.action, self.target = key, action, target

    def keyEquivalent(self):
        return self.key

    def setTarget_(self, target):
        self.target = target

    def setAction_(self, action):
        self.action = action

    def choose(self):
        getattr(self.target, self.action.replace(":", "_"))(self)


def test_command_q_closes_the_window_instead_of_ending_the_process(monkeypatch):
    application = Mock()
    hide, quit_item = MenuItem("h", "hide:", application), MenuItem("q", "terminate:", application)
    items = [hide, MenuItem("", None, None), quit_item]
    menu = SimpleNamespace(numberOfItems=items.__len__, itemAtIndex_=items.__getitem__)
    application.mainMenu().itemAtIndex_().submenu.return_value = menu
    cocoapy = SimpleNamespace(
        ObjCClass=lambda _: SimpleNamespace(sharedApplication=lambda: application),
        cfstring_to_string=str,
        get_selector=str,
    )
    monkeypatch.setitem(sys.modules, "pyglet.libs.darwin", SimpleNamespace(cocoapy=cocoapy))
    monkeypatch.setattr(window_state, "sys", SimpleNamespace(platform="darwin"))
    handle = Mock(_delegate=SimpleNamespace(windowShouldClose_=lambda _: state.on_close()))
    state = window_state.WindowState(handle)
    hide.choose()
    assert not state.is_closed
    quit_item.choose()
    assert state.is_closed
    application.terminate_.assert_not_called()


def test_a_tone_asks_for_low_latency_and_reports_what_it_got(monkeypatch):
    sounddevice = Mock()
    sounddevice.query_devices.return_value = {"default_samplerate": 48_000}
    sounddevice.get_stream().latency = 0.035
    monkeypatch.setitem(sys.modules, "sounddevice", sounddevice)
    assert Speaker().play(Tone(440, 100)) == pytest.approx(35)
    assert sounddevice.play.call_args.kwargs == {"latency": "low"}

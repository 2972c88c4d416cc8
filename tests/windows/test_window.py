"""A real window. Under Wine it draws nothing, but has a focus and takes messages."""

import ctypes
from contextlib import closing

import pytest

from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.engine.runner import WINDOW_CLOSED, WINDOW_HIDDEN, Runner
from gazebias.experiments.engine.steps import Interrupted, Show, wait_until
from gazebias.hardware.mouse import MouseTracker
from gazebias.hardware.open_window import open_window
from gazebias.sessions.settings.rig import ScreenSettings
from gazebias.sessions.settings.study import Study
from gazebias.stimuli.painter import Painter
from gazebias.stimuli.scene import BLANK

WM_CLOSE, SW_MINIMIZE, SW_RESTORE = 0x10, 6, 9
NORMAL_PRIORITY_CLASS, HIGH_PRIORITY_CLASS = 0x20, 0x80
user32 = ctypes.WinDLL("user32")


@pytest.fixture
def window():
    study = Study()
    painter = Painter(2.2, study.saccade.patch)
    with closing(open_window(ScreenSettings(), painter, study.instructions)) as window:
        window.hwnd = window.psychopy_window.winHandle._hwnd
        yield window


def play_trial(window, act, console=None):
    def steps(inputs):
        yield Show(BLANK)
        act()
        yield from wait_until(inputs, window.now_ms() + 500)

    runner = Runner(window, console or OperatorConsole(), save=lambda _: None)
    run = runner.new_run(MouseTracker(window.now_ms, window.pointer))
    run.tracker.start_recording(1)
    runner.play(steps(run.inputs), run)
    return run


def test_each_monitor_is_measured_in_its_own_pixels(window):
    awareness = ctypes.c_int()
    ctypes.windll.shcore.GetProcessDpiAwareness(None, ctypes.byref(awareness))
    assert awareness.value == 2
    (problem,) = window.size_problems()
    assert "Settings > System > Display" in problem


def test_keys_from_other_windows_count_again_after_a_calibration(window):
    from psychopy.hardware.keyboard import KeyboardDevice

    device = KeyboardDevice()
    assert device.muteOutsidePsychopy
    window.reclaim_keyboard()
    assert not device.muteOutsidePsychopy


def test_only_a_trial_has_high_priority(window):
    from win32process import GetCurrentProcess, GetPriorityClass

    during = []
    run = play_trial(window, lambda: during.append(GetPriorityClass(GetCurrentProcess())))
    assert during == [HIGH_PRIORITY_CLASS]
    assert GetPriorityClass(GetCurrentProcess()) == NORMAL_PRIORITY_CLASS
    assert run.had_focus


def test_another_window_takes_the_focus(window):
    other = user32.CreateWindowExW(0, "STATIC", "Terminal", 0, 0, 0, 200, 200, *[None] * 4)

    def click_other():
        user32.ShowWindow(other, SW_RESTORE)
        user32.SetForegroundWindow(other)

    assert not play_trial(window, click_other).had_focus
    user32.DestroyWindow(other)
    user32.SetForegroundWindow(window.hwnd)
    assert play_trial(window, lambda: None).had_focus


def test_a_minimised_window_interrupts_until_it_is_back(window):
    with pytest.raises(Interrupted, match=WINDOW_HIDDEN):
        play_trial(window, lambda: user32.ShowWindow(window.hwnd, SW_MINIMIZE))
    play_trial(window, lambda: user32.ShowWindow(window.hwnd, SW_RESTORE))
    assert window.is_visible


@pytest.mark.parametrize(
    "end",
    [lambda hwnd: user32.PostMessageW(hwnd, WM_CLOSE, 0, 0), user32.DestroyWindow],
    ids=["closed", "destroyed"],
)
def test_a_window_that_goes_stops_the_session(window, end):
    console = OperatorConsole()
    with pytest.raises(Interrupted, match=WINDOW_CLOSED):
        play_trial(window, lambda: end(window.hwnd), console)
    assert console.request == Request.QUIT
    assert window.show(BLANK) > 0

"""A program for an X screen: calibrate in a real window, with the vendor's own graphics.

The link is the fake. It prints what it sees and hears as JSON.
"""

import json
import os
import subprocess

import numpy as np
from PIL import ImageGrab

from gazebias.hardware.eyelink.tracker import EyeLinkTracker
from gazebias.hardware.open_window import open_window
from gazebias.sessions.settings.rig import Rig, ScreenSettings, TrackerSettings
from gazebias.sessions.settings.study import Study
from gazebias.stimuli.painter import Painter
from gazebias.stimuli.scene import BLANK
from support.fake_pylink import ADDRESS, installed
from support.fake_pylink_host import GOOD_SETUP, Host

SIZE_PX = (960, 540)
TARGET_PX = (200, 400)


def grey_levels():
    return np.asarray(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).convert("L"))


def press(*words):
    subprocess.run(["xdotool", *words], check=True, timeout=30)


def keys_heard(window, *keys):
    window.presses()
    press("key", "--delay", "0", *keys)
    heard, give_up_ms = [], window.now_ms() + 5000
    while len(heard) < len(keys) and window.now_ms() < give_up_ms:
        window.idle(give_up_ms, False)
        presses = window.presses()
        heard += [press.name for press in presses if give_up_ms - 6000 < press.time_ms < give_up_ms]
    return heard


def main():
    screen = ScreenSettings(width_px=SIZE_PX[0], height_px=SIZE_PX[1])
    rig, study = Rig(screen=screen, tracker=TrackerSettings(address=ADDRESS)), Study()
    window = open_window(screen, Painter(screen.gamma, study.saccade.patch), study.instructions)
    host = Host(now_ms=window.now_ms, screen_px=SIZE_PX)
    with installed(host, real_graphics=True):
        tracker = EyeLinkTracker(rig, window.now_ms, window)
        tracker.connect("GWINDOW1", "id")
        rounds = [calibrate(tracker, window, host) for _ in range(2)]
        tracker.close()
    window.close()
    print(json.dumps(rounds))


def calibrate(tracker, window, host):
    from psychopy.hardware.keyboard import KeyboardDevice

    seen, keyboard = {}, KeyboardDevice._instance

    def look_at_help():
        seen["help_pixels"] = int((grey_levels() < 100).sum())

    def look_at_target():
        host.connection._module.graphics.draw_cal_target(*TARGET_PX)
        levels = grey_levels()
        rows, columns = np.nonzero(levels < 100)
        seen["target_px"] = [columns.mean() + 0.5, rows.mean() + 0.5]
        seen["setup_background"] = int(levels[0, -1])

    def mute():
        """As the vendor's new keyboard is on Windows and macOS."""
        keyboard.muteOutsidePsychopy = True

    waiting = [lambda: host.wait(10)] * 500
    escape = [lambda: press("keydown", "Escape"), *waiting, lambda: seen.update(stuck=True)]
    host.setups.append([look_at_help, look_at_target, *GOOD_SETUP, *escape])
    seen["attempts"] = len(tracker.calibrate())
    press("keyup", "Escape")
    host.setups.append([mute])
    tracker.calibrate()
    seen["is_muted"] = keyboard.muteOutsidePsychopy
    window.show(BLANK)
    seen["levels_after"] = np.unique(grey_levels()).tolist()
    return seen | {"keys": keys_heard(window, "Left", "Escape")}


if __name__ == "__main__":
    main()

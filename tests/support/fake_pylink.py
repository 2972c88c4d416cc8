"""A strict stand-in for pylink. It opens no socket, and has only what gazebias uses.

Return codes follow pylink's docstrings. What is not documented is a guess, made as harsh as is
plausible. test_fake_pylink.py holds the names, constants and signatures to the installed package.
"""

import functools
import math
import re
import sys
from collections import deque
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from support.fake_pylink_asc import PUPIL
from support.fake_pylink_graphics import (
    EyeLinkCoreGraphicsPsychoPy,
    EyeLinkCustomDisplay,
    KeyInput,
    call_back,
)
from support.fake_pylink_host import GOOD_SETUP, Misuse

ADDRESS = "127.0.0.1"
CONSTANTS = {
    "SAMPLE_TYPE": (SAMPLE_TYPE := 200),
    "MESSAGEEVENT": (MESSAGEEVENT := 24),
    "LOSTDATAEVENT": (LOSTDATAEVENT := 63),
    "STARTFIX": (STARTFIX := 7),
    "SAMPLE_LEFT": (SAMPLE_LEFT := 0x8000),
    "SAMPLE_RIGHT": (SAMPLE_RIGHT := 0x4000),
    "MISSING_DATA": (MISSING_DATA := -32768),
    "TRIAL_ERROR": (TRIAL_ERROR := -1),
    "ABORT_EXPT": (ABORT_EXPT := 3),
    "ESC_KEY": (ESC_KEY := 27),
    "CAL_ERR_BEEP": (CAL_ERR_BEEP := -1),
    "CAL_GOOD_BEEP": (CAL_GOOD_BEEP := 0),
    "CAL_TARG_BEEP": (CAL_TARG_BEEP := 1),
    "JUNK_KEY": 1,
}
LINK_ERROR = -105
START_MS = 20
ATTEMPT_MS = 300
UNPUMPED_MS = 20
RAISES = object()
# Each call that can be made to fail, and whether it has an error code to fail with.
CALLS = {"EyeLink": False}


class SampleData:
    def __init__(self, gaze):
        is_lost = gaze != gaze
        self._gaze = (float(MISSING_DATA),) * 2 if is_lost else (gaze.real, gaze.imag)
        self._pupil = 0.0 if is_lost else PUPIL

    def getGaze(self):
        return self._gaze

    def getPupilSize(self):
        return self._pupil


class Sample:
    def __init__(self, time_ms, flags, left, right):
        self._time_ms, self._flags, self._left, self._right = time_ms, flags, left, right

    def getTime(self):
        return self._time_ms

    def getFlags(self):
        return self._flags

    def getLeftEye(self):
        return SampleData(self._left) if self._flags & SAMPLE_LEFT else None

    def getRightEye(self):
        return SampleData(self._right) if self._flags & SAMPLE_RIGHT else None


class MessageEvent:
    def __init__(self, time, type, msg):
        self._text = msg

    def getText(self):
        return self._text


def linked(dead=RAISES, code=None):
    """Count a call, and let it fail: as on a dead link, with an exception or with its code."""

    def decorate(method):
        name = method.__name__.lstrip("_")
        CALLS[name] = code is not None

        @functools.wraps(method)
        def call(self, *arguments):
            host = self._host
            if self._is_closed:
                raise Misuse(f"{name} was called after close(), which would try to send")
            host.calls[name] += 1
            how = host.faults.pop((name, host.calls[name]), None) if host.faults else None
            if how == "unplug":
                host.unplug()
            if how == "raise" or (not self.is_alive and dead is RAISES):
                raise RuntimeError("link terminated")
            if how == "code":
                return code
            return method(self, *arguments) if self.is_alive else dead

        return call

    return decorate


class EyeLink:
    """`installed` gives it its module and its host."""

    def __init__(self, trackeraddress, connect_mode=0):
        host = self._host
        if trackeraddress != ADDRESS:
            raise Misuse(f"a connection to {trackeraddress!r}")
        if host.connection and not host.connection._is_closed:
            raise Misuse("the last connection was never closed")
        self._module.current = None
        host.calls["EyeLink"] += 1
        how = host.faults.pop(("EyeLink", host.calls["EyeLink"]), None)
        if how == "unplug" or not host.is_reachable:
            raise RuntimeError(f"Could not connect to tracker at {trackeraddress}")
        self.is_alive, self._is_closed = True, False
        self._queue, self._item, self._last_sample = deque(), None, None
        self._has_read_sample = self._is_leaving = False
        self._calibration_message = self._reply = ""
        host.connection = self._module.current = self
        host.settings["saccade_motion_threshold"] = "0"
        if how:
            raise RuntimeError("link terminated")

    @linked(dead=0, code=0)
    def isConnected(self):
        return 1

    @linked(dead=0, code=0)
    def getTrackerVersion(self):
        return 3

    @linked(dead="", code="")
    def getTrackerVersionString(self):
        return f"EYELINK CL {self._host.software}"

    @linked(code=-1)
    def sendCommand(self, command_text):
        return self._host.command(command_text)

    @linked(dead=LINK_ERROR, code=LINK_ERROR)
    def sendMessage(self, message_text, offset=0):
        if offset:
            raise Misuse("this offset has the opposite sign to Data Viewer's")
        self._host.take_message(message_text)
        return 0

    @linked(dead=LINK_ERROR, code=LINK_ERROR)
    def readRequest(self, text):
        self._reply = {"aux_mouse_simulation": str(int(self._host.simulates_mouse))}[text]
        return 0

    @linked(dead=None)
    def readReply(self):
        return self._reply

    @linked(dead=None)
    def setOfflineMode(self):
        self._host.stop_block()

    @linked(code=-1)
    def openDataFile(self, name):
        if not re.fullmatch(r"[A-Za-z0-9_]{1,8}\.EDF", name):
            raise RuntimeError("Unexpected EOL")
        self._require_offline("openDataFile")
        self._host.open_file(name)
        return 0

    @linked(code=-1)
    def closeDataFile(self):
        self._require_offline("closeDataFile")
        was_open, self._host.file = self._host.file, None
        return 0 if was_open else -1

    @linked(code=0)
    def receiveDataFile(self, src, dest, opt=2):
        host = self._host
        if opt != 6 or not dest.isascii() or Path(dest).exists():
            raise Misuse(f"the file would not arrive as {dest}")
        if src not in host.files:
            raise RuntimeError("Cannot find file")
        if host.file is host.files[src]:
            raise Misuse(f"{src} is still open")
        content = host.files[src].asc()
        Path(dest).write_bytes(host.damage(content))
        call_back(self.progressUpdate, src, len(content), len(content))
        return len(content)

    def progressUpdate(self, fileName, size, received):
        return 0

    @linked(dead=ABORT_EXPT, code=TRIAL_ERROR)
    def startRecording(self, file_samples, file_events, link_samples, link_events):
        self._require_offline("startRecording")
        if not (file_samples and file_events and link_samples and self._host.file):
            raise Misuse("part of the recording would go nowhere")
        self._host.wait(START_MS)
        self._host.start_block()
        self._queue.append((STARTFIX, self._host.block.start_ms, None))
        self._has_read_sample = False
        return 0

    @linked(dead=None)
    def stopRecording(self):
        self._host.stop_block()

    @linked(dead=ABORT_EXPT, code=TRIAL_ERROR)
    def isRecording(self):
        return 0 if self._host.block else TRIAL_ERROR

    @linked(dead=-1, code=-1)
    def eyeAvailable(self):
        codes = {("left",): 0, ("right",): 1, ("left", "right"): 2}
        return codes[self._host.eyes] if self._has_read_sample else -1

    @linked(dead=-1.0, code=-1.0)
    def trackerTimeUsec(self):
        return float(math.floor(self._host.clock_ms() * 1000))

    @linked(dead=0)
    def getNextData(self):
        if not self._queue:
            self._host.catch_up()
        if not self._queue:
            return 0
        kind, _, self._item = self._queue.popleft()
        self._has_read_sample |= kind == SAMPLE_TYPE
        return kind

    @linked(dead=None)
    def getFloatData(self):
        return self._item

    @linked(dead=None)
    def doTrackerSetup(self, width=None, height=None):
        graphics, host = self._module.graphics, self._host
        if graphics is None or width is not None:
            raise Misuse("the set-up would hang, or send coordinates that are off by one")
        self._require_offline("doTrackerSetup")
        self._is_leaving = False
        call_back(graphics.setup_cal_display)
        for step in host.setups.popleft() if host.setups else GOOD_SETUP:
            keys = call_back(graphics.get_input_key)
            if self._is_leaving or not self.is_alive or ESC_KEY in [key.__key__ for key in keys]:
                break
            if callable(step):
                step()
                continue
            call_back(graphics.draw_cal_target, *(size // 4 for size in host.screen_px))
            call_back(graphics.play_beep, CAL_TARG_BEEP)
            host.wait(ATTEMPT_MS)
            call_back(graphics.erase_cal_target)
            is_good = host.report(*step)
            self._calibration_message = f"{step[0]}_result: {int(not is_good)}"
            call_back(graphics.play_beep, CAL_GOOD_BEEP if is_good else CAL_ERR_BEEP)
        call_back(graphics.exit_cal_display)

    @linked(dead=None)
    def exitCalibration(self):
        self._is_leaving = True

    @linked(dead="")
    def getCalibrationMessage(self):
        return self._calibration_message

    def close(self):
        try:
            return self._close()
        finally:
            self._is_closed, self.is_alive = True, False

    @linked(dead=0, code=LINK_ERROR)
    def _close(self):
        return 0

    def _require_offline(self, name):
        if self._host.block:
            raise Misuse(f"{name} was called while recording")

    # The host's side of the link.

    def deliver_message(self, time_ms, text):
        self._queue.append((MESSAGEEVENT, time_ms, MessageEvent(time_ms, MESSAGEEVENT, text)))

    def deliver_samples(self, times_ms, gaze_by_eye):
        flags = SAMPLE_LEFT * ("left" in gaze_by_eye) | SAMPLE_RIGHT * ("right" in gaze_by_eye)
        left, right = (gaze_by_eye.get(eye, times_ms).tolist() for eye in ("left", "right"))
        style = self._host.half_ms_style
        for time_ms, *gaze in zip(times_ms.tolist(), left, right, strict=True):
            stamp_ms = time_ms if style == "half" else float(int(time_ms))
            later = 2 * (style == "flag" and stamp_ms != time_ms)
            self._queue.append((SAMPLE_TYPE, time_ms, Sample(stamp_ms, flags | later, *gaze)))
        self._last_sample = self._queue[-1]
        self.lose_data_before(times_ms[-1] - self._host.queue_ms)

    def repeat_last_sample(self):
        if self._last_sample:
            self._queue.append(self._last_sample)

    def lose_data_before(self, host_ms):
        """A full queue drops its oldest items, and says so."""
        if self._queue[0][1] < host_ms:
            while self._queue and self._queue[0][1] < host_ms:
                self._queue.popleft()
            self._queue.appendleft((LOSTDATAEVENT, host_ms, None))


def pylink_module(host):
    module = _module("pylink", **CONSTANTS, __version__="0.0-fake", graphics=None, current=None)

    opened = []

    def openGraphicsEx(eyeCustomDisplay):
        if module.graphics or not isinstance(eyeCustomDisplay, EyeLinkCustomDisplay):
            raise RuntimeError("Call closeGraphics() before calling openGraphicsEx()")
        module.graphics = eyeCustomDisplay
        opened.append(True)

    def closeGraphics():
        module.graphics = None

    def getEYELINK():
        return module.current

    def pumpDelay(delay):
        if not isinstance(delay, int):
            raise Misuse("pumpDelay takes a whole number")
        # As seen with the real package on a dummy link.
        if delay > UNPUMPED_MS and opened:
            if module.graphics is None:
                raise Misuse("pylink would ask closed graphics for keys, and crash Python")
            call_back(module.graphics.get_input_key)
        host.wait(delay)

    module.EyeLink = type("EyeLink", (EyeLink,), {"_host": host, "_module": module})
    functions = (openGraphicsEx, closeGraphics, getEYELINK, pumpDelay)
    for member in (*functions, KeyInput, EyeLinkCustomDisplay):
        setattr(module, member.__name__, member)
    return module


@contextmanager
def installed(host, *, real_graphics=False):
    """Within this, `import pylink` gives the fake, wired to this host."""
    fakes, name = {"pylink": pylink_module(host)}, EyeLinkCoreGraphicsPsychoPy.__name__
    if not real_graphics:
        fakes[name] = _module(name, **{name: EyeLinkCoreGraphicsPsychoPy})
    before = {name: sys.modules[name] for name in fakes if name in sys.modules}
    sys.modules.update(fakes)
    try:
        yield host
    finally:
        for name in fakes:
            sys.modules.pop(name, None)
        sys.modules.update(before)


def _module(name, **members):
    module = ModuleType(name)
    vars(module).update(members, __spec__=ModuleSpec(name, None))
    return module

"""A strict stand-in for pylink. It opens no socket, and has only what gazebias uses.

It follows pylink's source and docstrings, and what pylink does on a live link. What only a real
host could settle is a field of `Host`, and time-outs are guesses on the long side.
test_fake_pylink.py holds the names, constants and signatures to the installed package.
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
    "RECORD_LINK_SAMPLES": (RECORD_LINK_SAMPLES := 4),
    "RECORD_LINK_EVENTS": (RECORD_LINK_EVENTS := 8),
    "JUNK_KEY": 1,
}
LINK_ERROR = -105
NO_REPLY = 1000
# The documented wait for a command's reply. The three closing calls took 12 s between them.
COMMAND_TIMEOUT_MS, TIMEOUT_MS = 500, 4000
MODE_SWITCH_MS = 30
FILE_MS = 2000
# The estimate of the host's clock rests on one packet unless samples flow.
IDLE_CLOCK_ERROR_MS = -2.5
# What the constructor sets, over whatever the host had.
CONSTRUCTORS_SETTINGS = {
    "link_event_filter": "LEFT,RIGHT,FIXATION,FIXUPDATE,SACCADE,BLINK,BUTTON,INPUT",
    "saccade_motion_threshold": "0",
}
ATTEMPT_MS = 300
SHORTEST_PUMP_MS = 20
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


def linked(dead=RAISES, code=None, takes_ms=0, cut=None):
    """Count a call, and let it fail with an exception or with its `code`.

    `dead` is its result once the host has hung up. A pulled cable goes unnoticed, except by a call
    that needs the host: `cut` is how long that one waits, and its result.
    """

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
            if how in ("unplug", "hang_up"):
                getattr(host, how)()
            if how in ("raise", "code"):
                result = code if how == "code" else RAISES
            elif self.is_hung_up:
                result = dead
            elif cut and not self.is_alive:
                host.hold_python(name, cut[0])
                result = cut[1]
            else:
                host.hold_python(name, takes_ms)
                result = method(self, *arguments)
            if result is RAISES:
                raise RuntimeError("link terminated")
            return result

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
        if how in ("unplug", "hang_up") or not host.is_reachable:
            raise RuntimeError(f"Could not connect to tracker at {trackeraddress}")
        self.is_alive, self.is_hung_up, self._is_closed = True, False, False
        # Which kinds of link data are queued. The others are discarded.
        self._accepted = 0
        self._queue, self._item, self._last_sample = deque(), None, None
        self._has_read_sample = self._is_leaving = False
        self._calibration_message, self._reply, self._reply_ms = "", None, math.inf
        host.connection = self._module.current = self
        host.settings.update(CONSTRUCTORS_SETTINGS)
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

    @linked(code=NO_REPLY, takes_ms=1, cut=(COMMAND_TIMEOUT_MS, NO_REPLY))
    def sendCommand(self, command_text):
        return 0 if self._host.command(command_text) else self._refuse()

    @linked(dead=LINK_ERROR, code=LINK_ERROR, cut=(0, 0))
    def sendMessage(self, message_text, offset=0):
        if offset:
            raise Misuse("this offset has the opposite sign to Data Viewer's")
        self._host.take_message(message_text)
        return 0

    @linked(dead=LINK_ERROR, code=LINK_ERROR, cut=(0, 0))
    def readRequest(self, text):
        self._reply = {"aux_mouse_simulation": str(int(self._host.simulates_mouse))}[text]
        self._reply_ms = self._host.now_ms() + self._host.reply_ms
        return 0

    @linked(dead=None)
    def readReply(self):
        return self._reply if self._host.now_ms() >= self._reply_ms else None

    @linked(dead=LINK_ERROR, code=LINK_ERROR)
    def dataSwitch(self, flag):
        self._accepted = flag
        return 0

    @linked(dead=None, takes_ms=1, cut=(TIMEOUT_MS, None))
    def setOfflineMode(self):
        self._go_offline()

    @linked(code=NO_REPLY, takes_ms=FILE_MS, cut=(TIMEOUT_MS, NO_REPLY))
    def openDataFile(self, name):
        if not re.fullmatch(r"[A-Za-z0-9_]{1,8}\.EDF", name):
            raise RuntimeError("Unexpected EOL")
        self._require_offline("openDataFile")
        self._host.open_file(name)
        return 0

    @linked(code=NO_REPLY, takes_ms=FILE_MS, cut=(TIMEOUT_MS, NO_REPLY))
    def closeDataFile(self):
        self._require_offline("closeDataFile")
        was_open, self._host.file = self._host.file, None
        return 0 if was_open or self._host.closes_no_file_quietly else self._refuse()

    @linked(code=0, cut=(TIMEOUT_MS, RAISES))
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

    @linked(ABORT_EXPT, TRIAL_ERROR, MODE_SWITCH_MS, cut=(TIMEOUT_MS, TRIAL_ERROR))
    def startRecording(self, file_samples, file_events, link_samples, link_events):
        self._require_offline("startRecording")
        if not (file_samples and file_events and link_samples and self._host.file):
            raise Misuse("part of the recording would go nowhere")
        self._accepted = RECORD_LINK_SAMPLES | RECORD_LINK_EVENTS * bool(link_events)
        self._host.start_block()
        self._queue.append((STARTFIX, self._host.block.start_ms, None))
        self._has_read_sample = False
        return 0

    @linked(dead=None, takes_ms=MODE_SWITCH_MS, cut=(TIMEOUT_MS, None))
    def stopRecording(self):
        self._go_offline()

    @linked(dead=ABORT_EXPT, code=TRIAL_ERROR)
    def isRecording(self):
        self._module.ask_for_keys()
        return 0 if self._host.block or not self.is_alive else TRIAL_ERROR

    @linked(dead=-1, code=-1)
    def eyeAvailable(self):
        codes = {("left",): 0, ("right",): 1, ("left", "right"): 2}
        return codes[self._host.eyes] if self._has_read_sample else -1

    @linked(dead=-1.0, code=-1.0)
    def trackerTimeUsec(self):
        host = self._host
        is_flowing = host.block and host.clock_ms() > host.block.start_ms + 25
        return float(math.floor((host.clock_ms() + IDLE_CLOCK_ERROR_MS * (not is_flowing)) * 1000))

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
            code = host.report(*step)
            self._calibration_message = host.result_text.format(kind=step[0], code=code)
            for _ in range(host.beeps_per_attempt):
                call_back(graphics.play_beep, CAL_ERR_BEEP if code > 0 else CAL_GOOD_BEEP)
        call_back(graphics.exit_cal_display)
        if self._is_leaving or host.escape_raises:
            raise RuntimeError("Escape key pressed")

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

    @linked(dead=0, code=LINK_ERROR, cut=(TIMEOUT_MS, LINK_ERROR))
    def _close(self):
        return 0

    def _refuse(self):
        if self._host.refuses_by_code:
            return -1
        raise RuntimeError("Unknown Command")

    def _go_offline(self):
        self._host.stop_block()
        self._accepted = 0

    def _require_offline(self, name):
        if self._host.block:
            raise Misuse(f"{name} was called while recording")

    # The host's side of the link.

    def deliver_message(self, time_ms, text):
        if self.is_alive and self._accepted & RECORD_LINK_EVENTS:
            self._queue.append((MESSAGEEVENT, time_ms, MessageEvent(time_ms, MESSAGEEVENT, text)))

    def deliver_samples(self, times_ms, gaze_by_eye):
        if not (self.is_alive and self._accepted & RECORD_LINK_SAMPLES):
            return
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

    def ask_for_keys():
        if opened and module.graphics is None:
            raise Misuse("pylink would ask closed graphics for keys, and crash Python")
        if opened:
            call_back(module.graphics.get_input_key)

    def pumpDelay(delay):
        """Only the vendor's graphics have reason to call it."""
        ask_for_keys()
        host.hold_python("pumpDelay", max(delay, SHORTEST_PUMP_MS))

    module.EyeLink = type("EyeLink", (EyeLink,), {"_host": host, "_module": module})
    functions = (openGraphicsEx, closeGraphics, getEYELINK, pumpDelay, ask_for_keys)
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

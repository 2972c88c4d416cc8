"""A model of the EyeLink Host PC, for the fake pylink. It outlives its connections."""

import math
import re
import time
from collections import Counter, deque
from dataclasses import dataclass, field

import numpy as np

from support.fake_pylink_asc import Block, DataFile

MAX_MESSAGE_CHARACTERS = 130
# The host takes no more than this many messages in 10 ms.
MAX_BURST = 20
NUMBER = r"-?\d+(\.\d+)?"
COLOUR = r"\d|1[0-5]"
WORDS = r"[A-Z]+(,[A-Z]+)*"
COMMANDS = {
    "screen_pixel_coords": r"0 0 \d+ \d+",
    "screen_phys_coords": rf"-{NUMBER} {NUMBER} {NUMBER} -{NUMBER}",
    "screen_distance": r"\d+",
    "calibration_type": r"HV(3|5|9|13)",
    "binocular_enabled": r"YES|NO",
    "active_eye": r"LEFT|RIGHT",
    "sample_rate": r"250|500|1000|2000",
    "heuristic_filter": r"[012] [012]",
    "pupil_size_diameter": r"YES|NO",
    "recording_parse_type": r"GAZE|HREF",
    "saccade_velocity_threshold": NUMBER,
    "saccade_acceleration_threshold": NUMBER,
    "saccade_motion_threshold": NUMBER,
    "saccade_pursuit_fixup": NUMBER,
    "file_sample_data": WORDS,
    "link_sample_data": WORDS,
    "file_event_filter": WORDS,
    "link_event_filter": WORDS,
    "sticky_mode_data_enable": r"(DATA = [01] [01] [01] [01])?",
    "record_status_message": r"'[^']{0,80}'",
    "add_file_preamble_text": r"'[^']{0,120}'",
    "generate_default_targets": r"YES|NO",
    "calibration_area_proportion": rf"{NUMBER} {NUMBER}",
    "validation_area_proportion": rf"{NUMBER} {NUMBER}",
    "enable_automatic_calibration": r"YES|NO",
    "automatic_calibration_pacing": r"\d+",
    "clear_screen": COLOUR,
    "draw_box": rf"(\d+ ){{4}}({COLOUR})",
}
# Of those that gazebias sends, all that the data do not depend on.
DISPENSABLE = {
    *("sticky_mode_data_enable", "binocular_enabled", "active_eye", "generate_default_targets"),
    *("calibration_area_proportion", "validation_area_proportion", "enable_automatic_calibration"),
    *("automatic_calibration_pacing", "record_status_message", "add_file_preamble_text"),
    *("clear_screen", "draw_box"),
}
# Nothing like what the tasks need, so that a setting which is not sent shows.
AS_FOUND = {
    "screen_pixel_coords": "0 0 1023 767",
    "calibration_type": "HV3",
    "binocular_enabled": "NO",
    "active_eye": "LEFT",
    "sample_rate": "250",
    "heuristic_filter": "1 2",
    "link_event_filter": "LEFT,RIGHT,FIXATION",
    "sticky_mode_data_enable": "DATA = 1 1 0 0",
    "generate_default_targets": "NO",
    "calibration_area_proportion": "0.3 0.3",
    "validation_area_proportion": "0.3 0.3",
    "enable_automatic_calibration": "NO",
}
# The left eye's gaze lies this far from the right's, so that mixing them up shows.
LEFT_EYE_SHIFT_PX = 3 - 2j
GOOD_SETUP = (("calibration", "GOOD"), ("validation", 0.21, 0.43))


class Misuse(BaseException):
    """The real thing would hang, crash or lose data here. `except Exception` cannot hide this."""


@dataclass
class Host:
    # The task's clock, how to let its time pass, and where the eye is at its times, as x + iy.
    now_ms: object = lambda: time.perf_counter() * 1000
    wait: object = lambda duration_ms: time.sleep(duration_ms / 1000)
    gaze_px: object = lambda times_ms: np.full(len(times_ms), 700 + 300j)
    screen_px: tuple[int, int] = (1920, 1080)
    px_per_deg: float = 57.7

    software: str = "5.50"
    clock_start_ms: float = 860_000.37
    drift_ppm: float = 40.0
    delay_ms: float = 3.0
    # The real queue holds 2 to 10 s.
    queue_ms: float = 2000
    # How long it takes to say a variable's value. Infinite if it never does.
    reply_ms: float = 120
    # How the second sample of a millisecond is stamped at 2000 Hz: "flag", "repeat" or "half".
    half_ms_style: str = "flag"
    passes_messages_on: bool = True
    # What getCalibrationMessage gives after an attempt, and how often pylink then asks for a beep.
    result_text: str = "{kind}_result: {code}"
    beeps_per_attempt: int = 2
    # Whether doTrackerSetup raises when the operator leaves it, as it does after exitCalibration.
    escape_raises: bool = False
    refuses_by_code: bool = False
    closes_no_file_quietly: bool = False
    simulates_mouse: bool = False
    refused_commands: set = field(default_factory=set)
    # What the operator does in each set-up; a callable step is called. Then GOOD_SETUP.
    setups: deque = field(default_factory=deque)

    is_reachable: bool = True
    is_stalled: bool = False
    lost_eyes: set = field(default_factory=set)
    # Applied to a file's bytes on their way to the display computer.
    damage: object = lambda content: content

    def __post_init__(self):
        self.settings = dict(AS_FOUND)
        self.files, self.file, self.block = {}, None, None
        self.connection = None
        self.calls = Counter()
        self.faults = {}
        # When pylink held the GIL, as (call, start, end) on the task's clock.
        self.holds = []
        # The title and the drawing on its screen, now and as each recording began.
        self.drawing, self.screens = [], []
        self._next_ms = 0.0
        self._message_times_ms = deque(maxlen=MAX_BURST)

    def fail(self, call, nth=1, how="raise"):
        """From now, the nth such call will "raise", give a "code", "unplug" or "hang_up"."""
        self.faults[call, self.calls[call] + nth] = how

    def unplug(self):
        """The cable is pulled, which neither side is told. A new connection can be made."""
        self.catch_up()
        self.connection.is_alive = False

    def hang_up(self):
        """The host ends the connection, and says so."""
        self.unplug()
        self.connection.is_hung_up = True

    def hold_python(self, call, duration_ms):
        if duration_ms:
            self.holds.append((call, self.now_ms(), self.now_ms() + duration_ms))
            self.wait(duration_ms)

    def clock_ms(self):
        return self.clock_start_ms + self.now_ms() * (1 + self.drift_ppm / 1e6)

    def task_ms(self, host_ms):
        return (host_ms - self.clock_start_ms) / (1 + self.drift_ppm / 1e6)

    @property
    def eyes(self):
        is_binocular = self.settings["binocular_enabled"] == "YES"
        return ("left", "right") if is_binocular else (self.settings["active_eye"].lower(),)

    def command(self, text):
        """Whether it was accepted."""
        name, value = re.fullmatch(r"(\w*)[\s=]*(.*)", text, re.S).groups()
        if name in self.refused_commands or not re.fullmatch(COMMANDS.get(name, "(?!)"), value):
            return False
        if "HTARGET" in value and float(self.software) < 4:
            return False
        if self.block and name != "record_status_message":
            raise Misuse(f"{name} was set while recording")
        if name == "add_file_preamble_text":
            if not self.file or self.file.messages:
                return False
            self.file.preamble.append(value.strip("'"))
        if name == "clear_screen":
            self.drawing = []
        elif name == "draw_box":
            self.drawing.append(tuple(map(int, value.split()[:-1])))
        self.settings[name] = value
        return True

    def take_message(self, text):
        is_plain = text.isascii() and text.isprintable() and "%" not in text
        if not is_plain or len(text) > MAX_MESSAGE_CHARACTERS:
            raise Misuse(f"the host would garble the message {text!r}")
        recent_ms, now_ms = self._message_times_ms, self.clock_ms()
        if len(recent_ms) == MAX_BURST and now_ms - recent_ms[0] < 10:
            raise Misuse("messages came so fast that the host would drop some")
        recent_ms.append(now_ms)
        self.write(text)

    def write(self, text):
        self.catch_up()
        time_ms = int(self.clock_ms())
        if self.file:
            self.file.messages.append((time_ms, text))
        sends_events = self.block or self.settings["sticky_mode_data_enable"].endswith("1")
        is_let_through = "MESSAGE" in self.settings["link_event_filter"]
        if self.passes_messages_on and sends_events and is_let_through:
            self.connection.deliver_message(time_ms, text)

    def open_file(self, name):
        if name in self.files:
            raise Misuse(f"{name} would be overwritten")
        self.file = self.files[name] = DataFile(name, self.software)

    def start_block(self):
        rate_hz = int(self.settings["sample_rate"])
        link_filter, file_filter = self.settings["heuristic_filter"].split()
        mode = (
            f"CR {rate_hz} {file_filter} {link_filter} {''.join(e[0] for e in self.eyes).upper()}"
        )
        corners = (f"{int(edge):.2f}" for edge in self.settings["screen_pixel_coords"].split())
        for text in (f"RECCFG {mode}", f"GAZE_COORDS {' '.join(corners)}", f"!MODE RECORD {mode}"):
            self.write(text)
        self.screens.append((self.settings.get("record_status_message"), list(self.drawing)))
        self._next_ms = math.floor(self.clock_ms()) + 1
        self.block = Block(self._next_ms, self.eyes, rate_hz, self.px_per_deg, file_filter)
        if self.file:
            self.file.blocks.append(self.block)

    def stop_block(self):
        if self.block:
            self.catch_up()
            self.block.end_ms, self.block = max(int(self.clock_ms()), self.block.start_ms), None

    def catch_up(self):
        """Make the samples that have come due since the last call."""
        if not self.block:
            return
        step_ms = 1000 / self.block.rate_hz
        count = math.floor((self.clock_ms() - self.delay_ms - self._next_ms) / step_ms) + 1
        if count <= 0:
            return
        times_ms = self._next_ms + step_ms * np.arange(count)
        self._next_ms += step_ms * count
        if self.is_stalled:
            self.connection.repeat_last_sample()
            return
        gaze = self._as_reported(self.gaze_px(self.task_ms(times_ms)))
        by_eye = {
            eye: gaze + (math.nan if eye in self.lost_eyes else LEFT_EYE_SHIFT_PX * (eye == "left"))
            for eye in self.block.eyes
        }
        self.block.chunks.append((times_ms, by_eye))
        self.connection.deliver_samples(times_ms, by_eye)

    def report(self, kind, *outcome):
        """Write the messages of one calibration or validation. Returns pylink's code for it."""
        pattern = self.settings["calibration_type"]
        tracked = "".join(eye[0] for eye in self.eyes).upper()
        if outcome == ("ABORTED",):
            self.write(f"!CAL {kind.upper()} {tracked} ABORTED")
            return 27
        for eye in self.eyes:
            start = f"!CAL {kind.upper()} {pattern} {tracked} {eye.upper():5}"
            if kind == "calibration":
                self.write("!CAL Calibration points:  ")
                self.write(f"{start}   {outcome[0]} ")
                continue
            mean_deg, max_deg = (error + 0.05 * (eye == "left") for error in outcome)
            grade = "GOOD" if mean_deg < 1 else "POOR"
            errors = f"ERROR {mean_deg:.2f} avg. {max_deg:.2f} max"
            self.write(f"{start} {grade} {errors}  OFFSET 0.05 deg. 0.8,-2.6 pix.")
        return (
            {"GOOD": 0, "FAILED": -1}[outcome[0]] if kind == "calibration" else int(mean_deg >= 1)
        )

    def _as_reported(self, gaze):
        """In the coordinates that the host was told, whether or not they are the screen's."""
        right, bottom = map(int, self.settings["screen_pixel_coords"].split()[2:])
        width_px, height_px = self.screen_px
        return gaze.real * (right + 1) / width_px + 1j * (gaze.imag * (bottom + 1) / height_px)

"""What a session stores: session.json, and each kind of line in its journal.

A session is one participant's visit at one task. A "segment" is the part of it that one process
ran, from a start or a resume to a stop. An "episode" is one stretch of recorded gaze, such as a
trial. A "flip" is the moment at which the screen changes. Times in ms are on the task's clock,
which starts afresh in each segment.

These classes are the file format, so a field is never removed or renamed. The records of a single
task are in that task's folder, and are listed here only in `SessionInfo` and `JournalRecord`.
"""

from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from gazebias.sessions.bandit.records import BanditPlan, Choice, OutcomesWithheld
from gazebias.sessions.saccade.records import FoveaTest, Strength
from gazebias.sessions.settings.rig import Eye, Rig
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.files import FORMAT_VERSION
from gazebias.sessions.storage.record_base import Record, Stored
from gazebias.sessions.trackers.kinds import NO_TRACKER

# Where gaze came from. Sources are never pooled: an analysis takes the first that it finds.
Source = Literal["real", "pilot", "mouse", "synthetic"]


class Cell(Stored):
    """A participant's counterbalanced conditions."""

    reward_colour: Literal["orange", "purple"]
    symbols: tuple[str, ...]  # the main symbols, in the order of start_reward_rates, block by block
    first_task: Task
    # For each task that has conditions: their order, or the one that is given to this person.
    conditions: dict[Task, tuple[str, ...]] = Field(default_factory=dict)
    group: str | None = None

    def in_group(self, group: str | None) -> "Cell":
        """Return the same conditions in another group."""
        return self.model_copy(update={"group": group})


class SessionInfo(Stored):
    """session.json: all that is fixed before the first trial."""

    format_version: int = FORMAT_VERSION
    id: str  # random, and never changed
    participant: str  # their ID, which `gazebias rename` may change
    task: Task
    visit: int
    source: Source
    tracker: str
    created: datetime
    seed: int  # of this session, derived from the study's
    cell: Cell
    study: Study
    rig: Rig
    symbol_checksums: tuple[str, ...] = ()  # of a lab's own images, copied to symbols/
    schedule: tuple[BanditPlan, ...] = ()  # empty for a task that draws its trials as it goes
    conditions: tuple[str, ...] = ()  # of each main block, as the allocation gave them
    versions: dict[str, str]  # of gazebias, its libraries and the system

    @property
    def has_gaze(self) -> bool:
        """Whether anything records gaze in this session, if only the mouse."""
        return self.tracker != NO_TRACKER

    @property
    def has_eye(self) -> bool:
        """Whether its gaze is an eye's, real or synthetic, and so has an accuracy and a noise."""
        return self.has_gaze and self.tracker != "mouse"


class KeyPress(NamedTuple):
    name: str
    time_ms: float


class Drawn(NamedTuple):
    """One thing on the screen, by its centre and size, in enough detail to sketch it."""

    kind: str  # patch, cross, disc, ring, symbol, box, cover or text
    x_px: float
    y_px: float
    width_px: float
    height_px: float
    value: str  # a patch's orientation, a symbol's name, a box's colour or the text


class Flip(Stored):
    """A change of the display. Between two flips the screen stands still."""

    phase: str  # the part of the trial that begins with it
    due_ms: float  # when the change should have come, give or take half a frame
    flip_ms: float
    # How many samples and key presses the trial had been given when it asked for this change.
    samples_seen: int
    keys_seen: int
    drawn: tuple[Drawn, ...]


class ClockSync(Stored):
    """The task's clock minus the tracker's, measured as a recording starts."""

    offset_ms: float
    uncertainty_ms: float


class RecordingStart(Stored):
    """What the tracker reported as it began to record an episode."""

    eye: Eye | None = None  # the eye in x_px and y_px; None if it is neither, as with the mouse
    binocular: bool = False
    clock: ClockSync = ClockSync(offset_ms=0, uncertainty_ms=0)


class SegmentStart(Record):
    """A process began to run the session: the first, or a resumed one."""

    type: Literal["segment"] = "segment"
    format_version: int = FORMAT_VERSION
    gap_s: float | None  # since the last record before it; None in the first segment
    display: dict[str, Any]  # kind, refresh_hz, lead_ms, has_sound, and what the kind adds
    versions: dict[str, str]


class TrackerConnected(Record):
    """A connection to the tracker, whose own computer (the host) records to a file of this name.

    It is saved before anything is recorded, so that the file can always be fetched.
    """

    type: Literal["tracker"] = "tracker"
    host_name: str | None
    facts: dict[str, Any]


class Calibration(Record):
    """One calibration or validation on the tracker's host, for one eye."""

    type: Literal["calibration"] = "calibration"
    kind: Literal["calibration", "validation"]
    eye: Eye | None = None
    succeeded: bool
    mean_error_deg: float | None = None
    max_error_deg: float | None = None
    message: str = ""


class Comprehension(Record):
    """One round of the quiz on the instructions, with whether each answer was right."""

    type: Literal["comprehension"] = "comprehension"
    correct: tuple[bool, ...]
    pages: tuple[str, ...] = ()  # the instructions that came before it


class Episode(Record):
    """One stretch of recording: a trial or a gaze check. Its samples are in a file by its number.

    `plan` is all that is needed to play it again, and `result` is what the task decided (None if
    it was interrupted). `measures` were computed from the samples afterwards.
    """

    type: Literal["episode"] = "episode"
    number: int
    kind: str  # that of the script which played it
    host_name: str | None
    recording: RecordingStart
    plan: dict[str, Any]
    result: dict[str, Any] | None
    measures: dict[str, Any] = Field(default_factory=dict)
    flips: tuple[Flip, ...]
    keys: tuple[KeyPress, ...]
    # Whether the task's window had the focus throughout. None where that was not recorded.
    had_focus: bool | None = None


class MarkerCode(NamedTuple):
    """One entry of a code book: a number that is sent to an amplifier, and what it stands for."""

    code: int
    name: str
    meaning: str


class CodeBook(Record):
    """Every code that a segment could send. It is saved with that segment's first markers."""

    type: Literal["code_book"] = "code_book"
    kind: str  # of port: serial, parallel or lsl
    codes: tuple[MarkerCode, ...]


class SentMarker(NamedTuple):
    """A code that left through the marker port."""

    time_ms: float  # when it left
    code: int
    name: str
    trial: int | None
    episode: int | None
    event_ms: float  # the flip or the key press that it marks


class Markers(Record):
    """The markers that were sent since the last record of this kind, in order."""

    type: Literal["markers"] = "markers"
    sent: tuple[SentMarker, ...]


class Volumes(Record):
    """When a scanner's key came, once for each volume, since the last record of this kind."""

    type: Literal["volumes"] = "volumes"
    times_ms: tuple[float, ...]


class ScannerRun(Record):
    """The trials from here on are timed from the volume at this time, which is saved already."""

    type: Literal["scanner_run"] = "scanner_run"
    volume_ms: float


class Note(Record):
    """The operator's own words. They are never exported."""

    type: Literal["note"] = "note"
    text: str


class Pause(Record):
    """A pause, why it came, and what the operator then chose to do."""

    type: Literal["pause"] = "pause"
    cause: str
    action: str
    duration_s: float


class Stop(Record):
    """The orderly end of a segment. A session that is not finished can be resumed."""

    type: Literal["stop"] = "stop"
    finished: bool


JournalRecord = Annotated[
    SegmentStart
    | TrackerConnected
    | Calibration
    | Comprehension
    | Choice
    | OutcomesWithheld
    | Episode
    | Strength
    | FoveaTest
    | CodeBook
    | Markers
    | Volumes
    | ScannerRun
    | Note
    | Pause
    | Stop,
    Field(discriminator="type"),
]

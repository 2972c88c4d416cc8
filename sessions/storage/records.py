"""What a session's journal and its session.json hold.

Times in ms are on the task's clock, which starts afresh in each segment.
"""

from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from gazebias.sessions.bandit.settings import Feedback, Side
from gazebias.sessions.settings.rig import Eye, Rig
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.files import FORMAT_VERSION

# In order of precedence: an analysis takes the first of these that it finds, and no other.
Source = Literal["real", "pilot", "mouse", "synthetic"]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Cell(Stored):
    """A participant's counterbalanced conditions."""

    reward_colour: Literal["orange", "purple"]
    symbols: tuple[str, ...]  # the main symbols, in the order of start_reward_rates, block by block
    first_task: Task
    # For each task that has conditions: their order, or the one that is given to this person.
    conditions: dict[Task, tuple[str, ...]] = Field(default_factory=dict)
    group: str | None = None

    def in_group(self, group: str | None) -> "Cell":
        """The same conditions, which no group changes."""
        return self.model_copy(update={"group": group})


class BanditPlan(Stored):
    """One trial of the bandit's schedule. Pairs are (left, right)."""

    trial: int
    practice: bool
    block: int
    symbols: tuple[str, str]
    reward_rates: tuple[float, float] | None  # None if a lab's schedule gives only outcomes
    rewards: tuple[int, int]  # 1 for the better outcome, whatever its points
    condition: str | None = None
    forced: Side | None = None
    feedback: Feedback = "complete"
    # Where outcomes show for a set time: the chosen one's, then the other's, and their order.
    reveal_ms: tuple[float, float] | None = None
    reveals_chosen_first: bool | None = None

    def sides_with_feedback(self, chosen: Side) -> tuple[Side, ...]:
        """Those whose outcome may show."""
        if self.feedback == "complete":
            return "left", "right"
        return (chosen,) if self.feedback == "partial" else ()


class SessionInfo(Stored):
    """session.json: all that is fixed before the first trial."""

    format_version: int = FORMAT_VERSION
    id: str
    participant: str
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
    schedule: tuple[BanditPlan, ...] = ()
    conditions: tuple[str, ...] = ()  # of each main block, as the allocation gave them
    versions: dict[str, str]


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

    phase: str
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
    eye: Eye | None = None  # the eye in x_px and y_px; None for the mouse
    binocular: bool = False
    clock: ClockSync = ClockSync(offset_ms=0, uncertainty_ms=0)


class Record(Stored):
    """A line of the journal."""

    at: datetime = Field(default_factory=lambda: datetime.now().astimezone())


class SegmentStart(Record):
    """A process began to run the session: the first, or a resumed one."""

    type: Literal["segment"] = "segment"
    format_version: int = FORMAT_VERSION
    gap_s: float | None  # since the last record before it; None in the first segment
    display: dict[str, Any]  # kind, refresh_hz, lead_ms, has_sound, and what the kind adds
    versions: dict[str, str]


class TrackerConnected(Record):
    """Saved before anything is recorded to the host's file, so that it can always be fetched."""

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
    type: Literal["comprehension"] = "comprehension"
    correct: tuple[bool, ...]
    pages: tuple[str, ...] = ()  # the instructions that came before it


class Choice(Record):
    """A bandit choice, saved before its outcomes can show. Without a side, the deadline passed."""

    type: Literal["choice"] = "choice"
    trial: int
    side: Side | None
    rt_ms: float | None
    confidence: int | None = None


class OutcomesWithheld(Record):
    """The trial stopped in good order before its outcomes showed, so they are still owed."""

    type: Literal["outcomes_withheld"] = "outcomes_withheld"
    trial: int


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


class Strength(Record):
    """The outcome of the optional calibration block, which later visits take over."""

    type: Literal["strength"] = "strength"
    orientation_kappa: float
    contrast_levels: float | None = None  # None for the study's own


class FoveaTest(Record):
    """One round of the test that the person can see a patch that they look at."""

    type: Literal["fovea_test"] = "fovea_test"
    correct: int
    answered: int
    passed: bool


class Note(Record):
    """The operator's own words. They are never exported."""

    type: Literal["note"] = "note"
    text: str


class Pause(Record):
    type: Literal["pause"] = "pause"
    cause: str
    action: str
    duration_s: float


class Stop(Record):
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
    | Note
    | Pause
    | Stop,
    Field(discriminator="type"),
]

"""What is on the screen, as plain data.

A *stimulus* says what a thing is, and a *scene* says which stimuli stand where. Trials yield scenes
and know nothing of how they are drawn, so the same trial runs in a window, on the virtual display
and in a replay. The journal keeps a *sketch* of each scene that was shown.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from gazebias.sessions.storage.records import Drawn
from gazebias.stimuli.geometry import Point, Rectangle

WHITE = "#ffffff"
BLACK = "#000000"


class Phase(StrEnum):
    """The part of a session that a scene belongs to. These values are stored with each flip."""

    BLANK = "blank"
    PAGE = "page"
    QUESTION = "question"
    CORRECTION = "correction"  # the explanation after a wrong answer to a question
    MENU = "menu"  # the operator's pause screen
    SCANNER = "scanner"  # the wait for the start of a scan
    TARGET = "target"  # a dot of a gaze check
    RATING = "rating"  # the confidence scale of either task
    # The bandit
    CHOICE = "choice"
    HOLD = "hold"  # gaze must rest on the central circle
    OUTCOMES = "outcomes"
    REVEAL = "reveal"  # a change of which outcome shows
    # The saccade task
    PRIOR = "prior"  # a cue to the trial's category, or words on its condition
    FIXATION = "fixation"
    PATCHES = "patches"
    CUE = "cue"  # the fixated patch has gone, which calls for the saccade
    ANSWER = "answer"
    FEEDBACK = "feedback"
    HINT = "hint"  # why a trial was aborted, or that the bandit's deadline was missed


@dataclass(frozen=True)
class Stimulus:
    """Something to show. Equal stimuli look the same, so the window builds each only once."""

    width_px: int
    height_px: int

    @property
    def value(self) -> str:
        """What tells this stimulus from others of its kind in a sketch."""
        return ""


@dataclass(frozen=True)
class Patch(Stimulus):
    """A disc of tilted noise (noise.py)."""

    orientation: int  # +1 leans clockwise of vertical, -1 anticlockwise
    orientation_kappa: float  # how strongly the noise keeps to its tilt
    seed: int
    contrast_levels: float | None = None  # its peak deviation; None for the study's own
    gain: float = 1.0  # above 1, more of the noise reaches the peak contrast, and is clipped there

    @property
    def value(self) -> str:
        return str(self.orientation)


@dataclass(frozen=True)
class Cross(Stimulus):
    """A white cross to look at."""


@dataclass(frozen=True)
class Disc(Stimulus):
    """A dark circle with a light centre to look at."""


@dataclass(frozen=True)
class Ring(Stimulus):
    """The outline of a gaze window, for dry runs."""


@dataclass(frozen=True)
class Symbol(Stimulus):
    """One of the shapes between which a participant chooses (symbols.py)."""

    name: str

    @property
    def value(self) -> str:
        return self.name


@dataclass(frozen=True)
class Box(Stimulus):
    """A frame drawn inside its edge."""

    colour: str
    line_px: int

    @property
    def value(self) -> str:
        return self.colour


@dataclass(frozen=True)
class Cover(Box):
    """A grey box that stands where an outcome's box would, and tells nothing."""


@dataclass(frozen=True)
class Text(Stimulus):
    """Centred lines, wrapped at width_px, in letters height_px high."""

    words: str
    is_for_operator: bool = False  # in English, whatever the participant's language

    @property
    def value(self) -> str:
        return self.words


class Placed(NamedTuple):
    """A stimulus at its place in a scene."""

    stimulus: Stimulus
    centre: Point

    @property
    def area(self) -> Rectangle:
        """The pixels that it covers. For a text, that is one line of its greatest width."""
        return Rectangle.around(self.centre, self.stimulus.width_px, self.stimulus.height_px)

    def sketch(self) -> Drawn:
        """Return what the journal keeps of this item."""
        left, top, right, bottom = self.area
        kind = type(self.stimulus).__name__.lower()
        centre = (left + right) / 2, (top + bottom) / 2
        return Drawn(kind, *centre, right - left, bottom - top, self.stimulus.value)


class InterestArea(NamedTuple):
    """A named part of a scene, which the tracker is told of for its own analysis software."""

    label: str
    area: Rectangle


class Scene(NamedTuple):
    """A whole screen. Its items are drawn in order, on the grey background."""

    phase: Phase
    items: tuple[Placed, ...] = ()
    interest_areas: tuple[InterestArea, ...] = ()
    # The condition that begins here. It is not drawn, and only a synthetic participant reads it.
    announces: str | None = None


BLANK = Scene(Phase.BLANK)

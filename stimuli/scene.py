"""What is on the screen, as plain data. A stimulus says what a thing is; a scene says where."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from gazebias.sessions.storage.records import Drawn
from gazebias.stimuli.geometry import Point, Rectangle

WHITE = "#ffffff"
BLACK = "#000000"


class Phase(StrEnum):
    BLANK = "blank"
    PAGE = "page"
    QUESTION = "question"
    CORRECTION = "correction"
    MENU = "menu"
    TARGET = "target"
    # The bandit
    CHOICE = "choice"
    RATING = "rating"
    HOLD = "hold"
    OUTCOMES = "outcomes"
    REVEAL = "reveal"  # a change of which outcome shows
    # The saccade task
    FIXATION = "fixation"
    PATCHES = "patches"
    CUE = "cue"
    ANSWER = "answer"
    FEEDBACK = "feedback"
    HINT = "hint"


@dataclass(frozen=True)
class Stimulus:
    width_px: int
    height_px: int

    @property
    def value(self) -> str:
        """What tells this from others of its kind in a sketch of the screen."""
        return ""


@dataclass(frozen=True)
class Patch(Stimulus):
    orientation: int  # +1 leans clockwise of vertical, -1 anticlockwise
    orientation_kappa: float
    seed: int
    contrast_levels: float | None = None  # None for the study's own
    gain: float = 1.0  # above 1, more of the noise reaches the peak contrast, and is clipped there

    @property
    def value(self) -> str:
        return str(self.orientation)


@dataclass(frozen=True)
class Cross(Stimulus):
    pass


@dataclass(frozen=True)
class Disc(Stimulus):
    """A dark circle with a light centre to look at."""


@dataclass(frozen=True)
class Ring(Stimulus):
    """The outline of a gaze window, for dry runs."""


@dataclass(frozen=True)
class Symbol(Stimulus):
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
    """Stands where an outcome's box would, and tells nothing."""


@dataclass(frozen=True)
class Text(Stimulus):
    """Centred lines, wrapped at width_px, in letters height_px high."""

    words: str
    is_for_operator: bool = False  # in English, whatever the participant's language

    @property
    def value(self) -> str:
        return self.words


class Placed(NamedTuple):
    stimulus: Stimulus
    centre: Point

    @property
    def area(self) -> Rectangle:
        return Rectangle.around(self.centre, self.stimulus.width_px, self.stimulus.height_px)

    def sketch(self) -> Drawn:
        left, top, right, bottom = self.area
        kind = type(self.stimulus).__name__.lower()
        centre = (left + right) / 2, (top + bottom) / 2
        return Drawn(kind, *centre, right - left, bottom - top, self.stimulus.value)


class InterestArea(NamedTuple):
    label: str
    area: Rectangle


class Scene(NamedTuple):
    """Items are drawn in order, on the grey background."""

    phase: Phase
    items: tuple[Placed, ...] = ()
    interest_areas: tuple[InterestArea, ...] = ()
    announces: str | None = None  # the condition that a page introduces


BLANK = Scene(Phase.BLANK)

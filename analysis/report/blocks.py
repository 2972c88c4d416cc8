"""What an analysis hands to the report. Text is always plain text; the report escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import matplotlib.figure
import pandas as pd

from gazebias.analysis.report.viewer import PackedSession


@dataclass(frozen=True)
class Heading:
    """What follows a `folded` one, up to the next heading, is hidden until it is asked for."""

    text: str
    folded: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    is_caution: bool = False


@dataclass(frozen=True)
class Table:
    """Saved as tables/<name>.csv. One that is not `shown` is only linked from the page."""

    name: str
    title: str
    rows: pd.DataFrame
    shown: bool = True


@dataclass(frozen=True)
class Figure:
    """Saved as figures/<name>.svg and .pdf, with the numbers that it draws in tables/<name>.csv.

    Rows of another kind, such as people beside their group, go in tables/<name>_<key>.csv.
    """

    name: str
    title: str
    how_to_read: str
    drawing: matplotlib.figure.Figure
    source: pd.DataFrame
    more_sources: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def tables(self) -> list[Table]:
        more = (
            Table(f"{self.name}_{key}", f"{self.title}: {key}", rows)
            for key, rows in self.more_sources.items()
        )
        return [Table(self.name, self.title, self.source), *more]


@dataclass(frozen=True)
class Link:
    """To a file in the output folder that the analysis writes itself."""

    path: str
    title: str


@dataclass(frozen=True)
class Draft:
    """Text for a paper. Each blank in it, written as [____ what is wanted], is highlighted."""

    text: str


@dataclass(frozen=True)
class Viewer:
    """Gaze over each trial's display. One to a report."""

    sessions: Sequence[PackedSession]


class Card(NamedTuple):
    """`lines` are by heading. `sessions` are the labels of the viewer's sessions to link to."""

    title: str
    summary: Sequence[str]
    lines: Mapping[str, Sequence[str]]
    sessions: Sequence[str] = ()
    is_caution: bool = False


@dataclass(frozen=True)
class Cards:
    """A list of summaries, each of which opens."""

    cards: Sequence[Card]


@dataclass(frozen=True)
class Chains:
    """ArviZ's InferenceData, saved as chains/<name>.nc."""

    name: str
    data: Any


Block = Cards | Chains | Heading | Link | Paragraph | Table | Figure | Draft | Viewer


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    # Findings in plain words, gathered at the top of the report.
    headlines: list[str] = field(default_factory=list)
    # Merged into results.json from its top level, as in {"bandit": {...}}.
    results: dict[str, Any] = field(default_factory=dict)
    # A section that gives a task's verdict leads the report, with its paper and one picture.
    paper: str = ""
    picture: Figure | None = None

    @property
    def figures(self) -> list[Figure]:
        return [block for block in (self.picture, *self.blocks) if isinstance(block, Figure)]

    @property
    def tables(self) -> list[Table]:
        """Every one that is saved, the figures' included."""
        own = [block for block in self.blocks if isinstance(block, Table)]
        return own + [table for figure in self.figures for table in figure.tables]

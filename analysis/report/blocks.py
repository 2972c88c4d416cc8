"""The pieces from which every report is built.

An analysis returns a `Section`, which is a list of *blocks* such as paragraphs, tables and figures,
with its headlines and its numbers. `write.py` turns sections into the output folder. Text is always
plain text, which the page escapes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from gazebias.analysis.report.viewer import PackedSession

# The end of every session uses this module, and should not wait for a plotting library.
if TYPE_CHECKING:
    import matplotlib.figure

# A part of results.json: numbers, text, lists and further dictionaries, nested to any depth.
Results = dict[str, Any]


@dataclass(frozen=True)
class Heading:
    """A heading within a section. If it is `folded`, its blocks are hidden until asked for."""

    text: str
    folded: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    is_caution: bool = False


@dataclass(frozen=True)
class Table:
    """A table, saved as tables/<name>.csv. One that is not `shown` is only linked from the page."""

    name: str
    title: str
    rows: pd.DataFrame
    shown: bool = True


@dataclass(frozen=True)
class Figure:
    """A figure, saved as figures/<name>.svg and .pdf.

    The numbers that it draws are its `source`, saved as tables/<name>.csv. Rows of another kind,
    such as people beside their group, are `more_sources`, saved as tables/<name>_<key>.csv.
    """

    name: str
    title: str
    how_to_read: str
    drawing: "matplotlib.figure.Figure"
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
    """A link to a file in the output folder, by its path from there."""

    path: str
    title: str


@dataclass(frozen=True)
class Draft:
    """Text for a paper. Each blank in it, written as [____ what is wanted], is highlighted."""

    text: str


@dataclass(frozen=True)
class Viewer:
    """The trial viewer, which plays gaze over each trial's display. A report can have only one."""

    sessions: Sequence[PackedSession]


class Card(NamedTuple):
    """One line of the page, which opens to show more."""

    title: str
    # The phrases that follow the title while the card is closed.
    summary: Sequence[str]
    # The sentences inside it, by heading.
    lines: Mapping[str, Sequence[str]]
    # The labels of the trial viewer's sessions that it links to.
    sessions: Sequence[str] = ()
    is_caution: bool = False


@dataclass(frozen=True)
class Cards:
    cards: Sequence[Card]


@dataclass(frozen=True)
class Chains:
    """A model's posterior draws as ArviZ's InferenceData, saved as chains/<name>.nc."""

    name: str
    data: Any


Block = Cards | Chains | Heading | Link | Paragraph | Table | Figure | Draft | Viewer


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    # Its findings in plain words, which are gathered at the top of the report.
    headlines: list[str] = field(default_factory=list)
    # Its numbers, which are merged into the top level of results.json.
    results: Results = field(default_factory=dict)
    # A section that gives a task's verdict leads the report, with its paper and one picture.
    paper: str = ""
    picture: Figure | None = None

    @property
    def figures(self) -> list[Figure]:
        return [block for block in (self.picture, *self.blocks) if isinstance(block, Figure)]

    @property
    def tables(self) -> list[Table]:
        """Every table that is saved for this section, including those of its figures."""
        tables = [block for block in self.blocks if isinstance(block, Table)]
        return tables + [table for figure in self.figures for table in figure.tables]

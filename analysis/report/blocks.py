"""What an analysis hands to the report. Text is always plain text; the report escapes it."""

from dataclasses import dataclass, field
from typing import Any

import matplotlib.figure
import pandas as pd


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    is_caution: bool = False


@dataclass(frozen=True)
class Table:
    """Saved as tables/<name>.csv. One that is not `shown` is only named in the page."""

    name: str
    title: str
    rows: pd.DataFrame
    shown: bool = True


@dataclass(frozen=True)
class Figure:
    """Saved as figures/<name>.svg, with the numbers that it draws in tables/<name>.csv."""

    name: str
    title: str
    how_to_read: str
    drawing: matplotlib.figure.Figure
    source: pd.DataFrame


@dataclass(frozen=True)
class Draft:
    """Text for a paper. Each blank in it, written as [____ what is wanted], is highlighted."""

    text: str


@dataclass(frozen=True)
class Viewer:
    """Gaze over each trial's display. viewer.js says what a session holds. One to a report."""

    sessions: list[dict[str, Any]]


@dataclass(frozen=True)
class Chains:
    """ArviZ's InferenceData, saved as chains/<name>.nc."""

    name: str
    data: Any


Block = Chains | Heading | Paragraph | Table | Figure | Draft | Viewer


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    # Findings in plain words, gathered at the top of the report.
    headlines: list[str] = field(default_factory=list)
    # Merged into results.json from its top level, as in {"bandit": {...}}.
    results: dict[str, Any] = field(default_factory=dict)

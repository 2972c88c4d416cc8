"""What a task must tell the shared code that measures its sessions and assembles a report.

Each task fills in one `AnalysedTask`, in `task.py` of its own folder. `analysis/tasks.py` lists
them. A running session imports the registry, so whatever needs a plotting or fitting library is
imported only inside the function that uses it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from gazebias.analysis.measures import TaskMeasures
from gazebias.analysis.report.blocks import Results, Section, Table
from gazebias.analysis.report.viewer import TrialView
from gazebias.analysis.study.quality.records import TaskQuality
from gazebias.sessions.progress import Progress
from gazebias.sessions.settings.study import Study

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Model
    from gazebias.analysis.planning.question import TaskPower
    from gazebias.analysis.planning.recovery import TaskRecovery
    from gazebias.analysis.study.review import Review
    from gazebias.sessions.bids.events import Regressors

# The status of a person whose trials are in a task's analysis.
ANALYSED = "analysed"
# What columns hold, by the pattern of their table's name and then the pattern of their own.
Descriptions = Mapping[str, Mapping[str, str]]


class TaskData(NamedTuple):
    """All that a task's analysis is given."""

    # Everyone's trials as one checked table, still with the practice and aborted ones.
    trials: pd.DataFrame
    # The task's tables of gaze, by name. Empty if no session folder was given.
    gaze_tables: Mapping[str, pd.DataFrame]
    study: Study
    # The columns that the results are compared by.
    by: Sequence[str]
    # The learning models that were asked for.
    models: "Sequence[Model]"
    progress: Progress


@dataclass(frozen=True)
class PersonResult:
    """One person's results in one task, for the report's section on participants."""

    # ANALYSED, or else a few words on why they were left out.
    status: str
    # Their cells in participants.csv, where the task's name goes before each of these names.
    columns: Mapping[str, object] = field(default_factory=dict)
    # A few words for their card when it is closed, and the sentences for when it is open.
    brief: str = ""
    sentences: Sequence[str] = ()


class TaskReport(NamedTuple):
    """What a task adds to the sections of a report that all tasks share."""

    # Its sessions have this colour in the figures of quality.
    colour: str
    descriptions: Descriptions

    # Participants: each person's results, from the task's trials and its finished section.
    person_results: Callable[[pd.DataFrame, Section], dict[str, PersonResult]]

    # Methods: two paragraphs, from the task's trials and its sessions or its results.
    procedure: "Callable[[pd.DataFrame, Sequence[Review]], str]"
    analysis: Callable[[pd.DataFrame, Study, Results], str]
    # Sentences that it adds to the paragraph on the apparatus, and tables that follow the draft.
    apparatus: "Callable[[Sequence[Review]], list[str]]" = lambda _: []
    methods_tables: Callable[[Results], list[Table]] = lambda _: []

    # Participants: what a reader of the cards must know of its numbers.
    people_note: str = ""

    # Data quality: its own part, made from the sessions of all tasks, and which of its measures
    # join the tables of all sessions and of how the visits went.
    quality_part: "Callable[[Sequence[Review]], Section] | None" = None
    overview_columns: tuple[str, ...] = ()
    course_columns: tuple[str, ...] = ()


class AnalysedTask(NamedTuple):
    """One task's entry in the registry."""

    measures: TaskMeasures
    quality: TaskQuality
    # Loads what the shared sections of a report need from it.
    report: Callable[[], TaskReport]
    # Runs the task's analyses, and returns their part of the report.
    section: Callable[[TaskData], Section]
    # How the report's trial viewer shows its trials.
    trial_view: TrialView
    # These load what is the task's own in `gazebias power` and in `gazebias recover`.
    power: Callable[[], "TaskPower"]
    recovery: Callable[[], "TaskRecovery"]
    # Fits a model to the analysed trials, for a BIDS export's events. None if it has no models.
    regressors: "Callable[[pd.DataFrame, Model, Study], Regressors] | None" = None
    # The words that a page uses for one of its short names. It returns None for other names.
    words_for: Callable[[str], str | None] = lambda _: None
    # Turns what --models asks for into the task's models. None asks for the study's usual ones.
    find_models: "Callable[[Sequence[str | Model] | None, Study], list[Model]]" = lambda *_: []

"""What a task must tell the shared code that measures its sessions and assembles a report.

Each task fills in one `AnalysedTask`, in `task.py` of its own folder. `analysis/tasks.py` lists
them. A running session imports the registry, so whatever needs a plotting or fitting library is
imported only inside the function that uses it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gazebias.analysis.measures import TaskMeasures
from gazebias.analysis.report.viewer import TrialView
from gazebias.sessions.progress import Progress
from gazebias.sessions.settings.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from gazebias.analysis.modelling.language.model import Model
    from gazebias.analysis.planning.question import TaskPower
    from gazebias.analysis.planning.recovery import TaskRecovery
    from gazebias.analysis.report.blocks import Section


class TaskData(NamedTuple):
    """All that a task's analysis is given."""

    # Everyone's trials as one checked table, still with the practice and aborted ones.
    trials: "pd.DataFrame"
    # The task's tables of gaze, by name. Empty if no session folder was given.
    gaze_tables: "Mapping[str, pd.DataFrame]"
    study: Study
    # The columns that the results are compared by.
    by: Sequence[str]
    # The learning models that were asked for.
    models: "Sequence[Model]"
    progress: Progress


class AnalysedTask(NamedTuple):
    """One task's entry in the registry."""

    measures: TaskMeasures
    # Runs the task's analyses, and returns their part of the report.
    section: Callable[[TaskData], "Section"]
    # How the report's trial viewer shows its trials.
    trial_view: TrialView
    # These load what is the task's own in `gazebias power` and in `gazebias recover`.
    power: Callable[[], "TaskPower"]
    recovery: Callable[[], "TaskRecovery"]

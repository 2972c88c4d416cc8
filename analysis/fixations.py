"""The table of a session's fixations, as far as it is the same in every task.

A *flip* is a change of the display, and a *phase* is a part of a trial that begins with one, such
as the choice or the outcomes. The table has a row for each fixation in each phase. A fixation that
outlasts a phase is cut in two, and `began_earlier` marks the second part. Each task says, in its
own `fixations.py`, where its phases begin and end, and what lay where the eye was.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.sampling import Period
from gazebias.analysis.measures import RecordedTrial
from gazebias.sessions.storage.records import Drawn
from gazebias.sessions.trials.cells import Row
from gazebias.sessions.trials.kinds import Column
from gazebias.stimuli.geometry import Point

FIXATION_COLUMNS = {
    "trial": Column("The trial's number"),
    "phase": Column("The part of the trial"),
    "area": Column("What the fixation's mean position lay on; missing if on nothing"),
    "order": Column("Its place among the trial's fixations in phases of this name, from 1"),
    "onset_ms": Column("Its start, from the change of the display that began the phase", "ms"),
    "duration_ms": Column("How long it lasted within the phase", "ms"),
    "x_px": Column("Its mean position, from the left of the screen", "px"),
    "y_px": Column("Its mean position, from the top of the screen", "px"),
    "began_earlier": Column("1 if the eye was already there when the phase began; otherwise 0"),
    "time_ms": Column("Its start within the phase, on the task's clock", "ms"),
    "tracker_ms": Column("The same moment on the tracker's clock, as in its own file", "ms"),
}
ROUNDED = {"onset_ms": 1, "duration_ms": 1, "x_px": 1, "y_px": 1, "time_ms": 3, "tracker_ms": 1}


class TrialPhase(NamedTuple):
    """A phase, with its times on the task's clock and what its first flip drew."""

    name: str
    period: Period
    drawn: Sequence[Drawn]


class PhaseFixation(NamedTuple):
    """The part of a fixation that lay within a phase."""

    phase: TrialPhase
    period: Period
    position: Point
    order: int
    began_earlier: bool


def phases_by_flip(trial: RecordedTrial, going_on: Collection[str] = ()) -> list[TrialPhase]:
    """Return a phase for each flip of a trial but the last, which only clears the screen.

    A flip within a phase, as when a rating's mark moves, begins none. Nor does one whose phase is
    named in `going_on`.
    """
    phases: list[TrialPhase] = []
    for flip, following in pairwise(trial.episode.flips):
        if phases and flip.phase in (phases[-1].name, *going_on):
            period = Period(phases[-1].period.start_ms, following.flip_ms)
            phases[-1] = phases[-1]._replace(period=period)
        else:
            period = Period(flip.flip_ms, following.flip_ms)
            phases.append(TrialPhase(flip.phase, period, flip.drawn))
    return phases


def fixations_in(trial: RecordedTrial, phases: Iterable[TrialPhase]) -> list[PhaseFixation]:
    """List a trial's fixations phase by phase, each cut to its phase."""
    whole = trial.fixations.as_rows().tolist()
    count_by_phase: Counter[str] = Counter()
    parts = []
    for phase in phases:
        for start_ms, end_ms, x_px, y_px in whole:
            if start_ms < phase.period.end_ms and end_ms > phase.period.start_ms:
                count_by_phase[phase.name] += 1
                # The first sample of a recording shows the eye resting, not arriving.
                began_earlier = start_ms < phase.period.start_ms or _is_first(trial, start_ms)
                period = Period(start_ms, end_ms).within(phase.period)
                order = count_by_phase[phase.name]
                parts.append(PhaseFixation(phase, period, Point(x_px, y_px), order, began_earlier))
    return parts


def _is_first(trial: RecordedTrial, time_ms: float) -> bool:
    return bool(time_ms == trial.events.start_ms[0])


def fixation_table(
    trials: Sequence[RecordedTrial],
    phases_of: Callable[[RecordedTrial], Iterable[TrialPhase]],
    what_was_there: Callable[[RecordedTrial, PhaseFixation], Row],
    task_columns: Mapping[str, Column],
) -> pd.DataFrame:
    """Return a row for each fixation in each phase of these trials.

    `what_was_there` gives a fixation's `area`, and its cells in the `task_columns`. A cell that it
    leaves out is missing.
    """
    rows = []
    for trial in trials:
        fixations = fixations_in(trial, phases_of(trial))
        if not fixations:
            continue
        starts_ms = [fixation.period.start_ms for fixation in fixations]
        on_tracker_ms = np.interp(starts_ms, trial.samples["time_ms"], trial.samples["tracker_ms"])
        for fixation, tracker_ms in zip(fixations, on_tracker_ms.tolist(), strict=True):
            cells: Row = {
                "trial": trial.episode.plan["trial"],
                "phase": str(fixation.phase.name),
                "order": fixation.order,
                "onset_ms": fixation.period.start_ms - fixation.phase.period.start_ms,
                "duration_ms": fixation.period.duration_ms,
                "x_px": fixation.position.x_px,
                "y_px": fixation.position.y_px,
                "began_earlier": int(fixation.began_earlier),
                "time_ms": fixation.period.start_ms,
                "tracker_ms": tracker_ms,
            }
            rows.append(cells | what_was_there(trial, fixation))
    table = pd.DataFrame(rows, columns=list({**FIXATION_COLUMNS, **task_columns}))
    types = {"trial": int, "phase": "str", "area": "str", "order": int, "began_earlier": int}
    return table.astype(types | dict.fromkeys(ROUNDED, float)).round(ROUNDED)

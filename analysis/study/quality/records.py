"""The records in which a session's quality is measured and judged, and what a task adds to them.

A task imports these to fill in its `TaskQuality`, in `quality.py` of its own folder. The
results go into the report, and onto the *operator's page*, quality.html, which is read
before the participant leaves. An *episode* is one recorded trial or gaze check.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.study.quality.accuracy import AccuracyCheck
from gazebias.sessions.commands import suggest
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Episode

# A number for each measure of quality, by the name of its column in `quality_measures.csv`. What
# could not be measured is NaN. Counts and truths keep their own types.
Summary = dict[str, float]
# Lines of the operator's page: a label, and its value as text.
PageLines = dict[str, str]

CAMERA_REMEDY = "Check the camera's focus and thresholds, and for glasses, make-up or a low lid."
TIMING_REMEDY = (
    f"Close other programs, and run {suggest('check')} in the study's folder before the next "
    "participant."
)


@dataclass(frozen=True)
class Quality:
    """Every measure of one session's quality, from the samples that the running task received."""

    summary: Summary
    # How many main trials were aborted for each reason, the commonest first.
    abort_reasons: dict[str, int]
    # The task's own gaze checks, in which the person looks at five dots in turn.
    checks: list[AccuracyCheck]
    # A row for each trial: how far, in degrees, gaze lay from the mark during its opening fixation.
    drifts: pd.DataFrame
    # A row for each phase (such as "choice"), over all trials: the shares of its samples that came
    # without a position (`invalid_share`), and that never came (`missing_share`).
    loss: pd.DataFrame
    # A row for each phase of a set length, over all trials: that length and its real ones, in ms.
    durations: pd.DataFrame
    # A row for each pause, and for each gap before a resume.
    interruptions: pd.DataFrame
    # The tables that tasks add, by name.
    task_tables: dict[str, pd.DataFrame]


class QualityProblem(NamedTuple):
    """Something amiss with a session. A serious one flags it as doubtful, but excludes nothing."""

    is_serious: bool
    finding: str
    remedy: str


class Limits(NamedTuple):
    """A value above the first limit calls for a caution, and one above the second is serious."""

    caution: float
    serious: float = math.inf

    def problems(self, value: float, finding: str, remedy: str) -> list[QualityProblem]:
        """Return the problem if the value is past a limit. A value that is NaN is past none."""
        if value > self.caution:
            return [QualityProblem(bool(value > self.serious), finding, remedy)]
        return []


class TimedPhase(NamedTuple):
    """One showing of a phase of a trial that has a set length."""

    name: str
    intended_ms: float
    real_ms: float


class TaskFindings(NamedTuple):
    """What a task adds to the `summary` and the `task_tables` of a session's `Quality`."""

    summary: Summary
    tables: dict[str, pd.DataFrame]


class TaskQuality(NamedTuple):
    """What is particular to one task in the quality of a session."""

    # The answer in each main trial that is over, or None where the deadline was missed. They show
    # how many trials there were, and whether the person nearly always gave the same one.
    answers: Callable[[Session], list[object]]
    # The phases of one trial that ran their course, given the study's settings as that trial's
    # condition overrides them.
    timed_phases: Callable[[Episode, Study], Iterator[TimedPhase]]
    # It is given the sessions of other tasks too, so that every session has the same columns.
    measure: Callable[[Session], TaskFindings]
    problems: Callable[[Session, Quality], Iterator[QualityProblem]]
    # Its lines under "Trials" and under "Screen" on the operator's page.
    trial_lines: Callable[[Session, Quality], PageLines]
    screen_lines: Callable[[Session, Quality], PageLines] = lambda _session, _quality: {}
    # Whether the page must explain a bonus beside the fee.
    has_bonus: bool = False


def main_results(session: Session, name: str) -> list[object]:
    """Return one value of the result of each main trial that has it, such as its abort reason."""
    return [
        episode.result[name]
        for episode in session.episodes(session.info.task)
        if episode.result and name in episode.result and not episode.plan["practice"]
    ]

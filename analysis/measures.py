"""The one path from a trial's stored samples and flips to its measures.

A *flip* is a change of the display. A *measure* is what can be worked out from a trial once it is
over, and decides nothing in it: dwell, for example. Each task lists its measures in `measures.py`
of its own folder. The same functions serve three callers:

- A running session derives every measure after each trial, and keeps the values in its journal,
  for the operator and the tracker's file.
- `replay` derives them again, and checks that the journal agrees.
- Tables, reports and exports ask for them through `analysis/study/measured.py`. A value that the
  journal holds is reused. One that it lacks is derived then, so a new measure covers old sessions.

This runs between trials, so it imports no plotting or fitting library.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.gaze.events import Events, Fixations, detect_events
from gazebias.analysis.gaze.quality import loss
from gazebias.analysis.gaze.sampling import Period
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Episode, SegmentStart, SessionInfo
from gazebias.sessions.storage.samples import Samples
from gazebias.sessions.trials.kinds import Column
from gazebias.stimuli.geometry import Point, Screen

# Values by name, in the types that JSON has. None stands for one that could not be measured.
Values = dict[str, Any]
# Drift is measured over this last stretch of the fixation that precedes a trial's stimuli.
DRIFT_SPAN_MS = 150


@dataclass
class RecordedTrial:
    """All that a measure may use. Samples are read and events found once, and only if needed."""

    info: SessionInfo
    # The trial's line in the journal, with its plan, result, flips and key presses.
    episode: Episode
    # The length of a frame, as measured when this part of the session began.
    frame_ms: float
    # It returns no samples if their file is lost, and every measure must allow for that.
    read_samples: Callable[[], Samples]

    @property
    def result(self) -> Values:
        """What the task decided in the trial."""
        return self.episode.result or {}

    @cached_property
    def study(self) -> Study:
        """The study's settings as they were in this trial's condition."""
        return self.info.study.under(self.info.task, self.episode.plan.get("condition"))

    @cached_property
    def screen(self) -> Screen:
        return Screen.of(self.info.rig.screen)

    @cached_property
    def samples(self) -> Samples:
        return self.read_samples()

    @cached_property
    def events(self) -> Events:
        """The trial's fixations, saccades and blinks."""
        return find_events(self.samples, self.info)

    @cached_property
    def fixations(self) -> Fixations:
        """The trial's fixations, placed in pixels."""
        return self.events.fixations(self.screen.px_per_deg, self.screen.px_per_deg)

    def lost_share(self, period: Period) -> float:
        """Return the share of a period that has no valid gaze."""
        # Jitter can hide a dropped sample from the times, but not from a count against the rate.
        rate_hz = self.info.rig.tracker.sample_rate_hz if _is_streamed(self.info) else np.nan
        return loss(self.samples["time_ms"], self.samples["x_px"], [period], rate_hz).lost_share

    def onset_ms(self, phase: str) -> float:
        """Return the time of the flip that first showed a phase of the trial."""
        return next(flip.flip_ms for flip in self.episode.flips if flip.phase == phase)


class Measure(NamedTuple):
    """One or more values of a trial that are derived together.

    A value that is named like a column of the task's trial table appears in that table.
    """

    derive: Callable[[RecordedTrial], Values]
    # The name of one of its values. A journal that has this name holds the whole measure, and for
    # any other trial the measure is derived. So a changed definition needs a new name here.
    key: str
    # Whether it is derived again when the tracker's own file has filled gaps in a trial's samples.
    # A measure of how well the rig worked is not, as it describes what the task was given.
    uses_tracker_file: bool = True


class GazeTable(NamedTuple):
    """A table with any number of rows for each trial, such as one for each fixation."""

    # It is given all of one session's completed trials in order, with their measures, and returns
    # a table with a column `trial`.
    make: Callable[[Sequence[RecordedTrial]], pd.DataFrame]
    # A few words on its rows, and what its columns hold, for a report and for BIDS.
    title: str = ""
    columns: Mapping[str, Column] = {}
    # Whether `analyze` makes it for every session, and hands it to the task's section. If not, it
    # is made only when it is read or exported.
    in_analysis: bool = True
    # Whether a report then saves it as tables/TASK_NAME.csv.
    in_report: bool = False
    in_bids: bool = False
    # Why a trial can have no rows, if whoever reads the table must be told how many have none.
    why_absent: str = ""


class TaskMeasures(NamedTuple):
    """All that is derived from one task's gaze."""

    of_trial: Sequence[Measure]
    # Tables are never stored in a journal. The task's analysis is given them under these names.
    tables: Mapping[str, GazeTable]
    # Whether a trial waits for the samples that are still on their way at its last flip.
    reads_past_last_flip: bool = False

    def derive(self, trial: RecordedTrial) -> Values:
        """Derive every measure of a trial from its samples, whatever its journal holds."""
        values: Values = {}
        for measure in self.of_trial:
            values |= measure.derive(trial)
        return values

    def complete(self, trial: RecordedTrial, *, has_added_samples: bool = False) -> Values:
        """Return every measure of a stored trial, deriving those for which its journal will not do.

        `has_added_samples` says that the trial now has samples that the running task never got.
        """
        values = dict(trial.episode.measures)
        for measure in self.of_trial:
            is_outdated = has_added_samples and measure.uses_tracker_file
            if is_outdated or measure.key not in trial.episode.measures:
                values |= measure.derive(trial)
        return values


class TimedEpisode(NamedTuple):
    """An episode (one stretch of recording), with the length of a frame while it was played."""

    episode: Episode
    frame_ms: float


def timed_episodes(session: Session) -> Iterator[TimedEpisode]:
    """Yield every episode of a session. The refresh rate is measured anew at each resume."""
    refresh_hz = session.info.rig.screen.refresh_hz
    for record in session.records:
        if isinstance(record, SegmentStart):
            refresh_hz = record.display.get("refresh_hz", refresh_hz)
        elif isinstance(record, Episode):
            yield TimedEpisode(record, 1000 / refresh_hz)


def find_events(samples: Samples, info: SessionInfo) -> Events:
    """Find fixations, saccades and blinks, placed in degrees from the screen's top left corner."""
    px_per_deg = Screen.of(info.rig.screen).px_per_deg
    x_deg, y_deg = samples["x_px"] / px_per_deg, samples["y_px"] / px_per_deg
    return detect_events(
        samples["time_ms"], x_deg, y_deg, info.study.gaze, bridges_brief_gaps=_is_streamed(info)
    )


def _is_streamed(info: SessionInfo) -> bool:
    """Say whether gaze came over LSL, which can drop single samples that no file will restore."""
    return info.tracker == "lsl"


def events_in_pixels(events: Events, info: SessionInfo) -> dict[str, NDArray[np.generic]]:
    """Return the events as a table's columns, with positions in pixels and named accordingly."""
    px_per_deg = Screen.of(info.rig.screen).px_per_deg
    return {
        name.replace("_deg", "_px"): values * px_per_deg if name.endswith("_deg") else values
        for name, values in events._asdict().items()
    }


def gaze_error_deg(
    samples: Samples, target: Point, period_ms: tuple[float, float], screen: Screen
) -> float | None:
    """Return how far the median gaze in a period lay from a target, or None if half was lost."""
    start_ms, end_ms = period_ms
    during = samples[(samples["time_ms"] >= start_ms) & (samples["time_ms"] < end_ms)]
    valid = during[np.isfinite(during["x_px"])]
    if 2 * len(valid) <= len(during):
        return None
    gaze = Point(float(np.median(valid["x_px"])), float(np.median(valid["y_px"])))
    return round(abs(complex(*gaze) - complex(*target)) / screen.px_per_deg, 4)


def drift_deg(trial: RecordedTrial, phase: str) -> float | None:
    """Return how far gaze lay from the central fixation mark just before a phase began."""
    end_ms = trial.onset_ms(phase)
    period_ms = end_ms - DRIFT_SPAN_MS, end_ms
    return gaze_error_deg(trial.samples, trial.screen.centre, period_ms, trial.screen)

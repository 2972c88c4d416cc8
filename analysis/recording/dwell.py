"""The dwell in each trial's interest areas."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.dwell import dwell_share
from gazebias.analysis.gaze.sampling import Floats, Period
from gazebias.analysis.recording.areas import TimedArea, inside
from gazebias.analysis.recording.tracks import Track
from gazebias.analysis.recording.trials import Trial
from gazebias.sessions.settings.gaze import GazeSettings

DWELL_COLUMNS = [
    *("trial", "trial_id", "eye", "area_id", "area", "fixations", "dwell_ms", "dwell_share"),
    *("first_look_ms", "recorded_ms", "lost_share", "active_ms"),
]
ANYWHERE = "(anywhere)"
# Bounds the memory for a long trial with many areas.
AREAS_AT_ONCE = 256

# An area's number and label.
Name = tuple[str | None, str]


class TrialGaze(NamedTuple):
    """What was recorded of one eye in one trial."""

    number: int
    trial: Trial
    eye: str
    parts: list[tuple[Track, Period]]

    @property
    def recorded_ms(self) -> float:
        return _length_ms(period for _, period in self.parts)

    def lost_share(self) -> float:
        lost_ms = sum(track.lost_share(span) * (span[1] - span[0]) for track, span in self.parts)
        return lost_ms / self.recorded_ms

    def fixations(self) -> Floats:
        """Rows of start_ms, end_ms, x_px and y_px, clipped to the recorded part of the trial."""
        found = [track.fixations.during(period) for track, period in self.parts]
        for rows, (_, period) in zip(found, self.parts, strict=True):
            rows[:, :2] = rows[:, :2].clip(*period)
        return np.concatenate(found)


def gaze_by_trial(trials: list[Trial], tracks: list[Track]) -> list[TrialGaze]:
    """One for each trial and each eye that was recorded in it."""
    starts_ms, ends_ms = np.reshape([track.period for track in tracks], (-1, 2)).T
    found = []
    for number, trial in enumerate(trials, start=1):
        firsts_ms, lasts_ms = np.fmax(starts_ms, trial.start_ms), np.minimum(ends_ms, trial.end_ms)
        by_eye: dict[str, list[tuple[Track, Period]]] = {}
        for index in np.flatnonzero(firsts_ms < lasts_ms):
            period = float(firsts_ms[index]), float(lasts_ms[index])
            by_eye.setdefault(tracks[index].eye, []).append((tracks[index], period))
        found += [TrialGaze(number, trial, eye, parts) for eye, parts in by_eye.items()]
    return found


def dwell_table(gazes: list[TrialGaze], settings: GazeSettings) -> pd.DataFrame:
    """A row for each trial, recorded eye and area. A trial without areas has one, anywhere."""
    rows = [
        (gaze.number, gaze.trial.name, gaze.eye, *row)
        for gaze in gazes
        for row in _dwell(gaze, settings)
    ]
    return pd.DataFrame(rows, columns=DWELL_COLUMNS)


def dwell_by_label(dwell: pd.DataFrame) -> pd.DataFrame:
    """Each trial's known dwell, summed over areas that share a label, as letters do."""
    known = dwell[dwell["area"] != ANYWHERE].dropna(subset="dwell_share")
    groups = known.groupby(["trial", "trial_id", "eye", "area"], as_index=False, sort=False)
    return groups[["dwell_ms", "dwell_share"]].sum()


def _dwell(gaze: TrialGaze, settings: GazeSettings) -> Iterator[tuple[object, ...]]:
    recorded_ms, lost = gaze.recorded_ms, gaze.lost_share()
    is_known = lost < 1 and all(track.has_fixations for track, _ in gaze.parts)
    hits = _hits(gaze.trial.areas, gaze.fixations())
    for name, active in _active_periods(gaze).items():
        measures: tuple[float, ...] = (math.nan,) * 4
        if is_known:
            found = hits.get(name, [])
            periods = _merged(period for _, period in found)
            measures = (
                len({fixation for fixation, _ in found}),
                _length_ms(periods),
                dwell_share(periods, (0, recorded_ms), lost, settings),
                periods[0][0] - gaze.trial.start_ms if periods else math.nan,
            )
        yield *name, *measures, recorded_ms, lost, _length_ms(_merged(active))


def _active_periods(gaze: TrialGaze) -> dict[Name, list[Period]]:
    """When each area held while gaze was recorded."""
    active: dict[Name, list[Period]] = {}
    for area, start_ms, end_ms in gaze.trial.areas:
        active.setdefault((area.number, area.label), []).extend(
            (max(start_ms, first_ms), min(end_ms, last_ms)) for _, (first_ms, last_ms) in gaze.parts
        )
    return active or {(None, ANYWHERE): [period for _, period in gaze.parts]}


def _hits(areas: list[TimedArea], fixations: Floats) -> dict[Name, list[tuple[int, Period]]]:
    """For each area, the fixations in it by index, each with its time there."""
    starts_ms, ends_ms, x_px, y_px = fixations.T
    periods = list(zip(starts_ms.tolist(), ends_ms.tolist(), strict=True))
    if not areas:
        return {(None, ANYWHERE): list(enumerate(periods))}
    hits: dict[Name, list[tuple[int, Period]]] = {}
    for first in range(0, len(areas), AREAS_AT_ONCE):
        some = areas[first : first + AREAS_AT_ONCE]
        from_ms, to_ms = np.array([(each.start_ms, each.end_ms) for each in some]).T[..., None]
        is_hit = inside([each.area for each in some], x_px, y_px)
        is_hit &= np.maximum(from_ms, starts_ms) < np.minimum(to_ms, ends_ms)
        for row, fixation in np.argwhere(is_hit).tolist():
            area, start_ms, end_ms = some[row]
            period = max(start_ms, periods[fixation][0]), min(end_ms, periods[fixation][1])
            hits.setdefault((area.number, area.label), []).append((fixation, period))
    return hits


def _merged(periods: Iterable[Period]) -> list[Period]:
    """In order and without overlaps, so that an area sent twice does not count twice."""
    merged: list[Period] = []
    for start_ms, end_ms in sorted(periods):
        if merged and start_ms <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end_ms, merged[-1][1])
        elif start_ms < end_ms:
            merged.append((start_ms, end_ms))
    return merged


def _length_ms(periods: Iterable[Period]) -> float:
    return sum(end_ms - start_ms for start_ms, end_ms in periods)

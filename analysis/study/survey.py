"""The one pass over a session's samples, which its tables and its quality measures share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np

from gazebias.analysis.gaze.events import FIXATION, Events
from gazebias.analysis.gaze.quality import (
    Loss,
    NoiseWindows,
    Precision,
    loss,
    pooled_loss,
    pooled_precision,
    window_noise_deg,
)
from gazebias.analysis.gaze.sampling import Floats, Period
from gazebias.analysis.study.feedback_gaze import events_of
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Episode, TrackerConnected
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Screen

Item = TypeVar("Item")
# Episodes with their samples, or with None where the file is missing or damaged.
Recorded = Iterable[tuple[Episode, Samples | None]]

# These give hundreds of windows, which is plenty for a median.
PRECISION_EPISODES = 40
# Samples from this close to an episode's last flip may still have been on their way.
IN_TRANSIT_MS = 50


@dataclass(frozen=True)
class GazeSurvey:
    events: dict[int, Events]  # by episode number
    precision: Precision
    loss_by_phase: dict[str, Loss]
    unread_episodes: list[int]


def stored_samples(session: Session) -> Iterator[tuple[Episode, Samples | None]]:
    for episode in session.all(Episode):
        try:
            samples = session.samples(episode) if session.has_samples(episode) else None
        except GazebiasError:
            samples = None
        yield episode, samples


def survey_gaze(
    session: Session, recorded: Recorded | None = None, *, all_events: bool = True
) -> GazeSurvey:
    """Without `all_events`, events are found only in the episodes that precision is taken from."""
    screen, rate_hz = Screen.of(session.info.rig.screen), set_rate_hz(session)
    for_precision = {e.number for e in evenly_spread(session.all(Episode), PRECISION_EPISODES)}
    events, noises_deg, unread = {}, [], []
    losses: dict[str, list[Loss]] = defaultdict(list)
    for episode, samples in stored_samples(session) if recorded is None else recorded:
        if samples is None:
            unread.append(episode.number)
            continue
        if all_events or episode.number in for_precision:
            events[episode.number] = events_of(samples, screen, session.info.study.gaze)
        if episode.number in for_precision:
            noises_deg.append(_fixation_noise_deg(samples, events[episode.number], screen))
        time_ms, x_px = samples["time_ms"].astype(float), samples["x_px"].astype(float)
        for phase, periods in _phase_periods(episode, time_ms).items():
            losses[phase].append(loss(time_ms, x_px, periods, rate_hz))
    by_phase = {phase: pooled_loss(parts) for phase, parts in losses.items()}
    return GazeSurvey(events, pooled_precision(noises_deg), by_phase, unread)


def set_rate_hz(session: Session) -> float:
    """What the tracker said of itself, or else what rig.yaml asked of it."""
    said = (each.facts.get("sample_rate_hz") for each in session.all(TrackerConnected))
    return float(next(filter(None, said), session.info.rig.tracker.sample_rate_hz))


def evenly_spread(items: Sequence[Item], most: int) -> list[Item]:
    """All of them, or `most` from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, most)]


def _fixation_noise_deg(samples: Samples, events: Events, screen: Screen) -> NoiseWindows:
    is_fixation = events.kind == FIXATION
    fixations = map(Period, events.start_ms[is_fixation], events.end_ms[is_fixation])
    x_deg, y_deg = (samples[axis] / screen.px_per_deg for axis in ("x_px", "y_px"))
    return window_noise_deg(samples["time_ms"], x_deg, y_deg, fixations)


def _phase_periods(episode: Episode, time_ms: Floats) -> dict[str, list[Period]]:
    """From flip to flip. The last phase of an interrupted episode ends with its samples."""
    periods: dict[str, list[Period]] = defaultdict(list)
    # Rounding keeps a flip that falls on a sample from missing it by a hair.
    starts_ms = [round(flip.flip_ms, 6) for flip in episode.flips]
    if starts_ms:
        end_ms = max([starts_ms[-1] - IN_TRANSIT_MS, *time_ms[-1:]])
        edges_ms = [min(edge_ms, end_ms) for edge_ms in (*starts_ms, end_ms)]
        for flip, period in zip(episode.flips, pairwise(edges_ms), strict=True):
            if period[0] < period[1]:
                periods[flip.phase].append(Period(*period))
    return periods

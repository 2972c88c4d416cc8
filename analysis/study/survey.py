"""One pass over a session's samples, whose findings its tables and its measures of quality share.

Reading the samples and finding their events is most of the work at the end of a session, so it is
done once. An *episode* is one stretch of recording, such as a trial or a gaze check, and a *flip*
is a change of the display.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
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
from gazebias.analysis.measures import find_events
from gazebias.analysis.study.measured import SamplesByEpisode, link_samples
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Episode, TrackerConnected
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Screen

Item = TypeVar("Item")

# Precision is taken from this many episodes. They give hundreds of windows: plenty for a median.
PRECISION_EPISODES = 40
# Samples from this close to an episode's last flip may still have been on their way when it ended.
IN_TRANSIT_MS = 50


@dataclass(frozen=True)
class GazeSurvey:
    # Fixations, saccades and blinks, by episode number.
    events: dict[int, Events]
    precision: Precision
    loss_by_phase: dict[str, Loss]
    # The numbers of the episodes whose file of samples is missing or damaged.
    unread_episodes: list[int]


def survey_gaze(
    session: Session, link: SamplesByEpisode | None = None, *, all_events: bool = True
) -> GazeSurvey:
    """Survey a session, reading one episode at a time unless `link` has its samples in memory.

    Without `all_events`, events are found only in the episodes that precision is taken from.
    """
    # Without a tracker no samples were due, so none can be said to be lost.
    episodes = session.all(Episode) if session.info.has_gaze else []
    screen, rate_hz = Screen.of(session.info.rig.screen), set_rate_hz(session)
    for_precision = {episode.number for episode in evenly_spread(episodes, PRECISION_EPISODES)}
    events, noise_windows, unread = {}, [], []
    losses: dict[str, list[Loss]] = defaultdict(list)
    for episode in episodes:
        samples = link_samples(session, episode) if link is None else link[episode.number]
        if samples is None:
            unread.append(episode.number)
            continue
        if all_events or episode.number in for_precision:
            events[episode.number] = find_events(samples, session.info)
        if episode.number in for_precision:
            noise_windows.append(_fixation_noise(samples, events[episode.number], screen))
        time_ms, x_px = samples["time_ms"].astype(float), samples["x_px"].astype(float)
        for phase, periods in _phase_periods(episode, time_ms).items():
            losses[phase].append(loss(time_ms, x_px, periods, rate_hz))
    loss_by_phase = {phase: pooled_loss(parts) for phase, parts in losses.items()}
    return GazeSurvey(events, pooled_precision(noise_windows), loss_by_phase, unread)


def set_rate_hz(session: Session) -> float:
    """Return the sampling rate that the tracker reported, or else the one that it was asked for."""
    if not session.info.has_gaze:
        return math.nan
    for connection in session.all(TrackerConnected):
        if rate_hz := connection.facts.get("sample_rate_hz"):
            return float(rate_hz)
    return float(session.info.rig.tracker.sample_rate_hz)


def evenly_spread(items: Sequence[Item], most: int) -> list[Item]:
    """Return all the items, or `most` of them at even steps from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(index)] for index in np.linspace(0, len(items) - 1, most)]


def _fixation_noise(samples: Samples, events: Events, screen: Screen) -> NoiseWindows:
    is_fixation = events.kind == FIXATION
    fixations = map(Period, events.start_ms[is_fixation], events.end_ms[is_fixation])
    x_deg, y_deg = samples["x_px"] / screen.px_per_deg, samples["y_px"] / screen.px_per_deg
    return window_noise_deg(samples["time_ms"], x_deg, y_deg, fixations)


def _phase_periods(episode: Episode, time_ms: Floats) -> dict[str, list[Period]]:
    """Return the periods, from flip to flip, in which each phase showed and samples were due.

    The episode counts until its last sample, or to just before its last flip if that is later.
    """
    periods: dict[str, list[Period]] = defaultdict(list)
    # Rounding keeps a flip that falls on a sample from missing it by a hair.
    flips_ms = [round(flip.flip_ms, 6) for flip in episode.flips]
    if not flips_ms:
        return periods
    last_ms = max([flips_ms[-1] - IN_TRANSIT_MS, *time_ms[-1:]])
    edges_ms = [min(flip_ms, last_ms) for flip_ms in flips_ms] + [last_ms]
    for flip, (start_ms, end_ms) in zip(episode.flips, pairwise(edges_ms), strict=True):
        if start_ms < end_ms:
            periods[flip.phase].append(Period(start_ms, end_ms))
    return periods

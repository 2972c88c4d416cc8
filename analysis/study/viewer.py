"""What the report's trial viewer is given: each trial's displays and a simplified gaze trace."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gazebias.analysis.gaze.sampling import sampling_of
from gazebias.analysis.study.survey import evenly_spread
from gazebias.analysis.study.tracker_files import SamplesByEpisode
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Drawn, Episode
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Screen

MAX_TRIALS = 2000
STEP_MS = 4
TOLERANCE_DEG = 0.15
# In a noisy recording the tolerance grows, or every sample would be kept.
TOLERANCE_SDS = 4


def viewed_share(trial_counts: Sequence[int]) -> float:
    """How much of each session the viewer can hold, given every session's number of trials."""
    return 1.0 if len(trial_counts) <= 1 else min(1.0, MAX_TRIALS / sum(trial_counts))


def viewed_session(
    session: Session, samples: SamplesByEpisode, share: float, noise_sd_deg: float
) -> dict[str, Any]:
    screen = Screen.of(session.info.rig.screen)
    tolerance_px = np.fmax(TOLERANCE_DEG, TOLERANCE_SDS * noise_sd_deg) * screen.px_per_deg
    episodes = [episode for episode in session.episodes(session.info.task) if episode.flips]
    things: dict[Drawn, int] = {}
    trials = [
        _trial(episode, samples[episode.number], things, float(tolerance_px))
        for episode in evenly_spread(episodes, max(1, int(share * len(episodes))))
    ]
    return {
        "label": f"{session.info.participant}, {session.info.task} visit {session.info.visit}",
        "size": [screen.width_px, screen.height_px],
        "things": list(things),
        "recorded_trials": len(episodes),
        "trials": trials,
    }


def simplified_trace(samples: Samples, zero_ms: float, tolerance_px: float) -> list[int | None]:
    """Time, x and y in turn. Each place holds until the next, and is None while gaze is unknown."""
    interval_ms, after_gap = sampling_of(samples["time_ms"])
    if math.isnan(interval_ms):
        return []
    stride = max(1, round(STEP_MS / interval_ms))
    is_last = np.append(after_gap[1:], True)
    is_taken = is_last.copy()
    is_taken[::stride] = True
    rows = np.flatnonzero(is_taken)
    times_ms = samples["time_ms"][rows] - zero_ms
    places = samples["x_px"][rows] + 1j * samples["y_px"][rows]
    # A lost eye and the start of a gap are both a jump to one far-off place.
    far = 1e9
    places[is_last[rows] | ~np.isfinite(places)] = far
    # Most samples are close to the one held, so this loop does as little as it can for them.
    held, kept = complex(far), []
    for index, place in enumerate(places.tolist()):
        if abs(place - held) > tolerance_px:
            held = place
            kept.append(index)
    points = np.column_stack([times_ms[kept], places.real[kept], places.imag[kept]])
    trace = np.rint(points).astype(int).astype(object)
    trace[places[kept] == far, 1:] = None
    return trace.ravel().tolist()


def _trial(
    episode: Episode, samples: Samples | None, things: dict[Drawn, int], tolerance_px: float
) -> dict[str, Any]:
    zero_ms = episode.flips[0].flip_ms
    flips = [
        [
            round(flip.flip_ms - zero_ms),
            flip.phase,
            [things.setdefault(item, len(things)) for item in flip.drawn],
        ]
        for flip in episode.flips
    ]
    return {
        "label": _label(episode),
        "note": _note(episode) + (" Its samples are missing." if samples is None else ""),
        "flips": flips,
        "keys": [[round(press.time_ms - zero_ms), press.name] for press in episode.keys],
        "gaze": [] if samples is None else simplified_trace(samples, zero_ms, tolerance_px),
    }


def _label(episode: Episode) -> str:
    marks = ["practice"] * episode.plan["practice"]
    if episode.result is None:
        marks.append("interrupted")
    elif episode.result.get("aborted"):
        marks.append(f"aborted: {_reason(episode.result)}")
    elif episode.kind == "bandit" and episode.measures["left_dwell"] is None:
        marks.append("gaze lost")
    return f"{episode.plan['trial']}" + (f" ({', '.join(marks)})" if marks else "")


def _note(episode: Episode) -> str:
    plan, result, measures = episode.plan, episode.result, episode.measures
    if result is None:
        return "Interrupted by a pause or a fault."
    if result.get("aborted"):
        return f"Aborted: {_reason(result)}."
    if episode.kind == "saccade":
        tilt = "clockwise" if result["choice"] == 1 else "anticlockwise"
        judged = "correct" if result["choice"] == plan["category"] else "wrong"
        note = f"Answered {tilt}, which was {judged}."
        late = measures.get("late_changes")
        return note + (f" Display changes after the landing: {late}." if late else "")
    left, right = ("reward" if reward else "no reward" for reward in plan["rewards"])
    note = f"Chose {result['choice']}. Left: {left}; right: {right}."
    if measures["left_dwell"] is None:
        return f"{note} Gaze was lost, so dwell is missing."
    return f"{note} Dwell: {measures['left_dwell']:.0%} left, {measures['right_dwell']:.0%} right."


def _reason(result: dict[str, Any]) -> str:
    return result["abort_reason"].replace("_", " ")

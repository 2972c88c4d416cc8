"""What the report's trial viewer is given: each trial's displays and a simplified gaze trace."""

import math
from typing import Any

from gazebias.analysis.gaze.trace import simplified_trace, trace_tolerance_px
from gazebias.analysis.study.tracker_files import SamplesByEpisode
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Drawn, Episode, Flip, SessionInfo
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Screen

SIDES = ("left", "right")
# The path before the first of these phases turns faint, as no measure of the trial counts it.
MEASURED_PHASES = ("outcomes", "reveal", "patches", "cue")
LABEL_PX = 34


def session_label(info: SessionInfo) -> str:
    return f"{info.participant}, {info.task} visit {info.visit}"


def viewed_session(
    session: Session, samples: SamplesByEpisode, noise_sd_deg: float
) -> dict[str, Any]:
    """Every trial that showed anything, in the form that viewer.js describes."""
    info, screen = session.info, Screen.of(session.info.rig.screen)
    tolerance_px = trace_tolerance_px(noise_sd_deg, screen.px_per_deg)
    things: dict[Drawn, int] = {}
    trials = [
        _trial(info, episode, samples[episode.number], things, tolerance_px)
        for episode in session.episodes(info.task)
        if episode.flips
    ]
    return {
        "label": session_label(info),
        "size": [screen.width_px, screen.height_px],
        "things": list(things),
        "trials": trials,
    }


def _trial(
    info: SessionInfo,
    episode: Episode,
    samples: Samples | None,
    things: dict[Drawn, int],
    tolerance_px: float,
) -> dict[str, Any]:
    zero_ms = episode.flips[0].flip_ms
    times_ms = [round(flip.flip_ms - zero_ms) for flip in episode.flips]
    shown = ([*flip.drawn, *_labels(info, episode, flip)] for flip in episode.flips)
    fault = _fault(episode) or ("samples missing" if samples is None else "")
    marks = ["practice" * episode.plan["practice"], episode.plan.get("condition"), fault]
    in_brackets = ", ".join(filter(None, marks))
    trial = {
        "label": f"{episode.plan['trial']}" + (f" ({in_brackets})" if in_brackets else ""),
        "note": _note(info, episode) + (" Its samples are missing." if samples is None else ""),
        "flagged": bool(fault),
        "flips": [
            [time_ms, flip.phase, [things.setdefault(item, len(things)) for item in items]]
            for time_ms, flip, items in zip(times_ms, episode.flips, shown, strict=True)
        ],
        "keys": [[round(press.time_ms - zero_ms), press.name] for press in episode.keys],
        "gaze": [],
    }
    if samples is not None:
        time_ms = samples["time_ms"] - zero_ms
        trial["gaze"] = simplified_trace(time_ms, samples["x_px"], samples["y_px"], tolerance_px)
    if measured := [at for at, flip in enumerate(episode.flips) if flip.phase in MEASURED_PHASES]:
        trial["fading"] = times_ms[measured[0]]
        # At the end of its stimuli, the whole path lies over them.
        if following := times_ms[measured[-1] + 1 :]:
            trial["opening"] = following[0] - 1
    return trial


def _labels(info: SessionInfo, episode: Episode, flip: Flip) -> list[Drawn]:
    """Words that the participant did not see: the choice, and what each box's colour meant."""
    choice = (episode.result or {}).get("choice")
    symbols = sorted((item for item in flip.drawn if item.kind == "symbol"), key=lambda i: i.x_px)
    if choice not in SIDES or flip.phase == "choice" or not symbols:
        return []
    away_px = info.study.bandit.box_height_px / 2 + LABEL_PX
    boxes = [(item.x_px, item.y_px) for item in flip.drawn if item.kind == "box"]
    labels = []
    for side, symbol, reward in zip(SIDES, symbols, episode.plan["rewards"], strict=True):
        label = symbol._replace(kind="label", height_px=LABEL_PX)
        if side == choice:
            verb = "forced" if episode.plan.get("forced") else "chosen"
            labels.append(label._replace(y_px=symbol.y_px - away_px, value=verb))
        if any(math.dist(box, (symbol.x_px, symbol.y_px)) < LABEL_PX for box in boxes):
            outcome = "rewarded" if reward else "unrewarded"
            labels.append(label._replace(y_px=symbol.y_px + away_px, value=outcome))
    return labels


def _fault(episode: Episode) -> str:
    if episode.result is None:
        return "interrupted"
    if episode.result.get("aborted"):
        return f"aborted: {_reason(episode.result)}"
    if episode.result["choice"] is None:
        return "missed"
    return "gaze lost" if episode.kind == "bandit" and not _dwells(episode) else ""


def _note(info: SessionInfo, episode: Episode) -> str:
    plan, result = episode.plan, episode.result
    if result is None:
        return "Interrupted by a pause or a fault."
    if result.get("aborted"):
        return f"Aborted: {_reason(result)}."
    if result["choice"] is None:
        return "No choice was made in time."
    if episode.kind == "saccade":
        tilt = "clockwise" if result["choice"] == 1 else "anticlockwise"
        judged = "correct" if result["choice"] == plan["category"] else "wrong"
        note = f"Answered {tilt}, which was {judged}."
        late = episode.measures.get("late_changes")
        return note + (f" Display changes after the landing: {late}." if late else "")
    verb = "Had to take" if plan.get("forced") else "Chose"
    note = f"{verb} {result['choice']}. A reward was {info.cell.reward_colour}."
    if not (dwells := _dwells(episode)):
        return f"{note} Gaze was lost, so dwell is missing."
    shares = ", ".join(f"{share:.0%} {side}" for side, share in dwells.items())
    return f"{note} Dwell, in fixations while the outcomes showed: {shares}."


def _dwells(episode: Episode) -> dict[str, float]:
    dwells = {side: episode.measures[f"{side}_dwell"] for side in SIDES}
    return {side: share for side, share in dwells.items() if share is not None}


def _reason(result: dict[str, Any]) -> str:
    return result["abort_reason"].replace("_", " ")

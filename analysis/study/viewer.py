"""Describe a session's trials for the report's trial viewer (analysis/report/viewer.py).

The displays come from the flips in the session's journal, and the gaze from its samples. What a
trial's answer meant is for its task to say, through the registry.
"""

from gazebias.analysis.gaze.trace import trace_tolerance_px
from gazebias.analysis.report.viewer import (
    GazePath,
    TrialCaption,
    ViewedDisplay,
    ViewedSession,
    ViewedTrial,
)
from gazebias.analysis.study.measured import SamplesByEpisode
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Episode, KeyPress, SessionInfo
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Screen


def session_label(info: SessionInfo) -> str:
    return f"{info.participant}, {info.task} visit {info.visit}"


def viewed_session(
    session: Session, samples: SamplesByEpisode, noise_sd_deg: float
) -> ViewedSession:
    """Describe every trial that showed anything. The noise sets how finely gaze is drawn."""
    info, screen = session.info, Screen.of(session.info.rig.screen)
    tolerance_px = trace_tolerance_px(noise_sd_deg, screen.px_per_deg)
    trials = (
        _viewed_trial(info, episode, samples[episode.number], tolerance_px)
        for episode in session.episodes(info.task)
        if episode.flips
    )
    return ViewedSession(session_label(info), screen.width_px, screen.height_px, trials)


def _viewed_trial(
    info: SessionInfo, episode: Episode, samples: Samples | None, tolerance_px: float
) -> ViewedTrial:
    """Describe one trial, with times counted from its first flip."""
    view = ANALYSED_TASKS[info.task].trial_view
    zero_ms = episode.flips[0].flip_ms
    displays = [
        ViewedDisplay(
            round(flip.flip_ms - zero_ms),
            flip.phase,
            [*flip.drawn, *view.labels(info, episode, flip)],
        )
        for flip in episode.flips
    ]
    note, fault = _unanswered_caption(episode) or view.caption(info, episode)
    gaze = []
    if samples is None:
        note, fault = f"{note} Its samples are missing.", fault or "samples missing"
    else:
        time_ms = samples["time_ms"] - zero_ms
        gaze.append(GazePath(time_ms, samples["x_px"], samples["y_px"], tolerance_px))
    keys = [KeyPress(press.name, press.time_ms - zero_ms) for press in episode.keys]
    trial = ViewedTrial(_label(episode, fault), note, bool(fault), displays, gaze, keys)

    measured = [
        index for index, shown in enumerate(displays) if shown.phase in view.measured_phases
    ]
    if measured:
        # No measure of the trial counts the path before these phases.
        trial = trial._replace(fades_at_ms=displays[measured[0]].time_ms)
        if following := displays[measured[-1] + 1 :]:
            # In the last moment of the stimuli, the whole path lies over them.
            trial = trial._replace(opens_at_ms=following[0].time_ms - 1)
    return trial


def _label(episode: Episode, fault: str) -> str:
    """Name the trial for the viewer's menu, as in "12 (practice, gaze lost)"."""
    marks = ["practice" if episode.plan["practice"] else "", episode.plan.get("condition"), fault]
    in_brackets = ", ".join(mark for mark in marks if mark)
    number = episode.plan["trial"]
    return f"{number} ({in_brackets})" if in_brackets else f"{number}"


def _unanswered_caption(episode: Episode) -> TrialCaption | None:
    """Say why a trial has no answer, or return None if it has one."""
    if episode.result is None:
        return TrialCaption("Interrupted by a pause or a fault.", fault="interrupted")
    if episode.result.get("aborted"):
        reason = episode.result["abort_reason"].replace("_", " ")
        return TrialCaption(f"Aborted: {reason}.", fault=f"aborted: {reason}")
    if episode.result["choice"] is None:
        return TrialCaption("No choice was made in time.", fault="missed")
    return None

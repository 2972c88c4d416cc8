"""What the screen did against what was asked of it, from the journal's flips."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.measures import flip_to_light_ms
from gazebias.sessions.saccade.columns import SACCADE_NUMBERS
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Episode, SegmentStart

# A flip is due give or take half a frame, and its time stamp is good to about this much.
STAMP_TOLERANCE_MS = 1.0
SACCADE_MOMENTS = ("cue_ms", "onset_ms", "trigger_ms", "flip_ms", "landing_ms")


def with_frame_ms(session: Session) -> Iterator[tuple[Episode, float]]:
    """Each episode with the frame length that was measured when its segment began."""
    refresh_hz = session.info.rig.screen.refresh_hz
    for record in session.records:
        if isinstance(record, SegmentStart):
            refresh_hz = record.display.get("refresh_hz", refresh_hz)
        elif isinstance(record, Episode):
            yield record, 1000 / refresh_hz


def frames_late(session: Session) -> np.ndarray:
    """For each change of the display, how many refreshes it missed."""
    late_frames = [
        (flip.flip_ms - flip.due_ms - STAMP_TOLERANCE_MS) / frame_ms
        for episode, frame_ms in with_frame_ms(session)
        for flip in episode.flips
    ]
    return np.ceil(np.array(late_frames) - 0.5).clip(0).astype(int)


def phase_durations(session: Session) -> pd.DataFrame:
    """A row for each phase that has a set length: that length, and those that it really had."""
    real_ms: dict[tuple[str, float], list[float]] = {}
    for episode in session.episodes(session.info.task):
        study = session.info.study.under(session.info.task, episode.plan.get("condition"))
        for phase, intended_ms, duration_ms in _timed_phases(episode, study):
            real_ms.setdefault((phase, intended_ms), []).append(duration_ms)
    rows = [
        (*key, len(durations), np.mean(durations), min(durations), max(durations))
        for key, durations in real_ms.items()
    ]
    columns = ["phase", "intended_ms", "count", "mean_ms", "shortest_ms", "longest_ms"]
    return pd.DataFrame(rows, columns=columns)


def saccade_timing(session: Session) -> pd.DataFrame:
    """A row for each saccade that changed the display. One that never landed has no spare time."""
    rows = []
    for episode, frame_ms in with_frame_ms(session):
        plan, result = episode.plan, (episode.result or {}) | episode.measures
        to_light_ms = flip_to_light_ms(session.info.rig.screen, frame_ms)
        for number in SACCADE_NUMBERS:
            if f"flip_ms_{number}" not in result:
                continue
            times_ms = [result.get(f"{name}_{number}") for name in SACCADE_MOMENTS]
            *_, flip_ms, landing_ms = times_ms
            spare_ms = None if landing_ms is None else round(landing_ms - flip_ms - to_light_ms, 3)
            place = plan["trial"], number, int(plan["practice"]), result["aborted"]
            rows.append((*place, *times_ms, spare_ms, result.get(f"in_flight_{number}")))
    columns = ["trial", "saccade", "practice", "aborted", *SACCADE_MOMENTS, "spare_ms", "in_flight"]
    types = dict.fromkeys([*SACCADE_MOMENTS, "spare_ms"], "float64") | {"in_flight": "Int64"}
    return pd.DataFrame(rows, columns=columns).astype(types)


def _timed_phases(episode: Episode, study: Study) -> Iterator[tuple[str, float, float]]:
    """Phases that ran their course: the name, the intended length and the real one."""
    patches_shown = 0
    for flip, following in pairwise(episode.flips):
        real_ms = following.flip_ms - flip.flip_ms
        match flip.phase, following.phase:
            case "blank", "choice" | "fixation":
                yield "blank", getattr(study, episode.kind).between_trials_ms, real_ms
            case "outcomes", _:
                yield "outcomes", study.bandit.feedback_ms, episode.flips[-1].flip_ms - flip.flip_ms
            case "hint", _ if episode.kind == "saccade":
                yield "hint", study.saccade.hint_ms, real_ms
            case "patches", "cue" | "answer":
                rest_ms = (episode.result or {}).get(f"rest_ms_{patches_shown}")
                if not patches_shown:
                    yield "first patch", study.saccade.viewing_ms, real_ms
                elif rest_ms is not None:
                    viewed_ms = following.flip_ms - rest_ms
                    yield "patch after a landing", study.saccade.viewing_ms, viewed_ms
                patches_shown += 1

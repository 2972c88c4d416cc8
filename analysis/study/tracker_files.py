"""Check a session's link samples against the tracker's files, and fill their gaps in memory."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.merge import LINK_COLUMNS, fill_from_file
from gazebias.analysis.gaze.sampling import Period, spans_of
from gazebias.analysis.study.feedback_gaze import feedback_gaze
from gazebias.analysis.study.survey import IN_TRANSIT_MS
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Episode
from gazebias.sessions.storage.samples import Samples, lost_samples
from gazebias.stimuli.geometry import Screen

MATCHES, MISMATCH, UNREADABLE, NOT_FETCHED = "matches", "mismatch", "unreadable", "not fetched"
# A file with less of the link's samples than this has lost a part.
WHOLE_SHARE = 0.99
# By episode number; None where the file is missing or damaged.
SamplesByEpisode = dict[int, Samples | None]


@dataclass(frozen=True)
class FileCheck:
    file: str
    result: str
    finding: str
    is_whole: bool = False  # it covers the link, matches in every block and was read cleanly
    samples_added: int = 0
    trials_remeasured: int = 0
    trials_recovered: int = 0  # their dwell was missing, and now is not


@dataclass(frozen=True)
class Completed:
    samples: SamplesByEpisode
    episodes: dict[int, Episode]  # by number: bandit trials whose gaze was measured again
    checks: list[FileCheck]


def complete_from_files(session: Session, link: SamplesByEpisode) -> Completed:
    """Whatever is wrong with a file becomes its check's finding, and the link's data stand."""
    completed = Completed(dict(link), {}, [])
    by_file: dict[str, list[Episode]] = {}
    for episode in session.all(Episode):
        if episode.host_name and episode.flips:
            by_file.setdefault(episode.host_name, []).append(episode)
    for host_name, episodes in by_file.items():
        completed.checks.append(_use_file(session, host_name, episodes, completed))
    return completed


def _use_file(
    session: Session, host_name: str, episodes: list[Episode], completed: Completed
) -> FileCheck:
    path = session.edf_path(host_name)
    if session.is_damaged(path):
        finding = "The file has changed or gone since it was fetched. Restore it from the backup."
        return FileCheck(path.name, UNREADABLE, finding)
    if not path.exists():
        finding = "The file is not in the session's folder. Get it with gazebias fetch-edf."
        return FileCheck(path.name, NOT_FETCHED, finding)
    try:
        recording = read_recording(path)
    except GazebiasError as error:
        # A report is passed around, so it should not show where the study is kept.
        return FileCheck(path.name, UNREADABLE, str(error).replace(str(path), path.name))

    links = [_or_empty(completed.samples[episode.number]) for episode in episodes]
    periods = list(map(_tracker_period, episodes, links))
    link = pd.DataFrame({name: np.concatenate([s[name] for s in links]) for name in LINK_COLUMNS})
    merged, agreement = fill_from_file(link, recording, periods)
    finding = " ".join([agreement.summary, *recording.notes])
    if not agreement.is_same_recording:
        return FileCheck(path.name, MISMATCH, finding)

    covers_link = agreement.matched_samples >= WHOLE_SHARE * agreement.link_samples
    is_whole = covers_link and not (agreement.disagreeing_blocks or recording.notes)
    check = FileCheck(path.name, MATCHES, finding, is_whole)
    added = merged[merged["from_file"]].drop_duplicates("tracker_ms")
    spans = zip(*spans_of(added["tracker_ms"].to_numpy(), periods), strict=True)
    for episode, samples, (start, stop) in zip(episodes, links, spans, strict=True):
        if stop > start:
            filled = _with_added(samples, added[start:stop], episode.recording.clock.offset_ms)
            completed.samples[episode.number] = filled
            check = replace(check, samples_added=check.samples_added + int(stop - start))
            if again := _remeasured(session, episode, filled):
                completed.episodes[episode.number] = again
                check = _counting(check, episode, again)
    return check


def _or_empty(samples: Samples | None) -> Samples:
    return lost_samples(0) if samples is None else samples


def _tracker_period(episode: Episode, link: Samples) -> Period:
    """Only a bandit trial reads on past its last flip. Elsewhere that last stretch is no gap."""
    last_ms = episode.flips[-1].flip_ms - (0 if episode.kind == "bandit" else IN_TRANSIT_MS)
    offset_ms = episode.recording.clock.offset_ms
    return episode.flips[0].flip_ms - offset_ms, max([last_ms, *link["time_ms"][-1:]]) - offset_ms


def _with_added(link: Samples, rows: pd.DataFrame, offset_ms: float) -> Samples:
    added = lost_samples(len(rows))
    for name in LINK_COLUMNS:
        added[name] = rows[name]
    added["time_ms"] = added["tracker_ms"] + offset_ms
    both = np.concatenate([link, added])
    return both[np.argsort(both["time_ms"], kind="stable")]


def _remeasured(session: Session, episode: Episode, samples: Samples) -> Episode | None:
    """None unless these samples see more of a bandit trial's feedback than the task did."""
    if "gaze_lost_share" not in episode.measures:
        return None
    screen = Screen.of(session.info.rig.screen)
    gaze = feedback_gaze(episode.flips, samples, screen, session.info.study.gaze)
    if gaze["gaze_lost_share"] >= episode.measures["gaze_lost_share"]:
        return None
    return episode.model_copy(update={"measures": episode.measures | gaze})


def _counting(check: FileCheck, before: Episode, after: Episode) -> FileCheck:
    had_dwell, has_dwell = (e.measures["left_dwell"] is not None for e in (before, after))
    return replace(
        check,
        trials_remeasured=check.trials_remeasured + 1,
        trials_recovered=check.trials_recovered + (has_dwell and not had_dwell),
    )

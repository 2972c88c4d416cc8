"""Open each session in turn, and keep only what the report needs from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gazebias.analysis.report.viewer import PackedSession, pack_session
from gazebias.analysis.study.measured import with_measures
from gazebias.analysis.study.quality.accuracy import followed_eyes
from gazebias.analysis.study.quality.advice import Problem, find_problems
from gazebias.analysis.study.quality.measures import Quality, measure_quality
from gazebias.analysis.study.survey import stored_samples, survey_gaze
from gazebias.analysis.study.tracker_files import FileCheck, complete_from_files
from gazebias.analysis.study.viewer import viewed_session
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.session import Session
from gazebias.sessions.settings.rig import Eye
from gazebias.sessions.storage.records import SegmentStart, SessionInfo, TrackerConnected
from gazebias.sessions.storage.verify import read_verified

TRIAL_KEY = ["participant", "visit", "trial"]
DWELL_COLUMNS = ["left_dwell", "right_dwell", "gaze_lost_share"]
# Starting a worker costs as much as several sessions, and each holds a session and its EDF.
SESSIONS_PER_WORKER = 6
MAX_WORKERS = 4


@dataclass(frozen=True)
class Review:
    info: SessionInfo
    label: str
    quality: Quality  # of the link's data, as the task saw them
    problems: list[Problem]
    file_checks: list[FileCheck]
    looks: pd.DataFrame
    new_dwell: pd.DataFrame  # for the trials in which the tracker's file filled a gap
    viewed: PackedSession
    segments: list[SegmentStart]
    connections: list[TrackerConnected]
    eyes: set[Eye]


def review_sessions(folders: Sequence[Path], progress: Progress = silent) -> list[Review]:
    label, reviews = "Checking gaze and timing", []
    if folders:
        progress(label, 0, len(folders))
    for review in _each_review(folders):
        reviews.append(review)
        progress(label, len(reviews), len(folders))
    return reviews


def _each_review(folders: Sequence[Path]) -> Iterable[Review]:
    workers = min(len(folders) // SESSIONS_PER_WORKER, MAX_WORKERS)
    if workers < 2:
        return (review_session(folder) for folder in folders)
    from joblib import Parallel, cpu_count, delayed

    jobs = (delayed(review_session)(folder) for folder in folders)
    return Parallel(n_jobs=min(workers, cpu_count()), return_as="generator")(jobs)


def review_session(folder: Path) -> Review:
    stored = with_measures(read_verified(folder))
    recorded = list(stored_samples(stored))
    survey = survey_gaze(stored, recorded, all_events=False)
    quality = measure_quality(stored, survey)
    completed = complete_from_files(stored, {e.number: samples for e, samples in recorded})
    episodes = [completed.episodes.get(episode.number, episode) for episode, _ in recorded]
    session, info = Session(folder, stored.info, episodes), stored.info
    looks = [
        (info.participant, info.visit, episode.plan["trial"], *look)
        for episode in episodes
        for look in episode.measures.get("looks", ())
    ]
    dwell = [
        (info.participant, info.visit, e.plan["trial"], *(e.measures[c] for c in DWELL_COLUMNS))
        for e in completed.episodes.values()
    ]
    return Review(
        info,
        stored.label,
        quality,
        find_problems(stored, quality),
        completed.checks,
        pd.DataFrame(looks, columns=[*TRIAL_KEY, "side", "start_ms", "end_ms"]),
        pd.DataFrame(dwell, columns=[*TRIAL_KEY, *DWELL_COLUMNS]),
        pack_session(viewed_session(session, completed.samples, survey.precision.sd_deg)),
        stored.all(SegmentStart),
        stored.all(TrackerConnected),
        followed_eyes(stored),
    )


def with_new_dwell(trials: pd.DataFrame, reviews: Sequence[Review]) -> pd.DataFrame:
    """The bandit's table, with the dwell that the tracker's files have completed."""
    new = stacked([review.new_dwell for review in reviews])
    if new.empty:
        return trials
    rows = pd.MultiIndex.from_frame(trials[TRIAL_KEY]).get_indexer(
        pd.MultiIndex.from_frame(new[TRIAL_KEY])
    )
    updated = trials.astype(dict.fromkeys(DWELL_COLUMNS, float))
    updated.loc[trials.index[rows], DWELL_COLUMNS] = new[DWELL_COLUMNS].to_numpy(float)
    return updated


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One under another. An empty table has no types to speak of, and would spoil the others'."""
    filled = [table for table in tables if len(table)] or tables[:1] or [pd.DataFrame()]
    return pd.concat(filled, ignore_index=True)

"""Open each session in turn with all its samples, and keep only what the report needs from it.

What is kept is the session's `Review`. It holds no samples, so a study of any size fits in memory.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gazebias.analysis.report.viewer import PackedSession, pack_session
from gazebias.analysis.study.measured import SessionWithSamples, read_with_samples, with_trials
from gazebias.analysis.study.quality.accuracy import followed_eyes
from gazebias.analysis.study.quality.advice import find_problems
from gazebias.analysis.study.quality.measures import measure_quality
from gazebias.analysis.study.quality.records import Quality, QualityProblem
from gazebias.analysis.study.survey import survey_gaze
from gazebias.analysis.study.tracker_files import CompletedSession, FileCheck, complete_from_files
from gazebias.analysis.study.viewer import viewed_session
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.rig import Eye
from gazebias.sessions.storage.records import SegmentStart, SessionInfo, TrackerConnected
from gazebias.sessions.trials.common import KEY as TRIAL_KEY

# The columns that name a session in a table of several.
SESSION_KEY = ["participant", "task", "visit"]
# Starting a worker costs as much as several sessions, and each holds a session and its EDF.
SESSIONS_PER_WORKER = 6
MAX_WORKERS = 4


@dataclass(frozen=True)
class Review:
    """What the report knows of one session, beyond its rows in the trial table."""

    info: SessionInfo
    label: str
    # These two describe the samples that the task received, before any gap was filled.
    quality: Quality
    problems: list[QualityProblem]
    file_checks: list[FileCheck]
    # The task's tables of gaze, by name.
    gaze_tables: dict[str, pd.DataFrame]
    # By TRIAL_KEY, the measures of each trial whose journal lacks one, or that the tracker's own
    # file has changed.
    remeasured_trials: pd.DataFrame
    viewed: PackedSession
    # A segment is one run of the program, so a session that was resumed has several.
    segments: list[SegmentStart]
    connections: list[TrackerConnected]
    eyes: set[Eye]

    @property
    def session_key(self) -> dict[str, object]:
        return {name: getattr(self.info, name) for name in SESSION_KEY}


def review_sessions(folders: Sequence[Path], progress: Progress = silent) -> list[Review]:
    """Review these sessions, in several processes if there are enough to repay that."""
    label, reviews = "Checking gaze and timing", []
    if folders:
        progress(label, 0, len(folders))
    for review in _reviews_in_order(folders):
        reviews.append(review)
        progress(label, len(reviews), len(folders))
    return reviews


def _reviews_in_order(folders: Sequence[Path]) -> Iterable[Review]:
    workers = min(len(folders) // SESSIONS_PER_WORKER, MAX_WORKERS)
    if workers < 2:
        return (review_session(folder) for folder in folders)
    from joblib import Parallel, cpu_count, delayed

    jobs = (delayed(review_session)(folder) for folder in folders)
    return Parallel(n_jobs=min(workers, cpu_count()), return_as="generator")(jobs)


def review_session(folder: Path) -> Review:
    stored = read_with_samples(folder)
    session = stored.session
    survey = survey_gaze(session, stored.link, all_events=False)
    quality = measure_quality(session, survey)
    completed = complete_from_files(stored)
    with_files = with_trials(session, completed.remeasured)
    return Review(
        info=session.info,
        label=session.label,
        quality=quality,
        problems=find_problems(session, quality),
        file_checks=completed.checks,
        gaze_tables=completed.gaze_tables(),
        remeasured_trials=_remeasured_trials(stored, completed),
        viewed=pack_session(viewed_session(with_files, completed.samples, survey.precision.sd_deg)),
        segments=session.all(SegmentStart),
        connections=session.all(TrackerConnected),
        eyes=followed_eyes(session),
    )


def _remeasured_trials(stored: SessionWithSamples, completed: CompletedSession) -> pd.DataFrame:
    numbers = stored.newly_measured | {trial.episode.number for trial in completed.remeasured}
    session = {"participant": completed.info.participant, "visit": completed.info.visit}
    return pd.DataFrame(
        session | {"trial": trial.episode.plan["trial"]} | trial.episode.measures
        for trial in completed.trials
        if trial.episode.number in numbers
    )


def with_completed_measures(trials: pd.DataFrame, reviews: Sequence[Review]) -> pd.DataFrame:
    """Put into one task's trial table the measures that are not as the journals have them."""
    changed = stacked([review.remeasured_trials for review in reviews])
    if changed.empty:
        return trials
    new_cells = changed.set_index(TRIAL_KEY)
    keys = pd.MultiIndex.from_frame(trials[TRIAL_KEY])
    is_changed = keys.isin(new_cells.index)
    new_cells = new_cells.reindex(keys).set_axis(trials.index)
    trials = trials.copy()
    for name in new_cells.columns.intersection(trials.columns):
        cells = trials[name].astype(object).mask(is_changed, new_cells[name])
        trials[name] = cells.astype(trials[name].dtype)
    return trials


def pooled_gaze_tables(reviews: Sequence[Review]) -> dict[str, pd.DataFrame]:
    """Join the tables of gaze of one task's sessions, name by name."""
    names = reviews[0].gaze_tables if reviews else ()
    return {name: stacked([review.gaze_tables[name] for review in reviews]) for name in names}


def rows_by_session(
    reviews: Sequence[Review], table_of: Callable[[Review], pd.DataFrame]
) -> pd.DataFrame:
    """Join one table of each session, with the columns of SESSION_KEY in front."""
    tables = [table_of(review) for review in reviews]
    sessions = pd.DataFrame(review.session_key for review in reviews)
    keys = sessions.loc[sessions.index.repeat([len(table) for table in tables])]
    return keys.reset_index(drop=True).join(stacked(tables))


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Put tables one under another. Empty ones are left out, as they would spoil the types."""
    filled = [table for table in tables if len(table)]
    if filled:
        return pd.concat(filled, ignore_index=True)
    return tables[0] if tables else pd.DataFrame()

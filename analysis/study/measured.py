"""Give a stored session all of today's measures, whichever release recorded it.

This is how tables, reports and exports reach the measures that `analysis/measures.py` defines.
Nothing on disk is changed. An *episode* is one stretch of recording, such as a trial. The *link*
samples are those that reached the task while it ran, and that its folder stores.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gazebias.analysis.measures import RecordedTrial, timed_episodes
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Episode
from gazebias.sessions.storage.samples import Samples, lost_samples
from gazebias.sessions.storage.verify import read_verified
from gazebias.sessions.tasks import STORED_TASKS

# By episode number. None stands for samples whose file is missing or damaged.
SamplesByEpisode = Mapping[int, Samples | None]


def with_measures(session: Session) -> Session:
    """Return the session with every measure in each of its completed trials.

    Samples are read only for trials whose journal lacks a measure, and one trial at a time.
    """
    return with_trials(session, recorded_trials(session))


def with_current_results(session: Session) -> Session:
    """Return the session with its trials' results in today's form. No samples are read."""
    task, records = session.info.task, []
    for record in session.records:
        if isinstance(record, Episode) and record.kind == task and record.result is not None:
            result = STORED_TASKS[task].current_result(record.result)
            record = record.model_copy(update={"result": result})
        records.append(record)
    return replace(session, records=records)


class SessionWithSamples(NamedTuple):
    """A session with every measure, all its link samples, and its completed trials."""

    session: Session
    link: SamplesByEpisode
    trials: list[RecordedTrial]
    # The numbers of the episodes whose journal lacks a measure, as an older release's does.
    newly_measured: set[int]


def read_with_samples(folder: Path) -> SessionWithSamples:
    """Read a whole session into memory."""
    stored = read_verified(folder)
    link = {episode.number: link_samples(stored, episode) for episode in stored.all(Episode)}
    trials = list(recorded_trials(stored, link))
    in_journal = {episode.number: episode.measures for episode in stored.all(Episode)}
    newly_measured = {
        trial.episode.number
        for trial in trials
        if trial.episode.measures != in_journal[trial.episode.number]
    }
    return SessionWithSamples(with_trials(stored, trials), link, trials, newly_measured)


def recorded_trials(
    session: Session, link: SamplesByEpisode | None = None, filled: SamplesByEpisode | None = None
) -> Iterator[RecordedTrial]:
    """Yield each completed trial of the session's task, with every measure in its episode.

    `filled` holds the samples of those episodes in which the tracker's file has filled gaps.
    """
    task = session.info.task
    measures = ANALYSED_TASKS[task].measures
    for episode, frame_ms in timed_episodes(with_current_results(session)):
        if episode.kind != task or episode.result is None:
            continue
        is_filled = filled is not None and episode.number in filled
        read = partial(_samples_or_empty, session, episode, filled if is_filled else link)
        trial = RecordedTrial(session.info, episode, frame_ms, read)
        # If the link's samples are lost, the file may hold less than the journal was measured on.
        has_added_samples = is_filled and session.has_samples(episode)
        values = measures.complete(trial, has_added_samples=has_added_samples)
        trial.episode = episode.model_copy(update={"measures": values})
        yield trial


def with_trials(session: Session, trials: Iterable[RecordedTrial]) -> Session:
    """Return the session with these trials' episodes in place of those that its journal holds."""
    episodes = {trial.episode.number: trial.episode for trial in trials}
    records = [
        episodes.get(record.number, record) if isinstance(record, Episode) else record
        for record in session.records
    ]
    return replace(session, records=records)


def link_samples(session: Session, episode: Episode) -> Samples | None:
    """Read an episode's stored samples, or return None if their file is missing or damaged.

    Such a file is named on the quality page, and must not keep the trial's choices from being used.
    """
    try:
        return session.samples(episode) if session.has_samples(episode) else None
    except GazebiasError:
        return None


def _samples_or_empty(
    session: Session, episode: Episode, in_memory: SamplesByEpisode | None
) -> Samples:
    samples = link_samples(session, episode) if in_memory is None else in_memory[episode.number]
    return lost_samples(0) if samples is None else samples

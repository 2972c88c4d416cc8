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


class SessionWithSamples(NamedTuple):
    """A session with every measure, all its link samples, and its completed trials."""

    session: Session
    link: SamplesByEpisode
    trials: list[RecordedTrial]


def read_with_samples(folder: Path) -> SessionWithSamples:
    """Read a whole session into memory."""
    stored = read_verified(folder)
    link = {episode.number: link_samples(stored, episode) for episode in stored.all(Episode)}
    trials = list(recorded_trials(stored, link))
    return SessionWithSamples(with_trials(stored, trials), link, trials)


def recorded_trials(
    session: Session, link: SamplesByEpisode | None = None, filled: SamplesByEpisode | None = None
) -> Iterator[RecordedTrial]:
    """Yield each completed trial of the session's task, with every measure in its episode.

    `filled` holds the samples of those episodes in which the tracker's file has filled gaps.
    """
    task = session.info.task
    measures, current_result = ANALYSED_TASKS[task].measures, STORED_TASKS[task].current_result
    for stored, frame_ms in timed_episodes(session):
        if stored.kind != task or stored.result is None:
            continue
        episode = stored.model_copy(update={"result": current_result(stored.result)})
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

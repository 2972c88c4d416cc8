"""Check a session's samples against the tracker's own files, and fill their gaps in memory.

The *link* samples reached the task over the cable while it ran. The tracker also wrote its own file
(an EDF), which lacks nothing that the cable lost. Where such a file was fetched and agrees with the
link, it fills the gaps, and those trials are measured again. Nothing on disk is changed.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.merge import LINK_COLUMNS, fill_from_file
from gazebias.analysis.gaze.sampling import Period, spans_of
from gazebias.analysis.measures import RecordedTrial, Values
from gazebias.analysis.study.measured import SamplesByEpisode, SessionWithSamples, recorded_trials
from gazebias.analysis.study.survey import IN_TRANSIT_MS
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.commands import suggest
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Episode, SessionInfo
from gazebias.sessions.storage.samples import Samples, lost_samples

MATCHES, MISMATCH, UNREADABLE, NOT_FETCHED = "matches", "mismatch", "unreadable", "not fetched"
# A file that has less than this share of the link's samples has lost a part.
WHOLE_SHARE = 0.99


@dataclass(frozen=True)
class FileCheck:
    """How one of the tracker's files compares with the link, and what it added."""

    file: str
    # One of the four words above, and the same in a sentence or two.
    result: str
    finding: str
    # Whether it covers the link's samples, matches them throughout and was read without a fault.
    is_whole: bool = False
    samples_added: int = 0
    # The trials whose measures it changed, and those of them in which a measure had been missing.
    trials_remeasured: int = 0
    trials_recovered: int = 0


@dataclass(frozen=True)
class CompletedSession:
    """A session's gaze at its most complete, from the link and the tracker's files together."""

    info: SessionInfo
    samples: SamplesByEpisode
    # Every completed trial, with these samples and the measures that follow from them.
    trials: list[RecordedTrial]
    # Those of the trials whose measures the files have changed.
    remeasured: list[RecordedTrial]
    checks: list[FileCheck]

    def gaze_table(self, name: str) -> pd.DataFrame:
        """Make one of the task's tables of gaze, led by the participant and the visit."""
        table = ANALYSED_TASKS[self.info.task].measures.tables[name].make(self.trials)
        table.insert(0, "participant", self.info.participant)
        table.insert(1, "visit", self.info.visit)
        return table

    def gaze_tables(self) -> dict[str, pd.DataFrame]:
        """Make the tables of gaze that the task's analysis is given, by name."""
        kinds = ANALYSED_TASKS[self.info.task].measures.tables
        return {name: self.gaze_table(name) for name, kind in kinds.items() if kind.in_analysis}


class _UsedFile(NamedTuple):
    check: FileCheck
    # The samples of each episode in which the file filled a gap, by the episode's number.
    filled: dict[int, Samples]


def complete_from_files(stored: SessionWithSamples) -> CompletedSession:
    """Fill the gaps in a session's samples, and measure those trials again.

    Whatever is wrong with a file becomes the finding of its check, and the link's data then stand.
    """
    session, link = stored.session, stored.link
    episodes_by_file: dict[str, list[Episode]] = defaultdict(list)
    for episode in session.all(Episode):
        if episode.host_name and episode.flips:
            episodes_by_file[episode.host_name].append(episode)
    used_files = [
        _use_file(session, host_name, episodes, link)
        for host_name, episodes in episodes_by_file.items()
    ]
    filled = {number: samples for used in used_files for number, samples in used.filled.items()}

    before = {episode.number: episode.measures for episode in session.all(Episode)}
    # A trial without gaps is kept as it was, so that its fixations need not be found again.
    trials = [
        anew if anew.episode.number in filled else as_stored
        for as_stored, anew in zip(
            stored.trials, recorded_trials(session, link, filled), strict=True
        )
    ]
    remeasured = [
        trial for trial in trials if trial.episode.measures != before[trial.episode.number]
    ]
    checks = []
    for used in used_files:
        changed = [trial.episode for trial in remeasured if trial.episode.number in used.filled]
        recovered = sum(_is_recovered(before[now.number], now.measures) for now in changed)
        checks.append(
            replace(used.check, trials_remeasured=len(changed), trials_recovered=recovered)
        )
    return CompletedSession(session.info, {**link, **filled}, trials, remeasured, checks)


def _is_recovered(before: Values, after: Values) -> bool:
    return any(value is None and after[name] is not None for name, value in before.items())


def _use_file(
    session: Session, host_name: str, episodes: list[Episode], link: SamplesByEpisode
) -> _UsedFile:
    """Compare one file with the link in the episodes that it recorded, and fill their gaps."""
    path = session.edf_path(host_name)

    def unused(result: str, finding: str) -> _UsedFile:
        return _UsedFile(FileCheck(path.name, result, finding), {})

    if session.is_damaged(path):
        finding = "The file has changed or gone since it was fetched. Restore it from the backup."
        return unused(UNREADABLE, finding)
    if not path.exists():
        remedy = f"To get it, run {suggest('fetch-edf')} in the study's folder."
        return unused(NOT_FETCHED, f"The file is not in the session's folder. {remedy}")
    try:
        recording = read_recording(path)
    except GazebiasError as error:
        # A report is passed around, so it should not show where the study is kept.
        return unused(UNREADABLE, str(error).replace(str(path), path.name))

    received = [_or_empty(link[episode.number]) for episode in episodes]
    periods = list(map(_period_on_tracker_clock, episodes, received))
    all_received = pd.DataFrame(
        {name: np.concatenate([samples[name] for samples in received]) for name in LINK_COLUMNS}
    )
    merged, agreement = fill_from_file(all_received, recording, periods)
    finding = " ".join([agreement.summary, *recording.notes])
    if not agreement.is_same_recording:
        return unused(MISMATCH, finding)

    added = merged[merged["from_file"]].drop_duplicates("tracker_ms")
    starts, stops = spans_of(added["tracker_ms"].to_numpy(), periods)
    filled, added_count = {}, 0
    for episode, samples, start, stop in zip(episodes, received, starts, stops, strict=True):
        if stop > start:
            offset_ms = episode.recording.clock.offset_ms
            filled[episode.number] = _with_added(samples, added[start:stop], offset_ms)
            added_count += int(stop - start)
    covers_link = agreement.matched_samples >= WHOLE_SHARE * agreement.link_samples
    is_whole = covers_link and not (agreement.disagreeing_blocks or recording.notes)
    return _UsedFile(FileCheck(path.name, MATCHES, finding, is_whole, added_count), filled)


def _or_empty(samples: Samples | None) -> Samples:
    return lost_samples(0) if samples is None else samples


def _period_on_tracker_clock(episode: Episode, received: Samples) -> Period:
    """Return the period for which the task should have received an episode's samples.

    Unless it waited for the samples that were on their way at its last flip, those are no gap.
    """
    has_waited = any(
        episode.kind == name and task.measures.reads_past_last_flip
        for name, task in ANALYSED_TASKS.items()
    )
    last_due_ms = episode.flips[-1].flip_ms - (0 if has_waited else IN_TRANSIT_MS)
    end_ms = max([last_due_ms, *received["time_ms"][-1:]])
    offset_ms = episode.recording.clock.offset_ms
    return Period(episode.flips[0].flip_ms - offset_ms, end_ms - offset_ms)


def _with_added(received: Samples, file_rows: pd.DataFrame, offset_ms: float) -> Samples:
    """Merge the file's rows into an episode's samples. The offset leads to the task's clock."""
    added = lost_samples(len(file_rows))
    for name in LINK_COLUMNS:
        added[name] = file_rows[name]
    added["time_ms"] = added["tracker_ms"] + offset_ms
    both = np.concatenate([received, added])
    return both[np.argsort(both["time_ms"], kind="stable")]

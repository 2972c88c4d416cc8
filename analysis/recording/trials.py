"""Find the trials of a recording, and say which messages belong to which.

By Data Viewer's convention a trial runs from the message TRIALID to the message TRIAL_RESULT, and
`!V IAREA` and `!V TRIAL_VAR` messages describe it. We call all of these markers. The user can name
another message, or the input port, as the start of a trial. This file only sorts the markers into
trials; trial_contents.py reads the areas and variables in them.
"""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazebias.analysis.gaze.areas import TimedArea
from gazebias.analysis.gaze.sampling import Period, clipped, covered_ms
from gazebias.hardware.recordings.recording import Recording
from gazebias.sessions.errors import GazebiasError

DATA_VIEWER_MARKER = re.compile(
    r"(TRIALID|TRIAL_RESULT|!V\s+IAREA|!V\s+TRIAL_VAR|(?:!V\s+)?TRIAL_VAR_(?:LABELS|DATA))"
    r"(?![A-Z_])[\s:=]*(.*)",
    re.DOTALL,
)
# A marker's kind is one of these two, or else the keyword of a message that describes a trial.
START, END = "start", "TRIAL_RESULT"
TRIALID, INPUT_PORT, OPENSESAME_START = "TRIALID", "input", "start_trial"
# OpenSesame and PyGaze end a trial, and give its variables, with messages of their own.
OPENSESAME_KINDS = {"stop_trial": END, "var": "TRIAL_VAR"}
# With less recorded time than this between two ends, the second only repeats the first.
MIN_TRIAL_MS = 100
# The tracker states the port's value as a recording starts, within this time of its START.
PORT_STATED_WITHIN_MS = 10
MAX_SUGGESTED_MESSAGES = 5


@dataclass(frozen=True)
class TrialOptions:
    """What the user has said about a recording's trials and interest areas."""

    folder: Path | None = None
    """The recording's folder, from which the paths of .ias files count."""
    area_folder: Path | None = None
    """Where the .ias files are instead."""
    whole_trial: bool = False
    """Whether an area without an end holds for its whole trial, whenever it was sent."""
    trial_start: str = TRIALID
    """How the messages that start a trial begin, or "input" for each non-zero port value."""
    from_message: str | None = None
    """How the message begins from which each trial's dwell and pupil count, if any."""


class Marker(NamedTuple):
    """A message that starts, ends or describes a trial. `text` is what follows its keyword."""

    kind: str
    text: str
    sent_ms: float
    time_ms: float
    """The time that the message means. A number at its start can date it before it was sent."""


@dataclass
class RecordedTrial:
    name: str
    start_ms: float
    end_ms: float = math.nan
    result: str | None = None
    """The text of its TRIAL_RESULT, or None if it has none."""
    markers: list[Marker] = field(default_factory=list)
    """The markers that describe it, from which the two fields below are filled in."""
    areas: list[TimedArea] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def period(self) -> Period:
        return Period(self.start_ms, self.end_ms)


class SortedMarkers(NamedTuple):
    trials: list[RecordedTrial]
    strays: list[Marker]
    """The markers that describe a trial, but belong to none."""
    notes: list[str]


def read_markers(recording: Recording, trial_start: str) -> list[Marker]:
    """Return the markers among a recording's messages, in the order in which they were sent."""
    columns = (recording.messages[name].tolist() for name in ("time_ms", "event_ms", "event_text"))
    if not trial_start.strip():
        raise GazebiasError("--trial-start is empty. Give the beginning of a message, or input.")
    markers = []
    for sent_ms, time_ms, text in zip(*columns, strict=True):
        keyword, _, rest = text.partition(" ")
        if trial_start not in (TRIALID, INPUT_PORT) and text.startswith(trial_start):
            name = text.removeprefix(trial_start).lstrip(" \t:=_")
            markers.append(Marker(START, name or text, sent_ms, time_ms))
        elif match := DATA_VIEWER_MARKER.match(text):
            kind = match[1].split()[-1]
            markers.append(
                Marker(START if kind == trial_start else kind, match[2], sent_ms, time_ms)
            )
        elif trial_start == OPENSESAME_START and keyword in OPENSESAME_KINDS:
            markers.append(Marker(OPENSESAME_KINDS[keyword], rest, sent_ms, time_ms))
    if trial_start == INPUT_PORT:
        markers = sorted(_port_markers(recording) + markers, key=lambda marker: marker.sent_ms)
    if trial_start != TRIALID and not any(marker.kind == START for marker in markers):
        raise GazebiasError(_no_start_message(recording, trial_start))
    return markers


def _port_markers(recording: Recording) -> list[Marker]:
    """Start a trial at each non-zero port value, unless the tracker only stated it once more."""
    port = recording.inputs[recording.inputs["source"] == "port"]
    starts_ms, ends_ms = recording.blocks[["start_ms", "end_ms"]].to_numpy().T
    markers, previous_value = [], 0.0
    for time_ms, value in zip(port["time_ms"], port["value"], strict=True):
        is_mid_recording = (
            (starts_ms + PORT_STATED_WITHIN_MS < time_ms) & (time_ms < ends_ms)
        ).any()
        if value != 0 and (value != previous_value or is_mid_recording):
            markers.append(Marker(START, f"{value:g}", time_ms, time_ms))
        previous_value = value
    return markers


def commonest_first_words(recording: Recording) -> str:
    """Return a sentence on what the messages begin with, for a user whose text matched none."""
    first_words = recording.messages["event_text"].str.split().str[0].value_counts()
    commonest = ", ".join(
        f"{word!r} ({count:,})" for word, count in first_words.head(MAX_SUGGESTED_MESSAGES).items()
    )
    return f"The commonest first words are: {commonest or 'none'}."


def _no_start_message(recording: Recording, trial_start: str) -> str:
    if trial_start == INPUT_PORT:
        cause = "The input port never has a value other than 0 in this file"
    else:
        cause = f"No message in this file begins with {trial_start!r}"
    return (
        f"{cause}, so no trial starts. Give --trial-start the beginning of a message, in its own "
        f"letter case. {commonest_first_words(recording)}"
    )


def sort_into_trials(
    recording: Recording, markers: list[Marker], trial_start: str
) -> SortedMarkers:
    """Make the trials, and give each its markers. With no start marker, each block is a trial."""
    blocks = recording.blocks.dropna(subset="start_ms")
    if any(marker.kind == START for marker in markers):
        sorter = _TrialSorter(blocks, trial_start)
        for marker in markers:
            sorter.take(marker)
        result = sorter.finish()
    else:
        result = _blocks_as_trials(recording, blocks, markers)

    data_end_ms = np.fmax(blocks["end_ms"].max(), recording.events["end_ms"].max())
    next_starts_ms = [*(trial.start_ms for trial in result.trials[1:]), data_end_ms]
    for trial, next_start_ms in zip(result.trials, next_starts_ms, strict=False):
        if math.isnan(trial.end_ms):
            trial.end_ms = float(np.fmax(trial.start_ms, next_start_ms))
    result.notes.extend(_notes_on_blocks_outside(result.trials, blocks))
    return result


def _blocks_as_trials(
    recording: Recording, blocks: pd.DataFrame, markers: list[Marker]
) -> SortedMarkers:
    """Make a trial of each recording block, with the markers that are nearest to it in time."""
    trials = [
        RecordedTrial(f"block {block.block}", block.start_ms, block.end_ms)
        for block in blocks.itertuples()
    ]
    if not trials:
        return SortedMarkers([], [marker for marker in markers if marker.kind != END], [])
    mid_pauses_ms = (blocks["end_ms"].to_numpy()[:-1] + blocks["start_ms"].to_numpy()[1:]) / 2
    for marker in markers:
        trial = trials[np.searchsorted(mid_pauses_ms, marker.time_ms)]
        if marker.kind == END:
            trial.result = marker.text
        else:
            trial.markers.append(marker)
    is_opensesame = recording.messages["event_text"].str.startswith(OPENSESAME_START).any()
    note = (
        "The file has no TRIALID messages, so each recording block is a trial. If another message "
        f"starts your trials, add --trial-start {OPENSESAME_START if is_opensesame else 'TEXT'}."
    )
    return SortedMarkers(trials, [], [note])


class _TrialSorter:
    """Takes the markers one by one, in the order of the file, and builds the trials.

    The hard part is a marker that comes after a trial's end. Some programs describe a trial only
    once it is over, so the marker may be that trial's. But it may also belong to the next one, or
    to a trial whose start was lost. So such markers wait until the next start or end shows which.
    """

    def __init__(self, blocks: pd.DataFrame, trial_start: str) -> None:
        self._block_starts_ms, self._block_ends_ms = blocks[["start_ms", "end_ms"]].to_numpy().T
        self._trial_start = trial_start
        self._trials: list[RecordedTrial] = []
        self._strays: list[Marker] = []
        self._waiting: list[Marker] = []
        self._unnamed_numbers: list[int] = []
        # The trial that began last, or None if markers cannot be that trial's any more.
        self._current: RecordedTrial | None = None
        self._last_end_ms = -math.inf

    def take(self, marker: Marker) -> None:
        if marker.kind == START:
            self._start(marker)
        elif marker.kind == END:
            self._end(marker)
        elif marker.kind == TRIALID:
            # Trials start at another message, but this one still says that the last one is over.
            self._strays += self._settle_waiting(marker.sent_ms)
            if self._current and math.isnan(self._current.end_ms):
                self._current.end_ms = max(self._current.start_ms, marker.time_ms)
            self._current = None
        elif self._current and self._current.result is None:
            self._current.markers.append(marker)
        else:
            self._waiting.append(marker)

    def finish(self) -> SortedMarkers:
        self._strays += self._settle_waiting(math.inf)
        notes = []
        if self._unnamed_numbers:
            notes.append(
                f"Trials that have an end but no {self._trial_start} message: "
                f"{listed_trials(self._unnamed_numbers)}. Each is taken to start with its "
                "recording block, or within a block at the end of the trial before it."
            )
        return SortedMarkers(self._trials, self._strays, notes)

    def _start(self, marker: Marker) -> None:
        trial = RecordedTrial(marker.text, marker.time_ms)
        early_markers = self._settle_waiting(marker.sent_ms)
        # A message that the user chose, such as a picture's onset, may well follow the trial's
        # areas. TRIALID comes first by convention, so only its own recording can precede it.
        earliest_ms = self._last_end_ms
        if self._trial_start == TRIALID:
            earliest_ms = self._start_of_block_at(marker.sent_ms)
        for early in early_markers:
            (trial.markers if early.sent_ms >= earliest_ms else self._strays).append(early)
        self._trials.append(trial)
        self._current = trial

    def _end(self, marker: Marker) -> None:
        since_last_end = Period(self._last_end_ms, marker.time_ms)
        recorded = clipped(self._block_starts_ms, self._block_ends_ms, since_last_end)
        if self._current and self._current.result is None:
            self._current.end_ms = max(self._current.start_ms, marker.time_ms)
        elif covered_ms(recorded) >= MIN_TRIAL_MS:
            self._end_without_start(Period(recorded[-1].start_ms, marker.time_ms))
        if self._current:
            self._current.result = marker.text
        self._last_end_ms = marker.time_ms

    def _end_without_start(self, period: Period) -> None:
        """Deal with a stretch of recording that has a trial's end, but no start."""
        markers = self._settle_waiting(period.end_ms, is_start_lost=True)
        if self._trial_start in (TRIALID, OPENSESAME_START):
            # These programs send a start for every end, so this start was lost.
            self._current = RecordedTrial(f"no {self._trial_start}", *period, markers=markers)
            self._trials.append(self._current)
            self._unnamed_numbers.append(len(self._trials))
        else:
            # The user's message is absent from this trial, which may be practice, so it is none.
            self._strays += markers
            self._current = None

    def _settle_waiting(self, now_ms: float, is_start_lost: bool = False) -> list[Marker]:
        """Give the last trial those of the waiting markers that are its own, and return the rest.

        A marker is not its own if another recording began before the marker was sent. If a start
        was lost, neither is a marker of a kind that the trial already had before its end.
        """
        waiting, self._waiting = self._waiting, []
        trial = self._current
        if trial is None:
            return waiting
        later_blocks_ms = self._block_starts_ms[self._block_starts_ms >= trial.end_ms]
        next_block_ms = later_blocks_ms.min(initial=now_ms)
        if next_block_ms >= now_ms:
            next_block_ms = math.inf
        kinds_sent_in_time = {marker.kind for marker in trial.markers} if is_start_lost else set()
        others = []
        for marker in waiting:
            if marker.sent_ms < next_block_ms and marker.kind not in kinds_sent_in_time:
                trial.markers.append(marker)
            else:
                others.append(marker)
        return others

    def _start_of_block_at(self, time_ms: float) -> float:
        """Return when the recording began that runs at this time, or infinity if none runs."""
        index = bisect_right(self._block_starts_ms, time_ms) - 1
        if index >= 0 and time_ms < self._block_ends_ms[index]:
            return self._block_starts_ms[index]
        return math.inf


def _notes_on_blocks_outside(trials: list[RecordedTrial], blocks: pd.DataFrame) -> list[str]:
    """Name the recording blocks that no trial touches, as their gaze counts for no dwell."""
    starts_ms, ends_ms = np.reshape([trial.period for trial in trials], (-1, 2)).T
    outside = [
        block
        for block in blocks.itertuples()
        if block.end_ms > block.start_ms
        and not ((starts_ms < block.end_ms) & (block.start_ms < ends_ms)).any()
    ]
    if not outside:
        return []
    return [
        f"Recording blocks that lie in no trial, and so have no dwell: {len(outside):,}. The first "
        f"is block {outside[0].block}, from {outside[0].start_ms:.12g} ms."
    ]


def listed_trials(numbers: list[int], most: int = 10) -> str:
    """Count and name trials for a note, as in "2 (trials 4, 7)"."""
    named = ", ".join(map(str, numbers[:most]))
    if len(numbers) > most:
        named += ", ..."
    return f"{len(numbers):,} ({'trials' if len(numbers) > 1 else 'trial'} {named})"


def trial_table(trials: list[RecordedTrial]) -> pd.DataFrame:
    """Return a row for each trial, with a column `var_NAME` for each variable."""
    rows = [
        (number, trial.name, trial.start_ms, trial.end_ms, trial.result)
        for number, trial in enumerate(trials, start=1)
    ]
    table = pd.DataFrame(rows, columns=["trial", "trial_id", "start_ms", "end_ms", "result"])
    return table.join(pd.DataFrame([trial.variables for trial in trials]).add_prefix("var_"))


def trial_numbers(trials: list[RecordedTrial], times_ms: ArrayLike) -> NDArray[np.float32]:
    """Return the trial in which each time lies, from 1, or NaN. Of two that overlap, the later."""
    periods = []
    for trial in trials:
        # A trial that has no TRIAL_RESULT may end with the data, and then holds their last sample.
        end_ms = math.nextafter(trial.end_ms, math.inf) if trial.result is None else trial.end_ms
        periods.append(Period(trial.start_ms, end_ms))
    # The starts and ends cut time into stretches, each of which lies in one trial or in none.
    edges_ms = np.unique(periods)
    trial_of_stretch = np.full(len(edges_ms) + 1, np.nan, dtype=np.float32)
    for number, period in enumerate(periods, start=1):
        first, stop = np.searchsorted(edges_ms, period, "right")
        trial_of_stretch[first:stop] = number
    return trial_of_stretch[np.searchsorted(edges_ms, times_ms, "right")]


def with_trials(
    table: pd.DataFrame, trials: list[RecordedTrial], start_column: str, end_column: str
) -> pd.DataFrame:
    """Add the column `trial`: the first trial that each row's stretch of time touches."""
    trial_at_start = trial_numbers(trials, table[start_column])
    # A row that starts between trials belongs to the next one, if it lasts until that begins.
    trial_starts_ms = np.sort([*(trial.start_ms for trial in trials), math.inf])
    next_start_ms = trial_starts_ms[np.searchsorted(trial_starts_ms[:-1], table[start_column])]
    reaches_next = next_start_ms < table[end_column]
    next_trial = np.where(reaches_next, trial_numbers(trials, next_start_ms), np.nan)
    numbers = np.where(np.isnan(trial_at_start), next_trial, trial_at_start)
    return table.assign(trial=pd.array(numbers, "Int64"))

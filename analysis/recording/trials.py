"""The trials that a recording's messages mark, with their interest areas and variables."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazebias.analysis.gaze.dwell import clipped
from gazebias.analysis.gaze.sampling import Period
from gazebias.analysis.recording.area_files import AreaFiles
from gazebias.analysis.recording.areas import TimedArea, parse_area
from gazebias.analysis.recording.left_out import LeftOut
from gazebias.hardware.recordings.recording import Recording

MARKER = re.compile(
    r"(TRIALID|TRIAL_RESULT|!V\s+IAREA|!V\s+TRIAL_VAR|(?:!V\s+)?TRIAL_VAR_(?:LABELS|DATA))"
    r"(?![A-Z_])[\s:=]*(.*)",
    re.DOTALL,
)
AREA_FILE = re.compile(r"FILE\s+(.*)", re.IGNORECASE | re.DOTALL)
# An area sent later in the recorded trial than this may have been meant for all of it.
LATE_SHARE = 0.5


@dataclass
class Trial:
    name: str
    start_ms: float
    end_ms: float = math.nan
    result: str | None = None
    areas: list[TimedArea] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class AreaOptions:
    folder: Path | None = None
    """The recording's folder, from which the paths of .ias files count."""
    area_folder: Path | None = None
    """Where the .ias files are instead."""
    whole_trial: bool = False
    """An area without an end holds for its whole trial, whenever it was sent."""


class Trials(NamedTuple):
    trials: list[Trial]
    notes: list[str]
    left_out: list[LeftOut]


class _Marker(NamedTuple):
    time_ms: float
    kind: str
    text: str
    is_backdated: bool


def find_trials(recording: Recording, options: AreaOptions | None = None) -> Trials:
    """Without TRIALID messages, each recording block is a trial."""
    messages = recording.messages
    columns = (messages[name].tolist() for name in ("time_ms", "event_ms", "event_text"))
    markers = [
        _Marker(event_ms, match[1].split()[-1], match[2], event_ms < sent_ms)
        for sent_ms, event_ms, text in zip(*columns, strict=True)
        if (match := MARKER.match(text))
    ]
    blocks = recording.blocks.dropna(subset="start_ms")
    trials = [Trial(marker.text, marker.time_ms) for marker in markers if marker.kind == "TRIALID"]
    notes = []
    if trials:
        owners = np.cumsum([marker.kind == "TRIALID" for marker in markers]) - 1
    else:
        trials = [Trial(f"block {b.block}", b.start_ms, b.end_ms) for b in blocks.itertuples()]
        pauses_ms = (blocks["end_ms"].to_numpy()[:-1] + blocks["start_ms"].to_numpy()[1:]) / 2
        owners = np.searchsorted(pauses_ms, [marker.time_ms for marker in markers]) - (not trials)
        if trials:
            notes += ["The file has no TRIALID messages, so each recording block is a trial."]
    owned = [(trials[n] if n >= 0 else None, m) for n, m in zip(owners, markers, strict=True)]
    data_end_ms = np.fmax(blocks["end_ms"].max(), recording.events["end_ms"].max())
    _end_trials(trials, owned, data_end_ms)
    reader = _MarkerReader(recording, options or AreaOptions(), markers)
    for trial, marker in owned:
        reader.apply(trial, marker)
    return Trials(trials, notes + reader.notes(), reader.left_out + reader.files.left_out)


def _end_trials(
    trials: list[Trial], owned: list[tuple[Trial | None, _Marker]], data_end_ms: float
) -> None:
    for trial, marker in owned:
        if trial and marker.kind == "TRIAL_RESULT":
            trial.result = marker.text
            if math.isnan(trial.end_ms):
                trial.end_ms = max(trial.start_ms, marker.time_ms)
    next_starts_ms = [*(trial.start_ms for trial in trials[1:]), data_end_ms]
    for trial, next_ms in zip(trials, next_starts_ms, strict=False):
        if math.isnan(trial.end_ms):
            trial.end_ms = float(np.fmax(trial.start_ms, next_ms))


class _MarkerReader:
    """Gives trials their areas and variables, and keeps account of what it could not use."""

    def __init__(self, recording: Recording, options: AreaOptions, markers: list[_Marker]) -> None:
        self.files = AreaFiles(options.folder, options.area_folder, recording.encoding)
        self.left_out: list[LeftOut] = []
        self._whole_trial = options.whole_trial
        self._blocks_ms = recording.blocks[["start_ms", "end_ms"]].to_numpy().T
        # Some programs name the variables only at the end of the file.
        self._labels = next((m.text.split() for m in markers if m.kind == "TRIAL_VAR_LABELS"), [])
        self._sent_late = self._sent_after = 0

    def apply(self, trial: Trial | None, marker: _Marker) -> None:
        if marker.kind == "TRIAL_VAR_LABELS":
            self._labels = marker.text.split()
        elif marker.kind not in ("TRIALID", "TRIAL_RESULT"):
            try:
                if trial is None:
                    raise ValueError("it comes before the first trial")
                if marker.kind == "IAREA":
                    self._add_areas(trial, marker)
                else:
                    self._add_variables(trial, marker)
            except ValueError as error:
                self._leave_out(marker, marker.text, str(error))

    def _leave_out(self, marker: _Marker, text: str, reason: str) -> None:
        areas = "Interest area files" if AREA_FILE.match(marker.text) else "Interest areas"
        what = areas if marker.kind == "IAREA" else "Trial variables"
        self.left_out.append(LeftOut(what, f"message at {marker.time_ms:.12g} ms", text, reason))

    def _add_variables(self, trial: Trial, marker: _Marker) -> None:
        if marker.kind == "TRIAL_VAR":
            name, *value = marker.text.split(None, 1) or [""]
            pairs = [(name, "".join(value))] if name else []
        else:
            pairs = self._labelled(marker.text)
        for name, new in pairs:
            if (old := trial.variables.get(name, new)) != new:
                self._leave_out(marker, f"{name} {old}", "this later message replaces its value")
            trial.variables[name] = new

    def _labelled(self, text: str) -> list[tuple[str, str]]:
        if not self._labels:
            raise ValueError("no TRIAL_VAR_LABELS message names its values")
        # Only tabs, or being the only one, can keep a value with spaces together.
        for values in (text.split(), text.split("\t"), [text]):
            if len(values) == len(self._labels):
                return list(zip(self._labels, map(str.strip, values), strict=True))
        raise ValueError("it does not have one value for each of the TRIAL_VAR_LABELS")

    def _add_areas(self, trial: Trial, marker: _Marker) -> None:
        file = AREA_FILE.match(marker.text)
        defined = self.files.areas_in(file[1]) if file else [parse_area(marker.text)]
        recorded = clipped(self._blocks_ms[0], self._blocks_ms[1], (trial.start_ms, trial.end_ms))
        for timed in defined:
            dated = timed.counted_from(marker.time_ms)
            is_dated = marker.is_backdated or timed.start_ms != 0
            if math.isinf(dated.end_ms) and self._holds_throughout(dated, is_dated, recorded):
                dated = dated._replace(start_ms=-math.inf)
            trial.areas.append(dated)

    def _holds_throughout(self, timed: TimedArea, is_dated: bool, recorded: list[Period]) -> bool:
        if self._whole_trial or not recorded:
            return self._whole_trial
        first_ms, last_ms = recorded[0][0], recorded[-1][1]
        # Many programs describe a trial once it is over.
        is_after = timed.start_ms >= last_ms and not is_dated
        is_late = timed.start_ms > first_ms + LATE_SHARE * (last_ms - first_ms) and not is_dated
        self._sent_after += is_after
        self._sent_late += is_late and not is_after
        return is_after

    def notes(self) -> list[str]:
        notes = self.files.notes()
        if self._sent_after:
            notes.append(
                f"Interest areas sent only after their trial's recording: {self._sent_after:,}. "
                "Each holds for that whole trial."
            )
        if self._sent_late:
            notes.append(
                f"Interest areas sent in the second half of their trial: {self._sent_late:,}. Gaze "
                "before an area's message is left out; --whole-trial-areas counts it too."
            )
        return notes


def trial_table(trials: list[Trial]) -> pd.DataFrame:
    """A row for each trial, with a column `var_NAME` for each variable."""
    columns = ["trial", "trial_id", "start_ms", "end_ms", "result"]
    rows = [(n, t.name, t.start_ms, t.end_ms, t.result) for n, t in enumerate(trials, start=1)]
    variables = pd.DataFrame([trial.variables for trial in trials]).add_prefix("var_")
    return pd.DataFrame(rows, columns=columns).join(variables)


def trial_numbers(trials: list[Trial], times_ms: ArrayLike) -> NDArray[np.float32]:
    """The trial in which each time lies, or NaN. Of two that overlap, it is the later."""
    # A trial that ends with the data holds their last sample too.
    periods = [
        (t.start_ms, math.nextafter(t.end_ms, math.inf) if t.result is None else t.end_ms)
        for t in trials
    ]
    edges_ms = np.unique(periods)
    between = np.full(len(edges_ms) + 1, np.nan, dtype=np.float32)
    for number, period in enumerate(periods, start=1):
        between[slice(*np.searchsorted(edges_ms, period, "right"))] = number
    return between[np.searchsorted(edges_ms, times_ms, "right")]


def with_trials(table: pd.DataFrame, trials: list[Trial], start: str, end: str) -> pd.DataFrame:
    """The table with a column `trial`: the first that each row's span of time touches."""
    starts_ms = np.sort([*(trial.start_ms for trial in trials), math.inf])
    next_ms = starts_ms[np.searchsorted(starts_ms[:-1], table[start])]
    later = np.where(next_ms < table[end], trial_numbers(trials, next_ms), np.nan)
    own = trial_numbers(trials, table[start])
    return table.assign(trial=pd.array(np.where(np.isnan(own), later, own), "Int64"))

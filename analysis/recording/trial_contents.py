"""Give a recording's trials their interest areas and variables, from the messages that hold them.

trials.py says which of these messages, or markers, belong to which trial. Here they are read, and
an account is kept of those that could not be used.
"""

import math
import re
from typing import NamedTuple

from gazebias.analysis.gaze.areas import TimedArea
from gazebias.analysis.gaze.sampling import Period, clipped
from gazebias.analysis.recording.areas import AreaFiles, parse_area
from gazebias.analysis.recording.left_out import LeftOut
from gazebias.analysis.recording.trials import (
    Marker,
    RecordedTrial,
    TrialOptions,
    read_markers,
    sort_into_trials,
)
from gazebias.hardware.recordings.recording import Recording

AREA_FILE = re.compile(r"FILE\s+(.*)", re.IGNORECASE | re.DOTALL)
# This message names the values that later TRIAL_VAR_DATA messages give.
LABELS = "TRIAL_VAR_LABELS"
# An area that is sent later in the recorded trial than this may have been meant for all of it.
LATE_SHARE = 0.5


class FoundTrials(NamedTuple):
    trials: list[RecordedTrial]
    notes: list[str]
    left_out: list[LeftOut]


def find_trials(recording: Recording, options: TrialOptions | None = None) -> FoundTrials:
    """Return the recording's trials, complete with their areas and variables."""
    options = options or TrialOptions()
    markers = read_markers(recording, options.trial_start)
    trials, strays, notes = sort_into_trials(recording, markers, options.trial_start)
    reader = _MarkerReader(recording, options, [m for m in markers if m.kind == LABELS])
    for marker in strays:
        if marker.kind != LABELS:
            is_early = not trials or marker.sent_ms <= trials[0].start_ms
            reason = "it comes before the first trial" if is_early else "it belongs to no trial"
            reader.leave_out(marker, marker.text, reason)
    for trial in trials:
        for marker in trial.markers:
            reader.add_to(trial, marker)
    return FoundTrials(trials, notes + reader.notes(), reader.left_out + reader.files.left_out)


class _MarkerReader:
    def __init__(self, recording: Recording, options: TrialOptions, labels: list[Marker]) -> None:
        self.files = AreaFiles(options.folder, options.area_folder, recording.encoding)
        self.left_out: list[LeftOut] = []
        self._areas_hold_for_whole_trial = options.whole_trial
        self._block_starts_ms = recording.blocks["start_ms"].to_numpy()
        self._block_ends_ms = recording.blocks["end_ms"].to_numpy()
        self._label_markers = labels
        self._areas_sent_late = 0
        self._areas_sent_afterwards = 0

    def add_to(self, trial: RecordedTrial, marker: Marker) -> None:
        try:
            if marker.kind == "IAREA":
                self._add_areas(trial, marker)
            elif marker.kind != LABELS:
                self._add_variables(trial, marker)
        except ValueError as error:
            self.leave_out(marker, marker.text, str(error))

    def leave_out(self, marker: Marker, text: str, reason: str) -> None:
        if marker.kind != "IAREA":
            what = "Trial variables"
        elif AREA_FILE.match(marker.text):
            what = "Interest area files"
        else:
            what = "Interest areas"
        self.left_out.append(LeftOut(what, f"message at {marker.time_ms:.12g} ms", text, reason))

    def _add_variables(self, trial: RecordedTrial, marker: Marker) -> None:
        if marker.kind == "TRIAL_VAR_DATA":
            variables = self._labelled_values(marker)
        elif words := marker.text.split(None, 1):
            variables = {words[0]: "".join(words[1:])}
        else:
            variables = {}
        for name, value in variables.items():
            earlier = trial.variables.get(name, value)
            if earlier != value:
                self.leave_out(marker, f"{name} {earlier}", "this later message replaces its value")
            trial.variables[name] = value

    def _labelled_values(self, marker: Marker) -> dict[str, str]:
        """Name the values of a TRIAL_VAR_DATA message by the labels that were sent last."""
        if not self._label_markers:
            raise ValueError("no TRIAL_VAR_LABELS message names its values")
        earlier = [labels for labels in self._label_markers if labels.sent_ms <= marker.sent_ms]
        # Some programs name the variables only at the end of the file.
        names = (earlier[-1] if earlier else self._label_markers[0]).text.split()
        # Only tabs, or being the only one, can keep a value with spaces together.
        for values in (marker.text.split(), marker.text.split("\t"), [marker.text]):
            if len(values) == len(names):
                return dict(zip(names, map(str.strip, values), strict=True))
        raise ValueError("it does not have one value for each of the TRIAL_VAR_LABELS")

    def _add_areas(self, trial: RecordedTrial, marker: Marker) -> None:
        file = AREA_FILE.match(marker.text)
        defined = self.files.areas_in(file[1]) if file else [parse_area(marker.text)]
        recorded = clipped(self._block_starts_ms, self._block_ends_ms, trial.period)
        for area, after_message_ms, until_ms in defined:
            start_ms, end_ms = marker.time_ms + after_message_ms, marker.time_ms + until_ms
            has_stated_start = marker.time_ms < marker.sent_ms or after_message_ms != 0
            if math.isinf(end_ms) and self._holds_throughout(start_ms, has_stated_start, recorded):
                start_ms = -math.inf
            trial.areas.append(TimedArea(area, start_ms, end_ms))

    def _holds_throughout(
        self, start_ms: float, has_stated_start: bool, recorded: list[Period]
    ) -> bool:
        """Decide whether an area with no end counts from its trial's start, not from its own."""
        if self._areas_hold_for_whole_trial:
            return True
        if has_stated_start or not recorded:
            return False
        first_ms, last_ms = recorded[0].start_ms, recorded[-1].end_ms
        if start_ms >= last_ms:
            # Many programs describe a trial once it is over.
            self._areas_sent_afterwards += 1
            return True
        if start_ms > first_ms + LATE_SHARE * (last_ms - first_ms):
            self._areas_sent_late += 1
        return False

    def notes(self) -> list[str]:
        notes = self.files.notes()
        if self._areas_sent_afterwards:
            notes.append(
                "Interest areas sent only after their trial's recording: "
                f"{self._areas_sent_afterwards:,}. Each holds for that whole trial."
            )
        if self._areas_sent_late:
            notes.append(
                f"Interest areas sent in the second half of their trial: {self._areas_sent_late:,}"
                ". Gaze before an area's message is left out; --whole-trial-areas counts it too."
            )
        return notes

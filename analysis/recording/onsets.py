"""Count each trial's gaze from a message within it, as `gazebias gaze --from TEXT` asks.

A trial often starts with a fixation cross or a drift check, well before its stimulus. Its *onset*
is then the first message in it that begins with TEXT. Dwell, first looks and the pupil count from
there, while the trial keeps its number, its areas and its variables.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gazebias.analysis.recording.trials import RecordedTrial, commonest_first_words, listed_trials
from gazebias.hardware.recordings.recording import Recording
from gazebias.sessions.errors import GazebiasError


class FromOnsets(NamedTuple):
    """Every trial, cut to start at its onset. One that has no onset is cut to nothing."""

    trials: list[RecordedTrial]
    # For each trial, or NaN.
    onsets_ms: list[float]
    notes: list[str]

    @property
    def counted_numbers(self) -> set[int]:
        """The numbers, from 1, of the trials that have an onset."""
        return set((np.flatnonzero(np.isfinite(self.onsets_ms)) + 1).tolist())


def from_onsets(recording: Recording, trials: list[RecordedTrial], text: str | None) -> FromOnsets:
    """Find the onsets, which without a `text` are the trials' own starts.

    A number before a message dates it back, as it does in Data Viewer.
    """
    if text is None:
        return FromOnsets(trials, [trial.start_ms for trial in trials], [])
    if not text.strip():
        raise GazebiasError("--from is empty. Give the beginning of a message.")
    messages = recording.messages
    times_ms = np.sort(messages["event_ms"][messages["event_text"].str.startswith(text)])
    if not len(times_ms):
        raise GazebiasError(
            f"No message in this file begins with {text!r}. Give --from the beginning of a "
            f"message, in its own letter case. {commonest_first_words(recording)}"
        )
    cut, onsets_ms, without, with_several = [], [], [], []
    for number, trial in enumerate(trials, start=1):
        within_ms = times_ms[slice(*np.searchsorted(times_ms, trial.period))]
        onsets_ms.append(float(within_ms[0]) if len(within_ms) else math.nan)
        cut.append(replace(trial, start_ms=onsets_ms[-1] if len(within_ms) else trial.end_ms))
        if not len(within_ms):
            without.append(number)
        elif len(within_ms) > 1:
            with_several.append(number)
    if len(without) == len(trials):
        raise GazebiasError(
            f"No message that begins with {text!r} lies within a trial. To start the trials at "
            "that message, give the same text to --trial-start."
        )

    notes = []
    if without:
        notes.append(
            f"Trials without dwell or pupil, as no message in them begins with {text!r}: "
            f"{listed_trials(without)}."
        )
    if with_several:
        notes.append(
            f"Trials that count from the first of several messages that begin with {text!r}: "
            f"{listed_trials(with_several)}. To make each a trial, give the same text to "
            "--trial-start."
        )
    return FromOnsets(cut, onsets_ms, notes)

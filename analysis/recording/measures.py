"""Everything that is measured in one recording, as tables. Nothing here knows of the report."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazebias.analysis.recording.accuracy import Accuracy, accuracy_of
from gazebias.analysis.recording.dwell import TrialGaze, dwell_by_label, dwell_table, gaze_by_trial
from gazebias.analysis.recording.left_out import LeftOut, left_out_notes
from gazebias.analysis.recording.tracks import Track, find_tracks, quality_course, quality_table
from gazebias.analysis.recording.trials import (
    AreaOptions,
    Trial,
    find_trials,
    trial_numbers,
    with_trials,
)
from gazebias.hardware.recordings.recording import Recording
from gazebias.sessions.settings.gaze import GazeSettings

MAX_NAMED_TRIALS = 10


@dataclass(frozen=True)
class Measures:
    recording: Recording
    settings: GazeSettings
    tracks: list[Track]
    trials: list[Trial]
    gazes: list[TrialGaze]
    events: pd.DataFrame
    messages: pd.DataFrame
    fixations: pd.DataFrame
    dwell: pd.DataFrame
    dwell_by_label: pd.DataFrame
    quality_by_eye: pd.DataFrame
    quality_by_block: pd.DataFrame
    quality_over_time: pd.DataFrame
    accuracy: Accuracy
    left_out: list[LeftOut]
    notes: list[str]
    """All that was left out, assumed or changed, from the reading of the file on."""

    def samples(self) -> pd.DataFrame:
        """The recording's samples, each with its trial."""
        samples = self.recording.samples
        return samples.assign(trial=trial_numbers(self.trials, samples["time_ms"]))


def measure_recording(
    recording: Recording,
    settings: GazeSettings,
    areas: AreaOptions | None = None,
    px_per_deg: float | None = None,
) -> Measures:
    """Trials, dwell, quality and accuracy. `px_per_deg` is for a file that does not say."""
    tracks, track_notes = find_tracks(recording, settings, px_per_deg)
    trials, trial_notes, left_out = find_trials(recording, areas)
    gazes = gaze_by_trial(trials, tracks)
    dwell = dwell_table(gazes, settings)
    accuracy = accuracy_of(recording.calibrations, gazes)
    return Measures(
        recording=recording,
        settings=settings,
        tracks=tracks,
        trials=trials,
        gazes=gazes,
        events=with_trials(recording.events, trials, "start_ms", "end_ms"),
        messages=with_trials(recording.messages, trials, "event_ms", "event_ms"),
        fixations=_fixation_table(tracks, trials),
        dwell=dwell,
        dwell_by_label=dwell_by_label(dwell),
        quality_by_eye=quality_table(tracks, ["eye"]),
        quality_by_block=quality_table(tracks, ["block", "eye"]),
        quality_over_time=quality_course(tracks),
        accuracy=accuracy,
        left_out=left_out,
        notes=[
            *recording.notes,
            *track_notes,
            *trial_notes,
            *left_out_notes(left_out),
            *_trial_notes(len(trials), dwell, accuracy, settings),
        ],
    )


def _fixation_table(tracks: list[Track], trials: list[Trial]) -> pd.DataFrame:
    """The fixations that dwell is made of, whether the tracker's or found in the samples."""
    located = [track for track in tracks if track.has_fixations]
    rows = np.concatenate([np.empty((0, 4)), *(track.fixations.rows for track in located)])
    table = pd.DataFrame(rows, columns=["start_ms", "end_ms", "x_px", "y_px"])
    table["eye"] = [track.eye for track in located for _ in range(len(track.fixations))]
    table = table.drop_duplicates(ignore_index=True)
    table["duration_ms"] = table["end_ms"] - table["start_ms"]
    return with_trials(table, trials, "start_ms", "end_ms")


def _trial_notes(
    count: int, dwell: pd.DataFrame, accuracy: Accuracy, settings: GazeSettings
) -> list[str]:
    is_lost = dwell["lost_share"] > settings.max_lost_share
    lost = f"over {settings.max_lost_share:.0%} of an eye's gaze was lost"
    cases = {
        "Trials without dwell, as nothing was recorded in them": (
            set(range(1, count + 1)) - set(dwell["trial"])
        ),
        f"Trials without a dwell share, as {lost}": dwell["trial"][is_lost],
        "Trials without dwell, as no fixations were found in screen pixels": (
            dwell["trial"][dwell["dwell_ms"].isna() & ~is_lost]
        ),
        "Trials with an interest area that held only while nothing was recorded": (
            dwell["trial"][dwell["active_ms"] == 0]
        ),
        "Trials recorded after a validation that the tracker called poor": (
            accuracy.by_trial["trial"][accuracy.by_trial["result"] == "poor"]
        ),
    }
    return [f"{case}: {_listed(sorted({*found}))}." for case, found in cases.items() if len(found)]


def _listed(numbers: list[int]) -> str:
    named = ", ".join(map(str, numbers[:MAX_NAMED_TRIALS]))
    more = ", ..." * (len(numbers) > MAX_NAMED_TRIALS)
    return f"{len(numbers):,} (trial{'s' * (len(numbers) > 1)} {named}{more})"

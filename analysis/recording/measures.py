"""Measure one recording: its trials, their dwell, and the quality of its data, all as tables.

This joins the other modules of the folder. Nothing here knows of the report, which sections.py
builds from the result. docs/gaze.md describes the tables.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.gaze.areas import AreaName
from gazebias.analysis.gaze.dwell import Dwell, Look, dwell_in_areas
from gazebias.analysis.gaze.events import Fixations
from gazebias.analysis.gaze.sampling import Period, covered_ms
from gazebias.analysis.recording.left_out import LeftOut, left_out_notes
from gazebias.analysis.recording.onsets import from_onsets
from gazebias.analysis.recording.pupil import RecordingPupil, measure_pupil
from gazebias.analysis.recording.quality import (
    RecordingAccuracy,
    accuracy_of,
    quality_course,
    quality_table,
)
from gazebias.analysis.recording.tracks import Track, TrialGaze, find_tracks, gaze_by_trial
from gazebias.analysis.recording.trial_contents import find_trials
from gazebias.analysis.recording.trials import (
    RecordedTrial,
    TrialOptions,
    listed_trials,
    trial_numbers,
    with_trials,
)
from gazebias.hardware.recordings.recording import Recording
from gazebias.sessions.settings.gaze import GazeSettings

# A trial without interest areas has one row of dwell, under this label, for all its fixations.
ANYWHERE = "(anywhere)"


class DwellRow(NamedTuple):
    """A row of the dwell table: one eye's looking at one area in one trial."""

    trial: int
    trial_id: str
    eye: str
    area_id: str | None
    area: str
    fixations: float
    """This and the next three are NaN if the trial has no usable gaze at all."""
    dwell_ms: float
    dwell_share: float
    first_look_ms: float
    """From the trial's start, or from its --from message, to the first look at the area."""
    recorded_ms: float
    lost_share: float
    active_ms: float
    """How long the area counted while gaze was recorded."""


@dataclass(frozen=True)
class RecordingMeasures:
    recording: Recording
    settings: GazeSettings
    tracks: list[Track]
    trials: list[RecordedTrial]
    gazes: list[TrialGaze]
    events: pd.DataFrame
    messages: pd.DataFrame
    fixations: pd.DataFrame
    dwell: pd.DataFrame
    dwell_by_label: pd.DataFrame
    quality_by_eye: pd.DataFrame
    quality_by_block: pd.DataFrame
    quality_over_time: pd.DataFrame
    accuracy: RecordingAccuracy
    left_out: list[LeftOut]
    notes: list[str]
    """All that was left out, assumed or changed, from the reading of the file on."""
    from_message: str | None
    """The text of --from, if it was given."""
    onsets_ms: list[float]
    """For each trial, when its dwell begins to count: at its start, or at its --from message."""
    pupil: RecordingPupil | None
    """None without --from."""

    def samples(self) -> pd.DataFrame:
        """Return the recording's samples, each with the number of its trial."""
        samples = self.recording.samples
        return samples.assign(trial=trial_numbers(self.trials, samples["time_ms"]))


def measure_recording(
    recording: Recording,
    settings: GazeSettings,
    options: TrialOptions | None = None,
    px_per_deg: float | None = None,
) -> RecordingMeasures:
    """Measure everything. `px_per_deg` is for a file that does not state its resolution."""
    trials, trial_notes, left_out = find_trials(recording, options)
    tracks, track_notes = find_tracks(recording, settings, px_per_deg)
    gazes = gaze_by_trial(trials, tracks)
    from_message = options.from_message if options else None
    onsets = from_onsets(recording, trials, from_message)
    counted_gazes = gaze_by_trial(onsets.trials, tracks) if from_message else gazes
    pupil = measure_pupil(recording, counted_gazes) if from_message else None
    dwell_rows = [row for gaze in counted_gazes for row in _dwell_rows(gaze, settings)]
    dwell = pd.DataFrame(dwell_rows, columns=DwellRow._fields)
    accuracy = accuracy_of(recording.calibrations, gazes)
    return RecordingMeasures(
        recording=recording,
        settings=settings,
        tracks=tracks,
        trials=trials,
        gazes=gazes,
        events=with_trials(recording.events, trials, "start_ms", "end_ms"),
        messages=with_trials(recording.messages, trials, "event_ms", "event_ms"),
        fixations=_fixation_table(tracks, trials),
        dwell=dwell,
        dwell_by_label=_dwell_by_label(dwell),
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
            *onsets.notes,
            *(pupil.notes if pupil else ()),
            *_notes_on_doubtful_trials(onsets.counted_numbers, dwell, accuracy, settings),
        ],
        from_message=from_message,
        onsets_ms=onsets.onsets_ms,
        pupil=pupil,
    )


def _dwell_rows(gaze: TrialGaze, settings: GazeSettings) -> Iterator[DwellRow]:
    """Yield a row for each of the trial's areas, or one for anywhere if it has none."""
    fixations, recorded = gaze.fixations(), [part.period for part in gaze.parts]
    active: dict[AreaName, list[Period]] = {}
    if gaze.trial.areas:
        dwells = dwell_in_areas(gaze.trial.areas, fixations)
        for timed in gaze.trial.areas:
            active.setdefault(timed.area.name, []).extend(map(timed.period.within, recorded))
    else:
        anywhere = AreaName("", ANYWHERE)
        looks = [Look(index, period) for index, period in enumerate(fixations.periods())]
        dwells, active[anywhere] = {anywhere: Dwell(looks)}, recorded

    recorded_ms, lost_share = gaze.recorded_ms, gaze.lost_share()
    for name, dwell in dwells.items():
        row = DwellRow(
            trial=gaze.number,
            trial_id=gaze.trial.name,
            eye=gaze.eye,
            area_id=name.number or None,
            area=name.label,
            fixations=dwell.fixation_count,
            dwell_ms=dwell.duration_ms,
            dwell_share=dwell.share_of(recorded_ms, lost_share, settings),
            first_look_ms=dwell.first_look_ms - gaze.trial.start_ms,
            recorded_ms=recorded_ms,
            lost_share=lost_share,
            active_ms=covered_ms(active[name]),
        )
        if lost_share >= 1 or not gaze.has_fixations:
            # A 0 here would claim that the person did not look at the area.
            row = row._replace(
                fixations=math.nan, dwell_ms=math.nan, dwell_share=math.nan, first_look_ms=math.nan
            )
        yield row


def _dwell_by_label(dwell: pd.DataFrame) -> pd.DataFrame:
    """Sum each trial's known dwell over the areas that share a label, as a text's letters do."""
    known = dwell[dwell["area"] != ANYWHERE].dropna(subset="dwell_share")
    groups = known.groupby(["trial", "trial_id", "eye", "area"], as_index=False, sort=False)
    return groups[["dwell_ms", "dwell_share"]].sum()


def _fixation_table(tracks: list[Track], trials: list[RecordedTrial]) -> pd.DataFrame:
    """List the fixations that dwell is made of, whether the tracker's or found in the samples."""
    tracks = [track for track in tracks if track.has_fixations]
    fixations = Fixations.joined([track.fixations for track in tracks])
    table = pd.DataFrame(fixations.as_rows(), columns=["start_ms", "end_ms", "x_px", "y_px"])
    table["eye"] = [track.eye for track in tracks for _ in range(len(track.fixations))]
    # A fixation that spans two blocks is in the tracks of both.
    table = table.drop_duplicates(ignore_index=True)
    table["duration_ms"] = table["end_ms"] - table["start_ms"]
    return with_trials(table, trials, "start_ms", "end_ms")


def _notes_on_doubtful_trials(
    numbers: set[int], dwell: pd.DataFrame, accuracy: RecordingAccuracy, settings: GazeSettings
) -> list[str]:
    is_lost = dwell["lost_share"] > settings.max_lost_share
    too_much_lost = f"over {settings.max_lost_share:.0%} of an eye's gaze was lost"
    trials_by_fault = {
        "Trials without dwell, as nothing was recorded in them": (numbers - set(dwell["trial"])),
        f"Trials without a dwell share, as {too_much_lost}": dwell["trial"][is_lost],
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
    return [
        f"{fault}: {listed_trials(sorted(set(at_fault)))}."
        for fault, at_fault in trials_by_fault.items()
        if len(at_fault)
    ]

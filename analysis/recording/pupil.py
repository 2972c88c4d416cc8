"""The pupil in any recording: an epoch from the --from message of each trial, for each eye.

analysis/pupil/ does the cleaning and the cutting, as it does for our own sessions. This file hands
it the samples of each trial, and makes the report's section from what comes back.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.gaze.sampling import Period
from gazebias.analysis.pupil.cleaning import PupilSamples
from gazebias.analysis.pupil.epochs import KEPT, Stretch, cut_epochs, left_out_in_words
from gazebias.analysis.pupil.position import FEWEST_SACCADES
from gazebias.analysis.recording.tracks import TrialGaze
from gazebias.analysis.report.blocks import Figure, Paragraph, Section, Table
from gazebias.analysis.report.style import SERIES, legend_above, panels
from gazebias.hardware.recordings.recording import Recording

# Samples this far outside a trial are cleaned with it, so that a blink at its edge can be bridged.
MARGIN_MS = 1000
# The mean is drawn for as long as this share of the epochs last, since later it would jump.
DRAWN_SHARE = 0.5


class RecordingPupil(NamedTuple):
    """Both tables have the columns `trial` and `eye`. `time_courses` has the kept epochs alone."""

    time_courses: pd.DataFrame
    epochs: pd.DataFrame
    notes: list[str]


def measure_pupil(recording: Recording, gazes: list[TrialGaze]) -> RecordingPupil:
    """Cut each eye's epochs. `gazes` must begin at the message from which they count."""
    courses, summaries, notes = [], [], []
    for eye in recording.eyes:
        of_eye = [gaze for gaze in gazes if gaze.eye == eye]
        cut = cut_epochs(_stretches(recording, eye, of_eye))
        summary = cut.summary()
        courses.append(cut.time_courses().assign(eye=eye))
        summaries.append(summary.assign(eye=eye))
        if (summary["status"] != KEPT).any():
            left_out = left_out_in_words(summary["status"])
            notes.append(f"Pupil epochs of the {eye} eye that were left out: {left_out}.")
        if (summary["status"] == KEPT).any() and not cut.position_effect.is_known:
            notes.append(
                f"The {eye} pupil is not corrected for the eye's position. That takes "
                f"{FEWEST_SACCADES} clean saccades with known degrees, and there were "
                f"{cut.position_effect.saccades}."
            )
    if not courses:
        nothing = cut_epochs([])
        note = "The file has no samples, so there are no pupil epochs."
        return RecordingPupil(nothing.time_courses().assign(eye=""), nothing.summary(), [note])
    if (recording.blocks["pupil_measure"][recording.blocks["samples"] > 0] == "").any():
        notes.append(
            "The file does not say whether pupil size is an area or a diameter. It was taken for "
            "an area; if it is a diameter, the changes are about twice those given."
        )
    return RecordingPupil(
        pd.concat(courses, ignore_index=True), pd.concat(summaries, ignore_index=True), notes
    )


def _stretches(recording: Recording, eye: str, gazes: list[TrialGaze]) -> Iterator[Stretch]:
    """Yield each trial's samples. An epoch ends with its recording block, if the trial has more."""
    columns = {name: values.to_numpy() for name, values in recording.samples.items()}
    measures = dict(zip(recording.blocks["block"], recording.blocks["pupil_measure"], strict=True))
    for gaze in gazes:
        track, recorded = gaze.parts[0]
        samples = PupilSamples(
            time_ms=columns["time_ms"],
            size=columns[f"{eye}_pupil"],
            measure="diameter" if measures[track.block] == "diameter" else "area",
            x_px=columns[f"{eye}_x"],
            y_px=columns[f"{eye}_y"],
            px_per_deg=track.px_per_deg if track.position_unit == "px" else math.nan,
        )
        # If recording began only after the message, the epoch rightly has no baseline.
        epoch = Period(gaze.trial.start_ms, recorded.end_ms)
        with_margins = Period(epoch.start_ms - MARGIN_MS, epoch.end_ms + MARGIN_MS)
        yield Stretch(gaze.number, samples, with_margins.within(track.period), epoch)


def pupil_section(pupil: RecordingPupil, from_message: str) -> Section:
    """Show the mean epoch, and link the tables."""
    kept = int((pupil.epochs["status"] == KEPT).sum())
    headline = f"Pupil epochs from {from_message!r}: {kept:,} kept of {len(pupil.epochs):,}."
    section = Section("Pupil", [], [headline])
    section.results = {"pupil": {"epochs": len(pupil.epochs), "kept": kept}}
    if kept:
        section.blocks.append(_mean_figure(pupil.time_courses))
    section.blocks += [
        Paragraph(
            "Each epoch is the pupil's diameter against its first 50 ms, every 10 ms. Blinks are "
            "bridged, gaps over 600 ms are empty, and the signal is filtered at 4 Hz. Nothing is "
            "tested here: the file does not say how bright the display was."
        ),
        Table("pupil", "Pupil epochs", pupil.time_courses, shown=False),
        Table("pupil_trials", "What became of each epoch", pupil.epochs, shown=False),
    ]
    return section


def _mean_figure(time_courses: pd.DataFrame) -> Figure:
    means = time_courses.groupby(["eye", "time_ms"], as_index=False).agg(
        change_percent=("change_percent", "mean"),
        standard_error=("change_percent", "sem"),
        uncorrected_percent=("uncorrected_percent", "mean"),
        epochs=("change_percent", "count"),
    )
    means = means[means["epochs"] >= DRAWN_SHARE * means.groupby("eye")["epochs"].transform("max")]
    drawing, (panel,) = panels()
    for colour, (eye, rows) in zip(SERIES, means.groupby("eye"), strict=False):
        times_ms, mean, error = rows["time_ms"], rows["change_percent"], rows["standard_error"]
        panel.fill_between(times_ms, mean - error, mean + error, color=colour, alpha=0.2, lw=0)
        panel.plot(times_ms, mean, color=colour, label=f"{eye} eye")
        panel.plot(times_ms, rows["uncorrected_percent"], ":", color=colour, label="uncorrected")
    panel.axhline(0, color="0.8", lw=0.8, zorder=0)
    panel.set(xlabel="Time from the message (ms)", ylabel="Change in diameter (%)")
    legend_above(drawing)
    how_to_read = (
        "The mean of the kept epochs with its standard error, for as long as half of them last. "
        "The dotted line is without the correction for the eye's position."
    )
    return Figure("pupil_mean", "The mean pupil response", how_to_read, drawing, means)

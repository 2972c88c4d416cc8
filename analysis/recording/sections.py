"""The sections of one recording's report."""

from pathlib import Path

import pandas as pd

from gazebias.analysis.gaze.quality import FORMULAS
from gazebias.analysis.recording import figures
from gazebias.analysis.recording.areas import screen_area
from gazebias.analysis.recording.tracks import Track, find_tracks, quality_course, quality_table
from gazebias.analysis.recording.trials import ANYWHERE, dwell_table, find_trials, trial_table
from gazebias.analysis.report.blocks import Block, Paragraph, Section, Table
from gazebias.hardware.recordings.recording import Recording
from gazebias.sessions.settings.gaze import GazeSettings


def recording_sections(
    recording: Recording,
    settings: GazeSettings,
    folder: Path | None = None,
    px_per_deg: float | None = None,
) -> list[Section]:
    """`folder` holds the recording, and is where its interest area files are looked for."""
    tracks, notes = find_tracks(recording, settings, px_per_deg)
    return [
        _contents_section(recording),
        _quality_section(recording, tracks, notes),
        _dwell_section(recording, tracks, settings, folder),
    ]


def _cautions(notes: list[str]) -> list[Block]:
    return [Paragraph(note, is_caution=True) for note in notes]


def _contents_section(recording: Recording) -> Section:
    counts, blocks = recording.counts(), recording.blocks
    rates = " and ".join(f"{rate_hz:g}" for rate_hz in blocks["rate_hz"].dropna().unique())
    headline = "; ".join(f"{name}: {count:,}" for name, count in counts.items())
    header = pd.DataFrame({"line": [line.lstrip("* ") for line in recording.header.split("\n")]})
    header = header[header["line"] != ""]
    return Section(
        "Recording",
        [
            *_cautions(list(recording.notes)),
            Paragraph(
                f"Recording blocks: {len(blocks)}{f', at {rates} Hz' if rates else ''}. All times "
                "are the tracker's own, with their gaps. Events are the tracker's too, counted "
                "for both eyes together. Every sample is in tables/samples.csv."
            ),
            Table("events", "Fixations, saccades and blinks", recording.events, shown=False),
            Table("messages", "Messages", recording.messages, shown=False),
            Table("inputs", "Input port and button changes", recording.inputs, shown=False),
            Table("blocks", "Recording blocks", blocks, shown=False),
            Table("header", "File header", header, shown=not header.empty),
        ],
        [headline.capitalize() + "."],
        {"recording": {**counts, "blocks": len(blocks), "notes": recording.notes}},
    )


def _quality_section(recording: Recording, tracks: list[Track], notes: list[str]) -> Section:
    by_eye = quality_table(tracks, ["eye"])
    section = Section("Data quality", _cautions(notes), [_summary(r) for r in by_eye.itertuples()])
    if by_eye.empty:
        section.blocks.append(Paragraph("The file has too few samples to measure their quality."))
    else:
        by_block = quality_table(tracks, ["block", "eye"])
        units = " or ".join(recording.blocks["position_unit"].unique())
        section.blocks += [
            Table("quality", "Quality by eye", by_eye),
            Paragraph(" ".join(FORMULAS[name] for name in ("loss", "rate", "precision"))),
            figures.trace_figure([track for track in tracks if track.has_samples], units),
            Table("quality_by_block", "Quality by block", by_block, shown=False),
        ]
        course = quality_course(tracks)
        if course["at_s"].nunique() > 1:
            section.blocks.append(figures.quality_figure(course))
    section.results = {"quality": {"eyes": by_eye.set_index("eye").to_dict("index")}}
    _add_accuracy(section, recording)
    return section


def _summary(row: pd.Series) -> str:
    noise = f"; precision is {row.rms_deg:.3f}° RMS and {row.sd_deg:.3f}° SD"
    return (
        f"{row.eye.capitalize()} eye: {row.invalid_share:.1%} of samples are invalid and "
        f"{row.missing_share:.1%} missing, at {row.real_rate_hz:.0f} Hz over "
        f"{row.recorded_s:,.1f} s{noise if row.steady_windows else ''}."
    )


def _add_accuracy(section: Section, recording: Recording) -> None:
    calibrations, points = recording.calibrations, recording.validation_points
    validations = calibrations.dropna(subset="mean_error_deg")
    columns = ["time_ms", "eye", "pattern", "result", "mean_error_deg", "max_error_deg"]
    section.results["quality"]["validations"] = validations[columns].to_dict("records")
    if validations.empty:
        section.headlines.append("The file holds no validation, so its accuracy is unknown.")
    else:
        errors_deg = validations["mean_error_deg"]
        low, high = errors_deg.min(), errors_deg.max()
        section.headlines.append(
            f"Mean error at validation: {low:.2f}°."
            if low == high
            else f"Mean error at validation: {low:.2f}° to {high:.2f}°, over all attempts and eyes."
        )
        section.blocks += [
            Table("validations", "Validations", validations[columns]),
            Paragraph(
                "These errors are as the tracker reported them. Its mean can differ from the "
                "plain mean over targets in the figure, because it weights the targets."
            ),
        ]
    if not points.empty:
        section.blocks.append(figures.validation_figure(points))
    title = "Every calibration, validation and drift check"
    section.blocks.append(Table("calibrations", title, calibrations, shown=False))


def _dwell_section(
    recording: Recording, tracks: list[Track], settings: GazeSettings, folder: Path | None
) -> Section:
    trials, notes = find_trials(recording, folder)
    if recording.joins_recordings:
        notes.append("Dwell is left out, because one tracker time can mean two moments here.")
    dwell = dwell_table([] if recording.joins_recordings else trials, tracks, settings)
    section = Section("Dwell", _cautions(notes), results={"dwell": {"trials": len(trials)}})
    located = [track for track in tracks if track.has_fixations and len(track.fixations)]
    if located:
        section.blocks.append(figures.fixation_figure(located, trials, screen_area(recording)))
    in_areas = dwell[dwell["area"] != ANYWHERE].dropna(subset="dwell_share")
    if not in_areas.empty:
        section.blocks.append(figures.dwell_figure(in_areas))
    section.blocks += [
        Paragraph(
            "Dwell is the time in fixations whose mean position lies in the area, clipped to the "
            "trial. Its share is of the time recorded in that trial, and is left empty when over "
            f"{settings.max_lost_share:.0%} of that time was lost. A trial without interest areas "
            f"has one row for {ANYWHERE}."
            if not dwell.empty
            else "No trial has recorded gaze, so there is no dwell to report."
        ),
        Table("dwell", "Dwell by trial, eye and interest area", dwell, shown=not dwell.empty),
        Table("trials", "Trials and their variables", trial_table(trials), shown=False),
    ]
    return section

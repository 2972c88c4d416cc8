"""Build the report of `gazebias gaze` from what measures.py measured in the recording.

A report is a list of sections. Each has blocks (paragraphs, tables and figures), headlines for the
top of the page, and results for results.json. A table with `shown=False` is only written as CSV.
"""

import pandas as pd

from gazebias.analysis.gaze.quality import FORMULAS
from gazebias.analysis.recording import figures
from gazebias.analysis.recording.areas import screen_area
from gazebias.analysis.recording.left_out import left_out_table
from gazebias.analysis.recording.measures import ANYWHERE, RecordingMeasures
from gazebias.analysis.recording.pupil import pupil_section
from gazebias.analysis.recording.quality import RecordingAccuracy
from gazebias.analysis.recording.trials import trial_table
from gazebias.analysis.recording.viewer import viewed_sessions
from gazebias.analysis.report.blocks import Link, Paragraph, Section, Table, Viewer
from gazebias.analysis.report.viewer import pack_session

SAMPLES_FILE = "tables/samples.csv"
VALIDATION_COLUMNS = [
    *("time_ms", "eye", "pattern", "result", "mean_error_deg", "max_error_deg"),
    *("trials", "first_trial", "last_trial"),
]


def recording_sections(measures: RecordingMeasures) -> list[Section]:
    """Return the file's contents, quality, trials and dwell and, with --from, the pupil."""
    sections = [
        _contents_section(measures),
        _quality_section(measures),
        _trials_section(measures),
        _dwell_section(measures),
    ]
    if measures.pupil and measures.from_message:
        sections.append(pupil_section(measures.pupil, measures.from_message))
    return sections


def _contents_section(measures: RecordingMeasures) -> Section:
    recording, left_out = measures.recording, left_out_table(measures.left_out)
    counts, blocks = recording.counts(), recording.blocks
    rates = " and ".join(f"{rate_hz:g}" for rate_hz in blocks["rate_hz"].dropna().unique())
    headline = "; ".join(f"{name}: {count:,}" for name, count in counts.items())
    headlines = [f"{headline.capitalize()}; trials: {len(measures.trials):,}."]
    if measures.notes:
        headlines.append(f"Notes on what was left out or assumed: {len(measures.notes)}, below.")
    header = pd.DataFrame({"line": [line.lstrip("* ") for line in recording.header.split("\n")]})
    header = header[header["line"] != ""]
    results = {**counts, "blocks": len(blocks), "notes": measures.notes}
    return Section(
        "Recording",
        [
            *(Paragraph(note, is_caution=True) for note in measures.notes),
            Paragraph(
                f"Recording blocks: {len(blocks)}{f', at {rates} Hz' if rates else ''}. Times "
                "are the tracker's, with their gaps. Events are the tracker's too, counted "
                "for both eyes together."
            ),
            Link(SAMPLES_FILE, "Every sample"),
            Table("events", "Fixations, saccades and blinks", measures.events, shown=False),
            Table("messages", "Messages", measures.messages, shown=False),
            Table("inputs", "Input port and button changes", recording.inputs, shown=False),
            Table("blocks", "Recording blocks", blocks, shown=False),
            Table("left_out", "Areas and variables that were left out", left_out, shown=False),
            Table("header", "File header", header, shown=False),
        ],
        headlines,
        {"recording": {**results, "left_out": left_out.to_dict("records")}},
    )


def _quality_section(measures: RecordingMeasures) -> Section:
    by_eye = measures.quality_by_eye
    section = Section("Data quality", [], [_eye_headline(row) for _, row in by_eye.iterrows()])
    if by_eye.empty:
        section.blocks.append(Paragraph("The file has too few samples to measure their quality."))
    else:
        units = " or ".join(measures.recording.blocks["position_unit"].unique())
        section.blocks += [
            Table("quality", "Quality by eye", by_eye),
            Paragraph(" ".join(FORMULAS[name] for name in ("loss", "rate", "precision"))),
            figures.trace_figure([track for track in measures.tracks if track.has_samples], units),
            Table("quality_by_block", "Quality by block", measures.quality_by_block, shown=False),
        ]
        if measures.quality_over_time["at_s"].nunique() > 1:
            section.blocks.append(figures.quality_figure(measures.quality_over_time))
    section.results = {"quality": {"eyes": by_eye.set_index("eye").to_dict("index")}}
    _add_accuracy(section, measures.accuracy, measures.recording.validation_points)
    return section


def _eye_headline(row: pd.Series) -> str:
    noise = f"; precision is {row.rms_deg:.3f}° RMS and {row.sd_deg:.3f}° SD"
    return (
        f"{row.eye.capitalize()} eye: {row.invalid_share:.1%} of samples are invalid and "
        f"{row.missing_share:.1%} missing, at {row.real_rate_hz:.0f} Hz over "
        f"{row.recorded_s:,.1f} s{noise if row.steady_windows else ''}."
    )


def _add_accuracy(section: Section, accuracy: RecordingAccuracy, points: pd.DataFrame) -> None:
    """Add the tracker's validations to the section. `points` has a row for each target."""
    calibrations = accuracy.calibrations
    validations = calibrations.dropna(subset="mean_error_deg")[VALIDATION_COLUMNS]
    section.results["quality"]["validations"] = validations.to_dict("records")
    section.headlines.append(_accuracy_headline(validations, accuracy.by_trial))
    if not calibrations.empty:
        section.blocks.append(figures.timeline_figure(accuracy))
    if not validations.empty:
        section.blocks += [
            Table("validations", "Validations, and the trials that relied on them", validations),
            Paragraph(
                "These errors are as the tracker reported them. Its mean can differ from the "
                "plain mean over targets, because it weights the targets."
            ),
        ]
    if not points.empty:
        section.blocks.append(figures.validation_figure(points, calibrations))
    title = "Every calibration, validation and drift check"
    section.blocks.append(Table("calibrations", title, calibrations, shown=False))


def _accuracy_headline(validations: pd.DataFrame, by_trial: pd.DataFrame) -> str:
    if validations.empty:
        return "The file holds no validation, so its accuracy is unknown."
    errors_deg = validations["mean_error_deg"][validations["trials"] > 0]
    if errors_deg.empty:
        return "No trial followed a validation of its calibration, so its accuracy is unknown."
    lowest, highest = f"{errors_deg.min():.2f}°", f"{errors_deg.max():.2f}°"
    span = lowest if lowest == highest else f"{lowest} to {highest}"
    headline = f"Mean error at the validations that trials relied on: {span}."
    unvalidated = by_trial["trial"][by_trial["mean_error_deg"].isna()].nunique()
    if unvalidated:
        headline += f" Trials on a calibration that was not validated: {unvalidated:,}."
    return headline


def _trials_section(measures: RecordingMeasures) -> Section:
    section = Section("Trials")
    if measures.gazes:
        section.blocks += [
            Paragraph(
                "Every trial with recorded gaze, over its interest areas. Circles are fixations."
            ),
            Viewer([pack_session(session) for session in viewed_sessions(measures)]),
        ]
    trials = trial_table(measures.trials)
    if measures.from_message:
        trials.insert(trials.columns.get_loc("end_ms"), "from_ms", measures.onsets_ms)
    title = "The validation in force, by trial and eye"
    section.blocks += [
        Table("trials", "Trials and their variables", trials, shown=False),
        Table("accuracy_by_trial", title, measures.accuracy.by_trial, shown=False),
    ]
    return section


def _dwell_section(measures: RecordingMeasures) -> Section:
    dwell = measures.dwell
    section = Section("Dwell", results={"dwell": {"trials": len(measures.trials)}})
    if measures.from_message:
        text = f"Dwell and first looks count from the message {measures.from_message!r}."
        section.blocks.append(Paragraph(text))
    if not measures.fixations.empty:
        screen = screen_area(measures.recording)
        section.blocks.append(figures.fixation_figure(measures.fixations, measures.trials, screen))
    if not measures.dwell_by_label.empty:
        section.blocks.append(figures.dwell_figure(measures.dwell_by_label))
    section.blocks += [
        Paragraph(
            "Dwell is the time in fixations whose mean position lies in the area, while the area "
            "was active. Its share is of the time recorded in that trial, and is left empty when "
            f"over {measures.settings.max_lost_share:.0%} of that time was lost. A trial without "
            f"interest areas has one row for {ANYWHERE}."
            if not dwell.empty
            else "No trial has recorded gaze, so there is no dwell to report."
        ),
        Table("dwell", "Dwell by trial, eye and interest area", dwell, shown=not dwell.empty),
    ]
    return section

"""The figures in the report of `gazebias gaze`, which sections.py places on the page.

Each function returns a Figure: the drawing, a caption on how to read it, and the table that it was
drawn from, which is written beside it as CSV. A track is one eye in one recording block.
"""

import math
from itertools import takewhile

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Ellipse, Patch, Polygon, Rectangle
from matplotlib.ticker import MaxNLocator

from gazebias.analysis.gaze.areas import Area
from gazebias.analysis.gaze.sampling import sampling_of
from gazebias.analysis.recording.quality import RecordingAccuracy
from gazebias.analysis.recording.tracks import Track
from gazebias.analysis.recording.trials import RecordedTrial
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure

EYE_COLOURS = {"left": style.BLUE, "right": style.ORANGE, "unknown": style.GREEN}
EYE_MARKERS = {"left": "<", "right": ">", "unknown": "o"}
EYE_LINES = {"left": "-", "right": "--", "unknown": "-"}
# Each eye has a colour for x and one for y.
TRACE_COLOURS = {
    "left": (style.BLUE, style.VERMILION),
    "right": (style.SKY, style.ORANGE),
    "unknown": (style.BLUE, style.VERMILION),
}
TRIAL_COLOUR = "#e3e3e3"
SAME_VALIDATION_MS = 1000
TRACE_MS = 20_000
MAX_TRACE_POINTS = 4000
MAX_DOTS = 1000
MAX_BARS = 12


def trace_figure(tracks: list[Track], unit: str) -> Figure:
    """Draw x and y against time for the start of the recording, to show what the data look like."""
    source = _trace_points(tracks)
    drawing, (panel,) = style.panels(width_in=style.PAGE_IN)
    for eye, rows in source.groupby("eye"):
        for axis, colour in zip("xy", TRACE_COLOURS[eye], strict=True):
            panel.plot(rows["time_s"], rows[axis], color=colour, lw=0.9, label=f"{eye} eye, {axis}")
    _trim(panel, pd.concat([source["x"], source["y"]]))
    panel.set(xlabel="Time from the first sample (s)", ylabel=f"Gaze position ({unit})")
    style.legend_above(drawing)
    caption = (
        f"Flat stretches are fixations and steps are saccades, in the first {TRACE_MS // 1000} s "
        "at most; a line breaks at a blink, a gap or a pause in recording."
    )
    return Figure("gaze_trace", "The start of the recording", caption, drawing, source)


def _trace_points(tracks: list[Track]) -> pd.DataFrame:
    """Take the first TRACE_MS of samples, thinned out, with a row of NaN to break each gap."""
    first_ms, parts = tracks[0].time_ms[0], []
    for track in takewhile(lambda track: 0 <= track.time_ms[0] - first_ms < TRACE_MS, tracks):
        stop = np.searchsorted(track.time_ms, first_ms + TRACE_MS)
        rows = slice(0, stop, 1 + stop // MAX_TRACE_POINTS)
        seconds = (track.time_ms[rows] - first_ms) / 1000
        points = np.column_stack([seconds, track.x[rows], track.y[rows]])
        broken = np.insert(points, np.flatnonzero(sampling_of(seconds).after_gap), np.nan, axis=0)
        parts.append(pd.DataFrame(broken, columns=["time_s", "x", "y"]).assign(eye=track.eye))
    return pd.concat(parts)


def quality_figure(course: pd.DataFrame) -> Figure:
    """Draw loss and noise over the recorded time. `course` has a row for each eye and stretch."""
    drawing, (lost, noise) = style.panels(1, 2)
    for eye, rows in course.groupby("eye"):
        for panel, column, scale, colour, name in (
            (lost, "invalid_share", 100, style.VERMILION, "invalid"),
            (lost, "missing_share", 100, style.BLACK, "missing"),
            (noise, "sd_deg", 1, style.PURPLE, "SD"),
            (noise, "rms_deg", 1, style.GREEN, "RMS"),
        ):
            panel.plot(
                rows["at_s"],
                scale * rows[column],
                marker=EYE_MARKERS[eye],
                linestyle=EYE_LINES[eye],
                label=f"{name}, {eye}",
                color=colour,
                markersize=4,
                linewidth=0.7,
                clip_on=False,
            )
    lost.set(ylabel="Samples lost (%)", ylim=(0, max(5, lost.get_ylim()[1])))
    noise.set(ylabel="Noise in fixation (degrees)", ylim=(0, 1.1 * noise.get_ylim()[1]))
    for panel in (lost, noise):
        panel.set(xlabel="Recorded time (s), pauses left out", xlim=(0, None))
    style.legend_above(drawing)
    caption = "Lower is better in both panels; a rise over time suggests fatigue or a shifted head."
    return Figure("quality_over_time", "Loss and precision over time", caption, drawing, course)


def timeline_figure(accuracy: RecordingAccuracy) -> Figure:
    """Draw the trials along time, with each validation's error over those that relied on it."""
    calibrations, by_trial = accuracy
    zero_ms = np.fmin(calibrations["time_ms"].min(), by_trial["start_ms"].min())
    source = calibrations.assign(time_s=(calibrations["time_ms"] - zero_ms) / 1000)
    drawing, (panel,) = style.panels(width_in=style.PAGE_IN)
    spans_s = (by_trial.drop_duplicates("trial")[["start_ms", "end_ms"]] - zero_ms) / 1000
    if len(spans_s):
        bars = [(start_s, end_s - start_s) for start_s, end_s in spans_s.to_numpy()]
        across = panel.get_xaxis_transform()
        panel.broken_barh(bars, (0, 1), transform=across, color=TRIAL_COLOUR, lw=0.3, label="trial")
    made_s = source["time_s"][(source["kind"] == "calibration") & (source["result"] != "aborted")]
    for index, time_s in enumerate(made_s.unique()):
        panel.axvline(
            time_s, color=style.GREY, lw=0.7, ls=":", label=None if index else "calibration"
        )
    checks = source[source["kind"] == "drift check"].dropna(subset="offset_deg")
    if len(checks):
        offsets = checks["time_s"], checks["offset_deg"]
        panel.plot(*offsets, "x", color=style.BLACK, ms=3, mew=0.7, label="drift check")
    validations = source.dropna(subset="mean_error_deg")
    for (is_unused, eye), rows in validations.groupby([validations["trials"] == 0, "eye"]):
        errors, marker = (rows["time_s"], rows["mean_error_deg"]), EYE_MARKERS.get(eye, "o")
        if is_unused:
            label = f"validation, {eye}, not used"
            panel.plot(*errors, marker, color=style.GREY, mfc="none", label=label)
            continue
        colour = EYE_COLOURS.get(eye, style.GREEN)
        panel.plot(*errors, marker, color=colour, label=f"validation, {eye}")
        ends_s = spans_s["end_ms"].set_axis(by_trial["trial"].unique())[rows["last_trial"]]
        panel.hlines(rows["mean_error_deg"], rows["time_s"], ends_s, color=colour, lw=1.2)
    panel.set(xlabel="Time (s)", ylabel="Error (degrees)")
    panel.set_ylim(0, max(1, 1.05 * panel.get_ylim()[1]))
    style.legend_above(drawing)
    caption = (
        "A line runs from a validation's mean error across the trials that relied on it. No trial "
        "relied on a hollow mark: it was repeated, or came after the last trial."
    )
    return Figure(
        "calibration_timeline", "Calibrations and trials in time", caption, drawing, source
    )


def validation_figure(points: pd.DataFrame, calibrations: pd.DataFrame) -> Figure:
    """Draw one validation's targets, and where gaze fell. `points` has a row for each target."""
    used = calibrations[(calibrations["kind"] == "validation") & (calibrations["trials"] > 0)]
    times_ms = np.unique(points["time_ms"])
    # The two eyes of one validation can be stamped a few milliseconds apart.
    numbers = np.cumsum(np.diff(times_ms, prepend=-np.inf) > SAME_VALIDATION_MS)
    source = points.assign(validation=numbers[np.searchsorted(times_ms, points["time_ms"])])
    is_used = (source["time_ms"] - used["time_ms"].max()).abs() <= SAME_VALIDATION_MS
    shown = source[is_used if is_used.any() else source["validation"] == numbers[-1]]
    drawing, (screen,) = style.panels()
    for place, (eye, rows) in enumerate(shown.groupby("eye")):
        target_x, target_y = rows["target_x_px"], rows["target_y_px"]
        gaze_x, gaze_y = target_x + rows["offset_x_px"], target_y + rows["offset_y_px"]
        screen.plot(target_x, target_y, "+", color=style.BLACK, label=None if place else "target")
        screen.plot([target_x, gaze_x], [target_y, gaze_y], color=EYE_COLOURS[eye], lw=1)
        screen.plot(gaze_x, gaze_y, ".", color=EYE_COLOURS[eye], label=f"{eye} eye")
    _as_screen(screen)
    style.legend_above(drawing)
    which = "the last validation that trials relied on" if is_used.any() else "the last validation"
    caption = (
        f"Where gaze fell in {which}. "
        "Lines that all point one way mean a shift. The table has every validation's targets."
    )
    return Figure("validation_errors", "Accuracy across the screen", caption, drawing, source)


def fixation_figure(
    source: pd.DataFrame, trials: list[RecordedTrial], screen_edges: Area | None
) -> Figure:
    """Draw where the fixations in `source` lay, and a histogram of how long they lasted."""
    drawing, (screen, durations) = style.panels(1, 2)
    edges_ms = np.linspace(0, max(600, source["duration_ms"].quantile(0.98)), 31).tolist()
    for eye, rows in source.groupby("eye"):
        colour, label = EYE_COLOURS[eye], f"{eye} eye"
        dots = rows.iloc[:: math.ceil(len(rows) / MAX_DOTS)]
        size = 4 if len(dots) > 99 else 8
        screen.plot(dots["x_px"], dots["y_px"], ".", ms=size, alpha=0.5, color=colour, label=label)
        durations_ms = rows["duration_ms"].clip(0, edges_ms[-1])
        durations.hist(durations_ms, edges_ms, histtype="step", color=colour, label=label)
    if screen_edges:
        screen.add_patch(_outline(screen_edges)).set(
            fill=False, color=style.GREY, ls=":", label="screen"
        )
    areas = next((trial.areas for trial in trials if trial.areas), [])
    # A moving area is drawn once, where it ends.
    last_places = {(timed.area.number, timed.area.label): timed.area for timed in areas}
    if outlines := [_outline(area) for area in last_places.values()]:
        screen.add_collection(PatchCollection(outlines, fc="none", ec=style.BLACK, lw=0.5))
        screen.plot([], [], color=style.BLACK, lw=0.5, label="first areas")
    _as_screen(screen)
    durations.set(xlabel="Duration (ms); the last bin holds all longer", ylabel="Fixations")
    durations.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    style.legend_above(drawing)
    caption = (
        f"Each dot is a fixation (at most {MAX_DOTS:,} an eye, evenly chosen), and any "
        "solid outlines are the interest areas of the first trial that has some."
    )
    return Figure("fixations", "Where and how long the eyes rested", caption, drawing, source)


def dwell_figure(dwell: pd.DataFrame) -> Figure:
    """Draw each trial's share of dwell, with a row for each of the labels looked at longest."""
    longest = dwell.groupby("area")["dwell_ms"].sum().nlargest(MAX_BARS).index
    source = dwell[dwell["area"].isin(longest)]
    drawing, (panel,) = style.panels()
    for eye, rows in source.groupby("eye"):
        # Trials run down each row in order, so that equal shares do not hide one another.
        order = rows["trial"].rank(pct=True) - 0.5
        along = longest.get_indexer(rows["area"]) + 0.4 * order
        colour, label = EYE_COLOURS[eye], f"{eye} eye"
        panel.plot(
            rows["dwell_share"],
            along,
            "o",
            ms=3,
            color=colour,
            alpha=0.5,
            label=label,
            clip_on=False,
        )
    means = source.groupby("area")["dwell_share"].mean()[longest]
    panel.plot(means, range(len(longest)), "|", color=style.BLACK, ms=10, mew=2, label="mean")
    panel.set_yticks(range(len(longest)), [style.literal(area[:30]) for area in longest])
    panel.set(
        xlabel="Dwell (share of the recorded trial)", xlim=(0, max(1, source["dwell_share"].max()))
    )
    panel.set_ylim(len(longest) - 0.4, -0.6)
    style.legend_above(drawing)
    caption = (
        f"Each dot is one trial, for the labels with the longest dwell (at most {MAX_BARS}). Areas "
        "that share a label are summed."
    )
    return Figure("dwell_by_area", "Dwell by interest area", caption, drawing, source)


def _outline(area: Area) -> Patch:
    if area.shape == "freehand":
        return Polygon(area.points_px)
    (left, top), (right, bottom) = area.points_px
    if area.shape == "rectangle":
        return Rectangle((left, top), right - left, bottom - top)
    return Ellipse(((left + right) / 2, (top + bottom) / 2), right - left, bottom - top)


def _as_screen(panel: Axes) -> None:
    """Give the panel the screen's coordinates, with square pixels and y growing downwards."""
    panel.set(xlabel="Screen x (px)", ylabel="Screen y (px)")
    panel.set_aspect("equal", adjustable="datalim")
    panel.invert_yaxis()


def _trim(panel: Axes, values: pd.Series) -> None:
    """Limit the y axis, since gaze flies far off around a blink and would flatten the rest."""
    low, high = values.quantile([0.01, 0.99])
    if high > low:
        panel.set_ylim(low - 0.2 * (high - low), high + 0.2 * (high - low))

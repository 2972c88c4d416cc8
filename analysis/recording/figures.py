"""The figures of one recording's report."""

from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse, Patch, Polygon, Rectangle
from matplotlib.ticker import MaxNLocator

from gazebias.analysis.gaze.sampling import sampling_of
from gazebias.analysis.recording.areas import Area
from gazebias.analysis.recording.tracks import Track
from gazebias.analysis.recording.trials import Trial
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure

EYE_COLOURS = {"left": style.BLUE, "right": style.ORANGE, "unknown": style.GREEN}
EYE_LINES = {"left": "<-", "right": ">--", "unknown": "o-"}
# For x and y.
TRACE_COLOURS = {
    "left": (style.BLUE, style.VERMILION),
    "right": (style.SKY, style.ORANGE),
    "unknown": (style.BLUE, style.VERMILION),
}
WIDTH_IN = 8.8
TRACE_MS = 20_000
MAX_TRACE_POINTS = 4000
MAX_DOTS = 1000
MAX_BARS = 12


def trace_figure(tracks: list[Track], unit: str) -> Figure:
    source = _trace_points(tracks)
    drawing, (panel,) = style.panels(width_in=WIDTH_IN)
    for eye, rows in source.groupby("eye"):
        for axis, colour in zip("xy", TRACE_COLOURS[eye], strict=True):
            panel.plot(rows["time_s"], rows[axis], color=colour, lw=0.9, label=f"{axis}, {eye}")
    _trim(panel, pd.concat([source["x"], source["y"]]))
    panel.set(xlabel="Time from the first sample (s)", ylabel=f"Gaze position ({unit})")
    _legend_above(panel, columns=4)
    how = (
        f"Flat stretches are fixations and steps are saccades, in the first {TRACE_MS // 1000} s "
        "at most; a line breaks at a blink, a gap or a pause in recording."
    )
    return Figure("gaze_trace", "The start of the recording", how, drawing, source)


def _trace_points(tracks: list[Track]) -> pd.DataFrame:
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
    drawing, (lost, noise) = style.panels(1, 2)
    for eye, rows in course.groupby("eye"):
        for panel, column, scale, colour, name in (
            (lost, "invalid_share", 100, style.VERMILION, "invalid"),
            (lost, "missing_share", 100, style.BLACK, "missing"),
            (noise, "sd_deg", 1, style.PURPLE, "SD"),
            (noise, "rms_deg", 1, style.BLACK, "RMS"),
        ):
            look: dict[str, Any] = {"color": colour, "ms": 4, "lw": 0.7, "clip_on": False}
            line, label = EYE_LINES[eye], f"{name}, {eye}"
            panel.plot(rows["at_s"], scale * rows[column], line, label=label, **look)
    lost.set(ylabel="Samples lost (%)", ylim=(0, max(5, lost.get_ylim()[1])))
    noise.set(ylabel="Noise in fixation (degrees)", ylim=(0, 1.1 * noise.get_ylim()[1]))
    for panel in (lost, noise):
        panel.set(xlabel="Recorded time (s), pauses left out", xlim=(0, None))
        _legend_above(panel, columns=2)
    how = "Lower is better in both panels; a rise over time suggests fatigue or a shifted head."
    return Figure("quality_over_time", "Loss and precision over time", how, drawing, course)


def validation_figure(points: pd.DataFrame) -> Figure:
    drawing, (history, screen) = style.panels(1, 2)
    times_ms = np.unique(points["time_ms"])
    # The two eyes of one validation can be stamped a few milliseconds apart.
    numbers = np.cumsum(np.diff(times_ms, prepend=-np.inf) > 1000)
    source = points.assign(validation=numbers[np.searchsorted(times_ms, points["time_ms"])])
    for place, (eye, rows) in enumerate(source.groupby("eye")):
        colour = EYE_COLOURS[eye]
        along = rows["validation"] + 0.2 * place - 0.1 * (source["eye"].nunique() - 1)
        history.plot(along, rows["offset_deg"], ".", color=colour, alpha=0.6, label=f"{eye} eye")
        means = rows["offset_deg"].groupby(along).mean()
        history.plot(means, "_", color=style.BLACK, ms=12, label=None if place else "mean")
        last = rows[rows["validation"] == numbers[-1]]
        x_px, y_px = (
            np.array([last[f"target_{a}_px"], last[f"target_{a}_px"] + last[f"offset_{a}_px"]])
            for a in "xy"
        )
        screen.plot(x_px, y_px, color=colour, lw=1)
        screen.plot(x_px[1], y_px[1], ".", color=colour, label=f"{eye} eye")
        screen.plot(x_px[0], y_px[0], "+", color=style.BLACK, label=None if place else "target")
    history.set(xlabel="Validation", ylabel="Error (degrees)", xlim=(0.5, numbers[-1] + 0.5))
    history.set_ylim(bottom=0)
    history.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _as_screen(screen)
    for panel in (history, screen):
        _legend_above(panel)
    how = (
        "The left panel has a dot for each target of each validation; the right one shows where "
        "gaze fell in the last validation, where lines that all point one way mean a shift."
    )
    return Figure("validation_errors", "Accuracy at validation", how, drawing, source)


def fixation_figure(tracks: list[Track], trials: list[Trial], edges: Area | None) -> Figure:
    source = pd.DataFrame(
        np.concatenate([track.fixations.rows for track in tracks]),
        columns=["start_ms", "end_ms", "x_px", "y_px"],
    ).assign(eye=np.repeat([t.eye for t in tracks], [len(t.fixations) for t in tracks]))
    source = source.drop_duplicates()
    source["duration_ms"] = source["end_ms"] - source["start_ms"]
    drawing, (screen, durations) = style.panels(1, 2)
    edges_ms = np.linspace(0, max(600, source["duration_ms"].quantile(0.98)), 31).tolist()
    for eye, rows in source.groupby("eye"):
        look: dict[str, Any] = {"color": EYE_COLOURS[eye], "label": f"{eye} eye"}
        dots = _thinned(rows)
        screen.plot(
            dots["x_px"], dots["y_px"], ".", ms=4 if len(dots) > 99 else 8, alpha=0.5, **look
        )
        durations.hist(rows["duration_ms"].clip(0, edges_ms[-1]), edges_ms, histtype="step", **look)
    if edges:
        screen.add_patch(_outline(edges)).set(fill=False, color=style.GREY, ls=":", label="screen")
    areas = next((trial.areas for trial in trials if trial.areas), [])
    for index, area in enumerate(areas):
        outline = screen.add_patch(_outline(area))
        outline.set(fill=False, color=style.BLACK, lw=0.7, label=None if index else "first areas")
    _as_screen(screen)
    durations.set(xlabel="Duration (ms); the last bin holds all longer", ylabel="Fixations")
    durations.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    for panel in (screen, durations):
        _legend_above(panel, columns=2)
    how = (
        f"Each dot is a fixation (at most {MAX_DOTS:,} an eye, evenly chosen), and any "
        "solid outlines are the interest areas of the first trial that has some."
    )
    return Figure("fixations", "Where and how long the eyes rested", how, drawing, source)


def dwell_figure(dwell: pd.DataFrame) -> Figure:
    longest = dwell.groupby("area")["dwell_ms"].sum().nlargest(MAX_BARS).index
    source = dwell[dwell["area"].isin(longest)]
    drawing, (panel,) = style.panels()
    for eye, rows in source.groupby("eye"):
        # Trials run down each row in order, so that equal shares do not hide one another.
        order = rows["trial"].rank(pct=True) - 0.5
        along = longest.get_indexer(rows["area"]) + 0.4 * order
        look: dict[str, Any] = {
            "color": EYE_COLOURS[eye],
            "alpha": 0.5,
            "label": f"{eye} eye",
            "clip_on": False,
        }
        panel.plot(rows["dwell_share"], along, "o", ms=3, **look)
    means = source.groupby("area")["dwell_share"].mean()[longest]
    panel.plot(means, range(len(longest)), "|", color=style.BLACK, ms=18, mew=2, label="mean")
    panel.set_yticks(range(len(longest)), [style.literal(area[:30]) for area in longest])
    panel.set(xlabel="Dwell (share of the recorded trial)", xlim=(0, 1))
    panel.set_ylim(len(longest) - 0.4, -0.6)
    _legend_above(panel)
    how = f"Each dot is one trial, for the areas looked at longest (at most {MAX_BARS})."
    return Figure("dwell_by_area", "Dwell by interest area", how, drawing, source)


def _thinned(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.iloc[:: 1 + (len(rows) - 1) // MAX_DOTS]


def _outline(area: Area) -> Patch:
    if area.shape == "freehand":
        return Polygon(area.points_px)
    (left, top), (right, bottom) = area.points_px
    if area.shape == "rectangle":
        return Rectangle((left, top), right - left, bottom - top)
    return Ellipse(((left + right) / 2, (top + bottom) / 2), right - left, bottom - top)


def _as_screen(panel: Axes) -> None:
    panel.set(xlabel="Screen x (px)", ylabel="Screen y (px)")
    panel.set_aspect("equal", adjustable="datalim")
    panel.invert_yaxis()


def _trim(panel: Axes, values: pd.Series) -> None:
    """Gaze flies far off the screen around a blink, which would flatten everything else."""
    low, high = values.quantile([0.01, 0.99])
    if high > low:
        panel.set_ylim(low - 0.2 * (high - low), high + 0.2 * (high - low))


def _legend_above(panel: Axes, columns: int = 3) -> None:
    panel.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False, fontsize=9)

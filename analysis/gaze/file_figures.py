"""The figures of one recording's report."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse, Patch, Polygon, Rectangle
from matplotlib.ticker import MaxNLocator

from gazebias.analysis.gaze.areas import Area
from gazebias.analysis.gaze.file_gaze import Track
from gazebias.analysis.gaze.file_trials import Trial
from gazebias.analysis.gaze.sampling import sampling_of
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure

EYE_COLOURS = {"left": style.BLUE, "right": style.ORANGE, "unknown": style.GREEN}
WIDTH_IN = 8.8
MAX_TRACE_POINTS = 4000
MAX_DOTS = 1500
MAX_BARS = 12


def trace_figure(tracks: list[Track], unit: str) -> Figure:
    source = _trace_points(tracks)
    drawing, axes = style.panels(2, width_in=WIDTH_IN)
    drawing.set_figheight(4.4)
    for panel, axis in zip(axes, "xy", strict=True):
        for eye, rows in source.groupby("eye"):
            panel.plot(rows["recorded_s"], rows[axis], color=EYE_COLOURS[eye], lw=0.7)
            panel.plot([], [], color=EYE_COLOURS[eye], label=f"{eye} eye")
        invalid_s = source["recorded_s"][source["invalid_share"] > 0].unique()
        panel.plot(
            *(invalid_s, np.zeros(len(invalid_s)), "|"),
            color=style.VERMILION,
            transform=panel.get_xaxis_transform(),
            label="invalid samples",
        )
        panel.set_ylabel(f"Gaze {axis} ({unit})")
        _trim(panel, source[axis])
    axes[1].sharex(axes[0])
    axes[1].invert_yaxis()
    axes[1].set_xlabel("Recorded time (s), with the pauses between blocks left out")
    drawing.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=4, frameon=False
    )
    how = (
        "Flat stretches are fixations and steps are saccades; the line breaks where samples are "
        "missing, and a long recording is thinned."
    )
    return Figure("gaze_trace", "Gaze over time", how, drawing, source)


def _trace_points(tracks: list[Track]) -> pd.DataFrame:
    step = max(1, sum(len(track.time_ms) for track in tracks) // MAX_TRACE_POINTS)
    durations_ms = {track.block: track.period[1] - track.period[0] for track in tracks}
    before_ms = dict(zip(durations_ms, np.cumsum([0, *durations_ms.values()]), strict=False))
    parts = []
    for track in tracks:
        firsts = np.arange(0, len(track.time_ms), step)
        seconds = (track.time_ms[firsts] - track.period[0] + before_ms[track.block]) / 1000
        invalid = np.add.reduceat(np.isnan(track.x), firsts, dtype=int)
        shares = invalid / np.diff(firsts, append=len(track.x))
        points = np.column_stack([seconds, track.x[firsts], track.y[firsts], shares])
        breaks = np.append(np.flatnonzero(sampling_of(seconds).after_gap)[1:], len(points))
        parts.append(np.insert(points, breaks, np.nan, axis=0))
    source = pd.DataFrame(np.concatenate(parts), columns=["recorded_s", "x", "y", "invalid_share"])
    source.insert(0, "eye", np.repeat([track.eye for track in tracks], [len(p) for p in parts]))
    return source.round(4)


def quality_figure(by_block: pd.DataFrame) -> Figure:
    drawing, (lost, noise) = style.panels(1, 2)
    size = 5 if len(by_block) < 80 else 2
    for eye, rows in by_block.groupby("eye"):
        for panel, column, scale, marker, name in (
            (lost, "invalid_share", 100, "o", "invalid"),
            (lost, "missing_share", 100, "x", "missing"),
            (noise, "sd_deg", 1, "s", "SD"),
            (noise, "rms_deg", 1, "+", "RMS"),
        ):
            look: dict[str, Any] = {
                "color": EYE_COLOURS[eye],
                "ms": size,
                "mfc": "none",
                "clip_on": False,
            }
            panel.plot(rows["block"], scale * rows[column], marker, label=f"{name}, {eye}", **look)
    lost.set(ylabel="Samples lost (%)", ylim=(0, max(5, lost.get_ylim()[1])))
    noise.set(ylabel="Noise in fixation (degrees)", ylim=(0, 1.1 * noise.get_ylim()[1]))
    for panel in (lost, noise):
        panel.set(xlabel="Recording block", xlim=(0.5, by_block["block"].max() + 0.5))
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        _legend_above(panel)
    how = "Lower is better in both panels; a rise over blocks suggests fatigue or a shifted head."
    return Figure("quality_by_block", "Loss and precision by block", how, drawing, by_block)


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


def fixation_figure(tracks: list[Track], trials: list[Trial]) -> Figure:
    source = pd.DataFrame(
        np.concatenate([track.fixations for track in tracks]),
        columns=["start_ms", "end_ms", "x_px", "y_px"],
    ).assign(eye=np.repeat([t.eye for t in tracks], [len(t.fixations) for t in tracks]))
    source = source.drop_duplicates().iloc[:: -(-len(source) // MAX_DOTS)]
    source["duration_ms"] = source["end_ms"] - source["start_ms"]
    drawing, (screen, durations) = style.panels(1, 2)
    edges_ms = np.linspace(0, max(600, source["duration_ms"].quantile(0.98)), 31).tolist()
    for eye, rows in source.groupby("eye"):
        look: dict[str, Any] = {"color": EYE_COLOURS[eye], "label": f"{eye} eye"}
        screen.plot(
            rows["x_px"], rows["y_px"], ".", ms=4 if len(rows) > 99 else 8, alpha=0.5, **look
        )
        durations.hist(rows["duration_ms"].clip(0, edges_ms[-1]), edges_ms, histtype="step", **look)
    areas = next((trial.areas for trial in trials if trial.areas), [])
    for index, area in enumerate(areas):
        outline = screen.add_patch(_outline(area))
        outline.set(fill=False, color=style.BLACK, lw=0.7, label=None if index else "first areas")
    _as_screen(screen)
    durations.set(xlabel="Duration (ms); the last bin holds all longer", ylabel="Fixations")
    durations.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    for panel in (screen, durations):
        _legend_above(panel)
    how = (
        f"Each dot is a fixation (at most {MAX_DOTS:,}, evenly chosen), and any outlines are the "
        "interest areas of the first trial that has some."
    )
    return Figure("fixations", "Where and how long the eyes rested", how, drawing, source)


def dwell_figure(dwell: pd.DataFrame) -> Figure:
    longest = dwell.groupby("area")["dwell_ms"].sum().nlargest(MAX_BARS).index
    source = dwell[dwell["area"].isin(longest)]
    source = source.iloc[:: -(-len(source) // MAX_DOTS)]
    drawing, (panel,) = style.panels()
    for place, (eye, rows) in enumerate(source.groupby("eye")):
        along = longest.get_indexer(rows["area"]) + 0.2 * place
        look: dict[str, Any] = {
            "color": EYE_COLOURS[eye],
            "alpha": 0.5,
            "label": f"{eye} eye",
            "clip_on": False,
        }
        panel.plot(rows["dwell_share"], along, "o", ms=4, **look)
    panel.set_yticks(range(len(longest)), [style.literal(area[:30]) for area in longest])
    panel.set(xlabel="Dwell (share of the recorded trial)", xlim=(0, 1))
    panel.set_ylim(len(longest) - 0.4, -0.6)
    _legend_above(panel)
    how = f"Each dot is one trial, for the areas looked at longest (at most {MAX_BARS})."
    return Figure("dwell_by_area", "Dwell by interest area", how, drawing, source)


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


def _legend_above(panel: Axes) -> None:
    entries = len(panel.get_legend_handles_labels()[0])
    columns = 2 if entries == 4 else 3
    panel.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False, fontsize=9)

"""The figures of data quality. Each takes a table that has a row's task, participant and visit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from gazebias.analysis.report.blocks import Figure
from gazebias.analysis.report.style import (
    BLACK,
    BLUE,
    GREEN,
    ORANGE,
    PAGE_IN,
    VERMILION,
    legend_above,
    panels,
    spread,
)

SESSION_KEY = ["participant", "task", "visit"]
TASK_COLOURS = {"bandit": ORANGE, "saccade": BLUE}
ACCURACY_COLUMNS = {
    "validation_deg": "Validation",
    "accuracy_before_deg": "Before the task",
    "accuracy_after_deg": "After the task",
}
PRECISION_COLUMNS = {"precision_rms_deg": "RMS", "precision_sd_deg": "SD"}
SPREAD = 0.25
DRIFT_TRIALS = 10
# The lines of this many sessions hide each other, so their median is drawn over them.
MIN_FOR_MEDIAN = 8
OUTLINE = withStroke(linewidth=4, foreground=BLACK)
SPARE_BIN_MS = 1
MAX_SPARE_BINS = 80


def accuracy_figure(sessions: pd.DataFrame, limits_deg: Mapping[str, float]) -> Figure:
    drawing, (accuracy, precision) = panels(1, 2)
    for panel, columns in ((accuracy, ACCURACY_COLUMNS), (precision, PRECISION_COLUMNS)):
        places = np.add.outer(np.arange(len(columns)), spread(len(sessions), SPREAD))
        for task, colour in TASK_COLOURS.items():
            own = (sessions["task"] == task).to_numpy()
            if own.any():
                values = sessions.loc[own, list(columns)].to_numpy(float).T
                panel.plot(places[:, own], values, color=colour, alpha=0.25, linewidth=1)
                _dots(panel, places[:, own].ravel(), values.ravel(), task)
        panel.set_xticks(range(len(columns)), columns.values())
        panel.set_xlim(-0.5, len(columns) - 0.5)
    _limits(accuracy, limits_deg)
    _from_zero(accuracy, "Distance from the targets (°)")
    _from_zero(precision, "Noise within fixations (°)")
    legend_above(drawing)
    how = "Lower is better. A line joins one session; a rise in A is drift over the task."
    source = sessions[[*SESSION_KEY, *ACCURACY_COLUMNS, *PRECISION_COLUMNS]]
    return Figure("quality_accuracy", "Accuracy and precision", how, drawing, source)


def drift_figure(drifts: pd.DataFrame, limits_deg: Mapping[str, float]) -> Figure:
    stretch = (drifts["trial"] - 1) // DRIFT_TRIALS
    grouped = drifts.groupby([*SESSION_KEY, stretch.rename("stretch")], sort=False)
    medians = grouped[["trial", "drift_deg"]].median().reset_index(SESSION_KEY)
    drawing, (panel,) = panels(width_in=PAGE_IN)
    for task, of_task in medians.groupby("task"):
        colour, sessions = TASK_COLOURS[task], of_task.groupby(SESSION_KEY, sort=False)
        is_crowd = len(sessions) >= MIN_FOR_MEDIAN
        for _, own in sessions:
            (line,) = panel.plot(own["trial"], own["drift_deg"], color=colour, linewidth=1)
            line.set(marker="o", markersize=3, alpha=0.3 if is_crowd else 0.6)
            line.set_label(f"{task} session")
        if is_crowd:
            middle = of_task.groupby("stretch")[["trial", "drift_deg"]].median()
            (line,) = panel.plot(middle["trial"], middle["drift_deg"], color=colour, linewidth=2)
            line.set(label=f"{task} median", zorder=3, path_effects=[OUTLINE])
    _limits(panel, limits_deg)
    _from_zero(panel, "Distance from the fixation mark (°)")
    panel.set_xlabel("Trial, counting practice")
    legend_above(drawing, columns=3)
    how = (
        f"Each point is the median of {DRIFT_TRIALS} trials. A line that climbs shows a "
        "calibration slipping, and a sudden drop a new one."
    )
    return Figure("quality_drift", "Drift", how, drawing, medians)


def loss_figure(loss: pd.DataFrame) -> Figure:
    drawing, axes = panels(1, 2, share_y=True)
    rows, phases = pd.factorize(loss["phase"])
    sessions = loss.groupby(SESSION_KEY, sort=False).ngroup().to_numpy()
    places = rows + spread(sessions.max() + 1, SPREAD)[sessions]
    for panel, kind in zip(axes, ("invalid", "missing"), strict=True):
        percent = 100 * loss[f"{kind}_share"].to_numpy()
        for task in loss["task"].unique():
            own = (loss["task"] == task).to_numpy()
            _dots(panel, percent[own], places[own], task)
        panel.set(xlabel=f"{kind.capitalize()} samples (%)", xlim=(0, max(1, 1.1 * percent.max())))
        panel.grid(axis="y", color="#eeeeee")
    axes[0].set_yticks(range(len(phases)), phases)
    axes[0].set(ylabel="Phase", ylim=(len(phases) - 0.5, -0.5))
    legend_above(drawing)
    how = "Invalid samples point to the eye or the camera, and missing ones to the link."
    return Figure("quality_loss", "Loss by phase", how, drawing, loss)


def spare_time_figure(saccades: pd.DataFrame) -> Figure:
    drawing, (spare, shares) = panels(1, 2)
    spare_ms, in_flight = saccades["spare_ms"].to_numpy(), saccades["in_flight"].to_numpy(bool)
    width_ms = SPARE_BIN_MS * max(1, np.ceil(np.ptp(spare_ms) / MAX_SPARE_BINS))
    first, last = np.floor(np.array([min(spare_ms.min(), -1), max(spare_ms.max(), 1)]) / width_ms)
    edges_ms = np.arange(first, last + 2) * width_ms
    for own, colour, label in ((in_flight, GREEN, "in flight"), (~in_flight, VERMILION, "late")):
        counts, _ = np.histogram(spare_ms[own], edges_ms)
        spare.stairs(counts, edges_ms, fill=True, color=colour, label=label)
    spare.axvline(0, color=BLACK, linewidth=1)
    spare.set(xlabel="Time to spare before the landing (ms)", ylabel="Saccades")
    percent = 100 * saccades.groupby(SESSION_KEY)["in_flight"].mean().to_numpy(float)
    _dots(shares, np.arange(1, len(percent) + 1), np.sort(percent), "saccade")
    shares.set(xlabel="Sessions, worst first", xticks=[], ylabel="Changed in flight (%)")
    shares.set_ylim(max(0, percent.min() - 10), 100)
    legend_above(drawing)
    how = "Left of zero, the eye had landed before the new display lit up and could see it change."
    source = saccades[[*SESSION_KEY, "trial", "saccade", "spare_ms", "in_flight"]]
    return Figure("quality_spare_time", "Display changes in flight", how, drawing, source)


def _dots(panel: Axes, x: np.ndarray, y: np.ndarray, task: str) -> None:
    colour, label = TASK_COLOURS[task], f"{task} session"
    panel.plot(x, y, "o", color=colour, label=label, markersize=4, alpha=0.8, clip_on=False)


def _limits(panel: Axes, limits_deg: Mapping[str, float]) -> None:
    for task, limit_deg in limits_deg.items():
        panel.axhline(limit_deg, color=TASK_COLOURS[task], linestyle="--", label=f"{task} limit")


def _from_zero(panel: Axes, label: str) -> None:
    panel.set(ylabel=label, ylim=(0, 1.1 * panel.get_ylim()[1]))

"""The report's figures of accuracy, drift and loss, over all of a study's sessions.

Each takes a table whose rows name their session, by participant, task and visit. A session is
drawn in its task's colour. `limits_deg` holds each task's limit for the error of a gaze check.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from gazebias.analysis.report.blocks import Figure
from gazebias.analysis.report.style import BLACK, PAGE_IN, legend_above, panels, spread
from gazebias.analysis.study.review import SESSION_KEY
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.settings.study import Task

ACCURACY_COLUMNS = {
    "validation_deg": "Validation",
    "accuracy_before_deg": "Before the task",
    "accuracy_after_deg": "After the task",
}
PRECISION_COLUMNS = {"precision_rms_deg": "RMS", "precision_sd_deg": "SD"}
# Sessions are spread this far to each side of a category's place, so that none hides another.
SPREAD = 0.25
TRIALS_PER_DRIFT_POINT = 10
# The lines of this many sessions hide each other, so their median is drawn over them.
MIN_SESSIONS_FOR_MEDIAN = 8
OUTLINE = withStroke(linewidth=4, foreground=BLACK)


def accuracy_figure(sessions: pd.DataFrame, limits_deg: Mapping[Task, float]) -> Figure:
    """Draw each session's accuracy at three times, and its precision by two measures."""
    drawing, (accuracy, precision) = panels(1, 2)
    for panel, columns in ((accuracy, ACCURACY_COLUMNS), (precision, PRECISION_COLUMNS)):
        # Like the values below, these are (measure, session).
        places = np.add.outer(np.arange(len(columns)), spread(len(sessions), SPREAD))
        for task in ANALYSED_TASKS:
            is_task = (sessions["task"] == task).to_numpy()
            if is_task.any():
                values = sessions.loc[is_task, list(columns)].to_numpy(float).T
                panel.plot(places[:, is_task], values, color=_colour(task), alpha=0.25, linewidth=1)
                session_dots(panel, places[:, is_task].ravel(), values.ravel(), task)
        panel.set_xticks(range(len(columns)), columns.values())
        panel.set_xlim(-0.5, len(columns) - 0.5)
    _draw_limits(accuracy, limits_deg)
    _start_y_at_zero(accuracy, "Distance from the targets (°)")
    _start_y_at_zero(precision, "Noise within fixations (°)")
    legend_above(drawing)
    how_to_read = "Lower is better. A line joins one session; a rise in A is drift over the task."
    source = sessions[[*SESSION_KEY, *ACCURACY_COLUMNS, *PRECISION_COLUMNS]]
    return Figure("quality_accuracy", "Accuracy and precision", how_to_read, drawing, source)


def drift_figure(drifts: pd.DataFrame, limits_deg: Mapping[Task, float]) -> Figure:
    """Draw how far gaze lay from the fixation mark over each session's trials."""
    stretch = ((drifts["trial"] - 1) // TRIALS_PER_DRIFT_POINT).rename("stretch")
    stretches = drifts.groupby([*SESSION_KEY, stretch], sort=False)
    medians = stretches[["trial", "drift_deg"]].median().reset_index(SESSION_KEY)
    drawing, (panel,) = panels(width_in=PAGE_IN)
    for task, of_task in medians.groupby("task"):
        colour, sessions = _colour(task), of_task.groupby(SESSION_KEY, sort=False)
        is_crowded = len(sessions) >= MIN_SESSIONS_FOR_MEDIAN
        for _, session in sessions:
            (line,) = panel.plot(session["trial"], session["drift_deg"], color=colour, linewidth=1)
            line.set(marker="o", markersize=3, alpha=0.3 if is_crowded else 0.6)
            line.set_label(f"{task} session")
        if is_crowded:
            middle = of_task.groupby("stretch")[["trial", "drift_deg"]].median()
            (line,) = panel.plot(middle["trial"], middle["drift_deg"], color=colour, linewidth=2)
            line.set(label=f"{task} median", zorder=3, path_effects=[OUTLINE])
    _draw_limits(panel, limits_deg)
    _start_y_at_zero(panel, "Distance from the fixation mark (°)")
    panel.set_xlabel("Trial, counting practice")
    legend_above(drawing, columns=3)
    how_to_read = (
        f"Each point is the median of {TRIALS_PER_DRIFT_POINT} trials. A line that climbs shows a "
        "calibration slipping, and a sudden drop a new one."
    )
    return Figure("quality_drift", "Drift", how_to_read, drawing, medians)


def loss_figure(loss: pd.DataFrame) -> Figure:
    """Draw each session's shares of invalid and of missing samples, in each phase of a trial."""
    drawing, axes = panels(1, 2, share_y=True)
    phase_numbers, phases = pd.factorize(loss["phase"])
    session_numbers = loss.groupby(SESSION_KEY, sort=False).ngroup().to_numpy()
    places = phase_numbers + spread(session_numbers.max() + 1, SPREAD)[session_numbers]
    for panel, kind in zip(axes, ("invalid", "missing"), strict=True):
        percent = 100 * loss[f"{kind}_share"].to_numpy()
        for task in loss["task"].unique():
            is_task = (loss["task"] == task).to_numpy()
            session_dots(panel, percent[is_task], places[is_task], task)
        panel.set(xlabel=f"{kind.capitalize()} samples (%)", xlim=(0, max(1, 1.1 * percent.max())))
        panel.grid(axis="y", color="#eeeeee")
    axes[0].set_yticks(range(len(phases)), phases)
    axes[0].set(ylabel="Phase", ylim=(len(phases) - 0.5, -0.5))
    legend_above(drawing)
    how_to_read = "Invalid samples point to the eye or the camera, and missing ones to the link."
    return Figure("quality_loss", "Loss by phase", how_to_read, drawing, loss)


def session_dots(panel: Axes, x: ArrayLike, y: ArrayLike, task: Task) -> None:
    """Draw a dot for each session of a task, alike in every figure of quality."""
    label = f"{task} session"
    panel.plot(x, y, "o", color=_colour(task), label=label, markersize=4, alpha=0.8, clip_on=False)


def _colour(task: Task) -> str:
    return ANALYSED_TASKS[task].report().colour


def _draw_limits(panel: Axes, limits_deg: Mapping[Task, float]) -> None:
    for task, limit_deg in limits_deg.items():
        panel.axhline(limit_deg, color=_colour(task), linestyle="--", label=f"{task} limit")


def _start_y_at_zero(panel: Axes, label: str) -> None:
    _, top = panel.get_ylim()
    panel.set(ylabel=label, ylim=(0, 1.1 * top))

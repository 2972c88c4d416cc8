"""Run a recovery study for either task: simulate known people, fit them, and compare.

Parameter recovery asks whether the fit finds the parameters that made the data. Model recovery
asks whether it picks the model that made them. Which people are simulated, and what is said about
them, is each task's own, and comes as a RecoveryPlan from its planning/recovery.py. This module
runs the plan, and has the tables and figures from which both tasks build their reports.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.planning.jobs import Job, Result, run_jobs
from gazebias.analysis.report.blocks import Figure, Paragraph, Section
from gazebias.analysis.report.style import BLUE, COLOUR_MAP, GREY, legend_above, literal, panels
from gazebias.analysis.report.vocabulary import in_words
from gazebias.analysis.report.wording import counted
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.study import Study, Task

PANELS_IN_A_ROW = 3


class Batch(NamedTuple):
    """One set of simulations, which gives one part of the report.

    Each of the `cases`, such as {"true": "m5"}, is simulated and analysed once for each replicate,
    by `cohort_once(seed, participants, replicate, **case, **given)`. `report` turns all those
    results into blocks, headlines and results. `label` is shown beside the progress bar.
    """

    label: str
    cohort_once: Callable[..., Result]
    cases: Sequence[Job]
    given: Mapping[str, object]
    report: Callable[[list[Result]], Section]


class RecoveryPlan(NamedTuple):
    """What a task will simulate, with each person's number of trials and sentences on the rest."""

    batches: Sequence[Batch]
    trials: int
    method: str


class TaskRecovery(NamedTuple):
    """All that the recovery driver knows about a task."""

    title: str
    # The defaults of --participants and --replicates.
    participants: int
    replicates: int
    # It is also given the models that --models names, and those of the user's own files.
    plan: Callable[[Study, Sequence[str | Model], Sequence[Model]], RecoveryPlan]


def recovery_section(
    task: Task,
    study: Study,
    out: Path | None = None,
    *,
    participants: int | None = None,
    replicates: int | None = None,
    models: Sequence[str | Model] = (),
    own_models: Sequence[Model] = (),
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    """Do what `gazebias recover` does. Finished jobs are kept under `out`, if it is given."""
    recovery = ANALYSED_TASKS[task].recovery()
    participants = participants or recovery.participants
    replicates = replicates or recovery.replicates
    plan = recovery.plan(study, models, own_models)
    method = (
        f"Each case below has {counted(replicates, 'cohort')} of "
        f"{counted(participants, 'participant')} with {plan.trials} trials each. {plan.method}"
    )
    results = {"participants": participants, "replicates": replicates, "trials": plan.trials}
    section = Section(recovery.title, [Paragraph(method)], results={"recovery": results})
    for batch in plan.batches:
        jobs = [
            {**case, "participants": participants, "replicate": replicate}
            for replicate in range(1, replicates + 1)
            for case in batch.cases
        ]
        cohorts = run_jobs(
            batch.cohort_once,
            jobs,
            batch.given,
            study.seed,
            out,
            label=batch.label,
            workers=workers,
            progress=progress,
        )
        part = batch.report(cohorts)
        section.blocks += part.blocks
        section.headlines += part.headlines
        results |= part.results
    return section


def stacked(cohorts: Sequence[Result], key: str) -> pd.DataFrame:
    """Join the rows that each cohort's result has under `key`, beside the cohort's own fields."""
    rows = []
    for cohort in cohorts:
        fields = {name: value for name, value in cohort.items() if not isinstance(value, list)}
        rows += [fields | row for row in cohort[key]]
    return pd.DataFrame(rows)


def recovery_table(pairs: pd.DataFrame) -> pd.DataFrame:
    """Say how near the fitted values came to the true ones, in a row for each parameter.

    `pairs` has the columns parameter, true and fitted. Bias is the mean of fitted minus true. If
    `pairs` also has an interval's lower and upper, coverage is the share that hold the true value.
    """
    rows = []
    for parameter, group in pairs.dropna(subset="fitted").groupby("parameter", sort=False):
        error = group["fitted"] - group["true"]
        # Two points always lie on a line, so a correlation needs three.
        varies = min(group["true"].nunique(), group["fitted"].nunique()) > 2
        row = {
            "parameter": parameter,
            "count": len(group),
            "correlation": group["true"].corr(group["fitted"]) if varies else math.nan,
            "bias": error.mean(),
            "rms_error": math.sqrt((error**2).mean()),
        }
        if "lower" in group:
            row["coverage"] = group["true"].between(group["lower"], group["upper"]).mean()
        rows.append(row)
    return pd.DataFrame(rows)


def recovery_figure(name: str, title: str, pairs: pd.DataFrame, point: str, units: str) -> Figure:
    """Draw fitted against true values. `point` says what one row is, such as "participant"."""
    groups = list(pairs.groupby("parameter", sort=False))
    columns = min(PANELS_IN_A_ROW, len(groups))
    drawing, axes = panels(math.ceil(len(groups) / columns), columns, width_in=1.5 + 3 * columns)
    for panel, (parameter, group) in zip(axes, groups, strict=False):
        if "lower" in group:
            panel.vlines(group["true"], group["lower"], group["upper"], color=BLUE, alpha=0.3)
        panel.plot(group["true"], group["fitted"], "o", ms=4, mew=0, alpha=0.55, label=point)
        # A line from end to end also gives both axes the same range.
        ends = group[["true", "fitted"]].stack().agg(["min", "max"]).to_numpy()
        panel.plot(ends, ends, color=GREY, ls="--", label="perfect recovery")
        panel.set(
            title=literal(in_words(str(parameter))),
            xlabel=f"True ({units})",
            ylabel=f"Fitted ({units})",
        )
    for panel in axes[len(groups) :]:
        panel.remove()
    legend_above(drawing)
    bars = ", with its 95% interval" if "lower" in pairs else ""
    how_to_read = f"Each point is one {point}{bars}; the nearer the dashed line, the better."
    return Figure(name, title, how_to_read, drawing, pairs)


def confusion_table(outcomes: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Count how often each model was selected when each was true, from rows of true and selected.

    share_of_true, P(selected | true), is the confusion matrix. share_of_selected, P(true |
    selected), is the inversion matrix.
    """
    cells = pd.MultiIndex.from_product([labels, labels], names=["true", "selected"])
    counts = outcomes.groupby(["true", "selected"]).size().reindex(cells, fill_value=0)
    shares = {
        f"share_of_{level}": counts / counts.groupby(level).transform("sum")
        for level in cells.names
    }
    return pd.DataFrame({"count": counts, **shares}).reset_index()


def confusion_figure(name: str, title: str, table: pd.DataFrame) -> Figure:
    """Draw the two matrices of a `confusion_table` side by side."""
    drawing, axes = panels(1, 2)
    drawing.set_figheight(3.4)
    views = {
        "share_of_true": "Confusion: rows sum to 1",
        "share_of_selected": "Inversion: columns sum to 1",
    }
    labels = list(table["true"].unique())
    for panel, (column, heading) in zip(axes, views.items(), strict=True):
        _draw_shares(panel, table[column].to_numpy().reshape(len(labels), -1), labels)
        panel.set(title=heading, xlabel="Selected model", ylabel="True model")
    drawing.colorbar(axes[0].collections[0], ax=axes, label="Share of simulations", shrink=0.8)
    how_to_read = (
        "A shows what is selected when a model is true, and B what was "
        "true when it is selected; a bright diagonal means that the design tells them apart."
    )
    return Figure(name, title, how_to_read, drawing, table)


def _draw_shares(panel: Axes, shares: np.ndarray, labels: list[str]) -> None:
    """Draw a matrix of (true, selected) as coloured cells, each with its number."""
    ticks = np.arange(len(labels))
    panel.pcolormesh(ticks, ticks, shares, cmap=COLOUR_MAP, vmin=0, vmax=1)
    panel.set_xticks(ticks, labels)
    panel.set_yticks(ticks, labels)
    panel.invert_yaxis()
    for (row, column), share in np.ndenumerate(shares):
        if np.isfinite(share):
            colour = "black" if share > 0.6 else "white"
            panel.text(column, row, f"{share:.2f}", ha="center", va="center", color=colour, size=8)

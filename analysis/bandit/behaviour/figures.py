"""The report's figures of choices and looks in the bandit task.

Each takes a `summary` from `Bootstrap.summarise` (group means and standard errors), and most also
take people's own values, which are drawn behind the means. *Cells* and *pairs* are the kinds of
outcome and of trial that looking.py defines.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gazebias.analysis.bandit.behaviour.looking import PAIRS
from gazebias.analysis.bandit.behaviour.performance import MEASURES
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.report.blocks import Figure
from gazebias.analysis.report.style import BLACK, BLUE, GREY, ORANGE, legend_above, panels
from gazebias.analysis.report.vocabulary import in_words


def learning_curve_figure(
    curves: pd.DataFrame, summary: pd.DataFrame, *, is_graded: bool = False
) -> Figure:
    """Draw `performance.learning_curves`, with a panel for each measure in `summary`.

    `is_graded` says that outcomes take more than two values, so that a reward is no yes or no.
    """
    titles = MEASURES | {"reward": "Outcome, within its range"} if is_graded else MEASURES
    measures = list(summary["measure"].unique())
    drawing, axes = panels(1, len(measures), share_y=True)
    for panel, measure in zip(axes, measures, strict=True):
        people = curves.pivot(index="participant", columns="trial", values=measure)
        # A LineCollection takes (person, point, x and y).
        lines = np.stack(np.broadcast_arrays(people.columns.to_numpy(), people.to_numpy()), axis=2)
        opacity = np.clip(10 / len(people), 0.05, 0.6)
        panel.add_collection(
            LineCollection(list(lines), colors=GREY, lw=0.6, alpha=opacity, label="participant")
        )
        group = summary[summary["measure"] == measure]
        _band(panel, group, "trial", BLUE, _group_label(summary), marker="o")
        panel.axhline(0.5, color=BLACK, ls=":", lw=1, label="50%")
        panel.set(title=titles[measure], xlabel="Trial", ylim=(-0.03, 1.03))
        panel.set_xlim(0, people.columns.max() + people.columns.min())
        panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    axes[0].set_ylabel("Mean over free choices" if is_graded else "Share of free choices")
    legend_above(drawing)
    how_to_read = (
        "Each point is a run of trials, counted from where the symbols were new; a line that rises "
        "and stays high shows learning."
    )
    if "reward" in measures and not is_graded:
        how_to_read += " The better outcome is the higher of the two possible, such as a reward."
    behind = {"people": curves[["participant", "trial", *measures]]}
    return Figure("bandit_learning_curve", "Learning curve", how_to_read, drawing, summary, behind)


def dwell_figure(name: str, title: str, people: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    """Draw a bar for each cell, and a dot for each person, for the one measure in `summary`."""
    (measure,) = summary["measure"].unique()
    drawing, (panel,) = panels()
    places = summary["cell"].cat.codes.to_numpy()
    confirms = np.array([chosen == rewarded for chosen, rewarded in CELLS.values()])[places]
    for kind, colour, label in (
        (confirms, BLUE, "confirmatory"),
        (~confirms, ORANGE, "disconfirmatory"),
    ):
        panel.bar(places[kind], summary["mean"][kind], 0.7, color=colour, alpha=0.5, label=label)
    person, names = pd.factorize(people["participant"])
    # Each person keeps the same place across the width of every bar.
    spread = 0.45 * (person - (len(names) - 1) / 2) / len(names)
    across = people["cell"].cat.codes + spread
    panel.plot(
        across, people[measure], "o", ms=3, mew=0, color=BLACK, alpha=0.5, label="participant"
    )
    panel.errorbar(
        places,
        summary["mean"],
        summary["se"],
        fmt="_",
        color=BLACK,
        capsize=4,
        label=_group_label(summary),
    )
    panel.set_xticks(range(len(CELLS)), [in_words(cell).replace(" ", "\n") for cell in CELLS])
    for place in np.setdiff1d(np.arange(len(CELLS)), places):
        panel.text(place, 0, "no trials", color=GREY, ha="center", va="bottom")
    panel.set(ylabel="Dwell on the outcome (ms)", xlim=(-0.6, len(CELLS) - 0.4), ylim=(0, None))
    legend_above(drawing)
    how_to_read = "Orange bars above blue ones mean that gaze favours evidence against the choice."
    behind = {"people": people[["participant", "cell", measure]]}
    return Figure(name, title, how_to_read, drawing, summary, behind)


def time_course_figure(summary: pd.DataFrame, pair_shares: pd.Series) -> Figure:
    """Draw the chance of fixating each outcome over time, with a panel for each pair."""
    drawing, axes = panels(2, 2, share_y=True)
    drawing.set_figheight(4.2)
    for panel, pair in zip(axes, PAIRS, strict=True):
        for chosen, colour, label in ((True, BLUE, "chosen"), (False, ORANGE, "unchosen")):
            rows = summary[(summary["pair"] == pair) & (summary["chosen"] == chosen)]
            _band(panel, rows, "time_ms", colour, f"{label} symbol, {_group_label(summary)}")
        title = f"{pair.replace('_', ' ').capitalize()} ({pair_shares[pair]:.0%} of trials)"
        panel.set(title=title, xlim=(0, summary["time_ms"].max() + summary["time_ms"].min()))
    for panel in axes[2:]:
        panel.set_xlabel("Time from feedback onset (ms)")
    for panel in axes[::2]:
        panel.set(ylabel="Probability of fixating", ylim=(0, None))
    legend_above(drawing)
    how_to_read = (
        "Where the lines part, one outcome draws gaze more than the other; in a missed "
        "opportunity only the unchosen symbol paid."
    )
    title = "Fixating each outcome over the feedback period (the paper's Figure 5)"
    return Figure("bandit_fixation_time_course", title, how_to_read, drawing, summary)


def _group_label(summary: pd.DataFrame) -> str:
    """Name the group's mark in a legend. A single person has no standard error."""
    return "mean \N{PLUS-MINUS SIGN} SE" if summary["se"].notna().any() else "mean"


def _band(
    panel: Axes, rows: pd.DataFrame, across: str, colour: str, label: str, marker: str = ""
) -> None:
    """Draw the mean against the column `across`, within a band of one standard error."""
    mean, se = rows["mean"], rows["se"]
    panel.fill_between(rows[across], mean - se, mean + se, color=colour, alpha=0.25, lw=0)
    panel.plot(rows[across], mean, color=colour, marker=marker, ms=3.5, label=label)

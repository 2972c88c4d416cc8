"""Figures of choices and looks. Each takes people's own values and their group summary."""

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


def learning_curve_figure(curves: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    measures = list(summary["measure"].unique())
    drawing, axes = panels(1, len(measures), share_y=True)
    for panel, measure in zip(axes, measures, strict=True):
        people = curves.pivot(index="participant", columns="trial", values=measure)
        lines = np.stack(np.broadcast_arrays(people.columns.to_numpy(), people.to_numpy()), axis=2)
        opacity = np.clip(10 / len(people), 0.05, 0.6)
        panel.add_collection(
            LineCollection(list(lines), colors=GREY, lw=0.6, alpha=opacity, label="participant")
        )
        _band(
            panel, summary[summary["measure"] == measure], "trial", BLUE, _group_label(summary), "o"
        )
        panel.axhline(0.5, color=BLACK, ls=":", lw=1, label="50%")
        panel.set(title=MEASURES[measure], xlabel="Trial", ylim=(-0.03, 1.03))
        panel.set_xlim(0, people.columns.max() + people.columns.min())
        panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    axes[0].set_ylabel("Share of free choices")
    legend_above(drawing)
    how_to_read = (
        "Each point is a run of trials, counted from where the symbols were new; a line that rises "
        "and stays high shows learning."
    )
    people = {"people": curves[["participant", "trial", *measures]]}
    return Figure("bandit_learning_curve", "Learning curve", how_to_read, drawing, summary, people)


def dwell_figure(name: str, title: str, people: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    """One panel, of the single measure in `summary`."""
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
    own = {"people": people[["participant", "cell", measure]]}
    return Figure(name, title, how_to_read, drawing, summary, own)


def time_course_figure(summary: pd.DataFrame, pair_shares: pd.Series) -> Figure:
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
    return "mean \N{PLUS-MINUS SIGN} SE" if summary["se"].notna().any() else "mean"


def _band(
    panel: Axes, rows: pd.DataFrame, across: str, colour: str, label: str, marker: str = ""
) -> None:
    mean, se = rows["mean"], rows["se"]
    panel.fill_between(rows[across], mean - se, mean + se, color=colour, alpha=0.25, lw=0)
    panel.plot(rows[across], mean, color=colour, marker=marker, ms=3.5, label=label)

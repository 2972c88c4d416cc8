"""The paper's Figures 2A to 2C, and the bias taken apart."""

import textwrap
from dataclasses import asdict

import numpy as np
import pandas as pd

from gazebias.analysis.report.blocks import Figure
from gazebias.analysis.report.style import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    PAGE_IN,
    PURPLE,
    SKY,
    legend_above,
    panels,
)
from gazebias.analysis.saccade.behaviour.shares import STRENGTHS
from gazebias.analysis.saccade.columns import FOVEATED, LAST_PAIR, SACCADES, SKIPPED
from gazebias.analysis.saccade.report import tables
from gazebias.analysis.saccade.report.drawing import (
    CONFIRMATORY,
    MAX_NAMED_PEOPLE,
    MEASURES,
    name_people,
    points_with_bars,
    reference_line,
)
from gazebias.analysis.saccade.verdict.coefficients import PREDICTORS
from gazebias.analysis.saccade.verdict.judgement import NO_BELIEF
from gazebias.analysis.saccade.verdict.people import Group, Person

FEW_PEOPLE = 12
STAR_LEVELS = np.array([0.05, 0.01, 0.001])
GROUP_LABEL = "group, 95% interval"


def accuracy_figure(people: list[Person]) -> Figure:
    rows = tables.accuracy_table(people)
    drawing, (panel,) = panels(width_in=_width_in(rows), letters="A")
    points_with_bars(
        panel, rows.index, rows, "share", color=BLUE, label="participant, 95% interval"
    )
    reference_line(panel, 0.5, "chance")
    name_people(panel, list(rows["participant"]))
    panel.set(ylabel=MEASURES["accuracy"], ylim=(None, 1.01))
    legend_above(drawing)
    how = "Each point is the share of a person's completed trials that they answered correctly."
    return Figure("saccade_accuracy", "Accuracy (the paper's Figure 2A)", how, drawing, rows)


def bias_figure(rows: pd.DataFrame, group: Group | None) -> Figure:
    """`rows` is the table of people."""
    drawing, (panel,) = panels(width_in=_width_in(rows), letters="B")
    known = rows["verdict"] != NO_BELIEF
    for own, colour, label in (
        (rows[known], BLUE, "participant, 95% interval"),
        (rows[~known], GREY, NO_BELIEF),
    ):
        if len(own):
            points_with_bars(panel, own.index, own, "confirmatory", color=colour, label=label)
    if known.any():
        panel.plot(rows["exact_baseline"], "_", color=ORANGE, ms=14, mew=2, label="ideal observer")
    if len(rows) <= MAX_NAMED_PEOPLE:
        for place, row in rows[known].iterrows():
            stars = "*" * np.sum(row["p_value"] < STAR_LEVELS)
            panel.text(place, row["high"], stars, ha="center", va="bottom")
    if group:
        share = group.confirmatory
        panel.axhspan(share.low, share.high, color=SKY, alpha=0.25, lw=0, label=GROUP_LABEL)
    reference_line(panel, 0.5, "no bias")
    name_people(panel, list(rows["participant"]))
    panel.margins(y=0.12)
    panel.set(ylabel=CONFIRMATORY, xlim=(-0.7, len(rows) - 0.3))
    legend_above(drawing, 5)
    how = (
        "Above the dashed line, a person looked more often at the patch that agreed with their "
        "belief; one, two and three stars mark p < 0.05, 0.01 and 0.001 against it."
    )
    return Figure("saccade_bias", "Saccade bias (the paper's Figure 2B)", how, drawing, rows)


def weights_figure(people: list[Person]) -> Figure:
    rows = tables.weights_table(people)
    weights = rows.pivot(index="term", columns="participant", values="weight")
    drawing, (panel,) = panels(letters="C")
    for terms, places, colour, label in (
        (["bias"], [0], BLUE, "intercept"),
        (FOVEATED, [1, 2, 3, 4], BLACK, "foveated"),
        (SKIPPED + LAST_PAIR, [1, 2, 3, 3.93, 4.07], PURPLE, "never foveated"),
    ):
        line = "-" if terms is FOVEATED else ""
        own = weights.loc[terms]
        panel.plot(places, own, f"o{line}", color=colour, mfc="none", lw=0.7, ms=4, alpha=0.45)
        panel.plot(places, own.mean(axis=1), f"o{line}", color=colour, lw=2.5, ms=6, label=label)
    reference_line(panel, 0, "no influence")
    panel.set_xticks(range(5), ["intercept", "1", "2", "3", "4"])
    panel.set(xlabel="Fixation during which the patch was shown", ylabel="Weight (log odds)")
    legend_above(drawing)
    how = (
        "The higher a patch's weight, the more it swayed the answer; open points are people, "
        "filled ones their mean, and the table holds each weight's 95% interval."
    )
    return Figure("saccade_weights", "Choice weights (the paper's Figure 2C)", how, drawing, rows)


def breakdown_figure(people: list[Person]) -> Figure:
    drawing, axes = panels(1, 2, share_y=True)
    splits: list[tuple[str, list[int] | list[str], str]] = [
        ("saccade", list(range(1, SACCADES + 1)), "Saccade number"),
        ("strength", list(STRENGTHS), "Strength of belief (thirds of each person's)"),
    ]
    sources, groups = [], []
    for panel, (by, levels, label) in zip(axes, splits, strict=True):
        own, group = tables.breakdown_tables(people, by, levels)
        sources.append(own)
        lines = own.pivot(index="level", columns="participant", values="confirmatory").loc[levels]
        first, *_ = panel.plot(lines.to_numpy(), ".-", color=SKY, lw=0.8, alpha=0.7)
        first.set_label("participant")
        if len(group):
            groups.append(group)
            places = group["level"].map(levels.index)
            points_with_bars(panel, places, group, "confirmatory", zorder=3, label=GROUP_LABEL)
        reference_line(panel, 0.5, "no bias")
        panel.set_xticks(range(len(levels)), [str(level) for level in levels])
        panel.set_xlabel(label)
    axes[0].set_ylabel(CONFIRMATORY)
    legend_above(drawing)
    how = "A line that rises to the right is a bias that grows within a trial, or with conviction."
    title = "Bias by saccade number and by strength of belief"
    more = {"group": pd.concat(groups)} if groups else {}
    return Figure("saccade_bias_breakdown", title, how, drawing, pd.concat(sources), more)


def coefficients_figure(people: list[Person], group: Group | None) -> Figure:
    rows = tables.coefficients_table(people)
    labels = {tables.EXCESS: "belief, less an ideal observer's", **PREDICTORS}
    names = [name for name in labels if name in set(rows["predictor"])]
    drawing, (panel,) = panels(width_in=PAGE_IN)
    rank = rows.groupby("participant").ngroup()
    places = rows["predictor"].map(names.index) - 0.3 + 0.25 * (rank + 0.5) / len(people)
    panel.plot(places, rows["estimate"], "o", color=SKY, ms=4, label="participant")
    more = {}
    if group:
        estimates = {**group.coefficients, tables.EXCESS: group.excess}
        pooled = pd.DataFrame(
            {"predictor": n, **asdict(each)} for n, each in estimates.items() if each
        )
        places = pooled["predictor"].map(names.index) + 0.05
        points_with_bars(panel, places, pooled, "estimate", label=GROUP_LABEL)
        more["group"] = pooled[["predictor", "estimate", "low", "high"]]
    reference_line(panel, 0, "no effect")
    panel.set_xticks(range(len(names)), [textwrap.fill(labels[name], 18) for name in names])
    panel.set(
        xlabel="What draws the eye", ylabel="Coefficient (log odds)", xlim=(-0.6, len(names) - 0.5)
    )
    legend_above(drawing)
    how = (
        "The verdict is confirmation when the first lies clearly above zero, and reverse when the "
        "belief's own lies clearly below it; the others are habits."
    )
    return Figure("saccade_coefficients", "Belief beside habits", how, drawing, rows, more)


def _width_in(people: pd.DataFrame) -> float | None:
    return PAGE_IN if len(people) > FEW_PEOPLE else None

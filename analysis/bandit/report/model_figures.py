"""Draw the bandit's fitted learning models, for findings.py to place in the report.

These are Figures 2, 3 and 4 (left) of the paper (Tarantola et al., 2021), and the posterior
predictive checks. The CELLS are the four kinds of outcome: chosen or not, by rewarded or not.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from matplotlib.axes import Axes

from gazebias.analysis.bandit.choices import by_side
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.models.paper import PAPER
from gazebias.analysis.bandit.simulation.predictive import BETTER_RECORD, NEXT_CHOICE, PARTS, Checks
from gazebias.analysis.modelling.fitting.draws import pooled
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure
from gazebias.analysis.report.vocabulary import in_words

CELL_LABELS = [in_words(cell).replace(" ", "\n") for cell in CELLS]
# Matplotlib's options for the dot that stands for a participant.
PERSON_DOT: dict[str, Any] = {
    "color": style.GREY,
    "marker": "o",
    "markersize": 3.5,
    "alpha": 0.5,
    "linestyle": "",
}
LONGEST_LABEL = 20
# How the posterior densities of the first and the second fit are drawn.
RIDGE_STYLES: tuple[dict[str, Any], ...] = (
    {"color": style.BLUE, "alpha": 0.5, "linewidth": 0},
    {"facecolor": "none", "edgecolor": style.ORANGE, "linewidth": 1.5},
)


def values_figure(fit: Fit) -> Figure:
    """Draw the values that the first participant learned, beside the true chances if known.

    Their visits follow one another along one axis of answered trials.
    """
    true_rates = by_side(fit.design.choices.table.reindex(columns=["left_p", "right_p"]), "_p")
    rows = fit.trialwise.assign(true_rate=true_rates.ravel()[fit.trialwise.index].astype(float))
    participant = rows.loc[0, "participant"]
    rows = rows[rows["participant"] == participant]
    rows = rows.assign(count=rows.groupby(["visit", "trial"], sort=False).ngroup() + 1)
    labels = {"true_rate": "True chance of a reward", "value": f"Value in {in_words(fit.model)}"}
    columns = [column for column in labels if rows[column].notna().any()]
    figure, axes = style.panels(1, len(columns), share_y=True, width_in=style.PAGE_IN)
    symbols = rows.groupby(["visit", "symbol"], sort=False)
    for panel, column in zip(axes, columns, strict=True):
        for (_, symbol), showings in symbols:
            label = style.shortened(f"Symbol {symbol}", LONGEST_LABEL)
            panel.plot(showings["count"], showings[column], ".-", ms=2, lw=1, label=label)
        panel.set(xlabel="Answered trial", ylabel=labels[column], ylim=(-0.03, 1.03))
    how_to_read = (
        "Each line is one symbol; its value is the reward that the model takes this person to "
        "expect from it."
    )
    if symbols.ngroups <= len(style.SERIES) and rows["visit"].nunique() == 1:
        style.legend_above(figure)
    else:
        how_to_read += f" The table names all {symbols.ngroups} of them."
    return Figure(
        "bandit_values",
        f"What participant {participant} learned, as an example (the paper's Figure 2)",
        how_to_read,
        figure,
        rows[["participant", "visit", "trial", "symbol", *columns]],
    )


def comparison_figure(ranking: pd.DataFrame) -> Figure:
    """Draw how far each model's prediction of left-out choices (ELPD) falls behind the best's."""
    figure, (panel,) = style.panels(width_in=style.PAGE_IN)
    figure.set_figheight(1.1 + 0.2 * len(ranking))
    is_papers = ranking["model"].isin([model.name for model in PAPER])
    # One person's error can only be taken over trials.
    unit = "people" if ranking["difference_se"].notna().all() else "trials"
    errors = ranking["difference_se"].fillna(ranking["difference_se_by_trial"])
    for rows, colour, label in (
        (ranking[is_papers], style.BLUE, "The paper's models"),
        (ranking[~is_papers], style.ORANGE, "Other models"),
    ):
        if not rows.empty:
            error = errors[rows.index]
            panel.errorbar(
                rows["difference"], rows.index, xerr=error, fmt="o", color=colour, label=label
            )
    panel.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    names = (ranking["model"].map(in_words) + ": " + ranking["description"]).str.rstrip(": ")
    panel.set_yticks(ranking.index, [style.shortened(name, 60) for name in names])
    panel.set_xlabel("Predictive fit (ELPD) minus the best model's")
    panel.set_ylim(len(ranking) - 0.5, -0.5)
    style.legend_above(figure)
    return Figure(
        "bandit_model_ranking",
        "How well each model predicts choices (the paper's Figure 3, top)",
        "Further right is better; a bar is one standard error of the difference from the best "
        f"model, over {unit}, and a gap of under two of them is not a clear one.",
        figure,
        ranking[
            ["model", "elpd", "elpd_se", "difference", "difference_se", "difference_se_by_trial"]
        ],
    )


def parameters_figure(fits: Sequence[Fit]) -> Figure:
    """Draw the posterior of each group mean in one or two fits, and the first fit's people."""
    figure, (panel,) = style.panels()
    terms = list(dict.fromkeys(term for fit in fits for term in _group_mean_draws(fit)))
    figure.set_figheight(1.2 + 0.24 * len(terms))
    curves = pd.concat([_densities(fit) for fit in fits], ignore_index=True)
    for fit, ridge_style in zip(fits, RIDGE_STYLES, strict=False):
        for term, curve in curves[curves["model"] == fit.model].groupby("term"):
            row, height = terms.index(term), 0.65 * curve["density"] / curve["density"].max()
            label = style.literal(f"Group mean, {in_words(fit.model)}")
            panel.fill_between(curve["value"], row, row - height, label=label, **ridge_style)
    people = fits[0].people[fits[0].people["term"].isin(terms)]
    rows = _places(people["term"], terms) + 0.2
    panel.plot(people["mean"], rows, label="Participant", **PERSON_DOT)
    panel.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    panel.set_yticks(range(len(terms)), [in_words(term) for term in terms])
    panel.set(xlabel="Value (log odds, unless marked)", ylim=(len(terms) - 0.6, -0.8))
    style.legend_above(figure)
    return Figure(
        "bandit_terms",
        "Estimated parameters (the paper's Figure 3, bottom)",
        "Each ridge shows where a group mean may lie, and the dots are people in "
        f"{in_words(fits[0].model)}. All are as fitted, without the verdict's correction by "
        "simulation, so a ridge that is clear of 0 is no finding. That holds for chosen "
        "\N{MULTIPLICATION SIGN} rewarded too, which the paper takes for the bias. The wide model "
        "centres its predictors, so its first three differ by design.",
        figure,
        curves,
        {"people": people[["participant", "term", "mean"]]},
    )


def rates_figure(model: str, people: pd.DataFrame, group: pd.DataFrame) -> Figure:
    """Draw the four learning rates, and each person's confirmatory against disconfirmatory one.

    `people` has a column for each rate, and `group` a row for each, with its mean, low and high.
    """
    figure, (cells, pairs) = style.panels(1, 2)
    confirms = np.array([chosen == rewarded for chosen, rewarded in CELLS.values()])
    for places, colour, label in (
        (np.flatnonzero(confirms), style.BLUE, "Confirmatory"),
        (np.flatnonzero(~confirms), style.ORANGE, "Disconfirmatory"),
    ):
        bars = group.reindex(CELLS).iloc[places]
        cells.bar(places, bars["mean"], 0.7, color=colour, alpha=0.6, label=label)
        cells.vlines(places, bars["low"], bars["high"], color=style.BLACK, zorder=3)
    places = np.arange(len(CELLS)) + style.spread(len(people), 0.25)[:, None]
    cells.plot(
        places.ravel(), people[list(CELLS)].to_numpy().ravel(), label="Participant", **PERSON_DOT
    )
    cells.set_xticks(range(len(CELLS)), CELL_LABELS)
    cells.set(ylabel="Learning rate", ylim=(0, None))

    top = cells.get_ylim()[1]
    pairs.plot([0, top], [0, top], "--", color=style.BLACK, linewidth=0.8, label="No bias")
    pairs.plot(people["disconfirmatory"], people["confirmatory"], **PERSON_DOT)
    pairs.set(xlabel="Disconfirmatory learning rate", ylabel="Confirmatory learning rate")
    pairs.set(xlim=(0, top), ylim=(0, top))
    style.legend_above(figure)
    return Figure(
        "bandit_learning_rates",
        f"Learning rates in {in_words(model)} (the paper's Figure 4, left)",
        "Bars are the means of people's rates, with their posterior's 95% interval. In B, "
        "a person above the dashed line learned more from confirmatory outcomes.",
        figure,
        group.reset_index(),
        {"people": people},
    )


def checks_figure(checks: Checks) -> Figure:
    """Draw patterns in people's choices, beside what each fitted model would have done."""
    has_next_choice = (checks.group["check"] == NEXT_CHOICE).any()
    figure, axes = style.panels(1, 2 if has_next_choice else 1)
    figure.set_figheight(3.2)
    if has_next_choice:
        after = axes[0]
        _draw_check(after, checks, NEXT_CHOICE, list(CELLS))
        after.set_xticks(range(len(CELLS)), CELL_LABELS)
        after.set(xlabel="A symbol's last showing", ylabel="Share chosen at its next showing")
    curve = axes[-1]
    parts = [str(part + 1) for part in range(PARTS)]
    _draw_check(curve, checks, BETTER_RECORD, parts)
    curve.set_xticks(range(PARTS), parts)
    curve.set(xlabel=f"Part of the visit (of {PARTS})", ylabel="Share choosing the better record")
    style.legend_above(figure, 5 if has_next_choice else 2)
    return Figure(
        "bandit_predictive_checks",
        "Fitted models beside the participants",
        "Each model played everyone's trials again; it passes where its 95% interval crosses "
        "the black line, and the better record is the symbol with the better outcomes so far.",
        figure,
        checks.group,
        {"people": checks.people},
    )


def _draw_check(panel: Axes, checks: Checks, check: str, levels: list[str]) -> None:
    """Draw one check: at each level the people, their mean, and each model's 95% interval."""
    group = checks.group[checks.group["check"] == check]
    people = checks.people[checks.people["check"] == check]
    panel.plot(
        _places(people["level"], levels) - 0.32,
        people["observed"],
        label="Participant",
        **PERSON_DOT,
    )
    observed = group.drop_duplicates("level")
    places = _places(observed["level"], levels)
    panel.hlines(
        observed["observed"], places - 0.4, places + 0.4, style.BLACK, lw=1, label="Observed mean"
    )
    for index, (model, rows) in enumerate(group.groupby("model", sort=False)):
        # The models' bars stand side by side, to the right of the people.
        offset = -0.2 + 0.6 * (index + 0.5) / checks.group["model"].nunique()
        panel.errorbar(
            _places(rows["level"], levels) + offset,
            (rows["high"] + rows["low"]) / 2,
            yerr=(rows["high"] - rows["low"]) / 2,
            fmt="none",
            ecolor=style.SERIES[index % len(style.SERIES)],
            elinewidth=4,
            label=in_words(model),
        )


def _group_mean_draws(fit: Fit) -> dict[str, np.ndarray]:
    """Give the draws of each parameter's group mean, without its changes between levels."""
    draws = zip(fit.design.coefficients, pooled(fit.draws.coefficients).T, strict=True)
    return {name: values for name, values in draws if name in fit.design.model.parameters}


def _densities(fit: Fit) -> pd.DataFrame:
    """Smooth each group mean's draws into a curve, as rows of model, term, value and density."""
    curves = []
    for term, draws in _group_mean_draws(fit).items():
        grid, density, _ = array_stats.kde(draws, grid_len=100, bw="scott")
        columns = {"model": fit.model, "term": term, "value": grid, "density": density}
        curves.append(pd.DataFrame(columns))
    return pd.concat(curves)


def _places(names: pd.Series, order: list[str]) -> np.ndarray:
    """Give each name's position along an axis that has this order."""
    return pd.Index(order).get_indexer(names)

"""Figures of the fitted models: the paper's Figures 2, 3 and 4 (left), and predictive checks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from matplotlib.axes import Axes

from gazebias.analysis.bandit.choices import by_side
from gazebias.analysis.bandit.fitting.draws import pooled
from gazebias.analysis.bandit.fitting.fit import Fit
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.models.paper import PAPER
from gazebias.analysis.bandit.simulation.predictive import BETTER_RECORD, NEXT_CHOICE, PARTS, Checks
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure

CELL_LABELS = [cell.replace("_", "\n") for cell in CELLS]
LEGEND: dict[str, Any] = {"frameon": False, "fontsize": "small", "loc": "outside lower center"}
PEOPLE: dict[str, Any] = {
    "color": style.GREY,
    "marker": "o",
    "markersize": 3.5,
    "alpha": 0.5,
    "linestyle": "",
}
RIDGES: tuple[dict[str, Any], ...] = (
    {"color": style.BLUE, "alpha": 0.5, "linewidth": 0},
    {"facecolor": "none", "edgecolor": style.ORANGE, "linewidth": 1.5},
)


def values_figure(fit: Fit, trialwise: pd.DataFrame) -> Figure:
    """The first participant's first visit, and as many of its symbols as there are colours."""
    true_rates = by_side(fit.design.choices.table.reindex(columns=["left_p", "right_p"]), "_p")
    rows = trialwise.assign(true_rate=true_rates.ravel().astype(float))
    participant, visit = rows.loc[0, ["participant", "visit"]]
    rows = rows[(rows["participant"] == participant) & (rows["visit"] == visit)]
    rows = rows[rows["symbol"].isin(rows["symbol"].unique()[: len(style.SERIES)])]
    labels = {"true_rate": "True chance of a reward", "value": f"Modelled value ({fit.model})"}
    columns = [column for column in labels if rows[column].notna().any()]
    figure, axes = style.panels(1, len(columns), share_y=True)
    symbols = dict(list(rows.groupby("symbol")))
    for panel, column in zip(axes, columns, strict=True):
        lines = [panel.plot(its["trial"], its[column], ".-", ms=2)[0] for its in symbols.values()]
        panel.set(
            xlabel="Trial, as numbered in the table", ylabel=labels[column], ylim=(-0.03, 1.03)
        )
    names = [style.literal(f"Symbol {symbol}") for symbol in symbols]
    figure.legend(lines, names, ncols=4, **LEGEND)
    return Figure(
        "bandit_values",
        f"What participant {participant} learned (the paper's Figure 2)",
        "Each line is one symbol; its value is the reward that the model takes this person to "
        "expect from it.",
        figure,
        rows[["participant", "visit", "trial", "symbol", *columns]],
    )


def comparison_figure(ranking: pd.DataFrame) -> Figure:
    figure, (panel,) = style.panels()
    is_papers = ranking["model"].isin([model.name for model in PAPER])
    kinds = ((True, style.BLUE, "The paper's models"), (False, style.ORANGE, "Other models"))
    # One person's error can only be taken over trials.
    unit = "people" if ranking["difference_se"].notna().all() else "trials"
    errors = ranking["difference_se"].fillna(ranking["difference_se_by_trial"])
    for kind, colour, label in kinds:
        rows = ranking[is_papers == kind]
        if len(rows):
            bars = {"xerr": errors[rows.index], "fmt": "o", "color": colour, "label": label}
            panel.errorbar(rows["difference"], rows.index, **bars)
    panel.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    panel.set_yticks(
        ranking.index,
        (ranking["model"] + ": " + ranking["description"]).str.rstrip(": ").map(style.literal),
        size="small",
    )
    panel.set(xlabel="ELPD minus the best model's (nats)", ylim=(len(ranking) - 0.5, -0.5))
    figure.legend(ncols=2, **LEGEND)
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


def terms_figure(fits: Sequence[Fit]) -> Figure:
    """One ridge for each term and fit, with the first fit's people under it."""
    figure, (panel,) = style.panels(width_in=7.5)
    terms = list(dict.fromkeys(term for fit in fits for term in _overall(fit)))
    figure.set_figheight(1.4 + 0.45 * len(terms))
    curves = pd.concat([_densities(fit) for fit in fits], ignore_index=True)
    for fit, look in zip(fits, RIDGES, strict=False):
        for term, curve in curves[curves["model"] == fit.model].groupby("term"):
            row, height = terms.index(term), 0.65 * curve["density"] / curve["density"].max()
            label = f"Group mean, {fit.model}" if term == terms[0] else None
            panel.fill_between(curve["value"], row, row - height, label=label, **look)
    people = fits[0].people[fits[0].people["term"].isin(terms)]
    rows = _places(people["term"], terms) + 0.14
    panel.plot(people["mean"], rows, label=f"One person, {fits[0].model}", **PEOPLE)
    panel.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    panel.set_yticks(range(len(terms)), terms)
    panel.set(xlabel="Value (logits; natural log for log_tau)", ylim=(len(terms) - 0.6, -0.8))
    figure.legend(ncols=3, **LEGEND)
    points = people[["participant", "term"]].assign(model=fits[0].model, value=people["mean"])
    return Figure(
        "bandit_terms",
        "Estimated terms (the paper's Figure 3, bottom)",
        "Each ridge shows where a group mean may lie; an interaction above 0 is confirmation "
        "bias, a fixation term above 0 is more learning from longer looks, and stickiness above 0 "
        "is a habit of repeating choices.",
        figure,
        pd.concat([curves, points], ignore_index=True),
    )


def rates_figure(model: str, people: pd.DataFrame, group: pd.DataFrame) -> Figure:
    figure, (cells, pairs) = style.panels(1, 2)
    for confirms, colour, label in (
        (1, style.BLUE, "Confirmatory"),
        (0, style.ORANGE, "Disconfirmatory"),
    ):
        places = [place for place, (c, r) in enumerate(CELLS.values()) if (c == r) == confirms]
        bars = group.reindex(CELLS).iloc[places]
        cells.bar(places, bars["mean"], 0.7, yerr=bars["se"], color=colour, alpha=0.6, label=label)
    places = np.arange(len(CELLS)) + _spread(len(people), 0.25)[:, None]
    cells.plot(places.ravel(), people[list(CELLS)].to_numpy().ravel(), label="One person", **PEOPLE)
    cells.set_xticks(range(len(CELLS)), CELL_LABELS)
    cells.set(ylabel="Learning rate (share of the error)", ylim=(0, None))

    top = cells.get_ylim()[1]
    pairs.plot([0, top], [0, top], "--", color=style.BLACK, linewidth=0.8, label="No bias")
    pairs.plot(people["disconfirmatory"], people["confirmatory"], **PEOPLE)
    pairs.set(xlabel="Disconfirmatory learning rate", ylabel="Confirmatory learning rate")
    pairs.set(xlim=(0, top), ylim=(0, top))
    figure.legend(ncols=4, **LEGEND)
    return Figure(
        "bandit_learning_rates",
        f"Learning rates in model {model} (the paper's Figure 4, left)",
        "Bars are group means with standard errors bootstrapped by participant; on the right, "
        "a person above the dashed line learned more from confirmatory outcomes.",
        figure,
        pd.concat([group.reset_index(), people], ignore_index=True),
    )


def checks_figure(checks: Checks) -> Figure:
    figure, (after, curve) = style.panels(1, 2)
    figure.set_figheight(4.2)
    _draw_check(after, checks, NEXT_CHOICE, list(CELLS))
    after.set_xticks(range(len(CELLS)), CELL_LABELS)
    after.set(xlabel="A symbol's last showing", ylabel="Share chosen at its next showing")
    parts = [str(part + 1) for part in range(PARTS)]
    _draw_check(curve, checks, BETTER_RECORD, parts)
    curve.set_xticks(range(PARTS), parts)
    curve.set(xlabel=f"Part of the visit (of {PARTS})", ylabel="Share choosing the better record")
    figure.legend(*after.get_legend_handles_labels(), ncols=5, **LEGEND)
    return Figure(
        "bandit_predictive_checks",
        "Fitted models beside the participants",
        "Each model played everyone's trials again; it passes where its 95% interval crosses "
        "the black line, and the better record is the symbol rewarded more often so far.",
        figure,
        pd.concat([checks.group, checks.people], ignore_index=True),
    )


def _draw_check(panel: Axes, checks: Checks, check: str, levels: list[str]) -> None:
    group, people = (rows[rows["check"] == check] for rows in checks)
    panel.plot(
        _places(people["level"], levels) - 0.32, people["observed"], label="One person", **PEOPLE
    )
    observed = group.drop_duplicates("level")
    places = _places(observed["level"], levels)
    panel.hlines(
        observed["observed"], places - 0.4, places + 0.4, style.BLACK, lw=1, label="Observed mean"
    )
    for index, (model, rows) in enumerate(group.groupby("model", sort=False)):
        middle, half = (rows["high"] + rows["low"]) / 2, (rows["high"] - rows["low"]) / 2
        bars = {"fmt": "none", "ecolor": f"C{index}", "elinewidth": 4, "label": model}
        across = -0.2 + 0.6 * (index + 0.5) / checks.group["model"].nunique()
        panel.errorbar(_places(rows["level"], levels) + across, middle, half, **bars)


def _overall(fit: Fit) -> dict[str, np.ndarray]:
    """The draws of each parameter's group mean, over all levels of the design."""
    draws = zip(fit.design.coefficients, pooled(fit.draws.coefficients).T, strict=True)
    return {name: own for name, own in draws if name in fit.design.model.parameters}


def _densities(fit: Fit) -> pd.DataFrame:
    curves = []
    for term, draws in _overall(fit).items():
        grid, density, _ = array_stats.kde(draws, grid_len=100, bw="scott")
        columns = {"model": fit.model, "term": term, "value": grid, "density": density}
        curves.append(pd.DataFrame(columns))
    return pd.concat(curves)


def _places(names: pd.Series, order: list[str]) -> np.ndarray:
    return pd.Index(order).get_indexer(names)


def _spread(count: int, half_width: float) -> np.ndarray:
    """Even sideways offsets, so that points do not hide each other."""
    return np.linspace(-half_width, half_width, count + 2)[1:-1]

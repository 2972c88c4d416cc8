"""The report's part "The active-sensing observer": the paper's model, fitted to each person.

It draws the paper's Figures 3B to 3D with the lab's people in them, then each person's posterior
and parameters, and says which account of their saccades the data favour (fitting/posterior.py).
The figures rest on a *surface*: a table of the observer's accuracy and confirmatory share at each
peripheral noise and number of cognitive samples (fitting/predictions.py). A person's *iso-contour*
joins the observers on it who would score what that person did.
"""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report.blocks import Block, Figure, Heading, Paragraph, Table
from gazebias.analysis.report.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    PAGE_IN,
    SERIES,
    VERMILION,
    legend_above,
    panels,
)
from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.saccade.fitting.likelihood import N_COGNITIVE, SIGMAS, Likelihoods
from gazebias.analysis.saccade.fitting.posterior import ACCOUNTS, CANNOT_TELL, DECISIVE_BAYES_FACTOR
from gazebias.analysis.saccade.fitting.predictions import FitSummary, surface
from gazebias.analysis.saccade.report.drawing import (
    CONFIRMATORY,
    MEASURES,
    SAMPLES_LABEL,
    SIGMA_LABEL,
    draw_map,
    map_axes,
    map_values,
    name_people,
    plain_log_ticks,
    points_with_bars,
    reference_line,
    short_name,
)
from gazebias.analysis.saccade.verdict.accounts import GroupAccounts

METHOD = (
    "Five accounts of each person's saccades are compared: the paper's sampling observer, the "
    "ideal observer, an ideal observer who misjudges the match probability, random saccades, and a "
    "habit that depends only on the foveated orientation. "
    f"An account is ruled out when another makes the data {DECISIVE_BAYES_FACTOR} times as likely. "
    "With many cognitive samples or a poor periphery they all behave nearly alike."
)
ACCOUNT_NAMES = {
    "sampling": "the sampling observer",
    "exact": "the ideal observer",
    "misjudging": "an ideal observer who misjudges the match probability",
    "random": "random saccades",
    "habit": "a habit",
}
PARAMETER_LABELS = {
    "sigma_periphery": "Peripheral noise (SD)",
    "n_cognitive": "Cognitive samples",
    "lapse": "Lapse (share)",
}
# The three example observers' numbers of cognitive samples, and the marker of each.
EXAMPLE_MARKERS = {1: "o", 3: "s", 100: "^"}
CONTOUR_COLOURS = {"accuracy": GREEN, "confirmatory": VERMILION}
CONTOUR_LABELS = {"accuracy": "same accuracy", "confirmatory": "same bias"}
PANELS_IN_A_ROW = 4
MAX_PERSON_PANELS = 24
# A line style and a colour for each person, as long as they can be told apart.
LINE_LOOKS = list(itertools.product(["-", "--"], SERIES[:6]))
# Pale, so that the people's coloured lines stand out.
BACKDROP = LinearSegmentedColormap.from_list("backdrop", ["white", GREY])


def observer_blocks(
    fits: Sequence[FitSummary], accounts: GroupAccounts, tables: Likelihoods, n_sensory: int
) -> list[Block]:
    """Make this part of the section, from the fits and the tables that they were made with."""
    if not fits:
        return []
    group_surface = surface(fits, tables, n_sensory)
    examples = _example_observers(group_surface, fits)
    title = (
        "Bayes factors for the sampling observer (log10: above 1 favours it, below -1 the rival)"
    )
    blocks: list[Block] = [
        Heading("The active-sensing observer"),
        Paragraph(f"{METHOD} {_accounts_finding(fits)}"),
        *_group_blocks(accounts),
        _examples_figure(examples, fits),
        _maps_figure(group_surface, examples, fits),
        Heading("Each person's observer", folded=True),
        _contours_figure(fits, tables, n_sensory),
        _parameters_figure(fits),
        Table("saccade_model_comparison", title, _accounts_table(fits)),
    ]
    misfits = [summary.person.name for summary in fits if summary.misfits]
    if misfits:
        text = (
            "The fitted observer does not reproduce the accuracy or the bias of "
            f"{listed(misfits)}, so read their parameters as the nearest observer, not as a "
            "description."
        )
        blocks.append(Paragraph(text, is_caution=True))
    return blocks


def _accounts_finding(fits: Sequence[FitSummary]) -> str:
    """Say for how many people each account is the only one left standing."""
    counts = Counter(summary.fit.account for summary in fits)
    unclear = counts.pop(CANNOT_TELL, 0)
    winners = [f"{ACCOUNT_NAMES[name]} for {count}" for name, count in counts.most_common()]
    if not winners:
        return "The fits cannot tell the observers apart for anyone."
    favoured = f"{' and '.join(winners)} of {counted(len(fits), 'person')}"
    text = f"Of the accounts compared, the data favour {favoured}"
    return f"{text}; for {unclear} they cannot tell the observers apart." if unclear else f"{text}."


def _group_blocks(accounts: GroupAccounts) -> list[Block]:
    """Compare the accounts over the group, if there is one."""
    if len(accounts.fits) < 2:
        return []
    standing = listed(ACCOUNT_NAMES[name] for name in accounts.plausible)
    text = (
        "Over the group, people's log Bayes factors are summed, and an account is ruled out only "
        f"if the sum's 95% interval over people also excludes 0. That leaves {standing}. This "
        "takes one account to hold for everyone, and none of them has both a bias and a habit."
    )
    rows = pd.DataFrame(
        {
            "rival": rival,
            **accounts.log10_bayes_factor("sampling", rival).as_dict("log10_bayes_factor"),
            "ruled_out": rival not in accounts.plausible,
        }
        for rival in ACCOUNTS
        if rival != "sampling"
    )
    title = "The group's Bayes factors for the sampling observer (log10, with 95% intervals)"
    return [Paragraph(text), Table("saccade_group_accounts", title, rows)]


def _accounts_table(fits: Sequence[FitSummary]) -> pd.DataFrame:
    """Tabulate each person's log10 Bayes factors for the sampling observer against each rival."""
    rows = []
    for summary in fits:
        log_evidence = summary.fit.log_evidence
        bayes_factors = {
            f"against_{rival}": (log_evidence["sampling"] - log_evidence[rival]) / np.log(10)
            for rival in log_evidence
            if rival != "sampling"
        }
        rows.append(
            {
                "participant": summary.person.name,
                **bayes_factors,
                "account": summary.fit.account,
                "not_ruled_out": ", ".join(summary.fit.plausible_accounts),
                "misjudgement": summary.fit.misjudgement,
                "predicted_accuracy": summary.predicted_accuracy,
                "predicted_confirmatory": summary.predicted_confirmatory,
                "misfits": summary.misfits,
            }
        )
    return pd.DataFrame(rows)


def _example_observers(grid: pd.DataFrame, fits: Sequence[FitSummary]) -> pd.DataFrame:
    """Pick from a surface the three example observers, at the people's median peripheral noise."""
    sigma = np.median([summary.fit.intervals["sigma_periphery"].median for summary in fits])
    nearest = SIGMAS[np.abs(np.log(SIGMAS / sigma)).argmin()]
    is_example = grid["sigma_periphery"].eq(nearest) & grid["n_cognitive"].isin(EXAMPLE_MARKERS)
    return grid[is_example].reset_index(drop=True)


def _examples_figure(examples: pd.DataFrame, fits: Sequence[FitSummary]) -> Figure:
    """Draw the example observers' shares as bars from a half, with the people's beside them."""
    people = pd.DataFrame(
        {"participant": summary.person.name, "confirmatory": summary.person.confirmatory.share}
        for summary in fits
    )
    drawing, (panel,) = panels()
    heights = examples["confirmatory"] - 0.5
    panel.bar(examples.index, heights, 0.55, bottom=0.5, color=GREY, label="simulated observer")
    places = len(examples) + np.linspace(-0.2, 0.2, len(people) + 2)[1:-1]
    panel.plot(places, people["confirmatory"], "o", color=BLUE, ms=5, label="participant")
    reference_line(panel, 0.5, "no bias")
    labels = [f"{row.n_cognitive} / {row.n_sensory}" for row in examples.itertuples()]
    panel.set_xticks(range(len(examples) + 1), [*labels, "people"])
    panel.use_sticky_edges = False
    panel.set(xlabel=SAMPLES_LABEL, ylabel=CONFIRMATORY)
    legend_above(drawing)
    how = (
        "Compare the people with three observers who differ only in their samples and have the "
        f"people's median peripheral noise ({examples['sigma_periphery'][0]:.2f}) and lapse."
    )
    title = "Three simulated observers (the paper's Figure 3B)"
    return Figure("saccade_example_observers", title, how, drawing, examples, {"people": people})


def _maps_figure(grid: pd.DataFrame, examples: pd.DataFrame, fits: Sequence[FitSummary]) -> Figure:
    """Draw the group's surface for both measures, with everyone's iso-contour and the examples."""
    drawing, axes = panels(1, 2, letters="CD")
    drawing.set_figheight(3.6)
    are_named = len(fits) <= len(LINE_LOOKS)
    looks = LINE_LOOKS if are_named else LINE_LOOKS[:1] * len(fits)
    for panel, measure in zip(axes, MEASURES, strict=True):
        draw_map(panel, grid, measure, BACKDROP)
        for summary, (style, colour) in zip(fits, looks, strict=False):
            # The space keeps matplotlib from hiding a name that starts with an underscore.
            label = f" {short_name(summary.person.name)}" if are_named else "participant"
            panel.plot([], [], color=colour, linestyle=style, label=label)
            share = _observed(summary, measure).mean
            _draw_contours(panel, grid, measure, [share], colour, style, width=1.3)
        for row in examples.itertuples():
            point = row.sigma_periphery, row.n_cognitive / row.n_sensory
            label = f"observer {row.n_cognitive} / {row.n_sensory}"
            marker = EXAMPLE_MARKERS[row.n_cognitive]
            panel.plot(*point, marker, color=BLACK, zorder=3, clip_on=False, label=label)
    legend_above(drawing, 5)
    how = (
        "Each line joins the observers who would score what one person did, and a person whose "
        "score no observer reaches has no line; the observers have the people's median lapse "
        f"({grid['lapse'][0]:.2f}) and are judged by their mean weights."
    )
    title = "Accuracy and bias of the observer (the paper's Figures 3C and 3D)"
    return Figure("saccade_observer_maps", title, how, drawing, grid)


def _contours_figure(fits: Sequence[FitSummary], tables: Likelihoods, n_sensory: int) -> Figure:
    """Draw a panel for each person, on a surface at their own lapse and weights."""
    shown = fits[:MAX_PERSON_PANELS]
    panel_columns = min(len(shown), PANELS_IN_A_ROW)
    panel_rows = math.ceil(len(shown) / panel_columns)
    drawing, axes = panels(panel_rows, panel_columns, letters="")
    drawing.set_figheight(1 + 1.4 * panel_rows)
    grids = []
    for panel, summary in zip(axes, shown, strict=False):
        # Summed over the lapse, the posterior has a value for each row of a surface.
        posterior = summary.fit.posterior.sum(axis=2).ravel()
        grid = surface([summary], tables, n_sensory)
        grid = grid.assign(posterior=posterior, participant=summary.person.name)
        grids.append(grid)
        shades = np.linspace(0.05, 1, 8) * posterior.max()
        panel.contourf(*map_values(grid, "posterior"), levels=shades, cmap="Blues", vmin=-shades[2])
        for measure, colour in CONTOUR_COLOURS.items():
            share = _observed(summary, measure)
            # The 68% limits are about half as far from the share as the 95% ones.
            limits = [(share.mean + share.low) / 2, (share.mean + share.high) / 2]
            panel.plot([], [], color=colour, label=CONTOUR_LABELS[measure])
            _draw_contours(panel, grid, measure, [share.mean], colour, "-", width=1.6)
            _draw_contours(panel, grid, measure, limits, colour, "--", width=0.8)
        map_axes(panel)
        panel.set(title=short_name(summary.person.name), xlabel="", ylabel="")
    for unused_panel in axes[len(shown) :]:
        unused_panel.remove()
    axes[0].fill([], [], color=BLUE, label="posterior (darker is likelier)")
    drawing.supxlabel(SIGMA_LABEL, fontsize="medium")
    drawing.supylabel(SAMPLES_LABEL, fontsize="medium")
    legend_above(drawing, 3)
    how = (
        "Solid lines are a person's iso-contours at their own lapse, dashed ones their 68% "
        "limits, and the shading is the fit to all of their saccades and answers"
    )
    if len(shown) < len(fits):
        how += f"; these are the first {len(shown)} of {len(fits)} people"
    title = "Each person's iso-contours and posterior"
    return Figure("saccade_contours", title, f"{how}.", drawing, pd.concat(grids))


def _parameters_figure(fits: Sequence[FitSummary]) -> Figure:
    """Draw a panel for each parameter, with every person's median and interval."""
    rows = pd.DataFrame(
        {"participant": summary.person.name, "parameter": name, **fitted.as_dict("median")}
        for summary in fits
        for name, fitted in summary.fit.intervals.items()
    )
    drawing, axes = panels(len(PARAMETER_LABELS), width_in=PAGE_IN)
    drawing.set_figheight(4.6)
    for panel, (name, label) in zip(axes, PARAMETER_LABELS.items(), strict=True):
        fitted = rows[rows["parameter"] == name]
        points_with_bars(panel, range(len(fits)), fitted, "median", BLUE, "median, 90% interval")
        panel.set(ylabel=label, xticks=[], xlim=(-0.7, len(fits) - 0.3))
    noise_panel, samples_panel, lapse_panel = axes
    for panel, grid_values in ((noise_panel, SIGMAS), (samples_panel, N_COGNITIVE)):
        panel.set(yscale="log", ylim=(grid_values.min() * 0.8, grid_values.max() / 0.8))
        plain_log_ticks(panel.yaxis)
    lapse_panel.set_ylim(bottom=0)
    name_people(lapse_panel, [summary.person.name for summary in fits])
    legend_above(drawing)
    how = "A bar that fills most of its panel is a parameter which the data did not settle."
    return Figure("saccade_fits", "The sampling observer's parameters", how, drawing, rows)


def _observed(summary: FitSummary, measure: str) -> Estimate:
    """Return what a person scored on one of MEASURES."""
    person = summary.person
    return (person.accuracy if measure == "accuracy" else person.confirmatory).estimate


def _draw_contours(
    panel: Axes,
    grid: pd.DataFrame,
    measure: str,
    levels: Sequence[float],
    colour: str,
    style: str,
    width: float,
) -> None:
    """Draw the iso-contours of those levels that some observer on the surface reaches."""
    reached = [level for level in levels if grid[measure].min() < level < grid[measure].max()]
    if reached:
        values = map_values(grid, measure)
        panel.contour(*values, levels=reached, colors=colour, linestyles=style, linewidths=width)

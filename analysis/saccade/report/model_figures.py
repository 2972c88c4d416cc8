"""The paper's Figures 3B to 3D with the lab's people in them, and each person's posterior."""

import itertools
import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from gazebias.analysis.report.blocks import Figure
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
from gazebias.analysis.saccade.behaviour.shares import Share
from gazebias.analysis.saccade.fitting.likelihood import N_COGNITIVE, SIGMAS
from gazebias.analysis.saccade.fitting.summary import FitSummary
from gazebias.analysis.saccade.report import tables
from gazebias.analysis.saccade.report.drawing import (
    CONFIRMATORY,
    MEASURES,
    SAMPLES_LABEL,
    SIGMA_LABEL,
    as_sheet,
    draw_map,
    map_axes,
    name_people,
    plain_log_ticks,
    points_with_bars,
    reference_line,
    short_name,
)

EXAMPLE_MARKERS = {1: "o", 3: "s", 100: "^"}
CONTOUR_COLOURS = {"accuracy": GREEN, "confirmatory": VERMILION}
CONTOUR_LABELS = {"accuracy": "same accuracy", "confirmatory": "same bias"}
PANELS_IN_A_ROW = 4
MAX_PERSON_PANELS = 24
LINE_LOOKS = list(itertools.product(["-", "--"], SERIES[:6]))
# Pale, so that the people's coloured lines stand out.
BACKDROP = LinearSegmentedColormap.from_list("backdrop", ["white", GREY])


def example_observers(surface: pd.DataFrame, fits: list[FitSummary]) -> pd.DataFrame:
    """Three observers with the people's median peripheral noise."""
    sigma = np.median([each.fit.intervals["sigma_periphery"].median for each in fits])
    nearest = SIGMAS[np.abs(np.log(SIGMAS / sigma)).argmin()]
    chosen = surface["sigma_periphery"].eq(nearest) & surface["n_cognitive"].isin(EXAMPLE_MARKERS)
    return surface[chosen].reset_index(drop=True)


def examples_figure(examples: pd.DataFrame, fits: list[FitSummary]) -> Figure:
    drawing, (panel,) = panels(letters="B")
    heights = examples["confirmatory"] - 0.5
    panel.bar(examples.index, heights, 0.55, bottom=0.5, color=GREY, label="simulated observer")
    shares = [each.person.confirmatory.share for each in fits]
    places = len(examples) + np.linspace(-0.2, 0.2, len(shares) + 2)[1:-1]
    panel.plot(places, shares, "o", color=BLUE, ms=5, label="participant")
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
    people = pd.DataFrame({"participant": [f.person.name for f in fits], "confirmatory": shares})
    return Figure("saccade_example_observers", title, how, drawing, examples, {"people": people})


def maps_figure(surface: pd.DataFrame, examples: pd.DataFrame, fits: list[FitSummary]) -> Figure:
    drawing, axes = panels(1, 2, letters="CD")
    drawing.set_figheight(3.6)
    for panel, measure in zip(axes, MEASURES, strict=True):
        draw_map(panel, surface, measure, BACKDROP)
        _draw_everyone(panel, surface, measure, fits)
        for row in examples.itertuples():
            point = row.sigma_periphery, row.n_cognitive / row.n_sensory
            label = f"observer {row.n_cognitive} / {row.n_sensory}"
            marker = EXAMPLE_MARKERS[row.n_cognitive]
            panel.plot(*point, marker, color=BLACK, zorder=3, clip_on=False, label=label)
    legend_above(drawing, 5)
    how = (
        "Each line joins the observers who would score what one person did, and a person whose "
        "score no observer reaches has no line; the observers have the people's median lapse "
        f"({surface['lapse'][0]:.2f}) and are judged by their mean weights."
    )
    title = "Accuracy and bias of the observer (the paper's Figures 3C and 3D)"
    return Figure("saccade_observer_maps", title, how, drawing, surface)


def contours_figure(surfaces: dict[str, pd.DataFrame], fits: list[FitSummary]) -> Figure:
    """`surfaces` holds the surface of each person who is shown, at their own lapse and weights."""
    shown = [each for each in fits if each.person.name in surfaces]
    columns = min(len(shown), PANELS_IN_A_ROW)
    lines = math.ceil(len(shown) / columns)
    drawing, axes = panels(lines, columns, letters="")
    drawing.set_figheight(1 + 1.4 * lines)
    sources = []
    for panel, each in zip(axes, shown, strict=False):
        posterior = each.fit.posterior.sum(axis=2).ravel()
        own = surfaces[each.person.name].assign(posterior=posterior, participant=each.person.name)
        sources.append(own)
        shades = np.linspace(0.05, 1, 8) * posterior.max()
        panel.contourf(*as_sheet(own, "posterior"), levels=shades, cmap="Blues", vmin=-shades[2])
        for measure, colour in CONTOUR_COLOURS.items():
            _draw_band(panel, own, measure, getattr(each.person, measure), colour)
        map_axes(panel)
        panel.set(title=short_name(each.person.name), xlabel="", ylabel="")
    for panel in axes[len(shown) :]:
        panel.remove()
    axes[0].fill([], [], color=BLUE, label="posterior (darker is likelier)")
    drawing.supxlabel(SIGMA_LABEL, fontsize="medium")
    drawing.supylabel(SAMPLES_LABEL, fontsize="medium")
    legend_above(drawing, 3)
    how = (
        "Solid lines are a person's iso-contours at their own lapse, dashed ones their 68% "
        "limits, and the shading is the fit to all of their saccades and answers"
        + (
            f"; these are the first {len(shown)} of {len(fits)} people."
            if len(shown) < len(fits)
            else "."
        )
    )
    title = "Each person's iso-contours and posterior"
    return Figure("saccade_contours", title, how, drawing, pd.concat(sources))


def parameters_figure(fits: list[FitSummary]) -> Figure:
    rows = tables.parameters_table(fits)
    labels = ["Peripheral noise (SD)", "Cognitive samples", "Lapse (share)"]
    drawing, axes = panels(len(labels), width_in=PAGE_IN)
    drawing.set_figheight(4.6)
    for panel, label, (_, own) in zip(
        axes, labels, rows.groupby("parameter", sort=False), strict=True
    ):
        places = range(len(own))
        points_with_bars(panel, places, own, "median", color=BLUE, label="median, 90% interval")
        panel.set(ylabel=label, xticks=[], xlim=(-0.7, len(own) - 0.3))
    for panel, values in zip(axes, (SIGMAS, N_COGNITIVE), strict=False):
        panel.set(yscale="log", ylim=(values[0] * 0.8, values[-1] / 0.8))
        plain_log_ticks(panel.yaxis)
    axes[-1].set_ylim(bottom=0)
    name_people(axes[-1], [each.person.name for each in fits])
    legend_above(drawing)
    how = "A bar that fills most of its panel is a parameter which the data did not settle."
    return Figure("saccade_fits", "The sampling observer's parameters", how, drawing, rows)


def _draw_everyone(panel: Axes, grid: pd.DataFrame, measure: str, fits: list[FitSummary]) -> None:
    sheet = as_sheet(grid, measure)
    named = len(fits) <= len(LINE_LOOKS)
    for each, (style, colour) in zip(
        fits, itertools.cycle(LINE_LOOKS if named else LINE_LOOKS[:1])
    ):
        # The space keeps matplotlib from hiding a name that starts with an underscore.
        label = f" {short_name(each.person.name)}" if named else "participant"
        panel.plot([], [], color=colour, linestyle=style, label=label)
        if levels := _within(grid[measure], [getattr(each.person, measure).share]):
            panel.contour(*sheet, levels=levels, colors=colour, linestyles=style, linewidths=1.3)


def _draw_band(panel: Axes, grid: pd.DataFrame, measure: str, seen: Share, colour: str) -> None:
    # The 68% limits are about half as far from the share as the 95% ones.
    limits = [(seen.share + end) / 2 for end in (seen.low, seen.high)]
    panel.plot([], [], color=colour, label=CONTOUR_LABELS[measure])
    for wanted, style, width in (([seen.share], "-", 1.6), (limits, "--", 0.8)):
        if levels := _within(grid[measure], wanted):
            sheet = as_sheet(grid, measure)
            panel.contour(*sheet, levels=levels, colors=colour, linestyles=style, linewidths=width)


def _within(values: pd.Series, levels: list[float]) -> list[float]:
    return [level for level in levels if values.min() < level < values.max()]

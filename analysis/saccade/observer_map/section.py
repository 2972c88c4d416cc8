"""The report of `gazebias observer`: how the paper's observer behaves, with no data needed.

It has two figures. One maps accuracy and the share of confirmatory saccades over peripheral noise
and the number of cognitive samples, as the paper's Figures 3C and 3D do. The other follows five
telling combinations of sample counts over the same noise. grid.py simulates both.
"""

from dataclasses import asdict

import pandas as pd

from gazebias.analysis.report.blocks import Figure, Paragraph, Section
from gazebias.analysis.report.style import BLACK, SERIES, legend_above, panels
from gazebias.analysis.saccade.columns import TrialDesign
from gazebias.analysis.saccade.observer_map.grid import (
    MOST_COGNITIVE_SAMPLES,
    MapSettings,
    default_axes,
    simulate_grid,
)
from gazebias.analysis.saccade.report.drawing import (
    MEASURES,
    SIGMA_LABEL,
    draw_map,
    plain_log_ticks,
    reference_line,
)
from gazebias.sessions.progress import Progress, silent

MANY = MOST_COGNITIVE_SAMPLES
# The second figure's observers, by n_sensory and then n_cognitive. None is the exact computation.
CASES: dict[int | None, dict[int | None, str]] = {
    None: {None: "exact"},
    MANY: {1: "few cognitive samples", MANY: "equal, many"},
    1: {1: "equal, one", MANY: "reversed"},
}


def observer_section(
    size: int, n_sensory: int, settings: MapSettings, *, progress: Progress = silent
) -> Section:
    """Simulate a map of size x size observers with `n_sensory` samples, and the CASES."""
    sigmas, n_cognitive = default_axes(size)
    grid = simulate_grid(sigmas, n_sensory, n_cognitive, settings, progress=progress)
    parts = []
    for sensory_samples, names in CASES.items():
        rows = simulate_grid(sigmas, sensory_samples, list(names), settings, progress=progress)
        parts.append(rows.assign(case=list(names.values()) * size))
    cases = pd.concat(parts, ignore_index=True)
    ranges = cases.groupby("case", sort=False)["confirmatory"].agg(["min", "max"])
    design = TrialDesign(settings.match_probability, settings.saccades, settings.prior_validity)
    method = (
        f"Each of the {size} x {size} cells plays {settings.trials:,} trials, with "
        f"{design.in_words()}. A saccade between two different patches is confirmatory if it goes "
        "to the one that agrees with the observer's own belief before that pair."
    )
    results = {**asdict(settings), "size": size, "confirmatory": ranges.to_dict("index")}
    return Section(
        "Active-sensing observer",
        blocks=[Paragraph(method), _map_figure(grid), _cases_figure(cases)],
        headlines=[_headline(ranges)],
        results={"observer": results},
    )


def _headline(ranges: pd.DataFrame) -> str:
    """Word each case's lowest and highest share, which are the columns of `ranges`."""
    spans = [f"{case} {low:.1%} to {high:.1%}" for case, low, high in ranges.itertuples()]
    return f"Confirmatory saccades over the range of peripheral noise: {'; '.join(spans)}."


def _map_figure(grid: pd.DataFrame) -> Figure:
    """Draw the two measures as filled contours over the grid."""
    drawing, axes = panels(1, 2, letters="CD")
    for panel, measure in zip(axes, MEASURES, strict=True):
        draw_map(panel, grid, measure)
    how = (
        "Colour that changes from left to right depends on the periphery, and from bottom to top "
        "on the samples; horizontal bands are real, as few samples express only some beliefs."
    )
    title = "Accuracy and bias (the paper's Figures 3C and 3D)"
    return Figure("observer_grid", title, how, drawing, grid)


def _cases_figure(cases: pd.DataFrame) -> Figure:
    """Draw the two measures against peripheral noise, with a line for each case."""
    drawing, axes = panels(1, 2)
    drawing.set_figheight(3.2)
    for panel, (measure, label) in zip(axes, MEASURES.items(), strict=True):
        groups = cases.groupby("case", sort=False)
        for colour, (case, rows) in zip((BLACK, *SERIES), groups, strict=False):
            sensory, cognitive = rows[["n_sensory", "n_cognitive"]].iloc[0]
            counts = "" if pd.isna(sensory) else f" ({sensory} sensory, {cognitive} cognitive)"
            panel.plot(rows["sigma_periphery"], rows[measure], color=colour, label=case + counts)
        panel.set(xscale="log", xlabel=SIGMA_LABEL, ylabel=label)
        plain_log_ticks(panel.xaxis)
    reference_line(axes[-1], 0.5, "no bias")
    legend_above(drawing, 3)
    how = "A line above the dashed one is a confirmation bias, and a line below it the opposite."
    return Figure("observer_cases", "The exact, equal and reversed cases", how, drawing, cases)

"""Put contrasts and interactions into the report, for either task: a figure each, and tables.

A contrast (contrast.py) is the bias at each level of a column such as group, with the "changes"
between those levels. For a numeric column, a "score", the one change is a slope. An interaction
(interaction.py) has the "cells" of two columns. sentences.py words both. This module also draws the
small figure that stands beside a task's findings at the top of the report.
"""

from collections.abc import Sequence
from itertools import combinations, cycle
from textwrap import fill
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.contrasts.contrast import Contrast, level_values
from gazebias.analysis.contrasts.interaction import Interaction
from gazebias.analysis.contrasts.sentences import (
    FORCED_LEVELS,
    cell_in_words,
    cells_in_rows,
    count_tests,
    headlines_of,
    level_in_words,
)
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import columns_in_words, file_word

LONGEST_LABEL = 22
# The first figure has a row for each cell only while there are no more than this.
MOST_CELLS_IN_SUMMARY = 6
ADJUSTMENT = (
    "All columns are in one model. A level's estimate is adjusted for the other columns: it is "
    "what the model expects had everyone been at that level, with the other columns as they were. "
    "Where those are categories, it is an average of the level's cells."
)
INTERACTION = (
    "An interaction is a difference of differences: (b - a) x (d - c) is the change from a to b at "
    "level d, minus the same change at level c. Where there is one, read the cells, since each "
    "column's own difference is then an average of unlike changes."
)


class BiasWording(NamedTuple):
    """How a task speaks of its bias.

    `task` starts the names of the files, `label` goes on an axis, `unbiased` is the value that
    means no bias, and `noun` is what sentences call it.
    """

    task: str
    label: str
    unbiased: float
    noun: str = "bias"


def contrasts_part(
    contrasts: Sequence[Contrast], wording: BiasWording, interactions: Sequence[Interaction] = ()
) -> Section:
    """Report every contrast and interaction. The caller puts the results under its task's name."""
    comparisons: list[Contrast | Interaction] = [*interactions, *contrasts]
    results = {
        "by": {contrast.name: contrast.results for contrast in contrasts},
        "interactions": {interaction.name: interaction.results for interaction in interactions},
        "comparison_tests": count_tests(comparisons),
    }
    part = Section("Comparisons", results=results)
    if not contrasts:
        return part
    part.headlines = headlines_of(contrasts, interactions, wording.noun)
    part.blocks.append(Heading("Comparisons"))
    if len(contrasts) > 1:
        part.blocks.append(Paragraph(ADJUSTMENT + _interactions_left_out(contrasts, interactions)))
    if interactions:
        part.blocks.append(Paragraph(INTERACTION))
    for number, interaction in enumerate(interactions, start=1):
        part.blocks.append(_interaction_figure(interaction, wording, number))
    for number, contrast in enumerate(contrasts, start=1):
        part.blocks.append(_contrast_figure(contrast, wording, number))
    if interactions:
        title = f"The {wording.noun} in each cell, with 95% intervals"
        cells = pd.concat(map(_cells_table, interactions), ignore_index=True)
        part.blocks.append(Table(f"{wording.task}_interactions", title, cells))
    changes = pd.DataFrame(
        {
            "column": comparison.name,
            "comparison": name,
            **change.as_dict(),
            "found": comparison.is_found(name),
        }
        for comparison in comparisons
        for name, change in comparison.changes.items()
    )
    title = f"Every test of a change in the {wording.noun}, with 95% intervals"
    part.blocks.append(Table(f"{wording.task}_contrasts", title, changes))
    return part


def _interactions_left_out(
    contrasts: Sequence[Contrast], interactions: Sequence[Interaction]
) -> str:
    """Name the pairs of columns whose effects the model takes to add up, if there are any."""
    fitted = {frozenset(interaction.crossing) for interaction in interactions}
    pairs = [
        f"{first.name} with {second.name}"
        for first, second in combinations(contrasts, 2)
        if {first.factor, second.factor} not in fitted
    ]
    if not pairs:
        return ""
    return (
        f" The model has no interaction of {', or of '.join(pairs)}, so it takes the one's effect "
        'to be the same whatever the other. A formula, as in --by "a * b", asks for one, which '
        "needs data in every cell."
    )


def _cells_table(interaction: Interaction) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "column": interaction.name,
            "level": cell.name,
            "participants": interaction.sizes[cell],
            **bias.as_dict(),
        }
        for cell, bias in interaction.cells.items()
    )


class SummaryRow(NamedTuple):
    """One row of the summary figure: a group's bias, and the biases of its people."""

    name: str
    bias: Estimate
    people: pd.Series


def summary_figure(
    wording: BiasWording,
    overall: Estimate,
    people: pd.DataFrame,
    contrasts: Sequence[Contrast],
    interactions: Sequence[Interaction] = (),
) -> Figure:
    """Draw the bias of everyone together, and under it the bias at each level and in each cell.

    `people` has each person's overall bias, in the columns participant and bias.
    """
    rows = [SummaryRow("All", overall, people["bias"])]
    for contrast in contrasts:
        for level, bias in contrast.levels.items():
            at_level = contrast.people[contrast.people["level"] == level]
            if not contrast.factor.is_within and len(set(contrast.measures.values())) < 2:
                # All of such a person's trials are at this level, so they keep their one number.
                at_level = people[people["participant"].isin(at_level["participant"])]
            rows.append(SummaryRow(level_in_words(contrast.factor, level), bias, at_level["bias"]))
    if sum(len(interaction.cells) for interaction in interactions) <= MOST_CELLS_IN_SUMMARY:
        rows += [
            SummaryRow(cell_in_words(interaction, cell), bias, pd.Series(dtype=float))
            for interaction in interactions
            for cell, bias in interaction.cells.items()
        ]
    how_to_read = "A bar is a 95% interval."
    if any(contrast.factor.is_within for contrast in contrasts):
        how_to_read += (
            " Where a person met several levels, their dot is the model's estimate for that one."
        )

    drawing, (panel,) = style.panels(width_in=style.COLUMN_IN)
    drawing.set_figheight(max(1.5, 0.85 + 0.26 * len(rows)))
    for y, row in enumerate(rows):
        if len(people) > 1:
            under_bar = y + 0.28 + style.spread(len(row.people), 0.1)
            panel.plot(
                row.people, under_bar, "o", color=style.GREY, ms=3, mew=0, label="participant"
            )
        panel.plot([row.bias.low, row.bias.high], [y, y], color=style.BLUE, linewidth=2.5)
        panel.plot(row.bias.mean, y, "o", color=style.BLUE, label="estimate")
    panel.axvline(wording.unbiased, color=style.BLACK, lw=0.8, ls="--", zorder=0, label="no bias")
    labels = [style.shortened(row.name[0].upper() + row.name[1:], LONGEST_LABEL) for row in rows]
    panel.set_yticks(range(len(rows)), labels if contrasts else [""])
    panel.set_ylim(len(rows) - 0.4, -0.5)
    panel.spines["left"].set_visible(False)
    panel.tick_params(left=False)
    panel.locator_params("x", nbins=4)
    drawing.supxlabel(wording.label)
    style.legend_above(drawing)
    return Figure(
        f"{wording.task}_summary",
        f"The {wording.noun}",
        how_to_read,
        drawing,
        pd.DataFrame({"level": row.name, **row.bias.as_dict()} for row in rows),
        {"people": people},
    )


def _contrast_figure(contrast: Contrast, wording: BiasWording, number: int) -> Figure:
    """Draw the bias against one factor. `number` names the file if the factor's name cannot."""
    factor, people = contrast.factor, contrast.people
    levels = pd.DataFrame(contrast.levels.values(), pd.Index(contrast.levels, name="level"))
    drawing, (panel,) = style.panels()
    if factor.levels:
        level_x = np.arange(len(levels))
        # Each person keeps one small offset at every level, and a line joins their points.
        person, names = pd.factorize(people["participant"])
        people_x = levels.index.get_indexer(people["level"]) + 0.3 * (person / len(names) - 0.5)
        for _, points in people.assign(x=people_x).sort_values("x").groupby("participant"):
            panel.plot(points["x"], points["bias"], color=style.GREY, alpha=0.2, linewidth=0.6)
        words = FORCED_LEVELS if factor.name == "forced" else {}
        panel.set_xticks(level_x, [style.literal(words.get(name, name)) for name in levels.index])
        panel.set_xlim(-0.5, len(levels) - 0.5)
    else:
        level_x = np.array(list(level_values(factor).values()))
        people_x = people["level"]
    panel.plot(
        people_x, people["bias"], "o", color=style.GREY, ms=3, alpha=0.6, label="participant"
    )
    panel.vlines(level_x, levels["low"], levels["high"], color=style.BLUE, linewidth=2.5, zorder=3)
    panel.plot(level_x, levels["mean"], "o-", color=style.BLUE, label="estimate, 95% interval")
    panel.axhline(wording.unbiased, color=style.BLACK, linewidth=0.8, linestyle="--", zorder=0)
    column = columns_in_words([factor.name])
    panel.set(xlabel=style.literal(column), ylabel=fill(wording.label, 32))
    style.legend_above(drawing)
    how_to_read = "The dashed line is no bias. Each person's estimate is drawn towards the group's."
    if contrast.adjusted_for:
        others = columns_in_words(contrast.adjusted_for)
        how_to_read += f" The bars are adjusted for {others}, and people's dots are not."
    return Figure(
        f"{wording.task}_by_{file_word(factor.name, number)}",
        f"The {wording.noun} by {column}",
        how_to_read,
        drawing,
        levels.reset_index(),
        {"people": people},
    )


def _interaction_figure(interaction: Interaction, wording: BiasWording, number: int) -> Figure:
    """Draw the bias against one factor, with a line for each level of the other."""
    along, rows = cells_in_rows(interaction)
    (across,) = (factor for factor in interaction.crossing if factor != along)
    drawing, (panel,) = style.panels()
    places = np.arange(len(level_values(along)))
    offsets = style.spread(len(rows), 0.15)
    for (level, cells), offset, colour in zip(rows.items(), offsets, cycle(style.SERIES)):
        biases = pd.DataFrame([interaction.cells[cell] for cell in cells])
        label = style.shortened(level_in_words(across, level), LONGEST_LABEL)
        panel.plot(places + offset, biases["mean"], "o-", color=colour, label=label)
        panel.vlines(places + offset, biases["low"], biases["high"], color=colour, linewidth=2.5)
    words = FORCED_LEVELS if along.name == "forced" else {}
    panel.set_xticks(places, [style.literal(words.get(name, name)) for name in level_values(along)])
    panel.set_xlim(-0.5, len(places) - 0.5)
    panel.axhline(wording.unbiased, color=style.BLACK, linewidth=0.8, linestyle="--", zorder=0)
    panel.set(xlabel=style.literal(columns_in_words([along.name])), ylabel=fill(wording.label, 32))
    style.legend_above(drawing)
    names = [factor.name for factor in interaction.crossing]
    return Figure(
        f"{wording.task}_interaction_{file_word('_'.join(names), number)}",
        f"The {wording.noun} by {columns_in_words(names)}",
        "A bar is a cell's 95% interval, and the dashed line is no bias. With no interaction, the "
        "lines would be parallel.",
        drawing,
        _cells_table(interaction),
    )

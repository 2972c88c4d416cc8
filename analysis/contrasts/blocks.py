"""Put contrasts into the report, for either task: sentences, a figure each, and one table.

A contrast (contrast.py) is the bias at each level of a column such as group, with the "changes"
between those levels. For a numeric column, a "score", the one change is a slope. This module also
draws the small figure that stands beside a task's verdict at the top of the report.
"""

from collections.abc import Sequence
from itertools import permutations
from textwrap import fill
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.contrasts.contrast import SLOPE, Contrast, difference_name, level_values
from gazebias.analysis.contrasts.factors import Factor
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import columns_in_words, file_word, listed

FORCED_LEVELS = {"0": "free choices", "1": "forced choices"}
LONGEST_LABEL = 22


class BiasWording(NamedTuple):
    """How a task speaks of its bias.

    `task` starts the names of the files, `label` goes on an axis, `unbiased` is the value that
    means no bias, and `noun` is what sentences call it.
    """

    task: str
    label: str
    unbiased: float
    noun: str = "bias"


def contrasts_part(contrasts: Sequence[Contrast], wording: BiasWording) -> Section:
    """Report every contrast. The caller puts the results under its task's name."""
    results = {contrast.factor.name: contrast.results for contrast in contrasts}
    part = Section("Comparisons", results={"by": results})
    if not contrasts:
        return part
    part.headlines = [contrast_in_words(contrast, wording.noun) for contrast in contrasts]
    part.blocks.append(Heading("Comparisons"))
    for number, contrast in enumerate(contrasts, start=1):
        part.blocks.append(_contrast_figure(contrast, wording, number))
    rows = pd.DataFrame(
        {
            "column": contrast.factor.name,
            "comparison": name,
            **change.as_dict(),
            "found": contrast.is_found(name),
        }
        for contrast in contrasts
        for name, change in contrast.changes.items()
    )
    if len(rows) > 1:
        text = f"There are {len(rows)} comparisons, and their intervals are not widened for that."
        part.blocks.append(Paragraph(text))
    title = "Changes in the bias, with 95% intervals"
    part.blocks.append(Table(f"{wording.task}_contrasts", title, rows))
    return part


def level_in_words(factor: Factor, level: str) -> str:
    """Name a level, as in "group patients", "forced choices" or "age at +1 SD"."""
    if factor.name == "forced" and level in FORCED_LEVELS:
        return FORCED_LEVELS[level]
    return f"{factor.name} {level}" if factor.levels else f"{factor.name} at {level}"


def change_in_words(contrast: Contrast, change: str) -> str:
    """Name a change, as in "visit 2 minus visit 1" or "each SD of age (4.2)"."""
    factor = contrast.factor
    if change == SLOPE:
        return f"each SD of {factor.name} ({factor.sd:.3g})"
    # A level's own name may hold a dash, so the change's name is looked up and not split.
    pairs = {difference_name(*pair): pair for pair in permutations(contrast.levels, 2)}
    earlier, later = pairs[change]
    return f"{level_in_words(factor, later)} minus {level_in_words(factor, earlier)}"


def contrast_in_words(contrast: Contrast, noun: str = "bias") -> str:
    """Write a contrast's headline: the finding first, then each level and each change."""
    factor = contrast.factor
    differs = any(contrast.is_found(change) for change in contrast.changes)
    finding = "differs" if differs else "does not clearly differ"
    describe = _with_interval if differs else _without_interval
    levels = listed(
        f"{describe(bias)} for {level_in_words(factor, name)}"
        for name, bias in contrast.levels.items()
    )
    sentences = [f"The {noun} {finding} by {columns_in_words([factor.name])}. It is {levels}."]
    for name, change in contrast.changes.items():
        if change.is_known:
            sentences.append(_change_sentence(contrast, name))
    if contrast.reliability is not None:
        sentences.append(f"Test-retest reliability is {contrast.reliability.in_words(2)}.")
    return " ".join(sentences)


def _change_sentence(contrast: Contrast, change: str) -> str:
    """State one change. Among several, those that are findings are pointed out."""
    words = change_in_words(contrast, change)
    subject = f"The slope for {words}" if change == SLOPE else f"The difference, {words},"
    statement = f"{subject} is {_with_interval(contrast.changes[change])}"
    if change in contrast.doubts:
        return f"{statement}: {contrast.doubts[change]}."
    if len(contrast.changes) > 1 and contrast.is_found(change):
        return f"{statement}: a clear one."
    return f"{statement}."


def _without_interval(estimate: Estimate) -> str:
    return f"{estimate.mean:z.3f}" if estimate.is_known else "not measurable"


def _with_interval(estimate: Estimate) -> str:
    """Use a fourth decimal where an interval that excludes 0 would otherwise seem to reach it."""
    if not estimate.is_known:
        return _without_interval(estimate)
    an_end_rounds_to_zero = 0 in (round(estimate.low, 3), round(estimate.high, 3))
    return estimate.in_words(4 if estimate.sign and an_end_rounds_to_zero else 3)


class SummaryRow(NamedTuple):
    """One row of the summary figure: a group's bias, and the biases of its people."""

    name: str
    bias: Estimate
    people: pd.Series


def summary_figure(
    wording: BiasWording, overall: Estimate, people: pd.DataFrame, contrasts: Sequence[Contrast]
) -> Figure:
    """Draw the bias of everyone together, and under it the bias at each level of each contrast.

    `people` has each person's overall bias, in the columns participant and bias.
    """
    rows = [SummaryRow("All", overall, people["bias"])]
    for contrast in contrasts:
        for level, bias in contrast.levels.items():
            at_level = contrast.people.loc[contrast.people["level"] == level, "bias"]
            rows.append(SummaryRow(level_in_words(contrast.factor, level), bias, at_level))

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
        "A bar is a 95% interval.",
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
    return Figure(
        f"{wording.task}_by_{file_word(factor.name, number)}",
        f"The {wording.noun} by {column}",
        "The dashed line is no bias. Each person's estimate is drawn towards the group's.",
        drawing,
        levels.reset_index(),
        {"people": people},
    )

"""Contrasts as a part of the report: sentences, a figure each, and one table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.contrasts.contrast import SLOPE, Contrast, level_values
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table


class Measure(NamedTuple):
    """What a task's bias is: its words for an axis, and its value when there is none."""

    task: str
    label: str
    unbiased: float
    noun: str = "bias"


def contrasts_part(contrasts: Sequence[Contrast], measure: Measure) -> Section:
    """Its results belong under the task's name."""
    part = Section("Comparisons", results={"by": {c.factor.name: c.results for c in contrasts}})
    if not contrasts:
        return part
    part.headlines = [in_words(contrast, measure.noun) for contrast in contrasts]
    part.blocks.append(Heading("Comparisons"))
    for number, contrast in enumerate(contrasts, start=1):
        part.blocks.append(_figure(contrast, measure, number))
    if (count := sum(len(contrast.changes) for contrast in contrasts)) > 1:
        text = f"There are {count} comparisons, and their intervals are not widened for that."
        part.blocks.append(Paragraph(text))
    rows = pd.DataFrame(
        {
            "column": contrast.factor.name,
            "comparison": name,
            **change._asdict(),
            "found": contrast.is_found(name),
        }
        for contrast in contrasts
        for name, change in contrast.changes.items()
    )
    part.blocks.append(
        Table(f"{measure.task}_contrasts", "Changes in the bias, with 95% intervals", rows)
    )
    return part


def in_words(contrast: Contrast, noun: str = "bias") -> str:
    factor = contrast.factor
    levels = ", and ".join(
        f"{each.in_words() if each.is_known else 'not measurable'} at {factor.name} {name}"
        for name, each in contrast.levels.items()
    )
    sentences = [f"The {noun} is {levels}."]
    for name, change in contrast.changes.items():
        if not change.is_known:
            continue
        what = (
            f"The slope for each SD ({factor.sd:.3g})"
            if name == SLOPE
            else f"The difference {name}"
        )
        verdict = (
            "a clear one"
            if contrast.is_found(name)
            else contrast.doubts.get(name, "not a clear one")
        )
        sentences.append(f"{what} is {change.in_words()}: {verdict}.")
    if contrast.reliability:
        sentences.append(f"Test-retest reliability is {contrast.reliability.in_words(2)}.")
    return " ".join(sentences)


def _figure(contrast: Contrast, measure: Measure, number: int) -> Figure:
    factor, people = contrast.factor, contrast.people
    levels = pd.DataFrame(contrast.levels.values(), pd.Index(contrast.levels, name="level"))
    drawing, (panel,) = style.panels()
    if factor.levels:
        places = np.arange(len(levels))
        person, names = pd.factorize(people["participant"])
        across = levels.index.get_indexer(people["level"]) + 0.3 * (person / len(names) - 0.5)
        panel.set_xticks(places, [style.literal(name) for name in levels.index])
        panel.set_xlim(-0.5, len(levels) - 0.5)
        for _, own in people.assign(across=across).sort_values("across").groupby("participant"):
            panel.plot(own["across"], own["bias"], color=style.GREY, alpha=0.2, linewidth=0.6)
    else:
        places, across = np.array([*level_values(factor).values()]), people["level"]
    panel.plot(across, people["bias"], "o", color=style.GREY, ms=3, alpha=0.6, label="One person")
    panel.vlines(places, levels["low"], levels["high"], color=style.BLUE, linewidth=2.5, zorder=3)
    panel.plot(places, levels["mean"], "o-", color=style.BLUE, label="Group, 95% interval")
    panel.axhline(measure.unbiased, color=style.BLACK, linewidth=0.8, linestyle="--", zorder=0)
    panel.set(xlabel=style.literal(factor.name), ylabel=measure.label)
    style.legend_above(drawing)
    # A lab's own name for a column may not suit a file's name.
    suffix = factor.name if factor.name.isascii() and factor.name.isidentifier() else number
    return Figure(
        f"{measure.task}_by_{suffix}",
        f"The {measure.noun} by {factor.name}",
        "The dashed line is no bias. Each person's estimate is drawn towards the group's.",
        drawing,
        levels.reset_index(),
    )

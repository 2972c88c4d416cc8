"""Contrasts as a part of the report: sentences, a figure each, and one table."""

from collections.abc import Sequence
from textwrap import fill
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.contrasts.contrast import SLOPE, Contrast, Estimate, level_values
from gazebias.analysis.contrasts.factors import Factor
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import columns_in_words, file_word, listed

FORCED_LEVELS = {"0": "free choices", "1": "forced choices"}
LONGEST_LABEL = 22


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


def level_in_words(factor: Factor, level: str) -> str:
    """As in "group patients", "forced choices" or "age at +1 SD"."""
    if factor.name == "forced" and level in FORCED_LEVELS:
        return FORCED_LEVELS[level]
    return f"{factor.name} {level}" if factor.levels else f"{factor.name} at {level}"


def change_in_words(contrast: Contrast, change: str) -> str:
    factor, levels = contrast.factor, contrast.levels
    if change == SLOPE:
        return f"each SD of {factor.name} ({factor.sd:.3g})"
    later, earlier = next((b, a) for a in levels for b in levels if change == f"{b} - {a}")
    return f"{level_in_words(factor, later)} minus {level_in_words(factor, earlier)}"


def in_words(contrast: Contrast, noun: str = "bias") -> str:
    """The finding first, then each level and each change."""
    factor = contrast.factor
    is_found = any(map(contrast.is_found, contrast.changes))
    levels = listed(
        f"{_size(each) if is_found else _mean(each)} for {level_in_words(factor, name)}"
        for name, each in contrast.levels.items()
    )
    finding = "differs" if is_found else "does not clearly differ"
    sentences = [f"The {noun} {finding} by {columns_in_words([factor.name])}. It is {levels}."]
    for name, change in contrast.changes.items():
        if not change.is_known:
            continue
        words = change_in_words(contrast, name)
        what = f"The slope for {words}" if name == SLOPE else f"The difference, {words},"
        remark = contrast.doubts.get(name, "")
        if len(contrast.changes) > 1 and contrast.is_found(name):
            remark = "a clear one"
        sentences.append(f"{what} is {_size(change)}{': ' * bool(remark)}{remark}.")
    if contrast.reliability:
        sentences.append(f"Test-retest reliability is {contrast.reliability.in_words(2)}.")
    return " ".join(sentences)


def _mean(estimate: Estimate) -> str:
    return f"{estimate.mean:z.3f}" if estimate.is_known else "not measurable"


def _size(estimate: Estimate) -> str:
    """With a further digit where an interval that excludes 0 would seem to reach it."""
    if not estimate.is_known:
        return _mean(estimate)
    is_close = estimate.sign and not (round(estimate.low, 3) and round(estimate.high, 3))
    return estimate.in_words(4 if is_close else 3)


def summary_figure(
    measure: Measure, overall: Estimate, people: pd.DataFrame, contrasts: Sequence[Contrast]
) -> Figure:
    """The bias of everyone together and at each level. `people` has participant and bias."""
    lines = [("All", overall, people["bias"])]
    for contrast in contrasts:
        own = contrast.people
        lines += [
            (level_in_words(contrast.factor, name), each, own.loc[own["level"] == name, "bias"])
            for name, each in contrast.levels.items()
        ]
    drawing, (panel,) = style.panels(width_in=style.COLUMN_IN)
    drawing.set_figheight(max(1.5, 0.85 + 0.26 * len(lines)))
    for row, (_, (mean, low, high), biases) in enumerate(lines):
        if len(people) > 1:
            heights = row + 0.28 + style.spread(len(biases), 0.1)
            panel.plot(biases, heights, "o", color=style.GREY, ms=3, mew=0, label="participant")
        panel.plot([low, high], [row, row], color=style.BLUE, linewidth=2.5)
        panel.plot(mean, row, "o", color=style.BLUE, label="estimate")
    panel.axvline(measure.unbiased, color=style.BLACK, lw=0.8, ls="--", zorder=0, label="no bias")
    names = [name for name, *_ in lines]
    labels = [style.shortened(name[0].upper() + name[1:], LONGEST_LABEL) for name in names]
    panel.set_yticks(range(len(lines)), labels if contrasts else [""])
    panel.set_ylim(len(lines) - 0.4, -0.5)
    panel.spines["left"].set_visible(False)
    panel.tick_params(left=False)
    panel.locator_params("x", nbins=4)
    drawing.supxlabel(measure.label)
    style.legend_above(drawing)
    rows = pd.DataFrame({"level": name, **each._asdict()} for name, each, _ in lines)
    title, how = f"The {measure.noun}", "A bar is a 95% interval."
    return Figure(f"{measure.task}_summary", title, how, drawing, rows, {"people": people})


def _figure(contrast: Contrast, measure: Measure, number: int) -> Figure:
    factor, people = contrast.factor, contrast.people
    levels = pd.DataFrame(contrast.levels.values(), pd.Index(contrast.levels, name="level"))
    drawing, (panel,) = style.panels()
    if factor.levels:
        places = np.arange(len(levels))
        person, names = pd.factorize(people["participant"])
        across = levels.index.get_indexer(people["level"]) + 0.3 * (person / len(names) - 0.5)
        words = FORCED_LEVELS if factor.name == "forced" else {}
        panel.set_xticks(places, [style.literal(words.get(name, name)) for name in levels.index])
        panel.set_xlim(-0.5, len(levels) - 0.5)
        for _, own in people.assign(across=across).sort_values("across").groupby("participant"):
            panel.plot(own["across"], own["bias"], color=style.GREY, alpha=0.2, linewidth=0.6)
    else:
        places, across = np.array([*level_values(factor).values()]), people["level"]
    panel.plot(across, people["bias"], "o", color=style.GREY, ms=3, alpha=0.6, label="participant")
    panel.vlines(places, levels["low"], levels["high"], color=style.BLUE, linewidth=2.5, zorder=3)
    panel.plot(places, levels["mean"], "o-", color=style.BLUE, label="estimate, 95% interval")
    panel.axhline(measure.unbiased, color=style.BLACK, linewidth=0.8, linestyle="--", zorder=0)
    panel.set(xlabel=style.literal(columns_in_words([factor.name])), ylabel=fill(measure.label, 32))
    style.legend_above(drawing)
    return Figure(
        f"{measure.task}_by_{file_word(factor.name, number)}",
        f"The {measure.noun} by {columns_in_words([factor.name])}",
        "The dashed line is no bias. Each person's estimate is drawn towards the group's.",
        drawing,
        levels.reset_index(),
        {"people": people},
    )

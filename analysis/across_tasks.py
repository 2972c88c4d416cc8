"""One bias against the other, in the people who did both tasks."""

from collections.abc import Sequence

import pandas as pd
from scipy import stats

from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.report.blocks import Figure, Paragraph, Section, Table
from gazebias.analysis.report.style import BLUE, GREY, legend_above, panels
from gazebias.analysis.report.wording import counted
from gazebias.analysis.saccade.report.drawing import CONFIRMATORY, reference_line
from gazebias.analysis.saccade.verdict.judgement import NO_BELIEF

# Fisher's interval for a correlation needs this many pairs.
MIN_PEOPLE = 4


def across_tasks_section(sections: Sequence[Section]) -> Section | None:
    """From the two tasks' sections. None unless somebody has both biases estimated."""
    tables = {
        block.name: block.rows
        for section in sections
        for block in section.blocks
        if isinstance(block, Table)
    }
    if not {"bandit_person_bias", "saccade_participants"} <= tables.keys():
        return None
    pairs = paired_biases(tables["bandit_person_bias"], tables["saccade_participants"])
    if pairs.empty:
        return None
    found = correlation(pairs)
    note = (
        "The bandit's bias is each person's own in the verdict's model, which draws it towards "
        "the group's. Noise in either measure weakens a correlation, so where the bars are as "
        "long as the spread between people, the true link may be stronger than it looks."
    )
    results = {"model": WIDE, "people": len(pairs), "correlation": found}
    return Section(
        "Across the tasks",
        [_figure(pairs), Paragraph(note)],
        [_headline(len(pairs), found)],
        {"across_tasks": results},
    )


def paired_biases(bandit_people: pd.DataFrame, saccade_people: pd.DataFrame) -> pd.DataFrame:
    """A row for each person in both tables, with each bias and its 95% interval."""

    def bias(rows: pd.DataFrame, estimate: str, name: str) -> pd.DataFrame:
        names = {estimate: name, "low": f"{name}_low", "high": f"{name}_high"}
        return rows[["participant", *names]].rename(columns=names)

    known = saccade_people[saccade_people["verdict"] != NO_BELIEF]
    saccade = bias(known, "confirmatory", "confirmatory")
    return bias(bandit_people, "mean", "bandit_bias").merge(saccade, on="participant")


def correlation(pairs: pd.DataFrame) -> dict[str, float] | None:
    """Pearson's, with its 95% interval. None with too few people, or no spread between them."""
    if len(pairs) < MIN_PEOPLE or pairs[["bandit_bias", "confirmatory"]].nunique().min() < 2:
        return None
    test = stats.pearsonr(pairs["bandit_bias"], pairs["confirmatory"])
    low, high = test.confidence_interval()
    return {"estimate": test.statistic, "low": low, "high": high, "p_value": test.pvalue}


def _headline(people: int, found: dict[str, float] | None) -> str:
    if found is None:
        return (
            f"Both biases were estimated in {counted(people, 'person')}. A correlation needs "
            f"at least {MIN_PEOPLE} who differ."
        )
    if found["low"] > 0:
        finding = "The two biases go together"
    elif found["high"] < 0:
        finding = "More of one bias goes with less of the other"
    else:
        finding = "No clear link between the two biases"
    return (
        f"{finding}: r = {found['estimate']:.2f} (95% interval {found['low']:.2f} to "
        f"{found['high']:.2f}; {counted(people, 'person')})."
    )


def _figure(pairs: pd.DataFrame) -> Figure:
    drawing, (panel,) = panels()
    drawing.set_figheight(3.2)
    x, y = pairs["bandit_bias"], pairs["confirmatory"]
    panel.hlines(y, pairs["bandit_bias_low"], pairs["bandit_bias_high"], color=BLUE, alpha=0.3)
    panel.vlines(x, pairs["confirmatory_low"], pairs["confirmatory_high"], color=BLUE, alpha=0.3)
    panel.plot(x, y, "o", color=BLUE, label="participant, 95% intervals")
    reference_line(panel, 0.5, "no bias")
    panel.axvline(0, color=GREY, linestyle="--", linewidth=1)
    panel.set(xlabel="Bandit bias (difference of learning rates)", ylabel=CONFIRMATORY)
    legend_above(drawing)
    how = "Points that rise to the right mean that people biased in one task are in the other."
    return Figure("across_tasks", "One bias against the other", how, drawing, pairs)

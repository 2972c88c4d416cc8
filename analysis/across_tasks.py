"""The report's section "Across the tasks": does one bias go with the other?

For the people who did both tasks, it correlates the bandit's bias (how much faster a person learns
from outcomes that confirm their choice) with their share of saccades to the patch that agrees with
their belief. It reads both from the tables of the two tasks' finished sections, and so fits nothing
itself. Relating the two tasks is its whole job, which is why it names them.

Each person's bandit bias comes from `wide`, the learning model that also allows for habits, on
which the study's verdict rests.
"""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from scipy import stats

from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report.blocks import Figure, Paragraph, Section, Table
from gazebias.analysis.report.style import BLUE, GREY, legend_above, panels
from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.saccade.report.drawing import CONFIRMATORY, reference_line
from gazebias.analysis.saccade.verdict.judgement import NO_BELIEF

# Fisher's interval for a correlation needs this many pairs.
MIN_PEOPLE = 4
# The headline's words, by the side of 0 on which the correlation's interval lies.
FINDINGS = {
    1: "The two biases go together",
    -1: "More of one bias goes with less of the other",
    0: "No clear link between the two biases",
}


class Correlation(NamedTuple):
    """Pearson's r with Fisher's 95% interval, and its two-sided test against 0."""

    r: Estimate
    p_value: float

    def as_dict(self) -> dict[str, float]:
        """Give the numbers for results.json."""
        return self.r.as_dict("estimate") | {"p_value": self.p_value}


def across_tasks_section(sections: Sequence[Section]) -> Section | None:
    """Make the section from the tasks' own, or return None if nobody has both biases estimated."""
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
    link = correlation(pairs)
    headline = _headline(len(pairs), link)
    if link is not None and (columns := _compared_between_people(sections)):
        headline += f" It is not adjusted for {listed(columns)}, which could produce or hide one."
    note = (
        "The bandit's bias is each person's own in the verdict's model, which draws it towards "
        "the group's. Noise in either measure weakens a correlation, so where the bars are as "
        "long as the spread between people, the true link may be stronger than it looks."
    )
    results = {"model": WIDE, "people": len(pairs), "correlation": link.as_dict() if link else None}
    return Section(
        "Across the tasks",
        [_figure(pairs), Paragraph(note)],
        [headline],
        {"across_tasks": results},
    )


def _compared_between_people(sections: Sequence[Section]) -> list[str]:
    """Name the columns, such as group, by which either task compared different people."""
    names = [
        name
        for section in sections
        for of_task in section.results.values()
        for name, contrast in of_task.get("by", {}).items()
        if not contrast["within_people"]
    ]
    return list(dict.fromkeys(names))


def paired_biases(bandit_people: pd.DataFrame, saccade_people: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each person who is in both tables, with each bias and its 95% interval."""

    def bias(rows: pd.DataFrame, estimate: str, name: str) -> pd.DataFrame:
        names = {estimate: name, "low": f"{name}_low", "high": f"{name}_high"}
        return rows[["participant", *names]].rename(columns=names)

    # A person whose answers do not follow the evidence shows no belief for a saccade to confirm.
    known = saccade_people[saccade_people["verdict"] != NO_BELIEF]
    saccade = bias(known, "confirmatory", "confirmatory")
    bandit = bias(bandit_people, "mean", "bandit_bias").dropna()
    return bandit.merge(saccade, on="participant")


def correlation(pairs: pd.DataFrame) -> Correlation | None:
    """Correlate the two biases, or return None with too few people or no spread between them."""
    if len(pairs) < MIN_PEOPLE or pairs[["bandit_bias", "confirmatory"]].nunique().min() < 2:
        return None
    test = stats.pearsonr(pairs["bandit_bias"], pairs["confirmatory"])
    low, high = test.confidence_interval()
    return Correlation(Estimate(test.statistic, low, high), test.pvalue)


def _headline(people: int, link: Correlation | None) -> str:
    if link is None:
        return (
            f"Both biases were estimated in {counted(people, 'person')}. A correlation needs "
            f"at least {MIN_PEOPLE} who differ."
        )
    r = link.r
    return (
        f"{FINDINGS[r.sign]}: r = {r.mean:.2f} (95% interval {r.low:.2f} to {r.high:.2f}; "
        f"{counted(people, 'person')})."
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

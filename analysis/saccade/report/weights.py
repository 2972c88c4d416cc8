"""The report's part "Choice weights": how much each patch swayed people's answers.

It has the paper's Figure 2C and its two results on the weights: whether they rise or fall through
a trial, and whether people who make more of the periphery are more biased. behaviour/weights.py
says how the weights and each person's trend are estimated.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.style import BLACK, BLUE, GREEN, PURPLE, legend_above, panels
from gazebias.analysis.saccade.behaviour.weights import (
    PATCH_KINDS,
    peripheral_weight,
    weight_rows,
    weight_trend,
)
from gazebias.analysis.saccade.findings import Findings
from gazebias.analysis.saccade.report.drawing import CONFIRMATORY, reference_line
from gazebias.analysis.saccade.verdict.judgement import JudgedPerson
from gazebias.analysis.saccade.verdict.pooling import pool_log_odds
from gazebias.sessions.saccade.columns import LAST_PAIR

# Fisher's interval for a correlation needs this many people.
FEWEST_FOR_LINK = 4
# The wording of each finding, by the side of 0 on which its interval lies.
TRENDS = {1: "rise through a trial", -1: "fall through a trial", 0: "show no clear trend"}
LINKS = {
    1: "is larger in people with larger",
    -1: "is smaller in people with larger",
    0: "has no clear link with the",
}
TREND_NOTE = (
    "Targets are picked by how they look, so an observer who weighs all evidence alike can show a "
    "rise of up to about 0.1."
)
# The last two patches are shown together, so the figure moves them apart, in fixations.
LAST_PAIR_OFFSETS = dict(zip(LAST_PAIR, (-0.07, 0.07), strict=True))


def weights_part(findings: Findings) -> Section:
    """Make this part of the section. Its results belong under the task's name.

    The figure shows everyone. The trend and the link use only people whose belief is known.
    """
    members = findings.members
    trends = {kind: overall_trend(members, kind) for kind in PATCH_KINDS} if members else {}
    link = peripheral_link(members)
    results = {
        "weight_trend": {kind: trend.as_dict() for kind, trend in trends.items()},
        "peripheral_link": link.as_dict() if link else None,
    }
    part = Section("Choice weights", results=results)
    if findings.people:
        part.blocks += [Heading("Choice weights"), _weights_figure(findings.people)]
    if not members:
        return part

    sentences = [
        f"The weights of {kind} patches {TRENDS[trend.sign]}: {trend.in_words(2)} in log odds a "
        "fixation."
        for kind, trend in trends.items()
    ]
    rows = pd.DataFrame(
        {"participant": person.name, "patches": kind} | weight_trend(person.weights, kind).as_dict()
        for person in members
        for kind in PATCH_KINDS
    )
    part.blocks += [
        Paragraph(" ".join([*sentences, TREND_NOTE, _link_in_words(link)])),
        Table("saccade_weight_trends", "Each person's trend in the weights", rows, shown=False),
    ]
    if link:
        part.blocks.append(_link_figure(members))
    return part


def overall_trend(people: Sequence[JudgedPerson], kind: str) -> Estimate:
    """Pool the slopes of one kind of patch's weights, or give the only person's own."""
    trends = [weight_trend(person.weights, kind) for person in people]
    pooled = pool_log_odds(trends)
    return trends[0].estimate if pooled is None else pooled.estimate


def peripheral_link(people: Sequence[JudgedPerson]) -> Estimate | None:
    """Correlate the confirmatory share with the mean weight of patches that were never foveated.

    This is Pearson's r with Fisher's 95% interval, or None with too few people who differ.
    """
    weights = [peripheral_weight(person.weights) for person in people]
    shares = [person.confirmatory.share for person in people]
    if len(people) < FEWEST_FOR_LINK or np.ptp(weights) == 0 or np.ptp(shares) == 0:
        return None
    test = stats.pearsonr(weights, shares)
    low, high = test.confidence_interval()
    return Estimate(float(test.statistic), float(low), float(high))


def _link_in_words(link: Estimate | None) -> str:
    if link is None:
        return f"A link between bias and peripheral weights needs {FEWEST_FOR_LINK} people."
    return f"The confirmatory share {LINKS[link.sign]} peripheral weights: r = {link.in_words(2)}."


def _weights_figure(people: Sequence[JudgedPerson]) -> Figure:
    """Draw each weight at the fixation during which its patch was shown."""
    by_person = {person.name: weight_rows(person.weights) for person in people}
    rows = pd.concat(by_person, names=["participant"]).reset_index(level=0).reset_index(drop=True)
    weights = rows.pivot(index="term", columns="participant", values="weight")
    drawing, (panel,) = panels()

    def draw(fixations: dict[str, int], marks: str, colour: str, label: str) -> None:
        places = [number + LAST_PAIR_OFFSETS.get(term, 0) for term, number in fixations.items()]
        values = weights.loc[list(fixations)]
        panel.plot(places, values, marks, color=colour, mfc="none", lw=0.7, ms=4, alpha=0.45)
        panel.plot(places, values.mean(axis=1), marks, color=colour, lw=2.5, ms=6, label=label)

    foveated, peripheral = (people[0].weights.fixations(kind) for kind in PATCH_KINDS)
    ticks = {0: "intercept"} | {number: str(number) for number in foveated.values()}
    draw({"bias": 0}, "o", BLUE, "intercept")
    draw(foveated, "o-", BLACK, "foveated")
    draw(peripheral, "o", PURPLE, "never foveated")
    if "prior" in weights.index:
        draw({"prior": -1}, "o", GREEN, "cue, per unit of its log odds")
        ticks[-1] = "cue"
    reference_line(panel, 0, "no influence")
    panel.set_xticks(list(ticks), list(ticks.values()))
    panel.set(xlabel="Fixation during which the patch was shown", ylabel="Weight (log odds)")
    legend_above(drawing)
    how = (
        "The higher a patch's weight, the more it swayed the answer; open points are people, "
        "filled ones their mean, and the table holds each weight's 95% interval."
    )
    return Figure("saccade_weights", "Choice weights (the paper's Figure 2C)", how, drawing, rows)


def _link_figure(people: Sequence[JudgedPerson]) -> Figure:
    rows = pd.DataFrame(
        {
            "participant": person.name,
            "peripheral_weight": peripheral_weight(person.weights),
            "confirmatory": person.confirmatory.share,
        }
        for person in people
    )
    drawing, (panel,) = panels()
    panel.plot(
        rows["peripheral_weight"], rows["confirmatory"], "o", color=BLUE, label="participant"
    )
    reference_line(panel, 0.5, "a half")
    panel.set(xlabel="Mean weight of patches never foveated (log odds)", ylabel=CONFIRMATORY)
    legend_above(drawing)
    how = "Points that rise to the right mean more bias in people who make more of the periphery."
    return Figure("saccade_peripheral_link", "Bias against peripheral weights", how, drawing, rows)

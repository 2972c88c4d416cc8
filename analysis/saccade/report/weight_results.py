"""The trend in the choice weights and their link with the bias, as a part of the report."""

import pandas as pd

from gazebias.analysis.contrasts.contrast import Estimate
from gazebias.analysis.report.blocks import Figure, Paragraph, Section, Table
from gazebias.analysis.report.style import BLUE, legend_above, panels
from gazebias.analysis.saccade.behaviour.weight_patterns import (
    FEWEST_FOR_LINK,
    FIXATIONS,
    overall_trend,
    peripheral_link,
    peripheral_weight,
    weight_trend,
)
from gazebias.analysis.saccade.report.drawing import CONFIRMATORY, reference_line
from gazebias.analysis.saccade.verdict.people import Person

TRENDS = {1: "rise through a trial", -1: "fall through a trial", 0: "show no clear trend"}
TREND_NOTE = (
    "Targets are picked by how they look, so an observer who weighs all evidence alike can show a "
    "rise of up to about 0.1."
)
LINKS = {1: "is larger in people with larger", -1: "is smaller in people with larger"}


def weights_part(people: list[Person]) -> Section:
    """Of people whose belief is known. Its results belong under the task's name."""
    trends = {kind: found for kind in FIXATIONS if (found := overall_trend(people, kind))}
    link = peripheral_link(people)
    results = {
        "weight_trend": {kind: trend._asdict() for kind, trend in trends.items()},
        "peripheral_link": link._asdict() if link else None,
    }
    part = Section("Weights", results=results)
    if not people:
        return part
    rows = pd.DataFrame(
        {"participant": person.name, "patches": kind, **weight_trend(person, kind).as_dict()}
        for person in people
        for kind in FIXATIONS
    )
    sentences = [
        f"The weights of {kind} patches {TRENDS[trend.sign]}: {trend.in_words(2)} in log odds a "
        "fixation."
        for kind, trend in trends.items()
    ]
    part.blocks += [
        Paragraph(" ".join([*sentences, TREND_NOTE, _link_in_words(link)])),
        Table("saccade_weight_trends", "Each person's trend in the weights", rows, shown=False),
    ]
    if link:
        part.blocks.append(_link_figure(people))
    return part


def _link_in_words(link: Estimate | None) -> str:
    if link is None:
        return f"A link between bias and peripheral weights needs {FEWEST_FOR_LINK} people."
    finding = LINKS.get(link.sign, "has no clear link with the")
    return f"The confirmatory share {finding} peripheral weights: r = {link.in_words(2)}."


def _link_figure(people: list[Person]) -> Figure:
    rows = pd.DataFrame(
        [(each.name, peripheral_weight(each), each.confirmatory.share) for each in people],
        columns=["participant", "peripheral_weight", "confirmatory"],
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

"""The comparisons by group, condition, visit or score, as a part of the report."""

import pandas as pd

from gazebias.analysis.contrasts.blocks import Measure, contrasts_part
from gazebias.analysis.report.blocks import Paragraph, Section, Table
from gazebias.analysis.saccade.behaviour.shares import share_from
from gazebias.analysis.saccade.report.drawing import CONFIRMATORY
from gazebias.analysis.saccade.verdict.comparisons import Comparisons

MEASURE = Measure("saccade", CONFIRMATORY, 0.5, noun="confirmatory share")
METHOD = (
    "Here the bias is the confirmatory share, where 0.5 is even-handed, and all columns are in one "
    "hierarchical model. Habits and the match probability also move the share. So a change counts "
    "as found only if the belief's coefficient, less an ideal observer's, changes with it."
)


def comparisons_part(found: Comparisons) -> Section:
    """Its results belong under the task's name."""
    part = contrasts_part([each.share for each in found.by_column], MEASURE)
    for each in found.by_column:
        results = part.results["by"][each.share.factor.name]
        results["excess"] = each.excess.results
        if each.raw_reliability is not None:
            results["raw_reliability"] = each.raw_reliability
            text = (
                "Test-retest reliability is the correlation between visits of people's true "
                "shares, as the model estimates them. Their raw shares, which also hold the noise "
                f"of counting, correlate at {each.raw_reliability:z.2f}."
            )
            part.blocks.append(Paragraph(text))
    if found.by_column:
        part.blocks.insert(1, Paragraph(METHOD))
        title = "Changes in the belief's coefficient less an ideal observer's (log odds)"
        part.blocks += [
            Table("saccade_excess_contrasts", title, _excess_table(found)),
            Table("saccade_cells", "Each person at each level", _cells_table(found), shown=False),
        ]
    for name, reason in found.left_out.items():
        part.headlines.append(f"The saccade bias could not be compared by {name}. {reason}")
        part.blocks.append(Paragraph(part.headlines[-1], is_caution=True))
    part.results["not_compared"] = found.left_out
    return part


def _excess_table(found: Comparisons) -> pd.DataFrame:
    return pd.DataFrame(
        {"column": each.excess.factor.name, "comparison": name, **change._asdict()}
        for each in found.by_column
        for name, change in each.excess.changes.items()
    )


def _cells_table(found: Comparisons) -> pd.DataFrame:
    measures = found.measures
    shares = pd.DataFrame(map(share_from, measures["hits"], measures["informative"]))
    shares = shares.rename(columns={"share": "confirmatory", "count": "informative"})
    parts = measures[["participant"]], found.levels, shares, measures[["excess", "excess_error"]]
    return pd.concat(parts, axis=1)

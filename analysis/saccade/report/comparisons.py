"""The report's comparisons of the saccade bias by group, condition, visit or score.

verdict/comparisons.py estimates them, and contrasts/blocks.py words and draws them as for the other
task. This module adds what only the saccade task has: the changes in the *excess* (the belief's
coefficient less an ideal observer's), which a change in the share needs behind it to count, and a
table of each person in each cell of the design.
"""

import pandas as pd

from gazebias.analysis.contrasts.blocks import BiasWording, contrasts_part
from gazebias.analysis.report.blocks import Paragraph, Section, Table
from gazebias.analysis.saccade.behaviour.shares import Share
from gazebias.analysis.saccade.report.drawing import CONFIRMATORY
from gazebias.analysis.saccade.verdict.comparisons import (
    Cells,
    ColumnComparison,
    Comparisons,
    PairComparison,
)

MEASURE = BiasWording("saccade", CONFIRMATORY, 0.5, noun="confirmatory share")
METHOD = (
    "Here the bias is the confirmatory share, where 0.5 is even-handed, and all columns are in one "
    "hierarchical model. Habits and the match probability also move the share. So a change counts "
    "as found only if the belief's coefficient, less an ideal observer's, changes with it. At "
    "a high match probability, that of the one-sample signature may do so instead."
)


def comparisons_part(comparisons: Comparisons) -> Section:
    """Make this part of the section. Its results belong under the task's name."""
    contrasts = [comparison.share for comparison in comparisons.by_column]
    part = contrasts_part(contrasts, MEASURE, [pair.share for pair in comparisons.by_pair])
    for pair in comparisons.by_pair:
        for name, interaction in pair.excesses.items():
            part.results["interactions"][pair.share.name][name] = interaction.results
    for comparison in comparisons.by_column:
        results = part.results["by"][comparison.share.factor.name]
        results |= {name: contrast.results for name, contrast in comparison.excesses.items()}
        if comparison.raw_reliability is not None:
            results["raw_reliability"] = comparison.raw_reliability
            text = (
                "Test-retest reliability is the correlation between visits of people's true "
                "shares, as the model estimates them. Their raw shares, which also hold the noise "
                f"of counting, correlate at {comparison.raw_reliability:z.2f}."
            )
            part.blocks.append(Paragraph(text))
    if comparisons.cells is not None:
        part.blocks.insert(1, Paragraph(METHOD))  # Just under the heading.
        title = "Changes in the excess over an ideal observer (the belief's is in log odds)"
        cells = _cells_table(comparisons.cells)
        part.blocks += [
            Table("saccade_excess_contrasts", title, _excess_table(comparisons)),
            Table("saccade_cells", "Each person at each level", cells, shown=False),
        ]
    for name, reason in comparisons.left_out.items():
        text = f"The saccade bias could not be compared by {name}. {reason}"
        part.headlines.append(text)
        part.blocks.append(Paragraph(text, is_caution=True))
    part.results["not_compared"] = comparisons.left_out
    return part


def _excess_table(comparisons: Comparisons) -> pd.DataFrame:
    compared: list[PairComparison | ColumnComparison] = [
        *comparisons.by_pair,
        *comparisons.by_column,
    ]
    return pd.DataFrame(
        {"column": excess.name, "comparison": name, "measure": measure, **change.as_dict()}
        for comparison in compared
        for measure, excess in comparison.excesses.items()
        for name, change in excess.changes.items()
    )


def _cells_table(cells: Cells) -> pd.DataFrame:
    """Give each cell's person and levels, its raw share with an interval, and its excess."""
    measures = cells.measures
    shares = pd.DataFrame(
        Share.from_counts(hits, count).as_dict()
        for hits, count in zip(measures["hits"], measures["informative"], strict=True)
    ).rename(columns={"share": "confirmatory", "count": "informative"})
    parts = [measures[["participant"]], cells.levels, shares, measures.filter(like="excess")]
    return pd.concat(parts, axis=1)

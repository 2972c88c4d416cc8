"""The report's part on the choice itself: gaze before the key press, and response times.

deciding.py computes the measures, and defines the *value difference* and the *dwell difference*.
"""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib.ticker import PercentFormatter

from gazebias.analysis.bandit.behaviour.deciding import (
    FEWEST_TRIALS_FOR_A_SLOPE,
    VALUE_STEP,
    decision_measures,
    decisions,
)
from gazebias.analysis.by_level import StudyLevel, levels_of, means_by, strata_of, subsets_of
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.levels import (
    COLUMN_WORDS,
    MeasureWords,
    draw_points,
    series_to_draw,
    tests_part,
)
from gazebias.analysis.report.style import legend_above, panels

TITLE = "Gaze and time during the choice"
BINS = 5
MEASURES = {
    "chosen_dwell_advantage": MeasureWords(
        "The chosen symbol's lead in dwell, as a share of the time until the response, was {}",
        "share",
    ),
    "dwell_for_value": MeasureWords(
        f"Whichever was chosen, a symbol that was worth {VALUE_STEP} more gained a lead of {{}}",
        "share",
    ),
    "first_symbol_chosen": MeasureWords("The symbol fixated first was chosen in {}", "share", 0.5),
    "last_symbol_chosen": MeasureWords("The symbol fixated last was chosen in {}", "share", 0.5),
    "rt_for_ease_percent": MeasureWords(
        f"With values {VALUE_STEP} further apart, and practice allowed for, response times "
        "changed by {}",
        "%",
    ),
}
DECIDING_DESCRIPTIONS = {
    "bandit_deciding*": COLUMN_WORDS
    | {
        "panel": "What is averaged",
        "across": "The mean, in its bin, of what the panel has along its bottom",
        "chosen_dwell_advantage": "Choice dwell on the chosen minus the other, at like values",
        "dwell_for_value": f"The gain in that lead for {VALUE_STEP} more value, given the choice",
        "rt_for_ease_percent": f"100 times the change in log time for values {VALUE_STEP} further "
        "apart",
        "first_symbol_chosen": "The share of choices that took the symbol fixated first",
        "last_symbol_chosen": "The share of choices that took the symbol fixated last",
    }
}


class Panel(NamedTuple):
    """One column of `decisions` against bins of another, with the labels of the two axes."""

    value: str
    across: str
    value_label: str
    across_label: str


PANELS = (
    Panel(
        "dwell_difference", "value_difference", "Dwell, left minus right", "Value, left minus right"
    ),
    Panel("chose_left", "dwell_difference", "Chose left", "Dwell, left minus right"),
    Panel("rt_ms", "ease", "Response time (ms)", "Gap between the values"),
)


def deciding_part(
    trials: pd.DataFrame,
    trialwise: pd.DataFrame | None,
    fixations: pd.DataFrame | None,
    by: Sequence[str] = (),
) -> Section:
    """Build the part from the analysed rows of the people who are included.

    `trialwise` has a fitted model's values and `fixations` the sessions' fixations; either may be
    None. `by` names the categories to split by. A table without times or gaze gives an empty part.
    """
    part = Section(TITLE)
    levels = levels_of(trials, by)
    trials = trials.assign(stratum=strata_of(trials, by))
    choices = decisions(trials, trialwise, fixations, ["stratum"])
    if choices[["rt_ms", "dwell_difference"]].isna().all(axis=None):
        return part
    part.blocks.append(Heading(TITLE, folded=True))
    people = decision_measures(choices, ["stratum"])
    tests = tests_part("bandit_deciding_tests", TITLE, subsets_of(people, levels), MEASURES)
    if not tests.results:
        text = (
            f"This was skipped: it needs {FEWEST_TRIALS_FOR_A_SLOPE} free choices of one person, "
            "with gaze or with symbols of known and varying value."
        )
        part.blocks.append(Paragraph(text))
        return part

    with_gaze = int(choices["dwell_difference"].count())
    basis = "true" if trialwise is None else "learned"
    source = "the true mean outcomes" if trialwise is None else "those of the paper's fitted model"
    text = f"These are {len(choices):,} free choices, of which {with_gaze:,} have gaze."
    if choices["value_difference"].notna().any():
        text += f" Values are {source}, on a scale from 0 to 1."
    if with_gaze:
        text += " People look at what they are about to choose, so this cannot show that looking"
        text += " sways them."
    part.blocks += [Paragraph(text), *tests.blocks]
    if figure := _figure(choices, levels):
        part.blocks.append(figure)
    part.blocks.append(Table("bandit_deciding_people", "Each person's measures", people, False))
    counts = {"choices": len(choices), "choices_with_gaze": with_gaze, "values": basis}
    part.results = {"deciding": counts | tests.results}
    return part


def _figure(choices: pd.DataFrame, levels: Sequence[StudyLevel]) -> Figure | None:
    """Draw those of PANELS that the data allow, with equally many trials in each bin."""
    choices = choices.assign(ease=choices["value_difference"].abs())
    drawn = [
        panel for panel in PANELS if choices.dropna(subset=panel.value)[panel.across].nunique() > 1
    ]
    if not drawn:
        return None
    series = series_to_draw(subsets_of(choices, levels))
    drawing, axes = panels(1, len(drawn))
    tables = []
    for panel, axis in zip(drawn, axes, strict=True):
        rows = choices.dropna(subset=[panel.value, panel.across])
        # Equal values share a rank, and so stay in one bin.
        bins = pd.cut(rows[panel.across].rank(), BINS, labels=False)
        rows = rows.assign(across=rows[panel.across].groupby(bins).transform("mean"))
        points = means_by(subsets_of(rows, levels), panel.value, ["across"])
        draw_points(axis, points, points["across"], series, line="-")
        axis.set(xlabel=panel.across_label, ylabel=panel.value_label)
        if panel.value != "rt_ms":
            axis.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        if panel.across == "dwell_difference":
            axis.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        tables.append(points.assign(panel=panel.value))
    legend_above(drawing)
    how_to_read = (
        "Each point is a mean over people, with its 95% interval, for about a fifth of the trials. "
        "Dwell is a share of the time until the response. Choices are hard where the gap is small."
    )
    points = pd.concat(tables, ignore_index=True)
    return Figure("bandit_deciding", TITLE, how_to_read, drawing, points)

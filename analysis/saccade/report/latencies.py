"""The latencies of confirmatory and other saccades, and their part of the report.

A saccade's *latency* runs from its cue, when the fixated patch vanishes, to its onset. Only
*informative* saccades count, whose two targets differ; behaviour/shares.py says which of those are
*confirmatory*. The verdict does not rest on latencies.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazebias.analysis.by_level import Subset, levels_of, means_by, strata_of, subsets_of
from gazebias.analysis.contrasts.compared_by import ComparedBy
from gazebias.analysis.contrasts.factors import factor_of
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.levels import (
    COLUMN_WORDS,
    MeasureWords,
    draw_points,
    series_to_draw,
    tests_part,
)
from gazebias.analysis.report.style import GREY, legend_above, panels
from gazebias.analysis.saccade.verdict.judgement import JudgedPerson

TITLE = "Latencies of confirmatory and other saccades"
MEASURES = {
    "difference_ms": MeasureWords(
        "The latency of confirmatory saccades, minus that of the others, was {}", " ms"
    )
}
LATENCY_DESCRIPTIONS = {
    "saccade_latencies*": COLUMN_WORDS
    | {
        "saccade": "The saccade's number in the trial",
        "confirmatory_ms": "The mean latency of saccades to the patch that agreed with the belief",
        "other_ms": "The mean latency of saccades to the patch that did not",
        "difference_ms": "Confirmatory minus other (ms)",
    }
}


def saccade_latencies(person: JudgedPerson, by: Sequence[str] = ()) -> pd.DataFrame:
    """List a person's informative saccades with their stratum among the columns `by`.

    `latency_ms` is NaN where the times were not recorded.
    """
    trials, saccades = person.trials, person.saccades
    numbers = range(1, saccades["saccade"].to_numpy().max(initial=0) + 1)
    # Both arrays have the axes (trial, saccade).
    onsets_ms, cues_ms = (
        trials.reindex(columns=[f"{event}_ms_{number}" for number in numbers])
        .apply(pd.to_numeric, errors="coerce")
        .to_numpy(float)
        for event in ("onset", "cue")
    )
    return saccades[["saccade", "confirmatory"]].assign(
        participant=person.name,
        stratum=strata_of(trials, by).to_numpy()[saccades["row"]],
        latency_ms=(onsets_ms - cues_ms)[saccades["row"], saccades["saccade"] - 1],
    )


def mean_latencies(saccades: pd.DataFrame) -> pd.DataFrame:
    """Return confirmatory_ms, other_ms and difference_ms for each person, stratum and saccade.

    Later saccades of a trial may be both quicker and more often confirmatory, so the two kinds are
    compared at each saccade number. Means are used, as the median of skewed times rises when there
    are fewer of them (Miller, 1988), and a bias makes one kind the rarer.
    """
    key = ["participant", "stratum", "saccade"]
    means = saccades.groupby([*key, "confirmatory"], observed=True)["latency_ms"].mean()
    people = means.unstack("confirmatory").reindex(columns=[True, False]).dropna()
    people.columns = ["confirmatory_ms", "other_ms"]
    people["difference_ms"] = people["confirmatory_ms"] - people["other_ms"]
    return people.reset_index()


def categories_among(by: Sequence[str], trials: pd.DataFrame) -> ComparedBy:
    """Keep those of the compared columns that are categories with several levels here."""
    return ComparedBy.of(by).with_columns(
        name
        for name in by
        if name in trials and trials[name].nunique() > 1 and factor_of(trials, name).levels
    )


def latencies_part(members: Sequence[JudgedPerson], by: Sequence[str] = ()) -> Section:
    """Build the part from the people whose belief is known, split by the categories among `by`.

    It is empty without the times of cues and saccades, and for a mouse, which makes no saccades.
    """
    part = Section(TITLE)
    with_eyes = [
        person for person in members if not np.any(person.trials.get("source", "") == "mouse")
    ]
    if not with_eyes:
        return part
    trials = pd.concat([person.trials for person in with_eyes], ignore_index=True)
    categories = categories_among(by, trials)
    saccades = pd.concat(
        [saccade_latencies(person, categories) for person in with_eyes], ignore_index=True
    )
    people = mean_latencies(saccades)
    if people.empty:
        return part
    subsets = subsets_of(people, levels_of(trials, categories))
    tests = tests_part("saccade_latencies_tests", TITLE, subsets, MEASURES)
    text = (
        f"These are {saccades['latency_ms'].count():,} saccades between unlike patches, timed from "
        "the cue. The pair is in view before the cue, so a choice may be ready by then, and trials "
        "with a saccade that was too early or too late were aborted. Both can hide a difference."
    )
    part.blocks += [
        Heading(TITLE, folded=True),
        Paragraph(text),
        *tests.blocks,
        _figure(subsets),
        Table("saccade_latencies_people", "Each person's mean latencies", people, shown=False),
    ]
    part.results = {"latencies": tests.results}
    return part


def _figure(subsets: Sequence[Subset]) -> Figure:
    labels = {
        "confirmatory_ms": "Confirmatory: latency (ms)",
        "other_ms": "Other: latency (ms)",
        "difference_ms": "Confirmatory minus other (ms)",
    }
    drawing, axes = panels(1, len(labels))
    axes[1].sharey(axes[0])
    numbers = sorted(subsets[0].rows["saccade"].unique())
    tables = []
    for panel, (measure, label) in zip(axes, labels.items(), strict=True):
        points = means_by(subsets, measure, ["saccade"])
        draw_points(panel, points, points["saccade"], series_to_draw(subsets), line="-")
        panel.set(xlabel="Saccade in the trial", ylabel=label, xticks=numbers)
        panel.set_xlim(numbers[0] - 0.5, numbers[-1] + 0.5)
        tables.append(points.assign(measure=measure))
    axes[-1].axhline(0, color=GREY, ls=":", lw=1)
    legend_above(drawing)
    how_to_read = (
        "Points below 0 in the last panel mean that the eye sets off sooner for a patch that "
        "agrees with the belief. Bars are 95% intervals over people."
    )
    source = pd.concat(tables, ignore_index=True)
    return Figure("saccade_latencies", TITLE, how_to_read, drawing, source)

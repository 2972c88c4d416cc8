"""How often a study of a given size finds a confirmation bias, or a change in it."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from gazebias.analysis import replicate_blocks as shared
from gazebias.analysis.contrasts.contrast import SLOPE
from gazebias.analysis.replicates import run_jobs
from gazebias.analysis.report.blocks import Draft, Heading, Paragraph, Section, Table
from gazebias.analysis.saccade.planning import power_wording as wording
from gazebias.analysis.saccade.planning.power_design import (
    MEAN,
    design_levels,
    match_probabilities_of,
    planned_cohort,
    within_people,
)
from gazebias.analysis.saccade.planning.power_jobs import study_once
from gazebias.analysis.saccade.simulation.cohort import planned_trials
from gazebias.sessions.bandit.analysis_settings import PER_SD
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.study import Study

SIZES = (2, 3, 5, 10, 20)
CONTRAST_SIZES = (10, 20, 40, 60)
REPLICATES = 50
ONE_PERSON_TRIALS = (50, 100, 250, 500, 1000)
# In each, the last test is the one that a report's claim rests on.
BIAS_TESTS = {"raw_share": "share above a half (the paper's test)", "confirmation": "verdict"}
CONTRAST_TESTS = {"share": "the share changes", "contrast": "and the belief's effect with it"}

# From the numbers of people and of trials to a row for each simulated study.
Simulate = Callable[[Sequence[int], Sequence[int]], pd.DataFrame]


def power_section(
    study: Study,
    out: Path | None = None,
    *,
    sizes: Sequence[int] | None = None,
    trials: Sequence[int] | None = None,
    by: str | None = None,
    effect: Mapping[str, float] | None = None,
    replicates: int = REPLICATES,
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    """`sizes` and `trials` count all people, and all of a person's completed trials.

    `effect` is the share at each level of `by`, a score's mean and per_sd, or without `by` the
    mean. By default people are those of synthetic.saccade, and `by` is its first shift.
    """
    if not by and set(effect or {}) != {MEAN}:
        named = [*study.synthetic.saccade.shifts, *(design_levels(study) if effect else ())]
        by = next(iter(named), None)
    cohort, within = planned_cohort(study, by, effect or {}), within_people(study)
    given = {
        "cohort": cohort,
        "match_probability": match_probabilities_of(study),
        "settings": study.analysis.saccade,
        "within": within,
    }

    def simulate(people: Sequence[int], counts: Sequence[int]) -> pd.DataFrame:
        jobs = [
            {"participants": size, "trials": count, "replicate": replicate + 1}
            for replicate, size, count in product(range(replicates), people, counts)
        ]
        options: dict[str, Any] = {"workers": workers, "progress": progress}
        label = "Simulating studies"
        return pd.DataFrame(
            run_jobs(study_once, jobs, given, study.seed, out, label=label, **options)
        )

    counts = sorted(set(trials or [planned_trials(study.saccade)]))
    people = sorted(set(sizes or (CONTRAST_SIZES if by else SIZES)))
    method = Paragraph(wording.method(replicates, by))
    section = Section("Saccade task", [method], results={"power": {"trials": counts[-1]}})
    studies = simulate(people, counts)
    if by:
        name, truth, studies = _with_contrast(studies, by, effect)
        subject = wording.change(by, name, truth, is_within=by in within)
        section.results["power"] |= {"by": by, "mean_estimate": studies["estimate"].mean()}
    else:
        subject = wording.BIAS_IN_GROUP
    rows = _add_curve(section, studies, CONTRAST_TESTS if by else BIAS_TESTS, subject)
    if not by:
        alone = simulate([1], sorted({*ONE_PERSON_TRIALS, *counts}))
        _add_curve(section, alone, BIAS_TESTS, wording.BIAS_ALONE, "trials")
    text = wording.preregistration(study, cohort, by, effect, subject, rows)
    section.blocks += [Heading("For a pre-registration"), Draft(text)]
    section.results["power"]["preregistration"] = text
    return section


def _with_contrast(
    studies: pd.DataFrame, by: str, effect: Mapping[str, float] | None
) -> tuple[str, float, pd.DataFrame]:
    """The largest change's name and size, and whether each study found it on that side of zero."""
    rows = studies["changes"].explode().dropna()
    changes = pd.DataFrame(list(rows), rows.index, ["column", "comparison", "estimate", "sign"])
    changes = changes.assign(found=[row["found"] for row in rows])[changes["column"] == by]
    if changes.empty:
        raise GazebiasError(
            f"No simulated study could be compared by {by}. Try more people or more trials."
        )
    truths = changes.groupby("comparison")["estimate"].mean()
    if effect and PER_SD in effect:
        truths[SLOPE] = effect[PER_SD]
    elif effect:
        stated = {f"{b} - {a}": effect[b] - effect[a] for a, b in product(effect, effect)}
        truths = truths.index.to_series().map(stated)
    name = truths.abs().idxmax()
    own = changes[changes["comparison"] == name].reindex(studies.index)
    # With no true change, a finding of either sign is a false alarm.
    share = own["sign"] * truths[name] > 0 if truths[name] else own["sign"].abs() > 0
    found = {"share": share, "contrast": share & own["found"].eq(True), "estimate": own["estimate"]}
    return name, truths[name], studies.assign(**found)


def _add_curve(
    section: Section,
    studies: pd.DataFrame,
    tests: Mapping[str, str],
    subject: str,
    size: str = "participants",
) -> pd.DataFrame:
    """Returns the headlines' rows: the smallest sufficient size, or the largest, by trials."""
    name = "power" if size == "participants" else "power_alone"
    curves = studies.groupby("trials") if size == "participants" else [(None, studies)]
    *_, claim = tests.values()
    tables, chosen = [], []
    for trials, own in curves:
        outcomes = [own.assign(test=test, detected=own[key]) for key, test in tests.items()]
        table = shared.power_table(pd.concat(outcomes), size)
        table = table.assign(**{"participants": 1} if trials is None else {"trials": trials})
        enough = shared.smallest_sufficient(table, claim, size)
        at_size = table[size] == (enough or table[size].max())
        chosen.append(table[at_size & (table["test"] == claim)])
        tables.append(table)
    table, rows = pd.concat(tables, ignore_index=True), pd.concat(chosen, ignore_index=True)
    drawn = table
    if len(tables) > 1:
        drawn = table[table["test"] == claim].assign(test=table["trials"].map("{} trials".format))
    section.blocks += [
        shared.power_figure(f"{name}_curve", f"{subject}: power", drawn, size),
        Table(name, f"{subject}: power, with its 95% interval", table),
    ]
    section.headlines += [wording.headline(subject, row) for row in rows.itertuples()]
    for key, test in tests.items():
        results = section.results["power"].setdefault(key, {})
        last = tables[-1][tables[-1]["test"] == test].drop(columns="test")
        results[f"by_{size}"] = last.set_index(size).to_dict("index")
        if size == "participants":
            results["grid"] = table[table["test"] == test].drop(columns="test").to_dict("records")
    return rows

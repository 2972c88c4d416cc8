"""How often a study of a given size finds a confirmation bias, in the group and in one person."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gazebias.analysis import replicate_blocks as shared
from gazebias.analysis.replicates import Result, run_jobs
from gazebias.analysis.report.blocks import Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.analysis.saccade.fitting.likelihood import likelihood
from gazebias.analysis.saccade.fitting.summary import shows_bias, summarise_fit
from gazebias.analysis.saccade.people import (
    CONFIRMATION,
    NOT_SEPARATED,
    analyse_group,
    analyse_people,
    overall_finding,
)
from gazebias.analysis.saccade.simulate import planned_trials, simulate_cohort
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.saccade import SaccadeSettings
from gazebias.sessions.settings.saccade_analysis import SaccadeAnalysisSettings, SaccadeCohort

SIZES = (2, 3, 5, 10, 20)
REPLICATES = 50
ONE_PERSON_TRIALS = (50, 100, 250, 500, 1000)
TESTS = {
    "raw_share": "share above a half",
    "confirmation": "also told from habit",
    "exceeds_exact": "also above an exact observer",
}


def power_section(
    cohort: SaccadeCohort,
    task: SaccadeSettings,
    settings: SaccadeAnalysisSettings,
    seed: int,
    out: Path | None = None,
    *,
    sizes: Sequence[int] = SIZES,
    replicates: int = REPLICATES,
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    trials = planned_trials(task)
    designs = {
        "participants": [(size, trials) for size in sorted(set(sizes))],
        "trials": [(1, count) for count in sorted({*ONE_PERSON_TRIALS, trials})],
    }
    given = {"cohort": cohort, "match_probability": task.match_probability, "settings": settings}
    method = (
        f"For each size, {replicates} studies came from synthetic.saccade and were analysed as "
        f"real ones would be. Groups had {trials} completed trials a person (visits x blocks x "
        "trials_per_block). A report speaks of a confirmation bias when the share is above a "
        "half, told from habit, and above an exact observer's. Published effects tend to be "
        "overestimates, so also try a smaller one, as with --set synthetic.saccade.n_cognitive=3."
    )
    section = Section("Saccade task", [Paragraph(method)], results={"power": {"trials": trials}})
    for size, pairs in designs.items():
        jobs = [
            {"participants": people, "trials": count, "replicate": replicate}
            for replicate in range(1, replicates + 1)
            for people, count in pairs
        ]
        label = f"Simulating studies by their {size}"
        studies = run_jobs(
            study_once, jobs, given, seed, out, label=label, workers=workers, progress=progress
        )
        _add_curve(section, pd.DataFrame(studies), size)
    return section


def study_once(
    seed: int,
    cohort: SaccadeCohort,
    match_probability: float,
    settings: SaccadeAnalysisSettings,
    participants: int,
    trials: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    rng = random_stream(seed, "cohort")
    played = simulate_cohort(cohort, participants, trials, match_probability, rng)
    people = analyse_people(played, settings)
    found = overall_finding(people, analyse_group(people))
    table = likelihood(match_probability, settings.n_sensory)
    fits = [summarise_fit(person, table) for person in people]
    return {
        "raw_share": found.verdict in (CONFIRMATION, NOT_SEPARATED) and found.share > 0.5,
        "confirmation": found.verdict == CONFIRMATION,
        "exceeds_exact": shows_bias(found, fits),
    }


def _add_curve(section: Section, studies: pd.DataFrame, size: str) -> None:
    outcomes = pd.concat(
        studies.assign(test=test, detected=studies[key]) for key, test in TESTS.items()
    )
    table = shared.power_table(outcomes, size)
    name, who = ("power", "a group") if size == "participants" else ("power_alone", "one person")
    title = f"Power in {who}, against the number of {size}"
    section.blocks += [
        shared.power_figure(f"{name}_curve", title, table, size),
        Table(name, f"Power in {who}, with its 95% interval", table),
    ]
    by_size = {
        key: table[table["test"] == test].drop(columns="test").set_index(size)
        for key, test in TESTS.items()
    }
    for key, rows in by_size.items():
        section.results["power"].setdefault(key, {})[f"by_{size}"] = rows.to_dict("index")
    enough = shared.smallest_sufficient(table, TESTS["exceeds_exact"], size)
    count = enough or table[size].max()
    row = by_size["exceeds_exact"].loc[count]
    amount = counted(count, size.removesuffix("s"))
    reached = "the smallest size tried that reaches" if enough else "so no size tried reaches"
    section.headlines.append(
        f"Confirmation bias in {who}: found in {row['power']:.0%} of studies (95% interval "
        f"{row['lower']:.0%} to {row['upper']:.0%}) with {amount}, {reached} "
        f"{shared.USUAL_POWER:.0%}."
    )

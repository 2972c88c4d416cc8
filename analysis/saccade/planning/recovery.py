"""Whether the fit finds known parameters, and whether look-alikes are told from the real thing."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazebias.analysis import replicate_blocks as shared
from gazebias.analysis.replicates import Result, run_jobs
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.analysis.saccade.fitting.posterior import (
    ACCOUNTS,
    CANNOT_TELL,
    DECISIVE_BAYES_FACTOR,
    PARAMETERS,
)
from gazebias.analysis.saccade.planning.recovery_jobs import KINDS, recover_kind, recover_parameters
from gazebias.analysis.saccade.simulation.cohort import planned_trials
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.study import Study

PARTICIPANTS = 10
REPLICATES = 10
CELLS = [
    {"sigma_periphery": sigma, "n_cognitive": samples}
    for sigma in (0.3, 0.5, 1.0, 2.0, 5.0)
    for samples in (1, 3, 10, 100)
]


def recovery_section(
    study: Study,
    out: Path | None = None,
    *,
    participants: int = PARTICIPANTS,
    replicates: int = REPLICATES,
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    """Every condition gets `replicates` cohorts of `participants` people."""
    cohort, task, settings = study.synthetic.saccade, study.saccade, study.analysis.saccade
    trials, seed = planned_trials(task), study.seed
    design = {"cohort": cohort, "trials": trials, "match_probability": task.match_probability}

    def people(
        label: str, work: Callable[..., Result], conditions: Sequence[Result], **given: Any
    ) -> pd.DataFrame:
        jobs = [
            {**condition, "participants": participants, "replicate": replicate}
            for replicate in range(1, replicates + 1)
            for condition in conditions
        ]
        done = run_jobs(
            work, jobs, design | given, seed, out, label=label, workers=workers, progress=progress
        )
        return pd.DataFrame(
            job | row for job, result in zip(jobs, done, strict=True) for row in result["people"]
        )

    method = (
        f"Each condition below has {counted(participants * replicates, 'person')} with {trials} "
        "completed trials each (visits x blocks x trials_per_block), analysed as real people "
        f"would be, at a match probability of {task.match_probability:g}."
    )
    section = Section("Saccade task", [Paragraph(method)])
    section.results["recovery"] = {
        "participants": participants,
        "replicates": replicates,
        "trials": trials,
    }
    fitted = {"n_sensory": settings.n_sensory}
    _add_prior(section, people("Fitting people from the prior", recover_parameters, [{}], **fitted))
    _add_cells(section, people("Fitting each region", recover_parameters, CELLS, **fitted))
    kinds = [{"kind": kind} for kind in KINDS]
    _add_kinds(section, people("Analysing look-alikes", recover_kind, kinds, settings=settings))
    return section


def _add_prior(section: Section, people: pd.DataFrame) -> None:
    pairs = pd.concat(
        pd.DataFrame(
            {side: np.log10(people[f"{side}_{name}"]) for side in ("true", "fitted")}
        ).assign(parameter=name)
        for name in PARAMETERS
    )
    coverage = {name: people[f"covers_{name}"].mean() for name in PARAMETERS}
    table = shared.recovery_table(pairs).assign(coverage=[*coverage.values()])
    section.blocks += [
        Heading("Parameter recovery"),
        Paragraph(
            "These people are drawn from the fit's own prior, so 90% intervals should cover 90%. "
            "Those of n_cognitive cover more, because they hold whole values of its grid. Bias "
            "and RMS error are in log10 units."
        ),
        shared.recovery_figure(
            "recovery_people_scatter", "Posterior medians", pairs, "participant", "log10"
        ),
        Table("recovery_people", "Over the whole prior", table),
    ]
    shares = ", ".join(f"{name} {share:.0%}" for name, share in coverage.items())
    section.headlines.append(
        f"Coverage of the 90% intervals in {counted(len(people), 'person')}: {shares}."
    )
    section.results["recovery"]["people"] = table.set_index("parameter").to_dict("index")


def _add_cells(section: Section, people: pd.DataFrame) -> None:
    towards_truth = people["log_bayes_factor"] * people["n_cognitive"].map({1: 1, 100: -1})
    decisive = towards_truth > np.log(DECISIVE_BAYES_FACTOR)
    measures = people.assign(
        tells_1_from_100=(towards_truth > 0).astype(float).where(towards_truth.notna()),
        decisively=decisive.astype(float).where(towards_truth.notna()),
        rules_out_rivals=people["account"] == "sampling",
    )
    columns = ["tells_1_from_100", "decisively", "rules_out_rivals"]
    columns += [f"covers_{name}" for name in PARAMETERS]
    table = measures.groupby(["sigma_periphery", "n_cognitive"])[columns].mean().reset_index()
    section.blocks += [
        Heading("Strong and weak regions"),
        Paragraph(
            "The fit tells n_cognitive 1 from 100 when the Bayes factor between them favours the "
            f"true one, and decisively when it exceeds {DECISIVE_BAYES_FACTOR}. The rivals are the "
            "exact observer, random saccades and a habit. Lapses come from synthetic.saccade."
        ),
        Table("recovery_regions", "Shares of people, by true parameters", table),
    ]
    worst = table.groupby("sigma_periphery")["tells_1_from_100"].min()
    shares = ", ".join(f"{share:.0%} at noise {sigma:g}" for sigma, share in worst.items())
    each = counted(len(people) // len(table), "person")
    section.headlines.append(
        f"The fit told n_cognitive 1 from 100 (the harder way round) in {shares}, of {each} each."
    )
    section.results["recovery"]["regions"] = table.to_dict("records")


def _add_kinds(section: Section, people: pd.DataFrame) -> None:
    columns = ["confirmatory", "significant", "called_confirmation"]
    columns += ["group_above_half", "group_called_confirmation"]
    table = people[columns].astype(float).groupby(people["kind"], sort=False).mean()
    true = people["kind"].map({kind: account for kind, (account, _) in KINDS.items()})
    outcomes = pd.DataFrame({"true": true, "selected": people["account"]})
    confusion = shared.confusion_table(outcomes, [*ACCOUNTS, CANNOT_TELL])
    section.blocks += [
        Heading("Look-alikes and model recovery"),
        Paragraph(
            "Everyone here has the periphery and lapses of synthetic.saccade. Only the sampling "
            "observer is biased, so for the other kinds a verdict of confirmation is a false alarm."
        ),
        Table("recovery_kinds", "Mean raw share, and shares of findings", table.reset_index()),
        _confusion_figure(confusion),
    ]
    habits = people[true == "habit"]
    section.headlines.append(
        f"Of {len(habits)} people with only a habit, {habits['significant'].sum()} had a "
        f"significant raw share and {habits['called_confirmation'].sum()} got a false verdict of "
        "confirmation."
    )
    shares = confusion.pivot(index="true", columns="selected", values="share_of_true")
    section.results["recovery"] |= {
        "kinds": table.to_dict("index"),
        "confusion": shares.loc[list(ACCOUNTS)].to_dict("index"),
    }


def _confusion_figure(confusion: pd.DataFrame) -> Figure:
    figure = shared.confusion_figure("recovery_confusion", "Which model is singled out", confusion)
    for panel in figure.drawing.axes[:2]:
        # "Cannot tell" is an outcome and never the truth, so its row is cut off.
        panel.set_ylim(len(ACCOUNTS) - 0.5, -0.5)
        panel.tick_params("x", labelrotation=30)
    return figure

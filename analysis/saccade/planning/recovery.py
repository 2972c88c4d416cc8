"""The saccade task's part of a recovery study: are known observers found again?

There are three batches of simulated people, each analysed as real people would be:

1. People drawn from the fit's own prior, for whom its intervals should hold the truth as often as
   they claim to.
2. People at each of a grid of parameters, to show where the fit is strong and where it is weak.
3. KINDS of people, most of them unbiased, to show that a look-alike is not taken for a bias.

The biased observer of Chattoraj et al. (2021) sees the periphery with noise `sigma_periphery`, and
plans each saccade from only `n_cognitive` samples of its belief. An "account" is one of the rival
explanations that the fit compares. The driver, analysis/planning/recovery.py, reaches
SACCADE_RECOVERY through the registry of tasks.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.planning.jobs import Job, Result
from gazebias.analysis.planning.recovery import (
    Batch,
    RecoveryPlan,
    TaskRecovery,
    confusion_figure,
    confusion_table,
    recovery_figure,
    recovery_table,
    stacked,
)
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.fitting.likelihood import N_COGNITIVE, SIGMA_EDGES, likelihoods_for
from gazebias.analysis.saccade.fitting.posterior import (
    ACCOUNTS,
    CANNOT_TELL,
    DECISIVE_BAYES_FACTOR,
    LAPSE_PRIOR,
    PARAMETERS,
    fit_person,
)
from gazebias.analysis.saccade.simulation.cohort import (
    Designs,
    MakeObserver,
    by_condition,
    designs_of,
    planned_trials,
    simulate_cohort,
    simulate_person,
    within_people,
)
from gazebias.analysis.saccade.simulation.observer import (
    HabitObserver,
    Observer,
    ObserverParameters,
)
from gazebias.analysis.saccade.simulation.population import draw_observer
from gazebias.analysis.saccade.simulation.sensing import misjudged
from gazebias.analysis.saccade.verdict.judgement import CONFIRMATION
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.study import Study

GRID: list[Job] = [
    {"sigma_periphery": sigma, "n_cognitive": samples}
    for sigma in (0.3, 0.5, 1.0, 2.0, 5.0)
    for samples in (1, 3, 10, 100)
]
# The simulated misjudging observer takes a match probability of 0.7 for 0.9.
OVERRATING = 2.6


class KindOfPerson(NamedTuple):
    """The account that is true of some people, and how to make one of them."""

    account: str
    make_observer: MakeObserver


def exact_observer(
    parameters: ObserverParameters, match_probability: float, rng: np.random.Generator
) -> Observer:
    """Make an unbiased observer, who uses its whole belief and not samples of it."""
    return Observer(replace(parameters, n_sensory=None, n_cognitive=None), match_probability, rng)


def overrating_observer(
    parameters: ObserverParameters, match_probability: float, rng: np.random.Generator
) -> Observer:
    """Make an exact observer who takes each patch to say more about the category than it does."""
    return exact_observer(parameters, misjudged(match_probability, OVERRATING), rng)


# The habits are strong enough to lift the share of confirmatory saccades as far as in the paper's
# people, or else as far as they can.
KINDS = {
    "sampling observer": KindOfPerson("sampling", Observer),
    "exact observer": KindOfPerson("exact", exact_observer),
    "overrates the match probability": KindOfPerson("misjudging", overrating_observer),
    "random saccades": KindOfPerson("random", HabitObserver),
    "repeats the orientation": KindOfPerson("habit", partial(HabitObserver, repeat=1.0)),
    "likes one orientation": KindOfPerson("habit", partial(HabitObserver, clockwise=2.0)),
}


def plan_recovery(
    study: Study, _names: Sequence[str | Model], _own_models: Sequence[Model]
) -> RecoveryPlan:
    """Plan the three batches, with the trials of all of a person's visits. No models are chosen."""
    task, settings = study.saccade, study.analysis.saccade
    trials = planned_trials(task)
    designs, cohort = designs_of(task), study.synthetic.saccade
    if isinstance(designs, dict):
        # The simulation deals trials only to conditions that have a shift, if only an empty one.
        conditions = {name: cohort.shifts.get("condition", {}).get(name, {}) for name in designs}
        cohort = cohort.model_copy(update={"shifts": cohort.shifts | {"condition": conditions}})
    within = within_people(task)
    given = {"cohort": cohort, "trials": trials, "designs": designs, "within": within}
    to_fit = {**given, "n_sensory": settings.n_sensory}
    to_analyse = {**given, "settings": settings}
    kinds: list[Job] = [{"kind": kind} for kind in KINDS]
    batches = [
        Batch("Fitting people from the prior", recover_parameters, [{}], to_fit, _prior_part),
        Batch("Fitting each region", recover_parameters, GRID, to_fit, _grid_part),
        Batch("Analysing look-alikes", recover_kind, kinds, to_analyse, _kinds_part),
    ]
    in_words = dict.fromkeys(design.in_words() for design in by_condition(designs).values())
    method = (
        "Those are completed trials (visits x blocks x trials_per_block) of "
        f"{', or '.join(in_words)}, and they were analysed as real people's would be."
    )
    return RecoveryPlan(batches, trials, method)


def recover_parameters(
    seed: int,
    cohort: SaccadeCohort,
    trials: int,
    designs: Designs,
    within: Sequence[str],
    n_sensory: int,
    participants: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
    sigma_periphery: float | None = None,
    n_cognitive: int | None = None,
) -> Result:
    """Simulate and fit people one by one, giving a row for each under `people`.

    They have the two parameters given, with the cohort's lapses, or else all come from the prior.
    """
    rng = random_stream(seed, "people")
    all_designs = list(by_condition(designs).values())
    rows = []
    for person in range(participants):
        if sigma_periphery is None:
            drawn = _from_prior(rng)
        else:
            drawn = replace(
                draw_observer(cohort, rng), sigma_periphery=sigma_periphery, n_cognitive=n_cognitive
            )
        truth = replace(drawn, n_sensory=n_sensory)
        met = all_designs if "condition" in within else [all_designs[person % len(all_designs)]]
        played = pd.concat(
            simulate_person(truth, trials // len(met), design, rng) for design in met
        )
        fit = fit_person(played, likelihoods_for(played, n_sensory))
        row: Result = {"log_bayes_factor": fit.log_bayes_factor_1_vs_100, "account": fit.account}
        for name, interval in fit.intervals.items():
            true = getattr(truth, name)
            row[f"true_{name}"], row[f"fitted_{name}"] = true, interval.median
            row[f"covers_{name}"] = interval.low <= true <= interval.high
        rows.append(row)
    return {"people": rows}


def recover_kind(
    seed: int,
    cohort: SaccadeCohort,
    trials: int,
    designs: Designs,
    within: Sequence[str],
    settings: SaccadeAnalysisSettings,
    kind: str,
    participants: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    """Take a cohort of one kind through the whole analysis, giving a row for each person."""
    rng = random_stream(seed, "people")
    make_observer = KINDS[kind].make_observer
    played = simulate_cohort(
        cohort, participants, trials, designs, rng, make_observer, within=within
    )
    findings = analyse_trials(played, settings)
    group = findings.group
    rows = [
        {
            "confirmatory": person.confirmatory.share,
            "significant": person.confirmatory.p_value < settings.alpha,
            "called_confirmation": person.verdict == CONFIRMATION,
            "group_above_half": findings.overall.side_of_half > 0 if group else math.nan,
            "group_called_confirmation": group.verdict == CONFIRMATION if group else math.nan,
            "group_account_is_right": findings.accounts.account == KINDS[kind].account,
            "account": person.fit.account if person.fit else CANNOT_TELL,
        }
        for person in findings.people
    ]
    return {"people": rows}


def _from_prior(rng: np.random.Generator) -> ObserverParameters:
    """Draw a person from the fit's prior, in which the noise is uniform in its logarithm."""
    return ObserverParameters(
        sigma_periphery=math.exp(rng.uniform(*np.log(SIGMA_EDGES[[0, -1]]))),
        n_cognitive=int(rng.choice(N_COGNITIVE)),
        lapse=LAPSE_PRIOR.rvs(random_state=rng),
    )


def _prior_part(cohorts: list[Result]) -> Section:
    """Report the errors and the coverage for people who were drawn from the prior."""
    people, part = stacked(cohorts, "people"), Section("Prior")
    pairs = pd.concat(
        pd.DataFrame(
            {
                "true": np.log10(people[f"true_{name}"]),
                "fitted": np.log10(people[f"fitted_{name}"]),
                "parameter": name,
            }
        )
        for name in PARAMETERS
    )
    coverage = {name: people[f"covers_{name}"].mean() for name in PARAMETERS}
    table = recovery_table(pairs).assign(coverage=[*coverage.values()])
    part.blocks += [
        Heading("Parameter recovery"),
        Paragraph(
            "These people are drawn from the fit's own prior, so 90% intervals should cover 90%. "
            "Those of n_cognitive cover more, because they hold whole values of its grid. Bias "
            "and RMS error are in log10 units."
        ),
        recovery_figure(
            "recovery_people_scatter", "Posterior medians", pairs, "participant", "log10"
        ),
        Table("recovery_people", "Over the whole prior", table),
    ]
    shares = ", ".join(f"{name} {share:.0%}" for name, share in coverage.items())
    part.headlines.append(
        f"Coverage of the 90% intervals in {counted(len(people), 'person')}: {shares}."
    )
    part.results["people"] = table.set_index("parameter").to_dict("index")
    return part


def _grid_part(cohorts: list[Result]) -> Section:
    """Report, at each point of the GRID, how often the fit tells few samples from many."""
    people, part = stacked(cohorts, "people"), Section("Grid")
    # The Bayes factor is that of 1 sample against 100, so it has no truth to favour in between.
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
    part.blocks += [
        Heading("Strong and weak regions"),
        Paragraph(
            "The fit tells n_cognitive 1 from 100 when the Bayes factor between them favours the "
            f"true one, and decisively when it exceeds {DECISIVE_BAYES_FACTOR}. The rivals are the "
            "exact observer, one who misjudges the match probability, random saccades and a habit. "
            "Lapses come from synthetic.saccade."
        ),
        Table("recovery_regions", "Shares of people, by true parameters", table),
    ]
    worst = table.groupby("sigma_periphery")["tells_1_from_100"].min()
    shares = ", ".join(f"{share:.0%} at noise {sigma:g}" for sigma, share in worst.items())
    per_point = counted(len(people) // len(table), "person")
    part.headlines.append(
        f"The fit told n_cognitive 1 from 100 (the harder way round) in {shares}, of "
        f"{per_point} each."
    )
    part.results["regions"] = table.to_dict("records")
    return part


def _kinds_part(cohorts: list[Result]) -> Section:
    """Report what the analysis made of each of the KINDS, and which account it singled out."""
    people, part = stacked(cohorts, "people"), Section("Kinds")
    columns = ["confirmatory", "significant", "called_confirmation"]
    columns += ["group_above_half", "group_called_confirmation", "group_account_is_right"]
    table = people[columns].astype(float).groupby(people["kind"], sort=False).mean()
    true = people["kind"].map({name: kind.account for name, kind in KINDS.items()})
    outcomes = pd.DataFrame({"true": true, "selected": people["account"]})
    confusion = confusion_table(outcomes, [*ACCOUNTS, CANNOT_TELL])
    part.blocks += [
        Heading("Look-alikes and model recovery"),
        Paragraph(
            "Everyone here has the periphery and lapses of synthetic.saccade. The sampling "
            "observer is biased. The one who overrates the match probability is also drawn by its "
            "belief more than it should be, and only the comparison of accounts can tell the two "
            "apart. For the other kinds, a verdict of confirmation is a false alarm."
        ),
        Table("recovery_kinds", "Mean raw share, and shares of findings", table.reset_index()),
        _confusion_figure(confusion),
    ]
    habits = people[true == "habit"]
    part.headlines.append(
        f"Of {len(habits)} people with only a habit, {habits['significant'].sum()} had a "
        f"significant raw share and {habits['called_confirmation'].sum()} got a false verdict of "
        "confirmation."
    )
    shares = confusion.pivot(index="true", columns="selected", values="share_of_true")
    part.results |= {
        "kinds": table.to_dict("index"),
        "confusion": shares.loc[list(ACCOUNTS)].to_dict("index"),
    }
    return part


def _confusion_figure(confusion: pd.DataFrame) -> Figure:
    """Draw the usual confusion figure, with room for the accounts' long names."""
    figure = confusion_figure("recovery_confusion", "Which model is singled out", confusion)
    for panel in figure.drawing.axes[:2]:
        # "Cannot tell" is an outcome and never the truth, so its row is cut off.
        panel.set_ylim(len(ACCOUNTS) - 0.5, -0.5)
        panel.tick_params("x", labelrotation=30)
    return figure


SACCADE_RECOVERY = TaskRecovery("Saccade task", participants=10, replicates=10, plan=plan_recovery)

"""How often studies of a given size find the bias, a contrast and the effect of looking."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazebias.analysis import replicate_blocks as shared
from gazebias.analysis.bandit.behaviour.inclusion import included_rows, inclusion_log
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.planning.effects import Aim, Aims, aims_of, with_bias
from gazebias.analysis.bandit.simulation.cohort import planned_trials, play_plans
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.verdict.judgement import judge
from gazebias.analysis.contrasts.factors import columns_to_compare
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.replicates import Result, run_jobs
from gazebias.analysis.report.blocks import Block, Draft, Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.sessions.bandit.analysis_settings import BanditCohort
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import derive_seed, random_stream
from gazebias.sessions.settings.study import Study

SIZES = (2, 4, 8, 16, 29)
CONTRAST_SIZES = (12, 24, 48)
REPLICATES = 20
SIGNS = {"confirmation": 1, "positivity": 1, "reverse": -1, "undecided": 0}
# Enough people to meet every group and order of conditions.
SAMPLE = 24


def power_section(
    study: Study,
    out: Path | None = None,
    *,
    sizes: Sequence[int] | None = None,
    trials: Sequence[int] | None = None,
    by: str | None = None,
    effect: Mapping[str, float] | None = None,
    replicates: int = REPLICATES,
    own: Sequence[Model] = (),
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    """`effect` is the bias at each level of `by`, which by default is the design's own contrast."""
    population = Population.of(study.synthetic.bandit, study.analysis.bandit, own=own)
    plans = planned_trials(study, SAMPLE, random_stream(study.seed, "design"))
    planned = columns_to_compare(plans, [name for name in study.analysis.by if name in plans])
    by = by or next(iter([*population.cohort.shifts, *planned]), None)
    if effect:
        population = with_bias(population, plans, by, effect)
    aims = aims_of(population, plans, by)
    lengths = list(dict.fromkeys(trials or [study.bandit.main_trials]))
    jobs = [
        {"participants": size, "trials": length, "replicate": replicate}
        for replicate in range(1, replicates + 1)
        for length in lengths
        for size in sorted(set(sizes or (CONTRAST_SIZES if by else SIZES)))
    ]
    given = {"study": study, "cohort": population.cohort, "model": population.model, "by": by}
    label = "Fitting simulated studies"
    studies = pd.DataFrame(
        run_jobs(
            study_once,
            jobs,
            given,
            study.seed,
            out,
            label=label,
            workers=workers,
            progress=progress,
        )
    )

    section = Section("Bandit task", [Paragraph(_method(population, studies, replicates))])
    if unsound := int((~studies["reliable"]).sum()):
        text = f"{unsound} of {len(studies)} fits were unsound, and count as finding nothing."
        section.blocks.append(Paragraph(text, is_caution=True))
    results: dict[str, Any] = {"unsound_fits": unsound}
    tables = []
    for name, aim in aims.items():
        # With no true effect, a finding of either sign is a false alarm.
        signs = studies[f"{name}_sign"]
        found = studies.assign(detected=signs * aim.truth > 0 if aim.truth else signs != 0)
        by_trials = {
            length: shared.power_table(
                rows.assign(test=f"{aim.name}, {length} trials" if lengths[1:] else aim.name)
            )
            for length, rows in found.groupby("trials", sort=False)
        }
        rows_by_trials = {
            length: table.drop(columns="test").set_index("participants").to_dict("index")
            for length, table in by_trials.items()
        }
        results[name] = {
            "true": aim.truth,
            "by_participants": rows_by_trials[lengths[0]],
            "by_trials": rows_by_trials,
        }
        section.headlines += [_headline(table, aim, length) for length, table in by_trials.items()]
        tables.append(pd.concat(by_trials, names=["trials"]).reset_index("trials"))
    section.blocks += _curves(tables, aims)
    main = -1 if by else 0
    draft = _preregistration(tables[main], [*aims.values()][main], study, replicates)
    section.blocks += [
        Table("power_studies", "Every simulated study", studies, shown=False),
        Heading("For a pre-registration"),
        Draft(draft),
    ]
    section.results = {"power": results | {"preregistration": draft}}
    return section


def study_once(
    seed: int,
    study: Study,
    cohort: BanditCohort,
    model: Model,
    by: str | None,
    participants: int,
    trials: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    """One simulated study, through the inclusion test and the verdict. Each sign is a claim's."""
    rng, settings = random_stream(seed, "cohort"), study.analysis.bandit
    study = study.model_copy(
        update={"bandit": study.bandit.model_copy(update={"main_trials": trials})}
    )
    everyone, _ = play_plans(
        Population(model, cohort), planned_trials(study, participants, rng), rng
    )
    table = included_rows(everyone, inclusion_log(everyone, settings))
    columns = [
        name for name in columns_to_compare(table, [by] if by else []) if table[name].nunique() > 1
    ]
    claims = ["bias", "looking", *filter(None, [by])]
    found = judge(arrange(table), settings, derive_seed(seed, "fit"), columns, claims=claims)
    is_sound, looking = found.fit.is_reliable, found.looking
    # With several levels, the contrast is that of the last against the first.
    ends = [(c.changes, list(c.levels)) for c in found.contrasts if c.factor.name == by]
    changes = [
        own.get(f"{levels[-1]} - {levels[0]}", next(iter(own.values()))) for own, levels in ends
    ]
    return {
        "included": table["participant"].nunique(),
        "reliable": is_sound,
        "verdict": found.verdict,
        "twins": len(found.twins),
        "bias": found.bias.mean,
        "interaction_sign": SIGNS[found.verdict],
        "fixation": looking.mean if looking else np.nan,
        "fixation_sign": is_sound * looking.sign if looking else 0,
        "contrast": changes[0].mean if changes else np.nan,
        "contrast_sign": is_sound * changes[0].sign if changes else 0,
    }


def _curves(tables: list[pd.DataFrame], aims: Aims) -> list[Block]:
    """One figure, or one for each test where there are several numbers of trials."""
    whole = pd.concat(tables, ignore_index=True)
    title = "Power against the number of participants"
    if whole["trials"].nunique() == 1:
        figures = [shared.power_figure("power_curve", title, whole)]
    else:
        figures = [
            shared.power_figure(f"power_{n}", title, t) for n, t in zip(aims, tables, strict=True)
        ]
    return [*figures, Table("power", "Power, with its 95% interval", whole)]


def _method(population: Population, studies: pd.DataFrame, replicates: int) -> str:
    return (
        f"For each size, {counted(replicates, 'cohort')} followed model {population.model.name} "
        "with the values in synthetic.bandit, and went through the inclusion test and the "
        "verdict, twins included. An effect is found when the report would claim it in its true "
        "direction. Sizes are before exclusions, of which there were "
        f"{(studies['participants'] - studies['included']).sum()} among "
        f"{counted(studies['participants'].sum(), 'participant')}. Published effects tend to be "
        "overestimates, and real people may differ more than these, so also try a harder case, as "
        "with --effect 0.04 --set synthetic.bandit.scale.interaction=1."
    )


def _enough(table: pd.DataFrame) -> tuple[pd.Series, bool]:
    """The row of the smallest study that has the usual power, or else of the most powerful."""
    rows = [
        own[own["participants"] == size].iloc[0]
        for test, own in table.groupby("test", sort=False)
        if (size := shared.smallest_sufficient(own, test))
    ]
    if rows:
        return min(rows, key=lambda row: row["participants"]), True
    return table.sort_values(["participants", "power"]).iloc[-1], False


def _share(row: pd.Series) -> str:
    return f"{row['power']:.0%} of studies (95% interval {row['lower']:.0%} to {row['upper']:.0%})"


def _headline(table: pd.DataFrame, aim: Aim, trials: int) -> str:
    effect = f"{aim.name[0].upper()}{aim.name[1:]} ({aim.size}; {trials} trials)"
    if not aim.truth:
        return (
            f"{effect}: there is no such effect in these cohorts, so its curve shows false "
            f"alarms, {table['detected'].sum()} in {table['replicates'].sum()} studies."
        )
    row, is_enough = _enough(table)
    reached = "the smallest size tried that reaches" if is_enough else "so no size tried reaches"
    people = counted(int(row["participants"]), "participant")
    return f"{effect}: found in {_share(row)} with {people}, {reached} {shared.USUAL_POWER:.0%}."


def _preregistration(table: pd.DataFrame, aim: Aim, study: Study, replicates: int) -> str:
    if not aim.truth:
        return (
            "[____ These cohorts have no such effect. Give the one that you expect with --effect.]"
        )
    row, is_enough = _enough(table)
    plan = (
        "We will test"
        if is_enough
        else "[____ No size tried had enough power.] The largest study had"
    )
    return (
        f"{plan} {counted(int(row['participants']), 'participant')} with {row['trials']} main "
        f"trials a visit. The effect of interest is the {aim.name} ({aim.size}) [____ why this "
        "size]. The bias is the typical participant's confirmatory minus disconfirmatory learning "
        "rate, in a hierarchical model that also allows for habits, likings, the starting value, "
        "and rates that follow time and surprise. We will claim an effect if its 95% interval, "
        "calibrated on simulations of our own data without a bias, excludes 0. "
        + "Participants whose choices do not follow the true reward rates will be excluded. "
        * study.analysis.bandit.exclude_non_learners
        + f"In {replicates} simulations of this design and analysis (gazebias, seed {study.seed}), "
        f"the effect was found in {_share(row)}."
    )

"""The saccade task's part of a power study: how one study is simulated, and what it should find.

The driver, analysis/planning/power.py, reaches SACCADE_POWER through the registry of tasks. It
repeats `study_once` at each size, and writes the report. The bias is the share of saccades that
go to the patch which confirms the person's belief. Beside each claim of the report stands a curve
for the simpler test of the paper (Chattoraj et al., 2021), which looks at that share alone.
"""

import math
from collections.abc import Sequence

import numpy as np

from gazebias.analysis.contrasts.shifts import shifted_levels
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.planning.jobs import Result
from gazebias.analysis.planning.question import (
    TRUTH_DECIMALS,
    Aim,
    PowerPlan,
    PowerQuestion,
    TaskPower,
    contrast_result,
    difference_aim,
    group_names,
    slope_aim,
    with_planned_references,
)
from gazebias.analysis.report.wording import counted
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.planning.effects import true_share, with_shares
from gazebias.analysis.saccade.simulation.cohort import (
    Designs,
    by_condition,
    designs_of,
    planned_trials,
    simulate_cohort,
    within_people,
)
from gazebias.analysis.saccade.verdict.excess import (
    HIGH_MATCH_PROBABILITY,
    SIGNATURE,
    deciding_bases,
)
from gazebias.analysis.saccade.verdict.judgement import CONFIRMATION, REVERSE
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from gazebias.sessions.saccade.columns import PAPER_SACCADES
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.base import PER_SD
from gazebias.sessions.settings.study import Study

VERDICT_SIGNS = {CONFIRMATION: 1, REVERSE: -1}
# What a simulated study takes of one core: for each person and each trial and, if anything is
# compared, for the mixed models and for each person's every cell. A person's part grows with
# about the square of the number of saccades.
PERSON_S, TRIAL_S, COMPARING_S, CELL_S = 0.03, 0.000006, 0.3, 0.02
BIAS_RULE = (
    "A confirmation bias is claimed if the 95% interval of the belief's effect on saccades, with "
    "habits allowed for, lies above the most that an exact observer would show."
)
SIGNATURE_RULE = (
    f" As a match probability is above {HIGH_MATCH_PROBABILITY}, the same test of the one-sample "
    "observer's signature may take the place of the belief's."
)
CONTRAST_RULE = (
    "A change is claimed if, in a hierarchical model, the 95% intervals of the change in the "
    "confirmatory share and of that in the belief's effect beyond an exact observer's both lie on "
    "the same side of zero."
)


def design_levels(study: Study, _by: Sequence[str] = ()) -> dict[str, list[str]]:
    """Give the sorted levels of each column that the study's settings vary."""
    return {column: sorted(levels) for column, levels in _dealt_levels(study).items()}


def plan_power(study: Study, question: PowerQuestion, _own_models: Sequence[Model]) -> PowerPlan:
    """Take the people of synthetic.saccade, with the shares that the question states."""
    cohort = study.synthetic.saccade
    # The simulation makes a column only for what is shifted, so each level of the design gets a
    # shift, if only an empty one.
    shifts = dict(cohort.shifts)
    for column, dealt in _dealt_levels(study).items():
        shifts[column] = {level: shifts.get(column, {}).get(level, {}) for level in dealt}
    designs = designs_of(study.saccade)
    cohort = with_shares(cohort.model_copy(update={"shifts": shifts}), question, designs)

    within = within_people(study.saccade)
    aims = _bias_aims(question)
    if question.by is not None:
        aims += _contrast_aims(question, cohort, designs, within)
    levels = shifted_levels(cohort.shifts)
    between = {column: names for column, names in levels.items() if column not in within}
    within_cells = math.prod(len(levels[column]) for column in within if column in levels)
    person_s = PERSON_S * max(1, study.saccade.saccades / PAPER_SACCADES) ** 2

    def study_s(participants: int, trials: int) -> float:
        of_person_s = person_s + TRIAL_S * trials
        if not levels:
            return participants * of_person_s
        return COMPARING_S + participants * (of_person_s + CELL_S * within_cells)

    also = SIGNATURE_RULE if SIGNATURE in deciding_bases(by_condition(designs).values()) else ""
    return PowerPlan(
        study_once,
        given={
            "cohort": cohort,
            "designs": designs,
            "settings": study.analysis.saccade,
            "within": within,
            "by": question.by,
            "levels": question.levels,
        },
        aims=aims,
        cohort_text=_cohort_text(cohort, designs),
        bias_rule=BIAS_RULE + also,
        contrast_rule=CONTRAST_RULE + also,
        advice="So also try a smaller one with --effect.",
        groups=group_names(between),
        study_s=study_s,
    )


def study_once(
    seed: int,
    cohort: SaccadeCohort,
    designs: Designs,
    settings: SaccadeAnalysisSettings,
    within: Sequence[str],
    by: str | None,
    levels: Sequence[str],
    participants: int,
    trials: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    """Simulate one study, and analyse it by every column with which the cohort shifts.

    A person's trials are spread over the levels of the columns that vary `within` people.
    """
    rng = random_stream(seed, "cohort")
    played = simulate_cohort(cohort, participants, trials, designs, rng, within=within)
    compared = with_planned_references(shifted_levels(cohort.shifts), by, levels)
    findings = analyse_trials(played, settings, compared)
    contrasts = [comparison.share for comparison in findings.comparisons.by_column]
    interactions = [pair.share for pair in findings.comparisons.by_pair]
    contrast = contrast_result([*contrasts, *interactions], by, levels)
    return {
        "verdict": findings.overall.verdict,
        "raw_share_sign": findings.overall.side_of_half,
        "confirmation_sign": VERDICT_SIGNS.get(findings.overall.verdict, 0),
        "contrast": contrast.estimate,
        "share_sign": contrast.sign,
        "contrast_sign": contrast.sign if contrast.is_found else 0,
    }


def _dealt_levels(study: Study) -> dict[str, list[str]]:
    """Give the levels of the conditions and groups, in the order in which people are dealt them."""
    levels = {"condition": list(study.saccade.conditions), "group": list(study.groups)}
    return {column: names for column, names in levels.items() if len(names) > 1}


def _bias_aims(question: PowerQuestion) -> list[Aim]:
    """Aim at the overall bias. Unless a share is stated, it is taken to be a confirming one."""
    share = float(np.mean([*question.by_level.values()])) if question.by_level else question.mean
    if share is None:
        truth, size = None, "as the simulated observers show it"
    else:
        truth = round(share - 0.5, TRUTH_DECIMALS)
        size = f"a share of {share:.3f} of confirmatory saccades"
    return [
        Aim("raw_share", "share against a half (the paper's test)", truth, size, is_claim=False),
        Aim("confirmation", "bias", truth, size),
    ]


def _contrast_aims(
    question: PowerQuestion,
    cohort: SaccadeCohort,
    designs: Designs,
    within: Sequence[str],
) -> list[Aim]:
    """Aim at the change in the share, as stated or else as the compared column's shifts give it."""
    if question.levels:
        shares = dict(question.by_level)
        if not shares:
            # All are measured on the same designs of trial. The same observers score
            # differently on another, but that is no change in their bias.
            for level in question.weights:
                shift = question.shift_at(level, cohort.shifts)
                shares[level] = true_share(cohort, shift, designs)
        aim = difference_aim(question, shares, "share", within)
    elif question.per_sd is not None:
        aim = slope_aim(question, question.per_sd, "share")
    else:
        sd_up = cohort.shifts[question.by or ""][PER_SD]
        sd_down = {name: -size for name, size in sd_up.items()}
        above = true_share(cohort, sd_up, designs)
        below = true_share(cohort, sd_down, designs)
        aim = slope_aim(question, (above - below) / 2, "share")
    share_alone = aim._replace(key="share", name=f"{aim.name}, in the share alone", is_claim=False)
    return [share_alone, aim]


def _cohort_text(cohort: SaccadeCohort, designs: Designs) -> str:
    kinds = dict.fromkeys(design.in_words() for design in by_condition(designs).values())
    text = (
        "Simulated people followed the observer of Chattoraj et al. (2021), in trials of "
        f"{', or '.join(kinds)}. They had a median peripheral noise of "
        f"{cohort.sigma_periphery:g} (log SD {cohort.sigma_periphery_log_sd:g}), a median of "
        f"{counted(cohort.n_cognitive, 'cognitive sample')} (log SD {cohort.n_cognitive_log_sd:g}) "
        f"and a mean lapse rate of {cohort.lapse:g}."
    )
    if any(PER_SD not in levels for levels in cohort.shifts.values()):
        text += (
            " At each level, a person's chance of heading straight for the patch that seems to "
            f"confirm departed from the level's with an SD of {cohort.shift_scale:g}. People or "
            "their trials were split evenly between the levels."
        )
    return text


SACCADE_POWER = TaskPower(
    title="Saccade task",
    sizes=(2, 3, 5, 10, 20),
    contrast_sizes=(10, 20, 40, 60),
    replicates=50,
    planned_trials=lambda study: planned_trials(study.saccade),
    trials_unit="completed trials each",
    design_levels=design_levels,
    plan=plan_power,
    one_person_trials=(50, 100, 250, 500, 1000),
)

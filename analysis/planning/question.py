"""What a power study asks, and what a task must supply to answer it.

`question_of` turns the options --by and --effect into a checked PowerQuestion, in the same way for
both tasks. A task answers with a PowerPlan: how to simulate one study, and the Aims that the study
should find. power.py then runs the plan and reports on it.

The bias is in the task's own unit. The compared column is either a category with levels, such as
group, or a numeric "score", such as age. "Shifts" are the settings under synthetic.TASK.shifts,
which say how simulated people differ with a column.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gazebias.analysis.contrasts.contrast import SLOPE, Contrast, difference_name
from gazebias.analysis.contrasts.factors import DEFAULT_COLUMNS, MOST_LEVELS
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.planning.jobs import Result
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.base import PER_SD
from gazebias.sessions.settings.study import Study

# In --effect, the bias of everyone together. A plain number stands for it.
MEAN = "mean"
# The key of the Aim for the contrast, here and in results.json.
CONTRAST = "contrast"
# A true size is rounded to this many decimals, so that no effect is exactly 0.
TRUTH_DECIMALS = 6


@dataclass(frozen=True)
class PowerQuestion:
    """The column to compare by, if any, and as much of the true bias as the user has stated.

    `levels` are the column's, in the order of the analysis, and are empty for a score. Where the
    user states nothing, the settings under synthetic.TASK stand.
    """

    by: str | None = None
    levels: tuple[str, ...] = ()
    mean: float | None = None
    per_sd: float | None = None
    by_level: Mapping[str, float] = field(default_factory=dict)


class Aim(NamedTuple):
    """Something that a simulated study should find, which gets a curve of power.

    `key` names it in results.json, and `name` in sentences. `truth` is its true size, 0 if there is
    no such effect, or None if it is taken to be positive without being known; `size` says the same
    in words. An aim that is not a `claim` of the report is only drawn beside the others.
    """

    key: str
    name: str
    truth: float | None
    size: str
    is_claim: bool = True
    is_contrast: bool = False


@dataclass(frozen=True)
class PowerPlan:
    """A task's answer to a PowerQuestion.

    `study_once(seed, participants, trials, replicate, **given)` simulates and analyses one study.
    For each aim it returns KEY_sign: +1 or -1 if the report would claim an effect in that
    direction, and else 0. With a contrast it also returns its estimate, under CONTRAST. It may
    return `reliable`, and anything else that belongs in the table of studies.
    """

    study_once: Callable[..., Result]
    given: Mapping[str, object]
    # The first claim among them is the bias, and the one with the key CONTRAST is the contrast.
    aims: Sequence[Aim]
    # Sentences on where the simulated people come from.
    cohort_text: str
    # Sentences for a pre-registration: when the bias is claimed, and when a contrast is.
    bias_rule: str
    contrast_rule: str
    # Sentences for the report's first paragraph, on how to try a harder case.
    advice: str


class TaskPower(NamedTuple):
    """All that the power driver knows about a task."""

    title: str
    # The defaults of --participants, without and with a contrast, and of --replicates.
    sizes: Sequence[int]
    contrast_sizes: Sequence[int]
    replicates: int
    # The default of --trials, and the words that follow such a number.
    planned_trials: Callable[[Study], int]
    trials_unit: str
    # The levels of each column that the study's design varies, given the column of --by.
    design_levels: Callable[[Study, str | None], Mapping[str, Sequence[str]]]
    # It is also given the models of the user's own files.
    plan: Callable[[Study, PowerQuestion, Sequence[Model]], PowerPlan]
    # Numbers of trials for a further curve, of finding the bias in one person alone.
    one_person_trials: Sequence[int] = ()


def question_of(
    by: str | None,
    effect: Mapping[str, float],
    design: Mapping[str, Sequence[str]],
    shifts: Mapping[str, Mapping[str, object]],
) -> PowerQuestion:
    """Check --by and --effect against the study, and fill in the column where it was left out.

    `effect` has a bias for each level, or else a MEAN, a change PER_SD or both. `design` has the
    levels of the columns that the study varies, and `shifts` is by column and then by level.
    """
    _require_known_levels(design, shifts)
    by_level = {} if set(effect) <= {MEAN, PER_SD} else dict(effect)
    if by_level and PER_SD in effect:
        raise GazebiasError(
            f"--effect names {', '.join(effect)}. Give either the bias at each level, or a "
            f"score's {MEAN} and {PER_SD}."
        )
    by = by or _default_column(by_level, design, shifts)
    mean, per_sd = None if by_level else effect.get(MEAN), effect.get(PER_SD)
    if by is None:
        if by_level or per_sd is not None:
            raise GazebiasError("Say with --by which column --effect is about, as in --by group.")
        return PowerQuestion(mean=mean)

    if per_sd is not None and by in design and by in DEFAULT_COLUMNS:
        raise _levels_needed(by, design[by])
    if per_sd is not None or (PER_SD in shifts.get(by, {}) and not by_level):
        return PowerQuestion(by, mean=mean, per_sd=per_sd)

    levels = tuple(design.get(by) or sorted(by_level or shifts.get(by, {})))
    if not levels:
        raise GazebiasError(
            f"Nothing says how the bias changes with {by}, and the study's design does not vary "
            f"it. Give --effect for each level of {by}, or a score's {MEAN} and {PER_SD}."
        )
    if not 2 <= len(levels) <= MOST_LEVELS:
        raise GazebiasError(
            f"A comparison needs 2 to {MOST_LEVELS} levels, and {by} would have {len(levels)}. "
            f"Give --effect for each level of {by}, with commas between them."
        )
    if by_level and set(by_level) != set(levels):
        raise _levels_needed(by, levels)
    if mean is not None and by in shifts:
        # One number is the bias at every level. With the shifts added, it would be nobody's.
        return PowerQuestion(by, levels, by_level=dict.fromkeys(levels, mean))
    return PowerQuestion(by, levels, mean, by_level=by_level)


def _default_column(
    by_level: Mapping[str, float],
    design: Mapping[str, Sequence[str]],
    shifts: Mapping[str, Mapping[str, object]],
) -> str | None:
    """Take the column whose levels --effect names, or else the first shifted or varied one."""
    columns = {**shifts, **design}
    for column, levels in columns.items():
        if by_level and set(levels) == set(by_level):
            return column
    return next(iter(columns), None)


def _require_known_levels(
    design: Mapping[str, Sequence[str]], shifts: Mapping[str, Mapping[str, object]]
) -> None:
    """Refuse a shift that would apply to nobody, as the cohort would lack the effect meant."""
    for column, levels in design.items():
        for level in shifts.get(column, {}):
            if level not in (*levels, PER_SD):
                raise GazebiasError(
                    f"The synthetic people's shifts name the {column} {level}, which this study "
                    f"does not have. Use {', '.join(levels)}."
                )


def _levels_needed(by: str, levels: Sequence[str]) -> GazebiasError:
    return GazebiasError(f"Give --effect for each level of {by}: {', '.join(levels)}.")


def difference_aim(
    question: PowerQuestion, biases: Mapping[str, float], noun: str, *, is_within: bool
) -> Aim:
    """Aim at the last level's bias minus the first's, given the true bias at those two.

    `noun` is what the task calls its measure of the bias, such as "share".
    """
    first, last = question.levels[0], question.levels[-1]
    size = (
        f"a {noun} of {biases[first]:z.3f} at {first} and {biases[last]:z.3f} at {last}, "
        f"{'within' if is_within else 'between'} people"
    )
    truth = round(biases[last] - biases[first], TRUTH_DECIMALS)
    return Aim(CONTRAST, f"difference by {question.by}", truth, size, is_contrast=True)


def slope_aim(question: PowerQuestion, slope: float, noun: str) -> Aim:
    """Aim at the change of the bias with each SD of a score."""
    size = f"a {noun} that changes by {slope:z.3f} for each SD"
    return Aim(
        CONTRAST, f"slope on {question.by}", round(slope, TRUTH_DECIMALS), size, is_contrast=True
    )


class ContrastResult(NamedTuple):
    """A simulated study's estimate of the tested change.

    `sign` is the side of 0 on which its interval lies, or 0. A task may ask for more than that
    before it claims a change, and `is_found` says whether it would.
    """

    estimate: float
    sign: int
    is_found: bool


def contrast_result(
    contrasts: Sequence[Contrast], by: str | None, levels: Sequence[str]
) -> ContrastResult:
    """Read the tested change from a simulated study: a slope, or the last level against the first.

    `levels` are the planned ones. A study that has lost the first or the last of them, through
    exclusions or its small size, has no estimate and finds nothing.
    """
    for contrast in contrasts:
        if contrast.factor.name != by:
            continue
        ordered = list(levels or contrast.levels)
        name = SLOPE if SLOPE in contrast.changes else difference_name(ordered[0], ordered[-1])
        if name in contrast.changes:
            change = contrast.changes[name]
            return ContrastResult(change.mean, change.sign, contrast.is_found(name))
    return ContrastResult(math.nan, 0, False)

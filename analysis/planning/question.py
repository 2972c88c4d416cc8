"""What a power study asks, and what a task must supply to answer it.

`question_of` turns the options --by and --effect into a checked PowerQuestion, in the same way for
both tasks. A task answers with a PowerPlan: how to simulate one study, and the Aims that the study
should find. power.py then runs the plan and reports on it.

The bias is in the task's own unit. The compared column is either a category with levels, such as
group, or a numeric "score", such as age. For a two-by-two it is a pair of categories, written
"condition:group", whose levels are the cells, such as "loss:patient". "Shifts" are the settings
under synthetic.TASK.shifts, which say how simulated people differ (contrasts/shifts.py).
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations, product
from typing import NamedTuple

from gazebias.analysis.contrasts.compared_by import ComparedBy, require_references
from gazebias.analysis.contrasts.contrast import SLOPE, Contrast, difference_name
from gazebias.analysis.contrasts.factors import DEFAULT_COLUMNS, MOST_LEVELS, Factor
from gazebias.analysis.contrasts.interaction import Interaction, interaction_name
from gazebias.analysis.contrasts.shifts import Parameter, levels_in, shifted_levels, total_shift
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.planning.jobs import Result
from gazebias.analysis.report.wording import listed
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.base import CROSSED, PER_SD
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

    `levels` are the column's, with its reference first, and are empty for a score. Where the user
    states nothing, the settings under synthetic.TASK stand. `design` has the levels of every
    category that the study or its shifts vary.
    """

    by: str | None = None
    levels: tuple[str, ...] = ()
    mean: float | None = None
    per_sd: float | None = None
    by_level: Mapping[str, float] = field(default_factory=dict)
    design: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)

    @property
    def columns(self) -> list[str]:
        """The compared column, or the two of a two-by-two."""
        return self.by.split(CROSSED) if self.by else []

    def is_about(self, shifts_key: str) -> bool:
        """Say whether the shifts under this key, such as "group", involve a compared column."""
        return not set(shifts_key.split(CROSSED)).isdisjoint(self.columns)

    def shift_at(
        self, level: str, shifts: Mapping[str, Mapping[str, Mapping[Parameter, float]]]
    ) -> dict[Parameter, float]:
        """Give what is added to people's parameters at one of `levels`.

        Shifts in the cells that the level has with other columns are averaged over those cells.
        """
        if not self.levels:
            return {}
        held = levels_in(self.by or "", level)
        relevant = {key: places for key, places in shifts.items() if self.is_about(key)}
        others = [column for column in shifted_levels(relevant) if column not in held]
        totals = [
            total_shift(relevant, held | dict(zip(others, levels, strict=True)))
            for levels in product(*(self.design[column] for column in others))
        ]
        parameters = dict.fromkeys(name for total in totals for name in total)
        return {
            name: sum(total.get(name, 0) for total in totals) / len(totals) for name in parameters
        }

    @property
    def weights(self) -> dict[str, int]:
        """The tested change, as the sign with which the bias at each level enters it.

        It is the last level minus the first or, for two columns, that change in the one column at
        the other's last level minus the same at its first.
        """
        first, last = (levels_in(self.by or "", self.levels[end]) for end in (0, -1))
        ends = [{first[column]: -1, last[column]: 1} for column in self.columns]
        return {
            CROSSED.join(levels): math.prod(
                signs[level] for signs, level in zip(ends, levels, strict=True)
            )
            for levels in product(*ends)
        }

    def change_in(self, biases: Mapping[str, float]) -> float:
        """Work out the tested change from the true bias at each level."""
        change = sum(sign * biases[level] for level, sign in self.weights.items())
        return round(change, TRUTH_DECIMALS)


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
    # Sentences for the top of the report, on how to try a harder case.
    advice: str
    # The names of the groups between which people are split evenly. One group has no name.
    groups: Sequence[str]
    # About how many seconds of one core a study takes, given its participants and their trials.
    study_s: Callable[[int, int], float]


class TaskPower(NamedTuple):
    """All that the power driver knows about a task."""

    title: str
    # Where no size is searched for: the sizes to try, without and with a contrast, and how often.
    sizes: Sequence[int]
    contrast_sizes: Sequence[int]
    replicates: int
    # The default of --trials, and the words that follow such a number.
    planned_trials: Callable[[Study], int]
    trials_unit: str
    # The levels of each column that the study's design varies, given the columns of --by.
    design_levels: Callable[[Study, Sequence[str]], Mapping[str, Sequence[str]]]
    # It is also given the models of the user's own files.
    plan: Callable[[Study, PowerQuestion, Sequence[Model]], PowerPlan]
    # Numbers of trials for a further curve, of finding the bias in one person alone.
    one_person_trials: Sequence[int] = ()


def columns_named(by: str | Sequence[str] | None) -> list[str]:
    """Read --by: no column, one, or the two of an interaction, in the order in which they stand."""
    texts = [by] if isinstance(by, str) else list(by or ())
    asked = ComparedBy.parse(texts)
    is_additive = len(asked) == 2 and asked.stated and max(map(len, asked.stated)) < 2
    if len(asked) > 2 or is_additive or asked.by_parameter:
        raise GazebiasError(
            f"Power is found for one question at a time, and --by {' '.join(texts)} holds more. "
            "Name one column, or two for their interaction, as in --by 'group * condition'."
        )
    return sorted(asked, key=" ".join(texts).find)


def question_of(
    by: str | Sequence[str] | None,
    effect: Mapping[str, float],
    design: Mapping[str, Sequence[str]],
    shifts: Mapping[str, Mapping[str, object]],
    references: Mapping[str, str] | None = None,
) -> PowerQuestion:
    """Check --by and --effect against the study, and fill in the column where it was left out.

    `effect` has a bias for each level or cell, or else a MEAN, a change PER_SD or both. `design`
    has the levels of the columns that the study varies, and `shifts` is by column and then by
    level. `references` names the first level, by column.
    """
    shifted = shifted_levels(shifts)
    _require_known_levels(design, shifted)
    categories = {name: sorted(levels) for name, levels in shifted.items() if PER_SD not in levels}
    known = {**categories, **design}
    columns = columns_named(by) or _default_pair(effect, known, shifts)
    if len(columns) == 2:
        question = _question_of_pair(columns, effect, known)
    else:
        question = _question_of_column(next(iter(columns), None), effect, design, shifted)
    levels = _with_references_first(question, references or {})
    return replace(question, levels=levels, design=known)


def _question_of_column(
    by: str | None,
    effect: Mapping[str, float],
    design: Mapping[str, Sequence[str]],
    shifts: Mapping[str, Sequence[str]],
) -> PowerQuestion:
    """Ask about one column, or none. Here `shifts` has only the names of each column's levels."""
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


def _question_of_pair(
    columns: Sequence[str], effect: Mapping[str, float], known: Mapping[str, Sequence[str]]
) -> PowerQuestion:
    """Ask about the interaction of two categories. `known` has the levels that the study gives."""
    stated = {} if set(effect) <= {MEAN} else effect
    # A cell's levels follow the order of --by, unless only the other order fits the study.
    orders = [order for order in (columns, columns[::-1]) if _fits(stated, order, known)]
    key = CROSSED.join(orders[0] if orders else columns)
    cells = [levels_in(key, cell) for cell in stated] if orders else []
    levels = {
        column: list(known.get(column) or sorted({cell[column] for cell in cells}))
        for column in key.split(CROSSED)
    }
    all_cells = [CROSSED.join(cell) for cell in product(*levels.values())]
    has_enough_levels = all(2 <= len(names) <= MOST_LEVELS for names in levels.values())
    if not has_enough_levels or (stated and set(stated) != set(all_cells)):
        example = all_cells if has_enough_levels else ["a:x", "a:y", "b:x", "b:y"]
        raise GazebiasError(
            f"The interaction of {listed(levels)} needs two or more levels of each, and the bias "
            f"in every cell, as in --effect {','.join(f'{cell}=BIAS' for cell in example)}."
        )

    # From here on the columns are in sorted order, as in results.json.
    ordered = sorted(levels)
    names = tuple(CROSSED.join(cell) for cell in product(*(levels[name] for name in ordered)))
    by_level = dict.fromkeys(names, effect[MEAN]) if effect and not stated else {}
    for cell, bias in zip(cells, stated.values(), strict=True):
        by_level[CROSSED.join(cell[column] for column in ordered)] = bias
    return PowerQuestion(CROSSED.join(ordered), names, by_level=by_level)


def _fits(cells: Iterable[str], columns: Sequence[str], known: Mapping[str, Sequence[str]]) -> bool:
    """Say whether each text is a level of each column in turn, as far as their levels are known."""
    for cell in cells:
        levels = cell.split(CROSSED)
        if len(levels) != len(columns):
            return False
        for column, level in zip(columns, levels, strict=True):
            if column in known and level not in known[column]:
                return False
    return True


def _default_pair(
    effect: Mapping[str, float], known: Mapping[str, Sequence[str]], shifts: Iterable[str]
) -> list[str]:
    """Take the two columns whose cells --effect names or, with no --effect, the shifts do."""
    if not effect:
        return next((key.split(CROSSED) for key in shifts if key.count(CROSSED) == 1), [])
    return next((list(pair) for pair in permutations(known, 2) if _fits(effect, pair, known)), [])


def _with_references_first(
    question: PowerQuestion, references: Mapping[str, str]
) -> tuple[str, ...]:
    cells = [levels_in(question.by or "", level) for level in question.levels]
    factors = [
        Factor(column, False, tuple(dict.fromkeys(cell[column] for cell in cells)))
        for column in question.columns
    ]
    require_references(references, factors)
    if not cells:
        return ()
    ordered = [factor.starting_at(references.get(factor.name)).levels for factor in factors]
    return tuple(CROSSED.join(map(str, cell)) for cell in product(*ordered))


def _default_column(
    by_level: Mapping[str, float],
    design: Mapping[str, Sequence[str]],
    shifts: Mapping[str, Sequence[str]],
) -> str | None:
    """Take the column whose levels --effect names, or else the first shifted or varied one."""
    columns = {**shifts, **design}
    for column, levels in columns.items():
        if by_level and set(levels) == set(by_level):
            return column
    return next(iter(columns), None)


def _require_known_levels(
    design: Mapping[str, Sequence[str]], shifts: Mapping[str, Sequence[str]]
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
    question: PowerQuestion, biases: Mapping[str, float], noun: str, within: Collection[str]
) -> Aim:
    """Aim at the change of `question.weights`, given the true bias at those levels.

    `noun` is what the task calls its measure of the bias, such as "share". `within` names the
    columns that vary within people.
    """
    values = listed(f"{biases[level]:z.3f} at {level}" for level in question.weights)
    how = {column: "within" if column in within else "between" for column in question.columns}
    if len(how) == 1:
        name, design = f"difference by {question.by}", f"{how[question.columns[0]]} people"
    else:
        name = f"interaction of {listed(how)}"
        design = "with " + listed(f"{column} {how[column]} people" for column in how)
    size = f"a {noun} of {values}, {design}"
    return Aim(CONTRAST, name, question.change_in(biases), size, is_contrast=True)


def group_names(levels: Mapping[str, Sequence[str]]) -> list[str]:
    """Name each combination of the levels of these columns, which vary between people."""
    varied = [names for names in levels.values() if len(names) > 1]
    return ["/".join(names) for names in product(*varied)] if varied else []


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


def with_planned_references(
    columns: Iterable[str], by: str | None, levels: Sequence[str]
) -> ComparedBy:
    """Compare a simulated study by these columns, with the first of `levels` as the reference."""
    references = levels_in(by, levels[0]) if by and levels else {}
    return ComparedBy(tuple(columns), references=references)


def contrast_result(
    comparisons: Sequence[Contrast | Interaction], by: str | None, levels: Sequence[str]
) -> ContrastResult:
    """Read the tested change from a simulated study: a slope, or the last level against the first.

    `levels` are the planned ones. A study that has lost the first or the last of them, through
    exclusions or its small size, has no estimate and finds nothing.
    """
    for comparison in comparisons:
        if comparison.name != by:
            continue
        if levels:
            first, last = (levels_in(by, levels[end]) for end in (0, -1))
            changes = [difference_name(first[column], last[column]) for column in first]
            name = changes[0] if len(changes) == 1 else interaction_name(*changes)
        else:
            # A score of which a small study has only two values is analysed as a category.
            name = SLOPE if SLOPE in comparison.changes else next(iter(comparison.changes))
        if name in comparison.changes:
            change = comparison.changes[name]
            return ContrastResult(change.mean, change.sign, comparison.is_found(name))
    return ContrastResult(math.nan, 0, False)

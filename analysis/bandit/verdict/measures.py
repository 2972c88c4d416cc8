"""Turn a fitted learning model's parameters into the quantities that the verdict is about.

The models give the logit of the learning rate as a sum of effects, and no single effect is the
bias. So we evaluate the model's own formula for the rate at each kind of outcome, and compare:

    confirmatory rate    = mean rate over (chosen, rewarded) and (unchosen, unrewarded)
    disconfirmatory rate = mean rate over (chosen, unrewarded) and (unchosen, rewarded)
    bias                 = confirmatory rate - disconfirmatory rate
    logit gap            = the same difference, taken between the logits of the rates

Where the unchosen outcome is never shown, only the two chosen kinds count.

A rate can also depend on how long an outcome was looked at, on how many outcomes of its symbol came
before, and on whether the other symbol's outcome matched it. An "occasion" is one set of these.
Every kind of outcome is evaluated on the same occasions, which are typical of the study, so that
only its kind differs.

A forced choice is not one's own, and people may have no wish to confirm it. So the rates are those
after free choices, except at a level in which only forced choices had feedback.

A "factor" is a column by which the study is compared, such as group or age, and the "typical
person" is one whose parameters are all at the group's means. A "cell" is one level of every
categorical factor. Rates are worked out in each cell and then averaged, for a level or for the
whole study. Averaging the parameters first would not do: a rate is not linear in them, so a group's
bias could then lie outside those of all its cells.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit

from gazebias.analysis.bandit.choices import Choices, Floats, seen_by_role
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.models.wide import USUAL_SURPRISE, USUAL_VARIANCE
from gazebias.analysis.contrasts.contrast import changes_between, level_values
from gazebias.analysis.contrasts.factors import Level
from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.fitting.draws import evenly_spaced
from gazebias.analysis.modelling.language.expression import (
    Expression,
    Value,
    evaluate,
    in_order,
    placeholder,
)
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.modelling.language.tracing import State, fact

OCCASIONS = 24
# Taking every seventh dwell, round and round, visits each once (7 and 24 share no divisor) in an
# order that is all but unrelated to the count of earlier outcomes.
DWELL_STRIDE = 7
# Each person's bias is worked out in this many of the posterior's draws.
DRAWS_FOR_PEOPLE = 200
# Rates are kept this far from 0 and 1, so that their logits are finite.
RATE_MARGIN = 1e-12
# Among an occasion's inputs, this is 1 if the other symbol had the same outcome, and otherwise 0.
OUTCOMES_MATCH = fact("outcomes match")

# The values at which some factors are held, as in {"group": "patient"}. Others are averaged over.
Situation = Mapping[str, Level]
# A level's name, or a cell of two factors.
Place = TypeVar("Place")


class Quantity(NamedTuple):
    """The name of one number that the verdict estimates.

    Without a `factor` it is one of the five constants below, which are about the whole study. With
    one, it is the bias at a level ("patient") or its change between levels ("patient - control").
    For two crossed factors ("condition:group"), it is a cell or a difference of differences.
    """

    name: str
    factor: str | None = None

    @property
    def label(self) -> str:
        """Its name in a table, as in "bias" or "group: patient"."""
        return self.name if self.factor is None else f"{self.factor}: {self.name}"

    @property
    def in_chosen_outcomes(self) -> "Quantity":
        """The same change, with the bias measured on chosen outcomes alone at every level."""
        return Quantity(f"{self.name}, in chosen outcomes", self.factor)


CONFIRMATORY = Quantity("confirmatory")
DISCONFIRMATORY = Quantity("disconfirmatory")
LOGIT_GAP = Quantity("logit_gap")
BIAS = Quantity("bias")
# The learning rate's logit for a whole feedback period of viewing, minus that for none.
LOOKING = Quantity("looking")


class LearningRates(NamedTuple):
    """The two mean rates and their logit gap. Each has the shape of the parameters given."""

    confirmatory: Floats
    disconfirmatory: Floats
    logit_gap: Floats

    @property
    def bias(self) -> Floats:
        """The confirmatory minus the disconfirmatory rate."""
        return self.confirmatory - self.disconfirmatory


def rates_of(
    model: Model,
    parameters: Mapping[str, Floats],
    occasions: Mapping[Expression, Value],
    *,
    sees_unchosen: bool,
) -> LearningRates:
    """Evaluate a model's learning rate at each kind of outcome, and average as described above.

    The arrays in `parameters` share any one shape, such as (draw,) or (draw, person). `occasions`
    gives every other input of the rate's formula, as a number or an array of (occasion,).
    """
    kinds = np.array([(chosen, rewarded) for chosen, rewarded in CELLS.values()], float)
    if not sees_unchosen:
        kinds = kinds[kinds[:, 0] == 1]
    chosen, rewarded = kinds.T

    # Both arms learn by the same formula, so the left arm's stands for both. The inputs broadcast
    # to (..., kind of outcome, occasion).
    left_rate = model.step.shown["learning_rate", 0]
    values = dict(occasions)
    values[fact("left_chosen")] = chosen[:, None]
    values[fact("left_reward")] = rewarded[:, None]
    values[fact("right_seen")] = float(sees_unchosen)
    if OUTCOMES_MATCH in occasions:
        values[fact("right_reward")] = 1.0 * (rewarded[:, None] == occasions[OUTCOMES_MATCH])
    for name, parameter in parameters.items():
        values[placeholder("parameter", name)] = parameter[..., None, None]
    evaluate(in_order([left_rate]), values)
    rates = values[left_rate].clip(RATE_MARGIN, 1 - RATE_MARGIN)

    confirms = chosen == rewarded
    confirmatory, disconfirmatory = rates[..., confirms, :], rates[..., ~confirms, :]
    kinds_and_occasions = (-2, -1)
    return LearningRates(
        confirmatory.mean(kinds_and_occasions),
        disconfirmatory.mean(kinds_and_occasions),
        (logit(confirmatory) - logit(disconfirmatory)).mean(kinds_and_occasions),
    )


class FeedbackPart(NamedTuple):
    """Trials that have to be measured apart from others, as their feedback is of another kind."""

    situation: Situation
    sees_unchosen: bool
    is_forced: bool
    trials: int


class CellShare(NamedTuple):
    """A level of each of some factors, and the share of the study that has them."""

    levels: Situation
    share: float


class RatesQuery(NamedTuple):
    """All that a cell's rates depend on beside the draws. It is hashable, so they can be reused."""

    situation: frozenset[tuple[str, Level]]
    sees_unchosen: bool
    is_forced: bool


RatesSource = Callable[[RatesQuery], LearningRates]


class Measures:
    """Works out the verdict's quantities from posterior draws, for one study and model.

    The model is the wide one, or one of the paper's that has an interaction.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        self._occasions = _typical_occasions(design.choices)
        saw_chosen, saw_unchosen = seen_by_role(design.choices)
        is_free = design.choices.table["forced"].to_numpy() == 0
        # The underscores keep these apart from the user's own columns.
        self._trials = design.choices.table[list(design.factors)].assign(
            _saw_chosen=saw_chosen, _saw_unchosen=saw_unchosen, _saw_own_choice=saw_chosen & is_free
        )
        self._categories = [name for name, factor in design.factors.items() if factor.levels]

    def of_group(self, coefficients: Floats) -> dict[Quantity, Floats]:
        """Give every quantity for the typical person, each as (draw,).

        `coefficients` is (draw, coefficient): the group means and their changes with the factors.
        """
        design = self._design
        typical_parameters = partial(design.typical, coefficients)
        source = self._source_of_rates(typical_parameters)
        overall = self._rates_in({}, source, self._categories)
        draws = {
            CONFIRMATORY: overall.confirmatory,
            DISCONFIRMATORY: overall.disconfirmatory,
            LOGIT_GAP: overall.logit_gap,
            BIAS: overall.bias,
        }
        if "fixation" in design.model.parameters:
            draws[LOOKING] = typical_parameters({})["fixation"]
        for factor in design.factors.values():
            levels = {name: {factor.name: value} for name, value in level_values(factor).items()}
            draws |= self._compared(
                factor.name, levels, str, partial(changes_between, factor), source
            )
        for crossing in design.crossings:
            draws |= self._compared(
                crossing.name,
                crossing.situations,
                lambda cell: cell.name,
                crossing.changes,
                source,
            )
        return draws

    @cached_property
    def changes(self) -> list[Quantity]:
        """The quantities that are tests of a comparison, as opposed to its levels and cells."""
        changes = []
        for factor in self._design.factors.values():
            names = changes_between(factor, dict.fromkeys(level_values(factor), 0.0))
            changes += [Quantity(name, factor.name) for name in names]
        for crossing in self._design.crossings:
            changes += [Quantity(name, crossing.name) for name in crossing.steps]
        return changes

    @cached_property
    def has_both_kinds(self) -> bool:
        """Whether some levels measure a confirmation bias and others a positivity bias."""
        return len({part.sees_unchosen for part in self._feedback_parts({})}) > 1

    def kind_in(self, situation: Situation) -> str | None:
        """Say whether the bias here is "confirmation" or "positivity". Without outcomes, None."""
        parts = self._feedback_parts(situation)
        if not parts:
            return None
        return "confirmation" if any(part.sees_unchosen for part in parts) else "positivity"

    def _compared(
        self,
        compared: str,
        situations: Mapping[Place, Situation],
        name_of: Callable[[Place], str],
        changes_of: Callable[[Mapping[Place, Floats]], Mapping[str, Floats]],
        source: RatesSource,
    ) -> dict[Quantity, Floats]:
        """Give the bias at each level of a factor, or in each cell of two, and its changes.

        If they hold both kinds of bias, each change is also given in the chosen outcomes alone.
        """
        biases = {
            place: self._rates_in(held, source, self._categories).bias
            for place, held in situations.items()
        }
        draws = {Quantity(name_of(place), compared): bias for place, bias in biases.items()}
        draws |= {Quantity(name, compared): change for name, change in changes_of(biases).items()}
        if len({self.kind_in(held) for held in situations.values()} - {None}) > 1:
            of_chosen = {
                place: self._rates_in(held, source, self._categories, chosen_only=True).bias
                for place, held in situations.items()
            }
            for name, change in changes_of(of_chosen).items():
                draws[Quantity(name, compared).in_chosen_outcomes] = change
        return draws

    def of_people(self, people: Floats, situation: Situation) -> LearningRates:
        """Give each person's rates as (draw, person), from draws of (draw, parameter, person)."""
        few_draws = evenly_spaced(people, DRAWS_FOR_PEOPLE)
        source = self._source_of_rates(partial(self._design.personal, few_draws))
        # A person's own parameters already hold the effects of their group.
        within = [name for name in self._categories if self._design.factors[name].is_within]
        return self._rates_in(situation, source, within)

    @cached_property
    def has_overall_bias(self) -> NDArray[np.bool_]:
        """For each person, whether they met the kind of feedback that the study's bias is about.

        Where people were dealt either complete or partial feedback, the second kind did not.
        """
        choices = self._design.choices
        if not self.has_both_kinds:
            return np.ones(len(choices.people), bool)
        saw_unchosen = self._trials["_saw_unchosen"].groupby(choices.table["participant"]).any()
        return saw_unchosen[choices.people].to_numpy()

    def _source_of_rates(
        self, parameters_in: Callable[[Situation], Mapping[str, Floats]]
    ) -> RatesSource:
        """Make a function that works out a cell's rates, once for all the means that need them."""

        @cache
        def source(query: RatesQuery) -> LearningRates:
            return rates_of(
                self._design.model,
                parameters_in(dict(query.situation)),
                {**self._occasions, fact("column forced"): float(query.is_forced)},
                sees_unchosen=query.sees_unchosen,
            )

        return source

    def _rates_in(
        self,
        situation: Situation,
        source: RatesSource,
        categories: Sequence[str],
        *,
        chosen_only: bool = False,
    ) -> LearningRates:
        """Average a situation's rates over its parts, and over the cells of these categories.

        A part is weighted by its number of trials. A confirmation bias is never averaged with a
        positivity bias, so if any part shows the unchosen outcome, only such parts count.
        """
        parts = self._feedback_parts(situation)
        parts = [part for part in parts if part.sees_unchosen] or parts
        if not parts:
            # No outcome is shown here, so there is no rate. This gives NaN in the right shape.
            any_rates = source(RatesQuery(frozenset(situation.items()), True, False))
            return LearningRates(*np.full_like(any_rates, np.nan))
        rates, weights = [], []
        for part in parts:
            sees_unchosen = part.sees_unchosen and not chosen_only
            for cell in self._cells_of([name for name in categories if name not in part.situation]):
                held = frozenset({**part.situation, **cell.levels}.items())
                rates.append(source(RatesQuery(held, sees_unchosen, part.is_forced)))
                weights.append(part.trials * cell.share)
        return LearningRates(*np.average(rates, axis=0, weights=weights))

    def _cells_of(self, categories: list[str]) -> list[CellShare]:
        """List the combinations of these factors' levels that occur. Each person counts once.

        The shares are those of the whole study. Every level of another factor is so averaged over
        the same cells, which is what adjusts it for these factors.
        """
        if not categories:
            return [CellShare({}, 1.0)]
        trials = self._design.choices.table
        people = trials["participant"]
        trial_shares = 1 / (people.groupby(people).transform("size") * people.nunique())
        return [
            CellShare(dict(zip(categories, levels, strict=True)), shares.sum())
            for levels, shares in trial_shares.groupby([trials[name] for name in categories])
        ]

    def _feedback_parts(self, situation: Situation) -> list[FeedbackPart]:
        """Split a situation's trials by the outcomes that they show, leaving out those with none.

        In a study with a complete and a partial feedback condition, for example, the first has
        four kinds of outcome and the second two. Most studies have a single part. Forced trials
        count only if the situation has no free choice with feedback.
        """
        trials = self._trials
        for name, value in situation.items():
            if self._design.factors[name].levels:
                trials = trials[trials[name] == value]
        is_forced = not trials["_saw_own_choice"].any()
        if not is_forced:
            trials = trials[trials["_saw_own_choice"]]
        columns = self._feedback_factors
        groups = trials.groupby(columns) if columns else [((), trials)]
        return [
            FeedbackPart(
                {**situation, **dict(zip(columns, levels, strict=True))},
                sees_unchosen=rows["_saw_unchosen"].any(),
                is_forced=is_forced,
                trials=len(rows),
            )
            for levels, rows in groups
            if rows["_saw_chosen"].any()
        ]

    @cached_property
    def _feedback_factors(self) -> list[str]:
        """The categorical factors whose levels differ in the kinds of feedback that they have."""
        names, kinds = [], ["_saw_chosen", "_saw_unchosen", "_saw_own_choice"]
        for name, factor in self._design.factors.items():
            if factor.levels:
                ever_shown = self._trials.groupby(name)[kinds].any()
                if len(ever_shown.drop_duplicates()) > 1:
                    names.append(name)
        return names


def _typical_occasions(choices: Choices) -> dict[Expression, Value]:
    """Give the rate's inputs on each occasion, as evenly spaced quantiles of the study's own."""
    # These arrays have an entry for each side of each trial.
    seen = choices.by_row(choices.sides("seen")).ravel()
    dwell = choices.by_row(choices.sides("dwell")).ravel()
    # Symbols are numbered within each person, and the offset keeps two people's apart.
    offset = choices.symbol_count * np.arange(len(choices.people))
    symbol = choices.by_row(choices.keys["symbol"] + offset).ravel()
    earlier_outcomes = pd.Series(seen).groupby(symbol).cumsum().to_numpy() - seen

    quantiles = (np.arange(OCCASIONS) + 0.5) / OCCASIONS
    shuffled = DWELL_STRIDE * np.arange(OCCASIONS) % OCCASIONS
    rewards = choices.by_row(choices.sides("reward"))[seen.reshape(-1, 2).all(axis=1)]
    matching_share = (rewards[:, 0] == rewards[:, 1]).mean() if len(rewards) else 0.0
    # Rounding the running total spreads the matches evenly over the occasions.
    matches = np.diff(np.round(matching_share * np.arange(OCCASIONS + 1)))
    # State(scope, name, 0).old is the left arm's state before it learns.
    return {
        State("symbol", "outcomes", 0).old: np.quantile(earlier_outcomes[seen > 0], quantiles),
        fact("left_dwell"): np.quantile(dwell[seen > 0], quantiles)[shuffled],
        OUTCOMES_MATCH: matches,
        State("symbol", "surprise", 0).old: USUAL_SURPRISE,
        State("symbol", "variance", 0).old: USUAL_VARIANCE,
        # The symbol has been shown before, so its state is not replaced by the starting values.
        State("symbol", "_count", 0).old: 1.0,
    }

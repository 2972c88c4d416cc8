"""The bias that a fit implies, as learning rates and in logits."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from gazebias.analysis.bandit.choices import Floats, seen_by_role
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.models.wide import USUAL_SURPRISE
from gazebias.analysis.contrasts.contrast import changes_between, level_values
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

# Rates are averaged over this many of the study's outcomes, as they fall in time and in dwell.
OCCASIONS = 24
Setting = Mapping[str, Any]
# (measure,), or (column, level or change).
Key = tuple[str, ...]


class Rates(NamedTuple):
    """Where the unchosen outcome is never seen, only the chosen one's two rates count."""

    confirmatory: Floats
    disconfirmatory: Floats
    logit_gap: Floats

    @property
    def bias(self) -> Floats:
        return self.confirmatory - self.disconfirmatory


def rates_of(
    model: Model,
    parameters: Mapping[str, Floats],
    occasions: Mapping[Expression, Value],
    *,
    sees_unchosen: bool,
) -> Rates:
    """Every kind of outcome is put on the same occasions, so that only its kind differs."""
    rate = model.step.shown["learning_rate", 0]
    cells = np.array([cell for cell in CELLS.values() if sees_unchosen or cell[0]], float)
    values = {**occasions, fact("left_chosen"): cells[:, :1], fact("left_reward"): cells[:, 1:]}
    values |= {placeholder("parameter", n): v[..., None, None] for n, v in parameters.items()}
    evaluate(in_order([rate]), values)
    rates, confirms = values[rate].clip(1e-12, 1 - 1e-12), cells[:, 0] == cells[:, 1]
    own, other = rates[..., confirms, :], rates[..., ~confirms, :]
    return Rates(*(each.mean(axis=(-2, -1)) for each in (own, other, logit(own) - logit(other))))


class Measures:
    """Of the wide model, or of one of the paper's with an interaction."""

    def __init__(self, design: Design) -> None:
        self._design, choices = design, design.choices
        own, other = seen_by_role(choices)
        self._rows = choices.table[list(design.factors)].assign(_own=own, _other=other)
        seen = choices.by_row(choices.sides("seen")).ravel()
        keys = choices.by_row(
            choices.keys["symbol"] + choices.symbol_count * np.arange(len(choices.people))
        )
        earlier = pd.Series(seen).groupby(keys.ravel()).cumsum().to_numpy() - seen
        dwell = choices.by_row(choices.sides("dwell")).ravel()
        middles = (np.arange(OCCASIONS) + 0.5) / OCCASIONS
        outcomes, dwells = (np.quantile(each[seen > 0], middles) for each in (earlier, dwell))
        self._occasions = {
            State("symbol", "outcomes", 0).old: outcomes,
            # In an order that leaves dwell unrelated to time.
            fact("left_dwell"): dwells[7 * np.arange(OCCASIONS) % OCCASIONS],
            State("symbol", "surprise", 0).old: USUAL_SURPRISE,
            State("symbol", "_count", 0).old: 1.0,
        }

    def of_group(self, coefficients: Floats) -> dict[Key, Floats]:
        """For the typical person, in each draw of (draw, coefficient)."""
        design = self._design

        def rates(setting: Setting) -> Rates:
            return self._averaged(setting, lambda cell: design.typical(coefficients, cell))

        overall = rates({})
        found: dict[Key, Floats] = {
            (name,): getattr(overall, name) for name in (*Rates._fields, "bias")
        }
        if "fixation" in design.model.parameters:
            found["looking",] = design.typical(coefficients, {})["fixation"]
        for name, factor in design.factors.items():
            levels = {level: rates({name: at}).bias for level, at in level_values(factor).items()}
            found |= {
                (name, level): each
                for level, each in (levels | changes_between(factor, levels)).items()
            }
        return found

    def of_people(self, people: Floats, setting: Setting) -> Floats:
        """Each person's bias as (draw, person), from draws of (draw, row, person)."""
        few = evenly_spaced(people, 200)
        return self._averaged(setting, lambda cell: self._design.personal(few, cell)).bias

    @cached_property
    def _feedback_columns(self) -> list[str]:
        """Categories whose levels differ in which outcomes are ever shown."""
        return [
            name
            for name, factor in self._design.factors.items()
            if factor.levels
            and len(self._rows.groupby(name)[["_own", "_other"]].any().drop_duplicates()) > 1
        ]

    def _cells(self, setting: Setting) -> Iterator[tuple[Setting, bool, int]]:
        """The settings to average over, whether each shows the unchosen outcome, and its trials."""
        rows, columns = self._rows, self._feedback_columns
        for name, value in setting.items():
            rows = rows[rows[name] == value] if self._design.factors[name].levels else rows
        for values, own in rows.groupby(columns) if columns else [((), rows)]:
            if own["_own"].any():
                yield (
                    {**setting, **dict(zip(columns, values, strict=True))},
                    own["_other"].any(),
                    len(own),
                )

    def _averaged(self, setting: Setting, parameters_at: Any) -> Rates:
        """NaN where no outcome is shown."""
        cells = list(self._cells(setting))
        rates = [
            rates_of(self._design.model, parameters_at(cell), self._occasions, sees_unchosen=both)
            for cell, both, _ in cells or [(setting, True, 0)]
        ]
        return Rates(
            *np.average(rates, axis=0, weights=[float(count) for *_, count in cells] or [np.nan])
        )

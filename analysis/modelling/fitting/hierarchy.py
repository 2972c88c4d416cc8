"""The priors, and the coordinates in which the sampler moves.

Each person's effect is normal around its group mean, with a half-normal scale. The sampler moves in
units in which the posterior is nearly a standard normal, so that NUTS needs few steps;
reparameterisation.py learns them. This is a change of variables with its Jacobian: poor units slow
sampling, but cannot alter the posterior. With no information it is the usual non-centred form.

These functions run on placeholders, to be compiled with their gradient, and on arrays of draws.
"""

from collections.abc import Callable
from typing import NamedTuple

from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.language.expression import Value, log, log_logistic, sqrt

# An entry of one of the reparameterisation's tables, by its name and indices.
Table = Callable[..., Value]
# A parameter for each symbol is placed given only this many symbols before it.
NEIGHBOURS = 3


class Group(NamedTuple):
    coefficients: list[Value]
    scales: list[Value]
    log_prior: Value


def place_group(design: Design, table: Table, position: Value) -> Group:
    """Unlike a logarithm, a softplus leaves a scale no long tail when people may not differ."""
    count = len(design.coefficients)
    coefficients, scales, log_prior = [], [], 0.0
    for j, (mean, sd) in enumerate(design.coefficients.values()):
        moved = sum(table("spread", j, k) * position[k] for k in range(j, count))
        coefficients.append(table("centre", j) + moved)
        log_prior = log_prior - 0.5 * ((coefficients[j] - mean) * (1 / sd)) ** 2
    for j, effect in enumerate(design.effects):
        raw = position[count + j]
        log_jacobian = log_logistic(raw)
        scales.append(table("scale_unit", j) * (raw - log_jacobian))
        log_prior = log_prior + log_jacobian - 0.5 * (scales[j] * (1 / effect.prior.scale)) ** 2
    return Group(coefficients, scales, log_prior)


def place_person(
    design: Design, table: Table, group: Group, position: Value
) -> tuple[list[Value], Value]:
    """A person's numbers, each in the standard units of its rough posterior given those before.

    Also returns their log prior plus the log Jacobian.
    """
    values = [
        each.fixed_mean
        + sum(table("mean_matrix", row, k) * group.coefficients[k] for k in each.coefficients)
        for each in design.effects
        for row in each.rows
    ]
    log_prior = 0.0
    for j, scale in enumerate(design.by_row(group.scales)):
        coupled = sum(table("curvature", j, k) * values[k] for k in coupled_rows(design, j))
        precision = 1 + table("curvature", j, j) * scale * scale
        spread = 1 / sqrt(precision)
        offset = spread * (position[j] + spread * scale * (table("linear", j) - coupled))
        values[j] = values[j] + scale * offset
        log_prior = log_prior - 0.5 * (offset * offset + log(precision))
    return values, log_prior


def coupled_rows(design: Design, row: int) -> list[int]:
    """All rows, except far symbols, which would make the cost grow with their number squared."""
    shared = sum(not each.prior.per_symbol for each in design.effects)
    return [*range(shared), *range(max(shared, row - NEIGHBOURS), row + 1)]

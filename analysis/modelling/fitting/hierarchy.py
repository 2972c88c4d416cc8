"""The priors, and the coordinates in which the sampler moves.

The hierarchical model, in the words of design.py, is:

    coefficient ~ Normal(its prior's mean, its prior's SD)
    scale of an effect ~ HalfNormal(its prior's scale)
    a person's effect ~ Normal(its group mean for that person, that scale)

The sampler does not move in those numbers. It moves a *position*, in units in which the posterior
is nearly a standard normal, so that NUTS needs few steps. The functions here turn a position into
the numbers, and give their log prior plus the log Jacobian of that change of variables. So poor
units slow sampling, but cannot alter the posterior. reparameterisation.py learns the units.

The same functions run on placeholders, to be compiled with their gradient, and on arrays of draws.
"""

from collections.abc import Callable
from typing import NamedTuple

from gazebias.analysis.bandit.choices import Floats
from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.language.expression import Value, log, log_logistic, sqrt

# A parameter for each symbol is placed given only this many of the symbols before it.
NEIGHBOURS = 3


class Coordinates(NamedTuple):
    """The tables that give a position its meaning.

    Attributes:
        centre: (coefficient,). The coefficients at position 0.
        spread: (coefficient, coefficient), upper triangular. How the position moves them.
        scale_unit: (effect,). What one unit of position adds to a scale that is well above 0.
        scale_start: (effect,). The position around which a scale's chains start.
        linear: (row, person). With `curvature`, a quadratic that is near the log likelihood.
        curvature: (row, row, person).
        mean_matrix: (row, coefficient, person). The design's own.
    """

    centre: Floats
    spread: Floats
    scale_unit: Floats
    scale_start: Floats
    linear: Floats
    curvature: Floats
    mean_matrix: Floats

    def entry(self, table: str, *indices: int) -> Value:
        """Return one number of a table, or one for each person if the table ends with them."""
        return getattr(self, table)[indices]


# `Coordinates.entry`, or a function that gives a placeholder for that entry.
Entry = Callable[..., Value]


class PlacedGroup(NamedTuple):
    coefficients: list[Value]
    scales: list[Value]
    log_prior: Value


class PlacedPerson(NamedTuple):
    rows: list[Value]
    log_prior: Value


def place_group(design: Design, entry: Entry, position: Value) -> PlacedGroup:
    """Turn the group's part of a position, z, into its coefficients and scales.

        coefficients = centre + spread @ z          (a constant Jacobian, which is left out)
        scale = scale_unit * softplus(z)            (whose Jacobian is logistic(z))

    Unlike an exponential, a softplus leaves z no long tail when people may not differ at all.
    """
    count = len(design.coefficients)
    coefficients, scales, log_prior = [], [], 0.0
    for j, prior in enumerate(design.coefficients.values()):
        moved = sum(entry("spread", j, k) * position[k] for k in range(j, count))
        coefficients.append(entry("centre", j) + moved)
        log_prior = log_prior - 0.5 * ((coefficients[j] - prior.mean) * (1 / prior.sd)) ** 2
    for j, effect in enumerate(design.effects):
        z = position[count + j]
        log_jacobian = log_logistic(z)
        softplus = z - log_jacobian
        scales.append(entry("scale_unit", j) * softplus)
        log_prior = log_prior + log_jacobian - 0.5 * (scales[j] * (1 / effect.prior.scale)) ** 2
    return PlacedGroup(coefficients, scales, log_prior)


def place_person(design: Design, entry: Entry, group: PlacedGroup, position: Value) -> PlacedPerson:
    """Turn a person's part of a position, z, into their numbers x, one row after another.

    Row j is x[j] = mean[j] + scale * offset, where the offset has a standard normal prior. Under
    the quadratic likelihood, and given the rows before it, that offset would be normal with

        precision = 1 + curvature[j, j] * scale**2
        mean = scale * (linear[j] - curvature[j] @ x) / precision

    where x holds the group means for rows that are not yet placed. z[j] counts SDs from that mean.
    With tables of 0, the offset is z[j] itself, which is the usual non-centred form.
    """
    x = [
        effect.fixed_mean
        + sum(entry("mean_matrix", row, k) * group.coefficients[k] for k in effect.coefficients)
        for effect in design.effects
        for row in effect.rows
    ]
    log_prior = 0.0
    for j, scale in enumerate(design.by_row(group.scales)):
        coupled = sum(entry("curvature", j, k) * x[k] for k in coupled_rows(design, j))
        precision = 1 + entry("curvature", j, j) * scale * scale
        sd = 1 / sqrt(precision)
        offset = sd * (position[j] + sd * scale * (entry("linear", j) - coupled))
        x[j] = x[j] + scale * offset
        # The offset's standard normal prior, and the Jacobian, which is `sd`.
        log_prior = log_prior - 0.5 * (offset * offset + log(precision))
    return PlacedPerson(x, log_prior)


def coupled_rows(design: Design, row: int) -> list[int]:
    """List the rows that this one is placed by: those not of symbols, and the nearest symbols.

    With all symbols, the cost would grow with the square of their number.
    """
    shared = sum(not effect.prior.per_symbol for effect in design.effects)
    return [*range(shared), *range(max(shared, row - NEIGHBOURS), row + 1)]

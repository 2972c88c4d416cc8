"""No-bias twins of a study, and what they show about the errors of its estimates.

A twin is the study played again: the same trials, by its own fitted people, with the bias and the
effect of looking taken out of the group. Whatever the fit finds there is its error on this design.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from gazebias.analysis.bandit.choices import Floats, seen_by_role
from gazebias.analysis.bandit.simulation.play import by_fact, play
from gazebias.analysis.bandit.verdict.measures import Key, Measures
from gazebias.analysis.modelling.fitting.draws import Draws, pooled
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.modelling.fitting.reparameterisation import learned_from
from gazebias.analysis.modelling.fitting.rounds import first_round
from gazebias.analysis.modelling.fitting.sampler import sample
from gazebias.sessions.seeds import derive_seed, random_stream

AT_ONCE = 8
MOST = 32
# A twin gives only a mean and an SD, for which a short run is enough.
BRIEFLY = {"chains": 2, "tune": 40, "draws": 60}
# The draws say little about what lies more SDs than this from their mean.
FURTHEST_SDS = 3
# That a posterior's width is right counts as much as this many twins.
TRUST_IN_WIDTH = 10


class Twin(NamedTuple):
    """Of one measure."""

    truth: float
    mean: float
    sd: float


def twins_of(fit: Fit, measures: Measures, seed: int) -> Iterator[list[dict[Key, Twin]]]:
    """AT_ONCE at a time, up to MOST."""
    design, unbiased = fit.design, _without_bias(fit)
    plan = first_round(len(design.choices.people)).plan._replace(**BRIEFLY)
    coefficients, people = pooled(unbiased.thinned_coefficients), pooled(unbiased.people)
    rng = random_stream(seed, "twins")
    for drawn in rng.permutation(len(people))[:MOST].reshape(-1, AT_ONCE):
        parameters = design.named(np.moveaxis(people[drawn], 0, -1))
        played = play(design.step, parameters, design.choices, rng, AT_ONCE)
        truths, twins = measures.of_group(coefficients[drawn]), []
        for index, draw in enumerate(drawn):
            facts = by_fact(
                {name: each[..., index].swapaxes(0, 1) * 1.0 for name, each in played.items()}
            )
            posterior = fit.posterior.with_facts(facts)
            draws = sample(
                posterior,
                learned_from(posterior, unbiased),
                plan,
                derive_seed(seed, "twin", int(draw)),
            )
            found = measures.of_group(pooled(draws.coefficients))
            twins.append(
                {key: Twin(truths[key][index], own.mean(), own.std()) for key, own in found.items()}
            )
        yield twins


def calibrated(draws: Floats, twins: Sequence[Twin]) -> Floats:
    """Less the twins' mean error, and wider for its uncertainty and any excess in their spread."""
    if not twins:
        return draws
    truth, mean, sd = np.transpose(twins)
    errors, count = mean - truth, len(twins)
    spread = ((errors - errors.mean()) ** 2).sum() / np.mean(sd**2)
    excess = max(1, (TRUST_IN_WIDTH + spread) / (TRUST_IN_WIDTH + count - 1))
    variance = excess * (draws.var() + np.mean(sd**2) / count)
    return draws.mean() - errors.mean() + (draws - draws.mean()) * np.sqrt(variance / draws.var())


def calibrated_all(
    found: Mapping[Key, Floats], twins: Sequence[Mapping[Key, Twin]]
) -> dict[Key, Floats]:
    return {key: calibrated(draws, [twin[key] for twin in twins]) for key, draws in found.items()}


def _without_bias(fit: Fit) -> Draws:
    """The draws as they would be, had the fit been told that the group has no bias.

    Habits take over what a false bias explained, as a regression among the draws shows. People keep
    their departures from the group's mean.
    """
    design, draws = fit.design, fit.draws
    own, other = seen_by_role(design.choices)
    # Where only the chosen outcome shows, the effect of reward is the bias.
    names = {"interaction", "fixation", *["rewarded"] * int((own & ~other).mean() > 0.1)}
    removed = np.zeros(len(design.coefficients), bool)
    removed[
        [k for each in design.effects if each.parameter in names for k in each.coefficients]
    ] = True
    group, people = pooled(draws.thinned_coefficients), pooled(draws.people)
    effects = group[:, removed]
    mean, reach = effects.mean(axis=0), FURTHEST_SDS * effects.std(axis=0)
    with threadpool_limits(1):
        moves, regression = (
            effects - mean + mean.clip(-reach, reach),
            np.linalg.pinv(effects - mean),
        )
        group, people = (
            x - np.tensordot(moves, np.tensordot(regression, x, 1), 1) for x in (group, people)
        )
        for each in (each for each in design.effects if each.parameter in names):
            own, levels = people[:, each.rows.start], each.between.values
            own -= group[:, each.coefficients] @ levels.T
            # Else a small group's people would keep, as departures, the bias that it has lost.
            own -= levels @ np.linalg.lstsq(levels, own.mean(axis=0))[0]
    group = (group * ~removed).reshape(draws.thinned_coefficients.shape)
    return Draws(group, draws.scales, draws.diverging, people.reshape(draws.people.shape), group)

"""A parametric bootstrap of the verdict: simulate the study without a bias, and fit it again.

A "twin" is one such simulated study. It has the real study's trials, played by people drawn from
the real study's posterior, except that the group's bias and its effect of looking are taken out.
The truth in a twin is therefore known, and whatever else the fit finds there is the fit's error on
this design. judgement.py asks for twins, and corrects the real estimates with `calibrated`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from gazebias.analysis.bandit.choices import Choices, Floats, seen_by_role
from gazebias.analysis.bandit.simulation.play import by_fact, play
from gazebias.analysis.bandit.verdict.measures import Measures, Quantity
from gazebias.analysis.modelling.fitting.draws import Draws, pooled
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.modelling.fitting.reparameterisation import learned_from
from gazebias.analysis.modelling.fitting.rounds import first_round
from gazebias.analysis.modelling.fitting.sampler import sample
from gazebias.sessions.seeds import derive_seed, random_stream

TWINS_PER_BATCH = 8
MOST_TWINS = 32
# A twin gives only a mean and an SD, for which a short run of the sampler is enough.
SHORT_RUN = {"chains": 2, "tune": 40, "draws": 60}
# A posterior's draws say little about what lies more than this many SDs from their mean.
FURTHEST_SDS = 3
# The prior belief that the posterior has the right width counts as much as this many twins.
TRUST_IN_WIDTH = 10
# With over this share of trials showing only the chosen outcome, the effect of reward is a bias.
PARTIAL_FEEDBACK_SHARE = 0.1


class TwinEstimate(NamedTuple):
    """One quantity in one twin: its true value, and the mean and SD of its posterior."""

    truth: float
    mean: float
    sd: float

    @property
    def error(self) -> float:
        """How far above the truth the fit came out."""
        return self.mean - self.truth


Twin = Mapping[Quantity, TwinEstimate]


def twin_batches(fit: Fit, measures: Measures, seed: int) -> Iterator[list[Twin]]:
    """Simulate and fit twins a batch at a time, so that the caller can stop when it has enough."""
    design, unbiased = fit.design, _without_bias(fit)
    short_plan = first_round(len(design.choices.people)).plan._replace(**SHORT_RUN)
    coefficients, people = pooled(unbiased.thinned_coefficients), pooled(unbiased.people)
    rng = random_stream(seed, "twins")
    # Each twin takes its people from another of the posterior's draws.
    draw_numbers = rng.permutation(len(people))[:MOST_TWINS]
    for batch in draw_numbers.reshape(-1, TWINS_PER_BATCH):
        # `play` takes parameters as (person, twin), and gives (trial, side, person, twin).
        parameters = design.named(np.moveaxis(people[batch], 0, -1))
        played = play(design.step, parameters, design.choices, rng, TWINS_PER_BATCH)
        truths = measures.of_group(coefficients[batch])
        twins: list[Twin] = []
        for index, draw_number in enumerate(batch):
            by_side = {name: values[..., index].swapaxes(0, 1) for name, values in played.items()}
            posterior = fit.posterior.with_facts(by_fact(by_side))
            # The unbiased draws resemble a twin's posterior, so they stand in for a pilot run.
            coordinates = learned_from(posterior, unbiased)
            twin_seed = derive_seed(seed, "twin", int(draw_number))
            draws = sample(posterior, coordinates, short_plan, twin_seed)
            fitted = measures.of_group(pooled(draws.coefficients))
            twins.append(
                {
                    quantity: TwinEstimate(truths[quantity][index], values.mean(), values.std())
                    for quantity, values in fitted.items()
                }
            )
        yield twins


def calibrated(draws: Floats, twins: Sequence[TwinEstimate]) -> Floats:
    """Shift one quantity's posterior draws by the twins' mean error, and widen them.

    With n twins whose errors are e, and whose posterior variances average v:

        excess   = max(1, (10 + sum((e - mean e)^2) / v) / (10 + n - 1))
        mean     = mean of the draws - mean e
        variance = excess * (variance of the draws + v / n)

    v / n is the uncertainty of the mean error. `excess` says how many times more the errors vary
    than the posteriors claim, drawn towards 1 by TRUST_IN_WIDTH (the 10), since a few twins
    measure a variance poorly. It never narrows an interval.
    """
    if not twins:
        return draws
    errors = np.array([twin.error for twin in twins])
    claimed_variance = np.mean(np.square([twin.sd for twin in twins]))
    chi_square = ((errors - errors.mean()) ** 2).sum() / claimed_variance
    excess = max(1, (TRUST_IN_WIDTH + chi_square) / (TRUST_IN_WIDTH + len(twins) - 1))
    variance = excess * (draws.var() + claimed_variance / len(twins))
    stretch = np.sqrt(variance / draws.var())
    return draws.mean() - errors.mean() + (draws - draws.mean()) * stretch


def _without_bias(fit: Fit) -> Draws:
    """Return the fit's draws as they would be, had it been told that the group has no bias.

    Merely setting the bias to 0 would not do. If the bias is false, it has explained something,
    such as a habit, and the twins must have that habit. The posterior knows of this trade-off, so
    every other parameter is moved along its regression on the bias. People keep their departures
    from the group's mean.
    """
    design, draws = fit.design, fit.draws
    names = _parameters_of_bias(design.choices)
    effects = [effect for effect in design.effects if effect.parameter in names]
    is_removed = np.zeros(len(design.coefficients), bool)
    for effect in effects:
        is_removed[effect.coefficients] = True

    group = pooled(draws.thinned_coefficients)  # (draw, coefficient)
    people = pooled(draws.people)  # (draw, parameter, person)
    removed = group[:, is_removed]
    # With one thread, the same seed gives the same digits on any number of cores.
    with threadpool_limits(1):
        group = _conditioned_on_zero(group, removed)
        people = _conditioned_on_zero(people, removed)
        for effect in effects:
            predictors = effect.between.values  # (person, coefficient), such as who is a patient
            group_means = group[:, effect.coefficients] @ predictors.T
            departures = people[:, effect.rows.start] - group_means  # (draw, person)
            # Centre the departures within each group. Otherwise the people of a small group would
            # keep, as departures, the bias that the group has lost.
            leftover, *_ = np.linalg.lstsq(predictors, departures.mean(axis=0))
            people[:, effect.rows.start] = departures - predictors @ leftover
    group[:, is_removed] = 0
    group = group.reshape(draws.thinned_coefficients.shape)
    return draws._replace(
        coefficients=group, thinned_coefficients=group, people=people.reshape(draws.people.shape)
    )


def _parameters_of_bias(choices: Choices) -> set[str]:
    """Name the wide model's parameters whose group means are 0 in a twin."""
    names = {"interaction", "fixation"}
    saw_chosen, saw_unchosen = seen_by_role(choices)
    if (saw_chosen & ~saw_unchosen).mean() > PARTIAL_FEEDBACK_SHARE:
        names.add("rewarded")
    return names | {f"forced_{name}" for name in names}


def _conditioned_on_zero(draws: Floats, removed: Floats) -> Floats:
    """Move draws of (draw, ...) to where they would be if `removed`, (draw, coefficient), were 0.

    For a normal posterior that is draws - removed @ slopes, where the slopes are those of the
    least-squares regression of the draws on `removed`. A real posterior is only roughly normal,
    so the regression is followed for at most FURTHEST_SDS from the mean.
    """
    mean, reach = removed.mean(axis=0), FURTHEST_SDS * removed.std(axis=0)
    centred = removed - mean
    slopes = np.tensordot(np.linalg.pinv(centred), draws, axes=1)  # (coefficient, ...)
    distances = centred + mean.clip(-reach, reach)
    return draws - np.tensordot(distances, slopes, axes=1)

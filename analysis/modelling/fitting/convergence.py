"""Sample a posterior in rounds until its diagnostics pass, or give up and say why.

A short pilot run finds roughly where the posterior is. Each later round may first learn better
coordinates from the draws so far. rounds.py decides what a round does and when to stop. The effort
is limited by counting draws and gradients, never by the clock, so that a seed fixes the result.
"""

import itertools
from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats

from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.fitting.diagnostics import MAX_PERSON_RHAT, Diagnostics, diagnose
from gazebias.analysis.modelling.fitting.draws import Draws, evenly_spaced, pooled
from gazebias.analysis.modelling.fitting.faults import first_fault
from gazebias.analysis.modelling.fitting.posterior import Posterior
from gazebias.analysis.modelling.fitting.reparameterisation import around_priors, learned_from
from gazebias.analysis.modelling.fitting.rounds import PILOT, first_round, next_round, step_budget
from gazebias.analysis.modelling.fitting.sampler import OutOfStepsError, sample
from gazebias.analysis.modelling.fitting.soundness import require_sound_likelihood
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.seeds import derive_seed

# To find what chains diverge on, this many draws are moved this many times as far from their mean.
DRAWS_SEARCHED, WIDENING = 16, 2


class Sampled(NamedTuple):
    """`problems` is empty if the run is sound. Otherwise it ends with why it was given up."""

    draws: Draws
    diagnostics: Diagnostics
    problems: tuple[str, ...]


def converge(posterior: Posterior, settings: BanditAnalysisSettings, seed: int) -> Sampled:
    """Return the first sound run, or else the last complete attempt."""
    design = posterior.design
    seeds = (derive_seed(seed, design.model.name, attempt) for attempt in itertools.count())
    pilot = sample(posterior, around_priors(design), PILOT, next(seeds))

    latest = first_round(len(design.choices.people))
    coordinates = learned_from(posterior, pilot)
    run = first_run = sample(posterior, coordinates, latest.plan, next(seeds))
    # A wrong likelihood is refused before more is spent on it, and again if the run goes on.
    require_sound_likelihood(posterior, run)
    diagnostics, steps_left = diagnose(run), step_budget(settings) - run.steps
    while coming := next_round(latest, diagnostics, settings):
        latest = coming
        if latest.reparameterises:
            coordinates = learned_from(posterior, run)
        plan = latest.plan._replace(most_steps=steps_left)
        try:
            more = sample(posterior, coordinates, plan, next(seeds))
        except OutOfStepsError:
            break
        run = run.followed_by(more) if latest.adds_to_run else more
        diagnostics, steps_left = diagnose(run), steps_left - more.steps

    if run is not first_run:
        require_sound_likelihood(posterior, run)
    problems = diagnostics.problems(settings)
    if problems:
        problems += (f"given up because {_likely_reason(design, run, diagnostics)}",)
    return Sampled(run, diagnostics, problems)


def _likely_reason(design: Design, run: Draws, diagnostics: Diagnostics) -> str:
    """Say what most likely keeps a run from converging and what to try, as a clause."""
    if diagnostics.often_diverged:
        people = evenly_spaced(pooled(run.people), DRAWS_SEARCHED)
        middle = people.mean(axis=0)
        fault = first_fault(design, middle + WIDENING * (people - middle))
        if fault:
            line = design.step.line_of(fault.node).strip()
            return f"the model fails close to its estimates: `{line}` {fault.cause}"
        return (
            "the sampler keeps diverging, as it does where a parameter makes the likelihood jump "
            "or is tightly tied to another; smooth any such jump with logistic, or narrow a prior"
        )
    names = [*design.coefficients, *(f"the scale of {effect.name}" for effect in design.effects)]
    group = np.concatenate([run.coefficients, run.scales], axis=2)
    worst = names[int(np.argmin(array_stats.ess(group, chain_axis=0, draw_axis=1)))]
    two_answers = (
        "that happens if a parameter makes the likelihood jump, or if two sets of values predict "
        "the same, as x and -x do when squared; smooth a jump with logistic, or fix a sign with exp"
    )
    if diagnostics.chains_disagree:
        return f"the chains settle on different answers, most of all for {worst}; {two_answers}"
    if diagnostics.max_person_rhat > MAX_PERSON_RHAT:
        return f"the chains disagree about some people's own parameters; {two_answers}"
    return (
        f"the chains move too slowly, most of all for {worst}; these choices may not tell it from "
        "another parameter, so fix one of them or narrow its prior"
    )

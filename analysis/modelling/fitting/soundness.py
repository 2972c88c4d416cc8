"""Refuse a model whose mistakes show only when it meets the data, or once it is compiled.

Three checks come before sampling: that the trials have what the model reads, that its density is
finite where chains start, and that the compiled density and gradient agree with the plain NumPy run
of the same model. The last guards against single precision, against the limits of the compiled
`exp`, and against the compiler itself on a processor that it has not been tested on.

A model's `step` is one trial of it as a graph of expressions. Its inputs are of three `kinds`:
parameters, state, and *facts*, the numbers of each trial. The fact `predicted` marks free choices.
A `design` is the model set up for one table. A *point* is a position of the sampler, which `placed`
turns into `people`: everyone's own parameters, as (..., parameter, person).
"""

import numpy as np

from gazebias.analysis.bandit.choices import Choices, has_gaze
from gazebias.analysis.modelling.fitting.draws import Draws, evenly_spaced, pooled
from gazebias.analysis.modelling.fitting.faults import refusal
from gazebias.analysis.modelling.fitting.likelihood import with_observations
from gazebias.analysis.modelling.fitting.posterior import Posterior
from gazebias.analysis.modelling.fitting.reparameterisation import around_priors
from gazebias.analysis.modelling.language.expression import Expression, Value, evaluate, in_order
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.modelling.language.recording import SIDES
from gazebias.analysis.modelling.language.tracing import fact
from gazebias.sessions.errors import GazebiasError

# How many starting points must be finite, and how many points are compared with NumPy.
POINTS_TRIED = 20
POINTS_COMPARED = 2
DRAWS_COMPARED = 8
# How many random states and parameters are tried, to see whether an unseen outcome matters.
INPUTS_TRIED = 8
# A log density may be off by this much, plus this share of its size. Rounding stays far below both.
DENSITY_TOLERANCE = 0.05
DENSITY_TOLERANCE_SHARE = 1e-5
# A derivative may be off by this share of the size that it has in a typical direction.
SLOPE_TOLERANCE_SHARE = 0.01
FINITE_STEP = 1e-6
MISMATCH = "The compiled {} differs from that of the model's own text ({:.6g} against {:.6g})"


def with_what_it_reads(model: Model, choices: Choices) -> Choices:
    """Add the table's columns that the model asks for. Raises if the trials do not suit it."""
    if not choices.facts["predicted"].any():
        raise GazebiasError("Every trial is forced, so there is no choice to fit. Check `forced`.")
    if model.needs_gaze and not has_gaze(choices.table):
        raise GazebiasError(
            f"Model {model.name} needs gaze, and these trials have no look at an outcome. "
            "Add left_dwell and right_dwell, or fit a model that does not use dwell."
        )
    for seen in np.unique(choices.by_row(choices.sides("seen")), axis=0):
        if not seen.all():
            _require_no_learning_from_unseen(model, dict(zip(SIDES, seen.tolist(), strict=True)))
    for name in model.step.all_facts:
        try:
            choices = choices.with_columns([name])
        except GazebiasError as error:
            raise GazebiasError(f"{model.step.locate(fact(name))}{error}") from None
    return with_observations(model.step, choices)


def _require_no_learning_from_unseen(model: Model, seen: dict[str, float]) -> None:
    """Check a trial in which these sides' outcomes were seen (1) or not (0).

    Whatever number stands in for an unseen outcome, the new state must be the same.
    """
    step = model.step
    updates = list(step.needed_updates.values())
    nodes, rng = in_order(updates), np.random.default_rng(0)
    inputs: dict[Expression, Value] = {
        node: rng.uniform(0.1, 0.9, INPUTS_TRIED) for node in nodes if node.operation == "input"
    }
    inputs |= {fact(f"{side}_seen"): seen[side] for side in SIDES}

    def new_states(side: str, stand_in: float) -> list[Value]:
        values = inputs | {fact(f"{side}_{name}"): stand_in for name in ("reward", "points")}
        with np.errstate(all="ignore"):
            evaluate(nodes, values)
        return [values[update] for update in updates]

    for side in (side for side in SIDES if not seen[side]):
        for update, after_0, after_1 in zip(
            updates, new_states(side, 0.0), new_states(side, 1.0), strict=True
        ):
            if not np.allclose(after_0, after_1, equal_nan=True):
                raise GazebiasError(
                    f"{step.locate(update)}This learns from an outcome even if it was not shown, "
                    "as some in these trials were not. Multiply the update, or the reward, by "
                    "arm.seen."
                )


def require_sound_density(posterior: Posterior) -> None:
    """Check the compiled density and its gradient at points like those where chains start."""
    design, coordinates = posterior.design, around_priors(posterior.design)
    workspace = posterior.workspace(coordinates)
    points = np.array([posterior.starting_point(coordinates, seed) for seed in range(POINTS_TRIED)])
    compiled = [posterior.density(point, workspace) for point in points]
    for point, (log_density, gradient) in zip(points, compiled, strict=True):
        if not (np.isfinite(log_density) and np.isfinite(gradient).all()):
            raise refusal(design, posterior.placed(coordinates, point[None]).people)

    # One NumPy run takes each compared point, and a small step to either side of it.
    direction = np.random.default_rng(0).normal(size=posterior.density.size)
    steps = np.outer([-FINITE_STEP, 0, FINITE_STEP], direction)
    people, log_prior = posterior.placed(coordinates, points[:POINTS_COMPARED, None] + steps)
    plain = log_prior + posterior.plain_log_likelihood(pooled(people)).reshape(log_prior.shape)

    for index, (behind, here, ahead) in enumerate(plain):
        log_density, gradient = compiled[index]
        if not _agree(log_density, here):
            raise refusal(design, people[index], MISMATCH.format("log density", log_density, here))
        # A model with `where` may jump on one side of the point, so either side's slope will do.
        slope, plain_slopes = gradient @ direction, np.diff([behind, here, ahead]) / FINITE_STEP
        tolerance = SLOPE_TOLERANCE_SHARE * np.linalg.norm(gradient)
        if not np.any(np.abs(plain_slopes - slope) <= tolerance):
            symptom = MISMATCH.format("gradient", slope, plain_slopes.mean())
            raise refusal(design, people[index], symptom)


def require_sound_likelihood(posterior: Posterior, draws: Draws) -> None:
    """Compare the compiled likelihood with NumPy again, where the sampler has gone.

    Only an `exp` or a `log` within the trials is likely to be right where chains start and wrong
    elsewhere, so a model of choices alone that has neither is spared the time.
    """
    step = posterior.design.step
    is_delicate = any(
        node.operation in ("exp", "log") and node.kinds - {"parameter"} for node in step.nodes
    )
    if not (is_delicate or step.response.has_time):
        return
    people = evenly_spaced(pooled(draws.people), DRAWS_COMPARED)
    compiled, plain = posterior.log_likelihood(people), posterior.plain_log_likelihood(people)
    for index in range(len(people)):
        if not _agree(compiled[index], plain[index]):
            symptom = MISMATCH.format("log likelihood", compiled[index], plain[index])
            raise refusal(posterior.design, people[index : index + 1], symptom)


def _agree(compiled: float, plain: float) -> bool:
    tolerance = DENSITY_TOLERANCE + DENSITY_TOLERANCE_SHARE * abs(compiled)
    return bool(np.isfinite(compiled) and abs(compiled - plain) <= tolerance)

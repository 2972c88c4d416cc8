"""Mistakes in a model that show only when it meets the data."""

import numpy as np

from gazebias.analysis.bandit.choices import Choices, has_gaze
from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.fitting.draws import pooled
from gazebias.analysis.modelling.fitting.posterior import Posterior
from gazebias.analysis.modelling.fitting.reparameterisation import around_priors
from gazebias.analysis.modelling.language.expression import Expression, Value, evaluate, in_order
from gazebias.analysis.modelling.language.gradient import chain_rule
from gazebias.analysis.modelling.language.learners import Learners
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.modelling.language.tracing import SIDES, fact
from gazebias.sessions.errors import GazebiasError

# Points like those at which chains start.
POINTS_TRIED = 20
LARGEST = float(np.finfo(np.float32).max)
CAUSES = {
    "log": "takes the log of a number that is not above 0",
    "sqrt": "takes the square root of a number that is not above 0",
    "divide": "divides by 0",
}


def with_what_it_reads(model: Model, choices: Choices) -> Choices:
    """With the table's columns that the model asks for. Raises if the trials do not suit it."""
    if not choices.facts["predicted"].any():
        raise GazebiasError("Every trial is forced, so there is no choice to fit. Check `forced`.")
    if model.needs_gaze and not has_gaze(choices.table):
        raise GazebiasError(
            f"Model {model.name} needs gaze, and these trials have no look at an outcome. "
            "Add left_dwell and right_dwell, or fit a model that does not use dwell."
        )
    if not choices.sides("seen").all():
        _require_no_learning_from_unseen(model)
    for name in model.step.all_facts:
        try:
            choices = choices.with_columns([name])
        except GazebiasError as error:
            line = model.step.lines.get(fact(name), model.line)
            raise GazebiasError(f"Model {model.name}, in {line}{error}") from None
    return choices


def _require_no_learning_from_unseen(model: Model) -> None:
    """Whatever stands in for an unseen reward must change no state."""
    updates = list(model.step.updates_for([model.step.logit]).values())
    nodes, rng = in_order(updates), np.random.default_rng(0)
    inputs = {node: rng.uniform(0.1, 0.9, 8) for node in nodes if node.operation == "input"}
    for side in SIDES:
        tried = [
            inputs
            | {fact(f"{side}_seen"): 0.0, fact(f"{side}_reward"): r, fact(f"{side}_points"): r}
            for r in (0.0, 1.0)
        ]
        with np.errstate(all="ignore"):
            for values in tried:
                evaluate(nodes, values)
        for new in updates:
            if not np.allclose(tried[0][new], tried[1][new], equal_nan=True):
                raise GazebiasError(
                    f"Model {model.name}, in {model.step.lines.get(new, model.line)}This learns "
                    "from an outcome even if it was not shown, as some in these trials were not. "
                    "Multiply the update, or the reward, by arm.seen."
                )


def require_finite(posterior: Posterior) -> None:
    """The density and its gradient, at points like those where chains start."""
    design, tables = posterior.design, around_priors(posterior.design)
    workspace = posterior.workspace(tables)
    for seed in range(POINTS_TRIED):
        position = posterior.starting_point(tables, seed)
        log_density, gradient = posterior.density(position, workspace)
        if not np.isfinite([log_density, *gradient]).all():
            draws = posterior.draws_at(tables, position[None, None], np.zeros((1, 1), bool))
            raise GazebiasError(
                f"Model {design.model.name}, in {_first_fault(design, pooled(draws.people)[0])} "
                "A parameter can be any real number, so pass it through exp or logistic where it "
                "has limits, and add a small number to whatever can be 0."
            )


def _first_fault(design: Design, people: Value) -> str:
    """Follow the model's own expressions through the trials, at these parameters."""
    step, choices = design.model.step, design.choices
    parameters = {
        n: v for n, v in design.named(people[..., None]).items() if n in design.model.parameters
    }
    with np.errstate(all="ignore"):
        learners = Learners(step.updates_for([step.logit]), parameters, choices.keys)
        for trial in range(len(choices.rows)):
            learners.meet(trial, {name: v[trial, :, None] for name, v in choices.facts.items()})
            for node in step.nodes:
                if (faulty := _faulty(node, learners)).any():
                    cause = CAUSES.get(node.operation, "grows without limit")
                    row = choices.table.iloc[choices.rows[trial, faulty.argmax()]]
                    return (
                        f"{step.lines.get(node, design.model.line)}The likelihood or its "
                        f"gradient is not finite: this {cause}, first in "
                        f"trial {row['trial']} of participant {row['participant']}."
                    )
            learners.learn({})
    return f"{design.model.line}The likelihood or its gradient is not finite."


def _faulty(node: Expression, learners: Learners) -> Value:
    """For each person, whether the node or a derivative that a fit would need is out of range."""
    shares = zip(node.operands, chain_rule(node, 1.0), strict=False)
    needed = [s for each, s in shares if isinstance(s, Expression) and each.kinds - {"fact"}]
    values = np.broadcast_arrays(np.zeros((1, 1)), *map(learners.compute, [node, *needed]))
    return ~(np.abs(values) <= LARGEST).all(axis=(0, 2))

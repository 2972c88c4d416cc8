"""Find the line of a model at which its arithmetic fails, for a message that says what to mend.

Compiled code can only tell that its result is not finite or not right. So the model is run again in
NumPy, at the parameters in doubt, and each of its expressions is looked at in each trial.
"""

from typing import NamedTuple

import numpy as np

from gazebias.analysis.bandit.choices import Floats
from gazebias.analysis.modelling.compiler.vectors import HIGHEST_EXPONENT, LOWEST_EXPONENT
from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.fitting.posterior import plain_run
from gazebias.analysis.modelling.language.expression import (
    Expression,
    Value,
    as_expression,
    in_order,
)
from gazebias.analysis.modelling.language.gradient import chain_rule
from gazebias.analysis.modelling.language.learners import (
    LIMITS_REMEDY,
    Learners,
    cause_of_failure,
)
from gazebias.sessions.errors import GazebiasError

LARGEST_IN_SINGLE_PRECISION = float(np.finfo(np.float32).max)
NOT_FINITE = "The likelihood or its gradient is not finite"
SOFTMAX_REMEDY = (
    "Do not write a softmax out: its logit is the difference of the two exponents, as in "
    "tau * (left.value - right.value). Keep values near 1, as arm.reward is."
)


class ArithmeticFault(NamedTuple):
    """The expression that fails first, and what it does, in words that follow "this"."""

    node: Expression | None
    """None if no one expression is to blame."""
    cause: str


def refusal(design: Design, people: Floats, symptom: str = NOT_FINITE) -> GazebiasError:
    """Return the error for a model that fails at some of these draws of (draw, row, person)."""
    step, fault = design.step, first_fault(design, people)
    has_softmax = any(
        node.operation == "exp" and "state" in node.kinds for node in in_order(step.arguments)
    )
    remedy = f"{SOFTMAX_REMEDY} {LIMITS_REMEDY}" if has_softmax else LIMITS_REMEDY
    if fault:
        return GazebiasError(f"{step.locate(fault.node)}{symptom}: this {fault.cause}. {remedy}")
    return GazebiasError(
        f"{step.locate()}{symptom}. Compiled code keeps 7 digits, which is too few for subtracting "
        f"or comparing numbers that are nearly equal, as in 1 - chance. {remedy}"
    )


def first_fault(design: Design, people: Floats) -> ArithmeticFault | None:
    """Follow the model through the trials, at these draws of (draw, row, person)."""
    choices = design.choices
    # An input is not looked at, since a state that is not finite was made so by an earlier node.
    slopes = {node: _slopes(node) for node in design.step.nodes if node.operands}
    requirements = [need for part in design.step.distributions for need in part.requirements()]

    def place(trial: int, fails: Value) -> str:
        shape = len(choices.people), len(people)
        person = np.broadcast_to(fails, shape).any(axis=1).argmax()
        row = choices.table.iloc[choices.rows[trial, person]]
        return f"trial {row['trial']} of participant {row['participant']}"

    with np.errstate(all="ignore"):
        for trial, learners in enumerate(plain_run(design, people)):
            for node in slopes:
                fails, cause = _failure(node, slopes[node], learners)
                if np.any(fails):
                    return ArithmeticFault(node, f"{cause}, first in {place(trial, fails)}")
            for requirement in requirements:
                fails = learners.compute(as_expression(requirement.holds)) == 0
                if np.any(fails):
                    cause = f"model's distribution needs {requirement.words}, and lacks it"
                    return ArithmeticFault(None, f"{cause} first in {place(trial, fails)}")
    return None


def _slopes(node: Expression) -> list[Expression]:
    """Return the node's derivatives by those of its operands that are not merely data."""
    shares = zip(node.operands, chain_rule(node, 1.0), strict=False)
    return [
        share
        for operand, share in shares
        if isinstance(share, Expression) and operand.kinds - {"fact"}
    ]


def _failure(node: Expression, slopes: list[Expression], learners: Learners) -> tuple[Value, str]:
    """Return for which learners a node or its slopes are out of range, and how to word that."""
    if node.operation == "exp" and "state" in node.kinds:
        exponent = learners.compute(node.operands[0])
        is_beyond = (exponent < LOWEST_EXPONENT) | (exponent > HIGHEST_EXPONENT)
        if np.any(is_beyond):
            return is_beyond, (
                f"takes exp of {exponent[is_beyond][0]:.0f}, where only {LOWEST_EXPONENT:.0f} to "
                f"{HIGHEST_EXPONENT:.0f} can be computed"
            )
    fails = np.False_
    for result in (node, *slopes):
        # Written this way round, NaN fails too.
        fails = fails | ~(np.abs(learners.compute(result)) <= LARGEST_IN_SINGLE_PRECISION)
    return fails, cause_of_failure(node)

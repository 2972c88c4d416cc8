"""Reverse-mode differentiation of expressions. The derivatives are expressions too.

A node's "adjoint" is the derivative of the final result by that node. Going through the graph from
the results to the inputs, each node hands its operands their share of its adjoint by the chain
rule, and a node that is used several times adds its shares up.
"""

from collections.abc import Iterable, Sequence

from gazebias.analysis.modelling.language.expression import (
    Expression,
    Value,
    as_expression,
    in_order,
    where,
)


def gradient(
    weighted: Iterable[tuple[Expression, Value]], inputs: Sequence[Expression]
) -> list[Expression]:
    """Return the derivative of sum(weight * result) by each input, holding the weights fixed.

    `weighted` has pairs of a result and its weight, which is that result's adjoint.
    """
    adjoints: dict[Expression, Value] = {}
    for result, weight in weighted:
        adjoints[result] = adjoints.get(result, 0) + as_expression(weight)
    for node in reversed(in_order(adjoints)):
        if node in adjoints:
            shares = chain_rule(node, adjoints[node])
            for operand, share in zip(node.operands, shares, strict=False):
                adjoints[operand] = adjoints.get(operand, 0) + share
    return [as_expression(adjoints.get(node, 0)) for node in inputs]


def chain_rule(node: Expression, adjoint: Value) -> tuple[Value, ...]:
    """Return each operand's share of the node's adjoint. A comparison passes nothing on."""
    match node.operation, *node.operands:
        case "add", _, _:
            return adjoint, adjoint
        case "subtract", _, _:
            return adjoint, -adjoint
        case "multiply", a, b:
            return adjoint * b, adjoint * a
        case "divide", _, b:
            return adjoint / b, -(adjoint / b * node)
        case "negative", _:
            return (-adjoint,)
        case "exp", _:
            return (adjoint * node,)
        case "log", x:
            return (adjoint / x,)
        case "sqrt", _:
            return (0.5 * adjoint / node,)
        case "logistic", _:
            return (adjoint * (node * (1 - node)),)
        case "where", condition, _, _:
            return 0, where(condition, adjoint, 0), where(condition, 0, adjoint)
    return ()

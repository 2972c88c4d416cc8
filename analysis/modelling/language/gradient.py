"""Reverse-mode differentiation of expressions."""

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
    """The derivative of the sum of result x weight by each input, with the weights held fixed."""
    adjoints: dict[Expression, Value] = {}
    for result, weight in weighted:
        adjoints[result] = adjoints.get(result, 0) + as_expression(weight)
    for node in reversed(in_order(adjoints)):
        if node in adjoints:
            for operand, share in zip(
                node.operands, chain_rule(node, adjoints[node]), strict=False
            ):
                adjoints[operand] = adjoints.get(operand, 0) + share
    return [as_expression(adjoints.get(each, 0)) for each in inputs]


def chain_rule(node: Expression, adjoint: Value) -> tuple[Value, ...]:
    """What each operand gets of the node's adjoint. A comparison passes nothing on."""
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

"""Placeholders that record the arithmetic done on them, as a graph without repeats.

`exp(a) * b` on placeholders computes nothing. It returns an `Expression`, a node that names its
operation and its operands. The same functions work on numbers and arrays, and then simply compute.
So one piece of Python can be run in NumPy, differentiated (gradient.py) and compiled.

A new operation needs an entry in `OPERATIONS`, its derivative in gradient.py and its instructions
in compiler/vectors.py. One that can be written with the others, as `tanh` is, needs none of that.
"""

import operator
from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from threading import Lock
from typing import Any, ClassVar, NoReturn
from weakref import WeakValueDictionary

import numpy as np
from scipy.special import expit

from gazebias.analysis.modelling.language.source_lines import note_line

# An Expression, a number or an array.
Value = Any

# Every operation that a graph can hold, as NumPy does it. A comparison gives 1 or 0.
OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": np.divide,
    "negative": operator.neg,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "logistic": expit,
    "greater": lambda a, b: np.greater(a, b) * 1.0,
    "equal": lambda a, b: np.equal(a, b) * 1.0,
    "where": np.where,
}
# Whole powers up to this are written as products, which also work for a negative base.
HIGHEST_WHOLE_POWER = 8


class MistakeError(Exception):
    """A mistake in a model's text. Without a `line`, it is blamed on the line that raised it."""

    def __init__(self, message: str, line: str = "") -> None:
        super().__init__(message)
        self.line = line


class Expression:
    """A node of the graph: an "input", a "constant", or one of `OPERATIONS` on other nodes.

    A constant's `label` is its number. An input's is its kind, such as "parameter", followed by the
    `key` that tells it from others of that kind. `kinds` holds the kinds of all inputs that the
    node depends on.

    Equal expressions are one object, so they can be keys of a dict and be compared with `is`. Never
    test `in` on a list of them, as `==` makes an expression too.
    """

    __slots__ = ("__weakref__", "kinds", "label", "operands", "operation")
    _made: ClassVar["WeakValueDictionary[tuple, Expression]"] = WeakValueDictionary()
    _making = Lock()
    operation: str
    operands: tuple["Expression", ...]
    label: Any
    kinds: frozenset[str]

    def __new__(cls, operation: str, operands: tuple = (), label: Any = None) -> "Expression":
        identity = (operation, label, *map(id, operands))
        with cls._making:
            node = cls._made.get(identity)
            if node is None:
                node = cls._made[identity] = super().__new__(cls)
                node.operation, node.operands, node.label = operation, operands, label
                if operation == "input":
                    node.kinds = frozenset([node.kind])
                else:
                    node.kinds = frozenset().union(*(operand.kinds for operand in operands))
        return node

    @property
    def number(self) -> float:
        """The value of a constant."""
        return self.label

    @property
    def kind(self) -> str:
        """The kind of an input."""
        return self.label[0]

    @property
    def key(self) -> tuple:
        """All that tells an input from the others of its kind."""
        return self.label[1:]

    @property
    def name(self) -> Any:
        """The name or number of an input whose key is no more than that."""
        return self.label[1]

    def __reduce__(self) -> tuple:
        return Expression, (self.operation, self.operands, self.label)

    def __repr__(self) -> str:
        return f"<{self.operation} {self.label or ''}>"

    __hash__ = object.__hash__

    def __add__(self, other: Value) -> Value:
        return apply("add", self, other)

    def __radd__(self, other: Value) -> Value:
        return apply("add", other, self)

    def __sub__(self, other: Value) -> Value:
        return apply("subtract", self, other)

    def __rsub__(self, other: Value) -> Value:
        return apply("subtract", other, self)

    def __mul__(self, other: Value) -> Value:
        return apply("multiply", self, other)

    __rmul__ = __mul__

    def __truediv__(self, other: Value) -> Value:
        return apply("divide", self, other)

    def __rtruediv__(self, other: Value) -> Value:
        return apply("divide", other, self)

    def __pow__(self, other: Value) -> Value:
        return power(self, other)

    def __rpow__(self, other: Value) -> Value:
        return power(other, self)

    def __neg__(self) -> Value:
        return apply("negative", self)

    def __pos__(self) -> Value:
        return self

    def __abs__(self) -> Value:
        return where(self > 0, self, -self)

    def __gt__(self, other: Value) -> Value:
        return apply("greater", self, other)

    def __lt__(self, other: Value) -> Value:
        return apply("greater", other, self)

    def __ge__(self, other: Value) -> Value:
        return 1 - (self < other)

    def __le__(self, other: Value) -> Value:
        return 1 - (self > other)

    def __eq__(self, other: Value) -> Value:
        return apply("equal", self, other)

    def __ne__(self, other: Value) -> Value:
        return 1 - (self == other)

    def __bool__(self) -> NoReturn:
        raise MistakeError(
            "`if`, `and`, `or`, `not`, `min` and `max` cannot look at a parameter, a state or a "
            "trial's data, as a model is computed for many people at once. Use gazebias's "
            "where(condition, a, b), minimum(a, b) or maximum(a, b), or multiply by a 0 or 1."
        )

    def __float__(self) -> NoReturn:
        raise MistakeError(
            "This needs a plain number, and a model's values are not. Use gazebias's exp, log, "
            "sqrt, tanh, logistic or where in place of the math module, float, int or an index."
        )

    __index__ = __float__

    def __array_ufunc__(self, function: np.ufunc, _method: str, *values: Value) -> Value:
        """NumPy calls this for `np.exp(expression)` and the like, which modellers write."""
        name = {"expit": "logistic"}.get(function.__name__, function.__name__)
        if name in OPERATIONS:
            return apply(name, *values)
        if name in _COMPOSED:
            return _COMPOSED[name](*values)
        raise MistakeError(f"A model cannot use {name}. Write it with + - * / **, exp and log.")


def placeholder(kind: str, *key: Hashable) -> Expression:
    """Return the input of this kind and key, such as ("parameter", "log_tau")."""
    return Expression("input", label=(kind, *key))


def as_expression(value: Value) -> Expression:
    """Return an expression as it is, and a single number as a constant."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, Expression):
        return value
    if not isinstance(value, int | float | np.number | np.bool_):
        raise MistakeError(f"A model computes with single numbers, and {value!r} is not one.")
    return Expression("constant", label=float(value))


def apply(operation: str, *values: Value, line: str = "") -> Value:
    """Compute an operation, or record it if any of the values is an expression.

    `line` says where it stands in a model's text, if that is not the line now running.
    """
    if not any(isinstance(value, Expression) for value in values):
        return OPERATIONS[operation](*values)
    result = _simplified(operation, *map(as_expression, values))
    note_line(result, line)
    return result


def _simplified(operation: str, *operands: Expression) -> Expression:
    """Return the node for an operation, or a simpler one such as x for x + 0, or 0 for x * 0."""
    numbers = [node.number if node.operation == "constant" else None for node in operands]
    if None not in numbers:
        with np.errstate(all="ignore"):
            return as_expression(float(OPERATIONS[operation](*numbers)))
    match operation, *numbers:
        case ("add" | "subtract", _, 0) | ("multiply" | "divide", _, 1) | ("multiply", 0, _):
            return operands[0]
        case ("add", 0, _) | ("multiply", 1, _) | ("multiply", _, 0):
            return operands[1]
        case "where", float(condition), _, _:
            return operands[1] if condition else operands[2]
        case "where", _, _, _ if operands[1] is operands[2]:
            return operands[1]
    return Expression(operation, operands)


def in_order(results: Iterable[Expression], given: Container = ()) -> dict[Expression, None]:
    """Return the results and all that they are made of, each node after its operands.

    The search stops at nodes that are `given`, and leaves them out. The dict serves as an ordered
    set. There is no recursion, since a graph can be deeper than Python's stack.
    """
    ordered: dict[Expression, None] = {}
    pending = [result for result in results if result not in given]
    pending.reverse()
    while pending:
        operands = pending[-1].operands
        missing = [node for node in operands if node not in ordered and node not in given]
        if missing:
            pending.extend(reversed(missing))
        else:
            ordered[pending.pop()] = None
    return ordered


def inputs_of(results: Iterable[Expression], kind: str) -> list[Expression]:
    """Return the inputs of this kind that the results depend on."""
    return [node for node in in_order(results) if node.operation == "input" and node.kind == kind]


def substitute(
    results: Iterable[Expression], replacements: Mapping[Expression, Value]
) -> list[Expression]:
    """Return the results with some of their parts replaced, and simplified again."""
    results = list(results)
    new = {old: as_expression(value) for old, value in replacements.items()}
    for node in in_order(results):
        if node not in new:
            operands = [new[operand] for operand in node.operands]
            new[node] = _simplified(node.operation, *operands) if operands else node
    return [new[result] for result in results]


def evaluate(nodes: Iterable[Expression], values: dict[Expression, Value]) -> None:
    """Compute the nodes in NumPy, and add them to `values`, which must hold their inputs.

    The nodes must come as `in_order` gives them.
    """
    for node in nodes:
        if node.operation == "constant":
            values[node] = node.label
        elif node not in values:
            operands = [values[operand] for operand in node.operands]
            values[node] = OPERATIONS[node.operation](*operands)


def exp(x: Value) -> Value:
    """e to the power of x. It keeps a parameter positive."""
    return apply("exp", x)


def log(x: Value) -> Value:
    """The natural logarithm."""
    return apply("log", x)


def sqrt(x: Value) -> Value:
    """The square root."""
    return apply("sqrt", x)


def logistic(x: Value) -> Value:
    """1 / (1 + exp(-x)). It keeps a parameter between 0 and 1."""
    return apply("logistic", x)


def where(condition: Value, a: Value, b: Value) -> Value:
    """`a if condition else b`. Both are computed, so both must be finite."""
    return apply("where", condition, a, b)


def minimum(a: Value, b: Value) -> Value:
    """The smaller of two values."""
    return where(a > b, b, a)


def maximum(a: Value, b: Value) -> Value:
    """The larger of two values."""
    return where(a > b, a, b)


def tanh(x: Value) -> Value:
    """The hyperbolic tangent."""
    return 2 * logistic(2 * x) - 1


def log_logistic(x: Value) -> Value:
    """log(logistic(x)), written as min(x, 0) - log(1 + exp(-|x|)) so that it cannot overflow."""
    negative_part = minimum(x, 0)
    return negative_part - log(1 + exp(2 * negative_part - x))


def power(base: Value, exponent: Value) -> Value:
    """`base ** exponent`. A negative base needs an exponent that is a small whole number."""
    whole_powers = range(-HIGHEST_WHOLE_POWER, HIGHEST_WHOLE_POWER + 1)
    if isinstance(exponent, int | float) and exponent in whole_powers:
        product: Value = 1.0
        for _ in range(abs(int(exponent))):
            product = product * base
        return product if exponent >= 0 else 1 / product
    # Both branches of `where` are computed, so the log must never see the 0.
    is_zero = base == 0
    return where(is_zero, exponent == 0, exp(exponent * log(where(is_zero, 1, base))))


# NumPy's functions that are no operation of the graph, but can be written with those.
_COMPOSED: dict[str, Callable[..., Value]] = {
    "absolute": abs,
    "less": lambda a, b: apply("greater", b, a),
    "log1p": lambda x: log(1 + x),
    "maximum": maximum,
    "minimum": minimum,
    "power": power,
    "square": lambda x: x * x,
    "tanh": tanh,
}

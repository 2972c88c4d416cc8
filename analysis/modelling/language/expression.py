"""Placeholders that record the arithmetic done on them, as a graph without repeats."""

import operator
from collections.abc import Callable, Container, Iterable, Mapping
from contextvars import ContextVar
from threading import Lock
from typing import Any, ClassVar, NoReturn
from weakref import WeakValueDictionary

import numpy as np
from scipy.special import expit

# An Expression, a number or an array.
Value = Any

# Every operation that a graph can hold, as NumPy does it. A comparison gives 1 or 0.
OPERATIONS: dict[str, Callable[..., Any]] = {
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
# Tracing sets this, to learn which line of a model made each expression.
on_operation: ContextVar[Callable[["Expression"], None] | None] = ContextVar("on", default=None)


class MistakeError(Exception):
    """A mistake in a model's text. Tracing adds the line."""


class Expression:
    """An input, a constant, or an operation on other expressions.

    Equal expressions are one object, so they can be keys of a dict. Never test `in` on a list of
    them, as `==` makes an expression too. `kinds` are those of the inputs that it depends on.
    """

    __slots__ = ("__weakref__", "kinds", "label", "operands", "operation")
    _made: ClassVar["WeakValueDictionary[tuple, Expression]"] = WeakValueDictionary()
    _making = Lock()
    operation: str
    operands: tuple["Expression", ...]
    label: Any
    kinds: frozenset[str]

    def __new__(cls, operation: str, operands: tuple = (), label: Any = None) -> "Expression":
        key = (operation, label, *map(id, operands))
        with cls._making:
            if (found := cls._made.get(key)) is None:
                found = cls._made[key] = super().__new__(cls)
                found.operation, found.operands, found.label = operation, operands, label
                own = [label[0]] if operation == "input" else []
                found.kinds = frozenset(own).union(*(operand.kinds for operand in operands))
        return found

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
        name = {"expit": "logistic"}.get(function.__name__, function.__name__)
        if name in OPERATIONS:
            return apply(name, *values)
        if name in _COMPOSED:
            return _COMPOSED[name](*values)
        raise MistakeError(f"A model cannot use {name}. Write it with + - * / **, exp and log.")


def placeholder(kind: str, *name: Any) -> Expression:
    return Expression("input", label=(kind, *name))


def as_expression(value: Value) -> Expression:
    if isinstance(value, Expression):
        return value
    if not isinstance(value, int | float | np.number | np.bool_):
        raise MistakeError(f"A model computes with single numbers, and {value!r} is not one.")
    return Expression("constant", label=float(value))


def apply(operation: str, *values: Value) -> Value:
    """Compute it, or record it if any of the values is an expression."""
    if not any(isinstance(value, Expression) for value in values):
        return OPERATIONS[operation](*values)
    result = _simplified(operation, *map(as_expression, values))
    if notify := on_operation.get():
        notify(result)
    return result


def _simplified(operation: str, *operands: Expression) -> Expression:
    known = [each.label if each.operation == "constant" else None for each in operands]
    if None not in known:
        with np.errstate(all="ignore"):
            return as_expression(float(OPERATIONS[operation](*known)))
    match operation, *known:
        case ("add" | "subtract", _, 0) | ("multiply" | "divide", _, 1) | ("multiply", 0, _):
            return operands[0]
        case ("add", 0, _) | ("multiply", 1, _) | ("multiply", _, 0):
            return operands[1]
        case "where", float(condition), _, _:
            return operands[1 if condition else 2]
        case "where", _, _, _ if operands[1] is operands[2]:
            return operands[1]
    return Expression(operation, operands)


def in_order(results: Iterable[Expression], given: Container = ()) -> dict[Expression, None]:
    """The results and all that they are made of, each after its operands, short of the `given`."""
    ordered: dict[Expression, None] = {}
    pending = [result for result in results if result not in given][::-1]
    while pending:
        if missing := [x for x in pending[-1].operands if x not in ordered and x not in given]:
            pending += missing[::-1]
        else:
            ordered[pending.pop()] = None
    return ordered


def inputs_of(results: Iterable[Expression], kind: str) -> list[Expression]:
    return [node for node in in_order(results) if node.operation == "input" and kind in node.kinds]


def substitute(results: Iterable[Expression], new: Mapping[Expression, Value]) -> list[Expression]:
    """The results with some of their parts replaced."""
    results, done = list(results), {old: as_expression(value) for old, value in new.items()}
    for node in in_order(results):
        if node not in done:
            operands = [done[operand] for operand in node.operands]
            done[node] = _simplified(node.operation, *operands) if operands else node
    return [done[result] for result in results]


def evaluate(nodes: Iterable[Expression], values: dict[Expression, Value]) -> None:
    """Add each node's value to `values`, which holds the inputs. The nodes are `in_order`."""
    for node in nodes:
        if node.operation == "constant":
            values[node] = node.label
        elif node not in values:
            values[node] = OPERATIONS[node.operation](*[values[each] for each in node.operands])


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
    """log(logistic(x)), without overflow."""
    negative_part = minimum(x, 0)
    return negative_part - log(1 + exp(2 * negative_part - x))


def power(base: Value, exponent: Value) -> Value:
    if isinstance(exponent, int | float) and exponent in range(-8, 9):
        product: Value = 1.0
        for _ in range(abs(int(exponent))):
            product = product * base
        return product if exponent >= 0 else 1 / product
    is_zero = base == 0
    return where(is_zero, exponent == 0, exp(exponent * log(where(is_zero, 1, base))))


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

"""A numba type that holds eight people's numbers, so that one instruction computes for them all.

Arithmetic on it reads like arithmetic on floats, and a float joins in as eight equal lanes. LLVM
picks the instructions that the processor has. A lane is single precision and is read out as a
double, so a sum that grows with the data belongs outside the lanes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)
from numpy.typing import NDArray

from gazebias.analysis.bandit.kernels.compiling import inner

LANES = 8
CACHE_LINE_BYTES = 64
_LANE, _INDEX = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_LANE, LANES)


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """An array that starts at a cache line, as vector instructions need."""
    size = np.dtype(np.float32).itemsize * math.prod(shape)
    memory = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE_BYTES
    return memory[start : start + size].view(np.float32).reshape(shape)


class LanesType(types.Type):
    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if other == types.float64 else None


Lanes = LanesType("Lanes")


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _packed(builder: Any, values: list[Any]) -> Any:
    vector = _VECTOR(ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, _INDEX(lane))
    return vector


@lower_cast(types.float64, LanesType)
def _broadcast(_context: Any, builder: Any, _from: Any, _to: Any, value: Any) -> Any:
    first = _packed(builder, [builder.fptrunc(value, _LANE)])
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _define(function: Callable, count: int, emit: Callable[..., Any]) -> None:
    """Extend a function of `count` floats to calls in which any of them is Lanes."""

    def typed(*given: Any) -> Any:
        fits = Lanes in given and set(given) <= {Lanes, types.float64}
        return Lanes(*[Lanes] * count) if fits else None

    typers = (lambda a: typed(a), lambda a, b: typed(a, b))
    type_callable(function)(lambda _context: typers[count - 1])
    lower_builtin(function, *[Lanes] * count)(
        lambda _context, builder, _signature, values: emit(builder, *values)
    )


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, value: Any) -> Any:
        kind, full_name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.{name}.v{LANES}f32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, full_name), [value]
        )

    return emit


for _name, _instruction in {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div"}.items():
    for _operator in (_name, f"i{_name}"):
        _define(getattr(operator, _operator), 2, getattr(ir.IRBuilder, f"f{_instruction}"))
for _name in ("sqrt", "exp", "log"):
    _define(getattr(math, _name), 1, _llvm(_name))
_define(abs, 1, _llvm("fabs"))


@intrinsic
def if_above(_context: Any, _value: Any, _limit: Any, _then: Any, _otherwise: Any) -> Any:
    """In each lane, `then if value > limit else otherwise`."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return Lanes(*[Lanes] * 4), emit


@intrinsic
def lane_of(_context: Any, _lanes: Any, _lane: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.fpext(builder.extract_element(*values), ir.DoubleType())

    return types.float64(Lanes, types.intp), emit


@intrinsic
def with_lane(_context: Any, _lanes: Any, _lane: Any, _value: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.insert_element(values[0], builder.fptrunc(values[2], _LANE), values[1])

    return Lanes(Lanes, types.intp, types.float64), emit


@intrinsic
def gather(_context: Any, source: Any, places: Any, _row: Any) -> Any:
    """The floats of an array that `places[row]` names, counted from the array's start.

    Both arrays are contiguous, and `places` holds LANES unsigned integers a row.
    """

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        floats, rows = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip((source, places), values, strict=False)
        )
        floats = builder.bitcast(floats, _LANE.as_pointer())
        row = builder.gep(rows, [builder.mul(values[2], cgutils.intp_t(LANES))])
        indices = (builder.load(builder.gep(row, [_INDEX(lane)])) for lane in range(LANES))
        found = (builder.gep(floats, [builder.zext(index, cgutils.intp_t)]) for index in indices)
        return _packed(builder, [builder.load(pointer) for pointer in found])

    return Lanes(source, places, types.intp), emit


@intrinsic
def pointer(_context: Any, address: Any, kind: Any) -> Any:
    """An integer as a pointer to a numba type, for numba's carray."""
    result = types.CPointer(kind.instance_type)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(result))

    return result(address, kind), emit


@inner
def lanes_from(table: Any, first_row: int, column: int) -> Any:
    """With zeros past the table's end."""
    lanes = 0.0
    for lane in range(min(LANES, len(table) - first_row)):
        lanes = with_lane(lanes, lane, table[first_row + lane, column])
    return lanes


@inner
def lanes_into(table: Any, first_row: int, column: int, lanes: Any) -> None:
    for lane in range(LANES):
        if first_row + lane < len(table):
            table[first_row + lane, column] = lane_of(lanes, lane)


@inner
def lane_sum(lanes: Any) -> float:
    total = 0.0
    for lane in range(LANES):
        total += lane_of(lanes, lane)
    return total

"""Expressions as LLVM instructions on vectors of single-precision numbers, one lane a person."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from gazebias.analysis.modelling.language.expression import Expression, in_order

FLOAT, DOUBLE, INT32, INT64 = ir.FloatType(), ir.DoubleType(), ir.IntType(32), ir.IntType(64)
ADDRESS = ir.IntType(8).as_pointer()
# A product and a sum may become one instruction. Nothing is reordered.
FUSED = ("contract",)
DOUBLE_ALIGNMENT = INT32(8)
LONGEST_BLOCK = 300
MANTISSA_BITS, EXPONENT_BIAS = 23, 127
# Beyond these exp would overflow, or give numbers so small that processors slow down on them.
LOWEST_EXPONENT, HIGHEST_EXPONENT = -60.0, 88.0


@dataclass
class Loop:
    """`carried` holds what the last round left. Set `carried` to what this one leaves."""

    index: Any
    carried: list[Any]


class Vectors(ir.IRBuilder):
    """Writes one function. A row is as many consecutive numbers as there are lanes."""

    def __init__(self, function: ir.Function, lanes: int) -> None:
        super().__init__(function.append_basic_block())
        self.lanes = lanes
        self.floats, self.doubles, self.integers = (
            ir.VectorType(kind, lanes) for kind in (FLOAT, DOUBLE, INT32)
        )

    def compute(
        self,
        results: Sequence[Expression],
        known: dict[Expression, Any],
        read: Callable[[Expression], Any],
    ) -> list[Any]:
        """Write what is not yet `known`, and add it. An input is `read` anew for each use."""

        def value_of(node: Expression) -> Any:
            if node in known:
                return known[node]
            return self.number(node.label) if node.operation == "constant" else read(node)

        for count, node in enumerate(in_order(results, given=known), start=1):
            if count % LONGEST_BLOCK == 0:
                self._start_block()
            if node.operands:
                known[node] = self._operation(node, [value_of(each) for each in node.operands])
        return [value_of(result) for result in results]

    def _start_block(self) -> None:
        """LLVM's time grows with the square of a block's length, and it rejoins what it safely can.

        So the new block hangs on a test that it cannot foresee: that an address is not null.
        """
        address = next(each for each in self.function.args if each.type.is_pointer)
        with self.if_then(self.icmp_unsigned("==", address, address.type(None)), likely=False):
            self.intrinsic("trap", ir.VoidType())
            self.unreachable()

    def _operation(self, node: Expression, values: list[Any]) -> Any:
        match node.operation:
            case "add" | "subtract" | "multiply" | "divide":
                return getattr(self, f"f{node.operation[:3]}")(*values, flags=FUSED)
            case "negative":
                return self.fneg(*values)
            case "greater" | "equal":
                is_true = self.fcmp_ordered(">" if node.operation == "greater" else "==", *values)
                return self.select(is_true, self.number(1), self.number(0))
            case "where":
                return self.select(
                    self.fcmp_unordered("!=", values[0], self.number(0)), *values[1:]
                )
            case "sqrt":
                return self.intrinsic(f"sqrt.v{self.lanes}f32", self.floats, *values)
            case "logistic":
                one = self.number(1)
                return self.fdiv(one, self.fadd(one, self._exp(self.fneg(*values)), flags=FUSED))
        return {"exp": self._exp, "log": self._log}[node.operation](*values)

    def _exp(self, x: Any) -> Any:
        """2 to a whole power, times a series in the remainder. LLVM's own goes lane by lane."""
        for test, limit in (("<", LOWEST_EXPONENT), (">", HIGHEST_EXPONENT)):
            x = self.select(self.fcmp_ordered(test, x, self.number(limit)), self.number(limit), x)
        # Adding this rounds to a whole number, and leaves its biased value in the lowest bits.
        rounder = 1.5 * 2**MANTISSA_BITS + EXPONENT_BIAS
        rounded = self._polynomial(x, [rounder, 1 / math.log(2)])
        whole = self.fsub(rounded, self.number(rounder))
        rest = self.fsub(x, self.fmul(whole, self.number(math.log(2)), flags=FUSED), flags=FUSED)
        scale = self.shl(self.bitcast(rounded, self.integers), self._whole(MANTISSA_BITS))
        series = self._polynomial(rest, [1 / math.factorial(n) for n in range(7)])
        return self.fmul(series, self.bitcast(scale, self.floats), flags=FUSED)

    def _log(self, x: Any) -> Any:
        """The exponent's share, plus the series of 2 atanh((m - 1) / (m + 1)) for the mantissa."""
        bits, one = self.bitcast(x, self.integers), self.number(1)
        lowest_mantissa = self.bitcast(self.number(math.sqrt(0.5)), self.integers)
        exponent = self.ashr(self.sub(bits, lowest_mantissa), self._whole(MANTISSA_BITS))
        bits = self.sub(bits, self.shl(exponent, self._whole(MANTISSA_BITS)))
        mantissa = self.bitcast(bits, self.floats)
        ratio = self.fdiv(self.fsub(mantissa, one), self.fadd(mantissa, one))
        series = self._polynomial(self.fmul(ratio, ratio), [2 / n for n in (1, 3, 5, 7)])
        whole = self.fmul(self.sitofp(exponent, self.floats), self.number(math.log(2)))
        result = self.fadd(whole, self.fmul(ratio, series, flags=FUSED), flags=FUSED)
        return self.select(self.fcmp_ordered(">", x, self.number(0)), result, self.number(math.nan))

    def _polynomial(self, x: Any, coefficients: list[float]) -> Any:
        total = self.number(coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            product = self.fmul(total, x, flags=FUSED)
            total = self.fadd(product, self.number(coefficient), flags=FUSED)
        return total

    def number(self, value: float) -> Any:
        return self.floats([FLOAT(value)] * self.lanes)

    def _whole(self, value: int) -> Any:
        return self.integers([INT32(value)] * self.lanes)

    def intrinsic(self, name: str, result: Any, *values: Any, **options: Any) -> Any:
        name, kind = f"llvm.{name}", ir.FunctionType(result, [value.type for value in values])
        function = self.module.globals.get(name) or ir.Function(self.module, kind, name)
        return self.call(function, values, **options)

    def repeated(self, value: Any) -> Any:
        """One number in every lane."""
        first = self.insert_element(ir.VectorType(value.type, self.lanes)(None), value, INT32(0))
        return self.shuffle_vector(first, first, self.integers(None))

    def lane_sum(self, doubles: Any) -> Any:
        name = f"vector.reduce.fadd.v{self.lanes}f64"
        return self.intrinsic(name, DOUBLE, DOUBLE(0), doubles, fastmath=("reassoc",))

    def at(self, array: Any, *steps: Any, kind: Any = None) -> Any:
        """The address that many rows on, or that many of `kind`. A pair is (index, stride)."""
        array = self.bitcast(array, (kind or self.floats).as_pointer())
        for step in steps:
            factors = [INT64(x) if isinstance(x, int) else x for x in _as_tuple(step)]
            array = self.gep(array, [self.mul(*factors) if len(factors) > 1 else factors[0]])
        return array

    def first_lanes(self, count: Any) -> Any:
        """A mask of that many lanes, or of all."""
        numbers = ir.VectorType(INT64, self.lanes)(list(range(self.lanes)))
        return self.icmp_signed("<", numbers, self.repeated(count))

    def load_some(self, doubles: Any, mask: Any) -> Any:
        """With zeros in the other lanes, whose memory is not touched."""
        name, row = f"masked.load.v{self.lanes}f64.p0", self.at(doubles, kind=self.doubles)
        return self.intrinsic(name, self.doubles, row, DOUBLE_ALIGNMENT, mask, self.doubles(None))

    def store_some(self, values: Any, doubles: Any, mask: Any) -> None:
        name, row = f"masked.store.v{self.lanes}f64.p0", self.at(doubles, kind=self.doubles)
        self.intrinsic(name, ir.VoidType(), values, row, DOUBLE_ALIGNMENT, mask)

    def gather(self, rows: Any, places: Any) -> Any:
        """Each lane's number from its own place, counted in numbers from the start of `rows`."""
        result = self.floats(ir.Undefined)
        for lane in range(self.lanes):
            place = self.zext(self.load(self.at(places, lane, kind=INT32)), INT64)
            number = self.load(self.at(rows, place, kind=FLOAT))
            result = self.insert_element(result, number, INT32(lane))
        return result

    @contextmanager
    def loop(self, count: Any, carried: Sequence[Any] = ()) -> Iterator[Loop]:
        """A loop of `count` rounds, and at least one."""
        before, body = self.block, self.append_basic_block()
        self.branch(body)
        self.position_at_end(body)
        firsts = [INT64(0), *carried]
        index, *values = phis = [self.phi(first.type) for first in firsts]
        yield (loop := Loop(index, values))
        following, after = self.add(index, INT64(1)), self.append_basic_block()
        for phi, first, last in zip(phis, firsts, [following, *loop.carried], strict=True):
            phi.add_incoming(first, before)
            phi.add_incoming(last, self.block)
        self.cbranch(self.icmp_signed("<", following, count), body, after)
        self.position_at_end(after)


def _as_tuple(value: Any) -> tuple:
    return value if isinstance(value, tuple) else (value,)

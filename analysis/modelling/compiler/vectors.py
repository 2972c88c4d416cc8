"""Write expressions as LLVM instructions on vectors of single-precision numbers.

A vector has a *lane* for each person in a batch, so one instruction serves them all. Methods here
compute nothing. Each appends instructions to a function, and returns an `ir.Value`, which names the
place where the result will be. `exp` and `log` are written out as series, because LLVM's own would
go lane by lane. Their relative error is under 2e-6.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from llvmlite import ir

from gazebias.analysis.modelling.language.expression import Expression, in_order

FLOAT, DOUBLE, INT32, INT64 = ir.FloatType(), ir.DoubleType(), ir.IntType(32), ir.IntType(64)
ADDRESS = ir.IntType(8).as_pointer()
# A product and a sum may become one instruction. Nothing is reordered.
FUSED = ("contract",)
DOUBLE_ALIGNMENT = INT32(8)
# The most operations in one straight run of instructions. See `_start_block`.
LONGEST_BLOCK = 300
# The layout of a single-precision number.
MANTISSA_BITS, EXPONENT_BIAS = 23, 127
# Beyond these exp would overflow, or give numbers so small that processors slow down on them. It
# stays at its limit there, and fitting/soundness.py refuses a model for which that matters.
LOWEST_EXPONENT, HIGHEST_EXPONENT = -60.0, 88.0

Offset: TypeAlias = int | ir.Value | tuple[ir.Value, int]


@dataclass
class Loop:
    """A loop that is being written. `index` counts its rounds from 0.

    On entering the body, `carried` holds what the round before left. The body sets it to what this
    round leaves, and after the loop it holds what the last round left.
    """

    index: ir.Value
    carried: list[ir.Value]


class Vectors(ir.IRBuilder):
    """Writes the body of one function, for vectors with this many lanes."""

    def __init__(self, function: ir.Function, lanes: int) -> None:
        super().__init__(function.append_basic_block())
        self.lanes = lanes
        self.floats, self.doubles, self.integers = (
            ir.VectorType(kind, lanes) for kind in (FLOAT, DOUBLE, INT32)
        )

    def compute(
        self,
        results: Sequence[Expression],
        known: dict[Expression, ir.Value],
        read: Callable[[Expression], ir.Value],
    ) -> list[ir.Value]:
        """Write the instructions for these results, and add each node that is written to `known`.

        An input that is not known is `read` anew for each use, which spares registers.
        """

        def value_of(node: Expression) -> ir.Value:
            if node in known:
                return known[node]
            return self.number(node.number) if node.operation == "constant" else read(node)

        for count, node in enumerate(in_order(results, given=known), start=1):
            if count % LONGEST_BLOCK == 0:
                self._start_block()
            if node.operands:
                operands = [value_of(operand) for operand in node.operands]
                known[node] = self._operation(node.operation, operands)
        return [value_of(result) for result in results]

    def _start_block(self) -> None:
        """Break a long run of instructions, as LLVM's time grows with the square of its length.

        LLVM would join two blocks again if it could, so the new one hangs on a test whose result it
        cannot foresee: that an address is not null.
        """
        address = next(argument for argument in self.function.args if argument.type.is_pointer)
        with self.if_then(self.icmp_unsigned("==", address, address.type(None)), likely=False):
            self.intrinsic("trap", ir.VoidType())
            self.unreachable()

    def _operation(self, operation: str, operands: list[ir.Value]) -> ir.Value:
        """Write one of the language's `OPERATIONS`."""
        zero, one = self.number(0), self.number(1)
        match operation, *operands:
            case "add", a, b:
                return self.fadd(a, b, flags=FUSED)
            case "subtract", a, b:
                return self.fsub(a, b, flags=FUSED)
            case "multiply", a, b:
                return self.fmul(a, b, flags=FUSED)
            case "divide", a, b:
                return self.fdiv(a, b, flags=FUSED)
            case "negative", x:
                return self.fneg(x)
            case "greater", a, b:
                return self.select(self.fcmp_ordered(">", a, b), one, zero)
            case "equal", a, b:
                return self.select(self.fcmp_ordered("==", a, b), one, zero)
            case "where", condition, if_true, if_false:
                return self.select(self.fcmp_unordered("!=", condition, zero), if_true, if_false)
            case "sqrt", x:
                return self.intrinsic(f"sqrt.v{self.lanes}f32", self.floats, x)
            case "logistic", x:
                return self.fdiv(one, self.fadd(one, self._exp(self.fneg(x)), flags=FUSED))
            case "exp", x:
                return self._exp(x)
            case "log", x:
                return self._log(x)
        raise NotImplementedError(f"No instructions are known for {operation}.")

    def _exp(self, x: ir.Value) -> ir.Value:
        """exp(x) = 2**n * exp(r), with n = round(x / log 2), and a Taylor series in the rest, r."""
        for test, limit in (("<", LOWEST_EXPONENT), (">", HIGHEST_EXPONENT)):
            x = self.select(self.fcmp_ordered(test, x, self.number(limit)), self.number(limit), x)
        # A number this large has no bits left for a fraction, so adding it rounds. Its lowest bits
        # then hold n + EXPONENT_BIAS, and shifting those into the exponent's place makes 2**n.
        rounder = 1.5 * 2**MANTISSA_BITS + EXPONENT_BIAS
        rounded = self._polynomial(x, [rounder, 1 / math.log(2)])
        n = self.fsub(rounded, self.number(rounder))
        rest = self.fsub(x, self.fmul(n, self.number(math.log(2)), flags=FUSED), flags=FUSED)
        power_of_2 = self.shl(self.bitcast(rounded, self.integers), self._whole(MANTISSA_BITS))
        series = self._polynomial(rest, [1 / math.factorial(k) for k in range(7)])
        return self.fmul(series, self.bitcast(power_of_2, self.floats), flags=FUSED)

    def _log(self, x: ir.Value) -> ir.Value:
        """For x = m * 2**n with m from sqrt(1/2) to sqrt(2), log(x) = n log 2 + 2 atanh(ratio).

        The ratio is (m - 1) / (m + 1), and atanh is its Taylor series. Unless x > 0, it gives NaN.
        """
        bits, one = self.bitcast(x, self.integers), self.number(1)
        lowest_m = self.bitcast(self.number(math.sqrt(0.5)), self.integers)
        n = self.ashr(self.sub(bits, lowest_m), self._whole(MANTISSA_BITS))
        m = self.bitcast(self.sub(bits, self.shl(n, self._whole(MANTISSA_BITS))), self.floats)
        ratio = self.fdiv(self.fsub(m, one), self.fadd(m, one))
        series = self._polynomial(self.fmul(ratio, ratio), [2 / k for k in (1, 3, 5, 7)])
        n_log_2 = self.fmul(self.sitofp(n, self.floats), self.number(math.log(2)))
        result = self.fadd(n_log_2, self.fmul(ratio, series, flags=FUSED), flags=FUSED)
        return self.select(self.fcmp_ordered(">", x, self.number(0)), result, self.number(math.nan))

    def _polynomial(self, x: ir.Value, coefficients: list[float]) -> ir.Value:
        """Write the sum of coefficients[k] * x**k, by Horner's rule."""
        total = self.number(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            product = self.fmul(total, x, flags=FUSED)
            total = self.fadd(product, self.number(coefficient), flags=FUSED)
        return total

    def number(self, value: float) -> ir.Value:
        """Return a constant with this value in every lane."""
        return self.floats([FLOAT(value)] * self.lanes)

    def _whole(self, value: int) -> ir.Value:
        return self.integers([INT32(value)] * self.lanes)

    def intrinsic(
        self, name: str, result: ir.Type, *values: ir.Value, **options: object
    ) -> ir.Value:
        """Call one of LLVM's built-in functions, whose result has the type `result`."""
        name, kind = f"llvm.{name}", ir.FunctionType(result, [value.type for value in values])
        function = self.module.globals.get(name) or ir.Function(self.module, kind, name)
        return self.call(function, values, **options)

    def repeated(self, value: ir.Value) -> ir.Value:
        """Copy one computed number into every lane."""
        first = self.insert_element(ir.VectorType(value.type, self.lanes)(None), value, INT32(0))
        return self.shuffle_vector(first, first, self.integers(None))

    def lane_sum(self, doubles: ir.Value) -> ir.Value:
        """Add up the lanes of a vector of doubles."""
        name = f"vector.reduce.fadd.v{self.lanes}f64"
        return self.intrinsic(name, DOUBLE, DOUBLE(0), doubles, fastmath=("reassoc",))

    def at(self, array: ir.Value, *steps: Offset, kind: ir.Type | None = None) -> ir.Value:
        """Return the address that lies the sum of these steps further on in an array.

        Steps count whole vectors, or else items of `kind`. A pair (index, stride) is their product.
        """
        array = self.bitcast(array, (kind or self.floats).as_pointer())
        for step in steps:
            if isinstance(step, tuple):
                index, stride = step
                step = self.mul(index, INT64(stride))
            array = self.gep(array, [INT64(step) if isinstance(step, int) else step])
        return array

    def first_lanes(self, count: ir.Value) -> ir.Value:
        """Return a mask that is true in the first `count` lanes, or in all if there are fewer."""
        numbers = ir.VectorType(INT64, self.lanes)(list(range(self.lanes)))
        return self.icmp_signed("<", numbers, self.repeated(count))

    def load_some(self, doubles: ir.Value, mask: ir.Value) -> ir.Value:
        """Load doubles into the mask's lanes and zeros into the rest, whose memory is not read."""
        name, row = f"masked.load.v{self.lanes}f64.p0", self.at(doubles, kind=self.doubles)
        return self.intrinsic(name, self.doubles, row, DOUBLE_ALIGNMENT, mask, self.doubles(None))

    def store_some(self, values: ir.Value, doubles: ir.Value, mask: ir.Value) -> None:
        """Store the mask's lanes of a vector of doubles."""
        name, row = f"masked.store.v{self.lanes}f64.p0", self.at(doubles, kind=self.doubles)
        self.intrinsic(name, ir.VoidType(), values, row, DOUBLE_ALIGNMENT, mask)

    def gather(self, rows: ir.Value, places: ir.Value) -> ir.Value:
        """Load each lane from its own place, counted in numbers from the start of `rows`."""
        result = self.floats(ir.Undefined)
        for lane in range(self.lanes):
            place = self.zext(self.load(self.at(places, lane, kind=INT32)), INT64)
            number = self.load(self.at(rows, place, kind=FLOAT))
            result = self.insert_element(result, number, INT32(lane))
        return result

    @contextmanager
    def loop(self, count: ir.Value, carried: Sequence[ir.Value] = ()) -> Iterator[Loop]:
        """Write a loop of `count` rounds, at least one, whose body the `with` block writes."""
        before, body = self.block, self.append_basic_block()
        self.branch(body)
        self.position_at_end(body)
        # A phi takes its first value on entering the loop, and later that of the round before.
        firsts = [INT64(0), *carried]
        index, *values = phis = [self.phi(first.type) for first in firsts]
        yield (loop := Loop(index, values))
        following, after = self.add(index, INT64(1)), self.append_basic_block()
        for phi, first, last in zip(phis, firsts, [following, *loop.carried], strict=True):
            phi.add_incoming(first, before)
            phi.add_incoming(last, self.block)
        self.cbranch(self.icmp_signed("<", following, count), body, after)
        self.position_at_end(after)

"""The compiled log density and its gradient, which the sampler calls for every step that it takes.

For each batch of people the function computes their parameters from the sampler's position, runs
their trials forwards to sum the log likelihood, runs them backwards for its derivatives by the
parameters, and carries those back to the position. Each person's arithmetic is in single precision.
Sums over trials of the log likelihood, and all sums over people, are in double.
"""

import ctypes
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from gazebias.analysis.modelling.compiler.batches import in_batches
from gazebias.analysis.modelling.compiler.kernel import Kernel, Parameters, Workspace
from gazebias.analysis.modelling.compiler.loops import Backward, BatchRecord
from gazebias.analysis.modelling.compiler.machine_code import address_of
from gazebias.analysis.modelling.compiler.program import Program
from gazebias.analysis.modelling.compiler.vectors import ADDRESS, DOUBLE, INT64, Vectors
from gazebias.analysis.modelling.language.expression import (
    Expression,
    Value,
    inputs_of,
    placeholder,
    substitute,
)
from gazebias.analysis.modelling.language.gradient import gradient

# The form that nutpie calls. It takes a result of 1 as a divergence, and 0 as success.
# int density(the position's size, the position, out: gradient, out: log density, the records)
SIGNATURE = ir.FunctionType(INT64, [INT64, ADDRESS, ADDRESS, ADDRESS, ADDRESS])
FROM_PYTHON = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, *[ctypes.c_void_p] * 4)


class PositionShape(NamedTuple):
    """A position has `group` numbers, and then `rows` rows with a number for each of `people`."""

    group: int
    rows: int
    people: int


class Density:
    """The log density of a position and its gradient, as a C function at `address`.

    `parameters` and `log_prior` are one person's, as expressions of the position's ("group", k) and
    ("person", row), and of ("constant", ...). The program's first output is a trial's log
    likelihood, and the others are the arguments of its distributions, such as a choice's logit.
    """

    def __init__(
        self, program: Program, parameters: Parameters, log_prior: Expression, shape: PositionShape
    ) -> None:
        self._shape, self._log_prior = shape, log_prior
        self.size = shape.group + shape.rows * shape.people
        self._kernel = Kernel(program, parameters, log_prior)

        self._log_likelihood, *arguments = program.outputs
        self._backward = Backward(program, _slopes(self._log_likelihood, arguments))
        self.address = self._kernel.compiled("density", SIGNATURE, self._write, shape)

    def workspace(self, program: Program, constant: Callable[..., Value]) -> Workspace:
        """Prepare the memory for one thread's calls, with the data of `program`.

        `constant(*key)` gives the value of an input ("constant", *key), or one for each person.
        """
        people = self._shape.people
        values = np.empty((len(self._kernel.constants), people))
        for index, node in enumerate(self._kernel.constants):
            values[index] = constant(*node.key)
        constants = in_batches(values, program.lanes)
        return self._kernel.workspace(program, people, constants, len(self._backward.taped))

    def __call__(self, position: NDArray, workspace: Workspace) -> tuple[float, NDArray]:
        """Return the log density and its gradient, for checks. The sampler calls `address`."""
        position = np.ascontiguousarray(position, float)
        derivatives, log_density = np.empty(self.size), np.empty(1)
        arrays = position, derivatives, log_density, workspace.records
        FROM_PYTHON(self.address)(self.size, *(array.ctypes.data for array in arrays))
        return log_density.item(), derivatives

    def _write(
        self,
        code: Vectors,
        _size: ir.Value,
        position: ir.Value,
        gradient_out: ir.Value,
        density_out: ir.Value,
        records: ir.Value,
    ) -> None:
        shape, zeros = self._shape, code.doubles(None)
        batch_count = INT64(math.ceil(shape.people / code.lanes))
        # Carried from batch to batch are each lane's log density and derivatives by the group.
        with code.loop(batch_count, [zeros] * (1 + shape.group)) as loop:
            record = code.at(records, (loop.index, len(BatchRecord._fields)), kind=INT64)
            batch = self._kernel.open_batch(code, record)
            is_person = code.first_lanes(batch.people)

            def of_batch(array: ir.Value, row: int) -> ir.Value:
                """Where this batch's people are, in one row of a position or of a gradient."""
                row_start = shape.group + row * shape.people
                return code.at(array, row_start, (loop.index, code.lanes), kind=DOUBLE)

            inputs = {}
            for k in range(shape.group):
                number = code.load(code.at(position, k, kind=DOUBLE))
                inputs[placeholder("group", k)] = code.repeated(number)
            for row in range(shape.rows):
                numbers = code.load_some(of_batch(position, row), is_person)
                inputs[placeholder("person", row)] = numbers

            log_density, derivatives = self._write_batch(code, batch, inputs)
            by_group, by_person = derivatives[: shape.group], derivatives[shape.group :]
            for row, derivative in enumerate(by_person):
                code.store_some(derivative, of_batch(gradient_out, row), is_person)
            loop.carried = [
                code.fadd(so_far, code.select(is_person, share, zeros))
                for so_far, share in zip(loop.carried, [log_density, *by_group], strict=True)
            ]

        log_density, *by_group = map(code.lane_sum, loop.carried)
        code.store(log_density, code.at(density_out, kind=DOUBLE))
        for k, derivative in enumerate(by_group):
            code.store(derivative, code.at(gradient_out, k, kind=DOUBLE))
        # x - x is NaN unless x is finite, and "uno" tests for NaN.
        zero = code.fsub(log_density, log_density)
        code.ret(code.zext(code.fcmp_unordered("uno", zero, zero), INT64))

    def _write_batch(
        self, code: Vectors, batch: BatchRecord, position: Mapping[Expression, ir.Value]
    ) -> tuple[ir.Value, list[ir.Value]]:
        """Return each person's log density, and its derivative by each input of `position`."""
        kernel = self._kernel
        known = {node: code.fptrunc(value, code.floats) for node, value in position.items()}
        loops, compute = kernel.begin(code, batch, known)

        def as_doubles(values: list[ir.Value]) -> list[ir.Value]:
            return [code.fpext(value, code.doubles) for value in values]

        log_prior = as_doubles(compute([self._log_prior]))
        with loops.forwards(self._backward.taped, carried=log_prior) as (trial, compute_in_trial):
            [so_far] = trial.carried
            [log_likelihood] = as_doubles(compute_in_trial([self._log_likelihood]))
            trial.carried = [code.fadd(so_far, log_likelihood)]
        [log_density] = trial.carried

        # The trials give an adjoint for each expression of the prologue but the last. That is the
        # log prior, which counts once.
        adjoints = [*loops.backwards(self._backward), *kernel.adjoints_of_symbols(loops)]
        weights = [placeholder("adjoint", index) for index in range(len(adjoints))]
        known |= zip(weights, adjoints, strict=True)
        derivatives = gradient(zip(kernel.prologue, [*weights, 1], strict=True), list(position))
        return log_density, as_doubles(compute(derivatives))


def _slopes(
    log_likelihood: Expression, arguments: list[Expression]
) -> dict[Expression, Expression]:
    """Return the log likelihood's derivative by each argument, and each other input that it reads.

    The forward loop computes these few numbers and tapes them. The backward loop starts from there,
    and so never has to go through a distribution's many operations again.
    """
    computed = [argument for argument in dict.fromkeys(arguments) if argument.operands]
    stand_ins = {node: placeholder("argument", index) for index, node in enumerate(computed)}
    [of_stand_ins] = substitute([log_likelihood], stand_ins)
    originals = {stand_in: node for node, stand_in in stand_ins.items()}
    read = [
        node
        for kind in ("argument", "state", "personal")
        for node in inputs_of([of_stand_ins], kind)
    ]
    slopes = substitute(gradient([(of_stand_ins, 1)], read), originals)
    return {originals.get(node, node): slope for node, slope in zip(read, slopes, strict=True)}


def copying_address() -> int:
    """Return the address of the C function by which nutpie stores a draw: here, as it is."""

    def module() -> ir.Module:
        # int copy(the position's size, the draw's size, the position, out: the draw, unused)
        signature = ir.FunctionType(INT64, [INT64, INT64, ADDRESS, ADDRESS, ADDRESS])
        function = ir.Function(ir.Module(), signature, "copy")
        size, _, position, out, _ = function.args
        code = Vectors(function, lanes=1)
        with code.loop(size) as loop:
            number = code.load(code.at(position, loop.index, kind=DOUBLE))
            code.store(number, code.at(out, loop.index, kind=DOUBLE))
        code.ret(INT64(0))
        return function.module

    return address_of("copy", "copy", module)

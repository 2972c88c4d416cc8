"""The compiled functions that the sampler calls."""

import ctypes
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from gazebias.analysis.modelling.compiler.batches import in_batches
from gazebias.analysis.modelling.compiler.kernel import BATCH_FIELDS, Kernel, Parameters
from gazebias.analysis.modelling.compiler.loops import Backward
from gazebias.analysis.modelling.compiler.machine_code import address_of
from gazebias.analysis.modelling.compiler.program import Program
from gazebias.analysis.modelling.compiler.vectors import ADDRESS, DOUBLE, INT64, Vectors
from gazebias.analysis.modelling.language.expression import (
    Expression,
    Value,
    log_logistic,
    placeholder,
    substitute,
)
from gazebias.analysis.modelling.language.gradient import gradient


class Density:
    """The log density of a position and its gradient, as a C function of nutpie's form.

    A position holds `group_size` numbers, ("group", k), and then `person_size` rows of a number for
    each person, ("person", j). `log_prior` is one person's share. The program's outputs are the
    logit of the choice that was made, and whether that choice counts.
    """

    def __init__(
        self,
        program: Program,
        parameters: Parameters,
        log_prior: Expression,
        shape: tuple[int, int, int],
    ) -> None:
        self._group_size, self._person_size, self._people = shape
        self.size = self._group_size + self._person_size * self._people
        self._kernel = kernel = Kernel(program, parameters, log_prior)
        logit, counts = program.outputs
        free_logit = placeholder("logit")
        log_likelihood = counts * log_logistic(free_logit)
        [adjoint] = gradient([(log_likelihood, 1)], [free_logit])
        self._log_likelihood, adjoint = substitute([log_likelihood, adjoint], {free_logit: logit})
        self._backward = Backward(program, adjoint)
        kernel.taped_count = len(self._backward.taped)
        kind = ir.FunctionType(INT64, [INT64, *[ADDRESS] * 4])
        self.address = kernel.compiled("density", kind, self._write, shape)

    def workspace(self, program: Program, constant: Callable[..., Value]) -> tuple[NDArray, ...]:
        """The function's last argument, then the memory that it names.

        `program` has the data, and `constant` takes the label of an input.
        """
        rows = np.empty((len(self._kernel.constants), self._people))
        for index, node in enumerate(self._kernel.constants):
            rows[index] = constant(*node.label[1:])
        table = in_batches(rows, program.lanes)
        return *self._kernel.batches(program, self._people, table), table

    def __call__(self, position: NDArray, workspace: tuple[NDArray, ...]) -> tuple[float, NDArray]:
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, *[ctypes.c_void_p] * 4)
        arrays = (
            np.ascontiguousarray(position, float),
            np.empty(self.size),
            np.empty(1),
            workspace[0],
        )
        signature(self.address)(self.size, *(array.ctypes.data for array in arrays))
        return arrays[2].item(), arrays[1]

    def _write(self, code: Vectors, *arguments: Any) -> None:
        _size, position, out, total, records = arguments
        batches, zeros = INT64(-(-self._people // code.lanes)), code.doubles(None)
        with code.loop(batches, [zeros] * (1 + self._group_size)) as batch:
            record = code.at(records, (batch.index, len(BATCH_FIELDS)), kind=INT64)
            arrays = self._kernel.open_batch(code, record)
            is_person = code.first_lanes(arrays["people"])
            rows = [
                (self._group_size + j * self._people, (batch.index, code.lanes))
                for j in range(self._person_size)
            ]
            known = {
                placeholder("group", k): code.repeated(code.load(code.at(position, k, kind=DOUBLE)))
                for k in range(self._group_size)
            } | {
                placeholder("person", j): code.load_some(
                    code.at(position, *row, kind=DOUBLE), is_person
                )
                for j, row in enumerate(rows)
            }
            log_density, derivatives = self._write_batch(code, arrays, known)
            for row, derivative in zip(rows, derivatives[self._group_size :], strict=True):
                code.store_some(derivative, code.at(out, *row, kind=DOUBLE), is_person)
            batch.carried = [
                code.fadd(so_far, code.select(is_person, share, zeros))
                for so_far, share in zip(batch.carried, [log_density, *derivatives], strict=False)
            ]
        log_density, *of_group = map(code.lane_sum, batch.carried)
        code.store(log_density, code.at(total, kind=DOUBLE))
        for k, derivative in enumerate(of_group):
            code.store(derivative, code.at(out, k, kind=DOUBLE))
        # This is NaN unless the density is finite. The sampler takes a result of 1 as a divergence.
        zero = code.fsub(log_density, log_density)
        code.ret(code.zext(code.fcmp_unordered("uno", zero, zero), INT64))

    def _write_batch(
        self, code: Vectors, arrays: Mapping[str, Any], position: Mapping[Expression, Any]
    ) -> tuple[Any, list[Any]]:
        """Each person's log density, and its derivative by each of `position`. All are doubles."""
        kernel = self._kernel
        known = {node: code.fptrunc(value, code.floats) for node, value in position.items()}
        trials, compute = kernel.begin(code, arrays, known)
        log_prior = [code.fpext(each, code.doubles) for each in compute(kernel.prologue[-1:])]
        with trials.forwards(self._backward.taped, log_prior) as (trial, compute_in_trial):
            [log_likelihood] = compute_in_trial([self._log_likelihood])
            trial.carried = [code.fadd(*trial.carried, code.fpext(log_likelihood, code.doubles))]

        adjoints = [*trials.backwards(self._backward), *kernel.adjoints_of_symbols(trials)]
        weights = [placeholder("adjoint", index) for index in range(len(adjoints))]
        known |= zip(weights, adjoints, strict=True)
        derivatives = gradient(zip(kernel.prologue, [*weights, 1], strict=True), list(position))
        return trial.carried[0], [code.fpext(each, code.doubles) for each in compute(derivatives)]


def copying_address() -> int:
    """Of the C function that nutpie calls to store a draw. This one stores the position itself."""

    def module() -> ir.Module:
        kind = ir.FunctionType(INT64, [INT64, INT64, *[ADDRESS] * 3])
        function = ir.Function(ir.Module(), kind, "copy")
        code, (size, _, position, out, _) = Vectors(function, 1), function.args
        with code.loop(size) as loop:
            number = code.load(code.at(position, loop.index, kind=DOUBLE))
            code.store(number, code.at(out, loop.index, kind=DOUBLE))
        code.ret(INT64(0))
        return function.module

    return address_of("copy", "copy", module)

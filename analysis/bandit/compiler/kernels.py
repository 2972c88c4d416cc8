"""The two compiled functions: a posterior's log density with its gradient, and a replay."""

import ctypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from gazebias.analysis.bandit.compiler.batches import aligned_zeros, in_batches
from gazebias.analysis.bandit.compiler.loops import Backward, Trials
from gazebias.analysis.bandit.compiler.machine_code import address_of
from gazebias.analysis.bandit.compiler.program import Program
from gazebias.analysis.bandit.compiler.vectors import DOUBLE, FLOAT, INT32, INT64, Vectors
from gazebias.analysis.bandit.language.expression import (
    Expression,
    Value,
    inputs_of,
    log_logistic,
    placeholder,
    substitute,
)
from gazebias.analysis.bandit.language.gradient import gradient
from gazebias.analysis.bandit.language.tracing import fingerprint

# What a kernel is told about a batch: two counts, and the addresses of arrays.
COUNTS = ("people", "trial_count")
BATCH_FIELDS = (*COUNTS, "features", "links", "first_showings", "constants", "states", "tape")
BATCH = np.dtype([(name, np.int64) for name in BATCH_FIELDS])
ADDRESS = ir.IntType(8).as_pointer()
# By name, an expression, or one for each symbol.
Parameters = Mapping[str, Any]


class Kernel:
    """A program whose parameters are expressions of ("constant", ...) and perhaps other inputs."""

    def __init__(self, program: Program, parameters: Parameters, *extra: Expression) -> None:
        self.program, self.taped_count = program, 0
        by_symbol = {n: each for n, each in parameters.items() if isinstance(each, list)}
        self._by_symbol = {n: e for n, e in by_symbol.items() if ("symbol", n) in program.variables}
        given = {
            placeholder("parameter", n): e for n, e in parameters.items() if n not in by_symbol
        }
        self._personal = substitute(program.personal, given)
        starts = [each for symbols in self._by_symbol.values() for each in symbols]
        self.prologue = [*self._personal, *starts, *extra]
        self.constants = inputs_of(self.prologue, "constant")

    def compiled(
        self, name: str, kind: ir.FunctionType, write: Callable[..., None], *sizes: Any
    ) -> int:
        program = self.program
        results = [*self.prologue, *program.outputs, *program.updates.values()]
        shape = list(program.updates), program.start_rows, program.features.shape[2:], sizes

        def module() -> ir.Module:
            function = ir.Function(ir.Module(), kind, name)
            write(Vectors(function, program.lanes), *function.args)
            return function.module

        return address_of(name, fingerprint(results, name, shape), module)

    def batches(self, people: int, constants: NDArray) -> tuple[NDArray, NDArray]:
        """A record for each batch, and the scratch memory that they name. One thread may use it."""
        program = self.program
        count, trials, _, lanes = program.features.shape
        state_rows = (1 + program.start_rows + 2 * trials) * len(program.variables)
        scratch = aligned_zeros(1 + state_rows + trials * self.taped_count, lanes)
        records = np.zeros(count, BATCH)
        records["people"] = people - lanes * np.arange(count)
        records["trial_count"] = program.trial_counts
        records["states"], records["tape"] = scratch.ctypes.data, scratch[state_rows:].ctypes.data
        for name in ("features", "links", "first_showings"):
            records[name] = [batch.ctypes.data for batch in getattr(program, name)]
        records["constants"] = [batch.ctypes.data for batch in constants]
        return records, scratch

    def open_batch(self, code: Vectors, record: Any) -> dict[str, Any]:
        names = enumerate(BATCH_FIELDS)
        values = {name: code.load(code.at(record, index, kind=INT64)) for index, name in names}
        counts = {name: values.pop(name) for name in COUNTS}
        return counts | {name: code.inttoptr(value, ADDRESS) for name, value in values.items()}

    def begin(
        self, code: Vectors, arrays: Mapping[str, Any], known: dict[Expression, Any]
    ) -> tuple[Trials, Callable[[Sequence[Expression]], list[Any]]]:
        """Write what comes before the trials. Also returns how to compute more from the same."""
        rows = {node: row for row, node in enumerate(self.constants)}

        def compute(results: Sequence[Expression]) -> list[Any]:
            return code.compute(
                results, known, lambda n: code.load(code.at(arrays["constants"], rows[n]))
            )

        trials = Trials(code, self.program, arrays, compute(self._personal))
        for name, symbols in self._by_symbol.items():
            trials.start_symbols(name, compute(symbols))
        return trials, compute

    def adjoints_of_symbols(self, trials: Trials) -> list[Any]:
        return [each for name in self._by_symbol for each in trials.adjoints_of_symbols(name)]


class Replay:
    """A program's outputs in every trial, for many draws of each person's parameters.

    The parameters are expressions of ("constant", i), which is row i of a draw.
    """

    def __init__(self, program: Program, parameters: Parameters) -> None:
        self._kernel = kernel = Kernel(program, parameters)
        self._rows = [node.label[1] for node in kernel.constants]
        kind = ir.FunctionType(ir.VoidType(), [ADDRESS, INT64, ADDRESS])
        signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p)
        self._call = signature(kernel.compiled("replay", kind, self._write))

    def __call__(self, draws: NDArray) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        """From (draw, row, person): a few people at a time, and (draw, trial, output, person)."""
        program, people = self._kernel.program, draws.shape[-1]
        constants = in_batches(draws[:, self._rows], program.lanes)
        records, _scratch = self._kernel.batches(people, constants)
        for index, trials in enumerate(program.trial_counts):
            part = slice(index * program.lanes, min((index + 1) * program.lanes, people))
            out = aligned_zeros(len(draws), trials, len(program.outputs), program.lanes)
            self._call(records[index:].ctypes.data, len(draws), out.ctypes.data)
            yield part, out[..., : part.stop - part.start]

    def _write(self, code: Vectors, record: Any, draw_count: Any, out: Any) -> None:
        kernel, arrays = self._kernel, self._kernel.open_batch(code, record)
        outputs = kernel.program.outputs
        with code.loop(draw_count) as draw:
            own = {"constants": code.at(arrays["constants"], (draw.index, len(self._rows)))}
            trials, _ = kernel.begin(code, arrays | own, {})
            first = code.mul(draw.index, arrays["trial_count"])
            with trials.forwards() as (trial, compute):
                row = code.at(out, (code.add(first, trial.index), len(outputs)))
                for index, value in enumerate(compute(outputs)):
                    code.store(value, code.at(row, index))
        code.ret_void()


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

    def workspace(self, constant: Callable[..., Value]) -> tuple[NDArray, ...]:
        """The function's last argument, then the memory that it names. `constant` takes a label."""
        kernel = self._kernel
        rows = [
            np.broadcast_to(constant(*node.label[1:]), self._people) for node in kernel.constants
        ]
        table = in_batches(np.array(rows), kernel.program.lanes)
        return *kernel.batches(self._people, table), table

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

    def _write(
        self, code: Vectors, _size: Any, position: Any, out: Any, total: Any, records: Any
    ) -> None:
        kernel, lanes = self._kernel, code.lanes
        group = [placeholder("group", k) for k in range(self._group_size)]
        person = [placeholder("person", j) for j in range(self._person_size)]
        zeros, one = code.doubles(None), INT32(8)
        with code.loop(INT64(-(-self._people // lanes)), [zeros] * (1 + len(group))) as batch:
            arrays = kernel.open_batch(
                code, code.at(records, (batch.index, len(BATCH_FIELDS)), kind=INT64)
            )
            lane_numbers = ir.VectorType(INT64, lanes)(list(range(lanes)))
            is_person = code.icmp_signed("<", lane_numbers, code.repeated(arrays["people"]))

            def row_of(array: Any, j: int) -> Any:
                first = len(group) + j * self._people
                return code.at(
                    code.at(array, first, (batch.index, lanes), kind=DOUBLE), kind=code.doubles
                )

            known = {}
            for k, node in enumerate(group):
                number = code.load(code.at(position, k, kind=DOUBLE))
                known[node] = code.repeated(code.fptrunc(number, FLOAT))
            for j, node in enumerate(person):
                name, row = f"masked.load.v{lanes}f64.p0", row_of(position, j)
                numbers = code.intrinsic(name, code.doubles, row, one, is_person, zeros)
                known[node] = code.fptrunc(numbers, code.floats)

            trials, compute = kernel.begin(code, arrays, known)
            [log_prior] = compute(kernel.prologue[-1:])
            with trials.forwards(self._backward.taped, [code.fpext(log_prior, code.doubles)]) as (
                trial,
                in_trial,
            ):
                [log_likelihood] = in_trial([self._log_likelihood])
                trial.carried = [
                    code.fadd(*trial.carried, code.fpext(log_likelihood, code.doubles))
                ]
            adjoints = [*trials.backwards(self._backward), *kernel.adjoints_of_symbols(trials)]

            weights = [placeholder("adjoint", index) for index in range(len(adjoints))]
            known |= zip(weights, adjoints, strict=True)
            slopes = gradient(zip(kernel.prologue, [*weights, 1], strict=True), [*group, *person])
            slopes = [code.fpext(slope, code.doubles) for slope in compute(slopes)]
            for j, slope in enumerate(slopes[len(group) :]):
                name, row = f"masked.store.v{lanes}f64.p0", row_of(out, j)
                code.intrinsic(name, ir.VoidType(), slope, row, one, is_person)
            batch.carried = [
                code.fadd(so_far, code.select(is_person, share, zeros))
                for so_far, share in zip(batch.carried, [*trial.carried, *slopes], strict=False)
            ]
        log_density, *of_group = map(code.lane_sum, batch.carried)
        code.store(log_density, code.at(total, kind=DOUBLE))
        for k, slope in enumerate(of_group):
            code.store(slope, code.at(out, k, kind=DOUBLE))
        # A positive result makes the sampler reject the point as a divergence.
        spoiled = code.fsub(log_density, log_density)
        code.ret(code.zext(code.fcmp_unordered("uno", spoiled, spoiled), INT64))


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

"""What the density and the replay share: their batches, and all that precedes the trials."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from gazebias.analysis.modelling.compiler.batches import aligned_zeros
from gazebias.analysis.modelling.compiler.loops import Trials
from gazebias.analysis.modelling.compiler.machine_code import address_of
from gazebias.analysis.modelling.compiler.program import Program
from gazebias.analysis.modelling.compiler.vectors import ADDRESS, INT64, Vectors
from gazebias.analysis.modelling.language.expression import (
    Expression,
    inputs_of,
    placeholder,
    substitute,
)
from gazebias.analysis.modelling.language.tracing import fingerprint

# What a kernel is told about a batch: two counts, and the addresses of arrays.
COUNTS = ("people", "trial_count")
BATCH_FIELDS = (*COUNTS, "features", "links", "first_showings", "constants", "states", "tape")
BATCH = np.dtype([(name, np.int64) for name in BATCH_FIELDS])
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

    def batches(self, program: Program, people: int, constants: NDArray) -> tuple[NDArray, NDArray]:
        """A record for each batch, and the scratch memory that they name. One thread may use it."""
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

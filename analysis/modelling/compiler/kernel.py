"""What the two compiled functions, density.py and replay.py, have in common.

A *kernel* is a program (see program.py) together with its *prologue*: the expressions that give a
person's parameters, and are computed once before that person's trials. This module prepares the
memory that such a function works in, writes the prologue, and has the function compiled.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from gazebias.analysis.modelling.compiler.batches import aligned_zeros
from gazebias.analysis.modelling.compiler.loops import BatchRecord, Compute, TrialLoops
from gazebias.analysis.modelling.compiler.machine_code import address_of
from gazebias.analysis.modelling.compiler.program import Program
from gazebias.analysis.modelling.compiler.vectors import ADDRESS, INT64, Vectors
from gazebias.analysis.modelling.language.expression import (
    Expression,
    inputs_of,
    placeholder,
    substitute,
)
from gazebias.analysis.modelling.language.tracing import Variable, fingerprint

# A `BatchRecord` as it lies in memory.
BATCH_RECORD = np.dtype([(name, np.int64) for name in BatchRecord._fields])
# By name, an expression for each parameter, or a list with one for each symbol.
Parameters = Mapping[str, Expression | list[Expression]]


class Workspace(NamedTuple):
    """A record for each batch, and the arrays that those point to. One thread may use it at a time.

    Compiled code is given only `records`. The other fields keep that memory from being freed.
    """

    records: NDArray
    program: Program
    constants: NDArray[np.float32]
    scratch: NDArray[np.float32]


class Kernel:
    """A program whose parameters are expressions of ("constant", ...) and perhaps other inputs.

    `prologue` lists the program's personal values, then the parameters for each symbol, and then
    the `extra` expressions. `constants` lists the constant inputs that those read.
    """

    def __init__(self, program: Program, parameters: Parameters, *extra: Expression) -> None:
        self.program = program
        shared: dict[Expression, Expression] = {}
        self._by_symbol: dict[str, list[Expression]] = {}
        for name, value in parameters.items():
            if not isinstance(value, list):
                shared[placeholder("parameter", name)] = value
            elif Variable("symbol", name) in program.variables:
                self._by_symbol[name] = value
        self._personal = substitute(program.personal, shared)
        of_symbols = [value for values in self._by_symbol.values() for value in values]
        self.prologue = [*self._personal, *of_symbols, *extra]
        self.constants = inputs_of(self.prologue, "constant")

    def compiled(
        self, name: str, signature: ir.FunctionType, write: Callable[..., None], *sizes: object
    ) -> int:
        """Return the address of the function whose body `write(code, *arguments)` writes.

        Code is kept by its content, so `sizes` must hold whatever else `write` builds into it.
        """
        program = self.program
        results = [*self.prologue, *program.outputs, *program.updates.values()]
        layout = list(program.updates), program.start_rows, program.feature_count, program.lanes

        def module() -> ir.Module:
            function = ir.Function(ir.Module(), signature, name)
            write(Vectors(function, program.lanes), *function.args)
            return function.module

        return address_of(name, fingerprint(results, name, layout, sizes), module)

    def workspace(
        self, program: Program, people: int, constants: NDArray[np.float32], taped_count: int = 0
    ) -> Workspace:
        """Prepare the memory for a program's data, with constants as (batch, ..., lane)."""
        batches, trials, _, lanes = program.features.shape
        state_vectors = (1 + program.start_rows + 2 * trials) * len(program.variables)
        # The batches run one after another, so they share the state table and the tape.
        scratch = aligned_zeros(1 + state_vectors + trials * taped_count, lanes)
        records = np.zeros(batches, BATCH_RECORD)
        records["people"] = people - lanes * np.arange(batches)
        records["trial_count"] = program.trial_counts
        records["states"] = scratch.ctypes.data
        records["tape"] = scratch[state_vectors:].ctypes.data
        for name in ("features", "links", "first_showings"):
            records[name] = [batch.ctypes.data for batch in getattr(program, name)]
        records["constants"] = [batch.ctypes.data for batch in constants]
        return Workspace(records, program, constants, scratch)

    def open_batch(self, code: Vectors, record: ir.Value) -> BatchRecord:
        """Write the instructions that read a batch's record."""
        fields = range(len(BatchRecord._fields))
        people, trial_count, *addresses = (
            code.load(code.at(record, i, kind=INT64)) for i in fields
        )
        return BatchRecord(
            people, trial_count, *(code.inttoptr(value, ADDRESS) for value in addresses)
        )

    def begin(
        self, code: Vectors, batch: BatchRecord, known: dict[Expression, ir.Value]
    ) -> tuple[TrialLoops, Compute]:
        """Write the prologue, given the values of its inputs other than the constants.

        Returns what writes the loops, and what computes more from the same inputs.
        """
        places = {node: place for place, node in enumerate(self.constants)}

        def read(constant: Expression) -> ir.Value:
            return code.load(code.at(batch.constants, places[constant]))

        def compute(results: Sequence[Expression]) -> list[ir.Value]:
            return code.compute(results, known, read)

        loops = TrialLoops(code, self.program, batch, compute(self._personal))
        for name, values in self._by_symbol.items():
            loops.start_symbols(name, compute(values))
        return loops, compute

    def adjoints_of_symbols(self, loops: TrialLoops) -> list[ir.Value]:
        """Fetch the derivative by each parameter for each symbol, in the prologue's order."""
        return [value for name in self._by_symbol for value in loops.adjoints_of_symbols(name)]

"""A compiled function that runs given parameters through the recorded trials, with no gradient.

It gives each trial's log likelihood for cross-validation, and its values for the trial-wise table.
"""

import ctypes
from collections.abc import Iterator

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from gazebias.analysis.modelling.compiler.batches import aligned_zeros, in_batches
from gazebias.analysis.modelling.compiler.kernel import Kernel, Parameters
from gazebias.analysis.modelling.compiler.program import Program
from gazebias.analysis.modelling.compiler.vectors import ADDRESS, INT64, Vectors

# void replay(a batch's record, the number of draws, where to put the outputs)
SIGNATURE = ir.FunctionType(ir.VoidType(), [ADDRESS, INT64, ADDRESS])
FROM_PYTHON = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p)


class Replay:
    """Computes a program's outputs in every trial, for many draws of each person's numbers.

    The parameters are expressions of ("constant", i), which stands for row i of a draw.
    """

    def __init__(self, program: Program, parameters: Parameters) -> None:
        self._kernel = Kernel(program, parameters)
        self._rows = [node.name for node in self._kernel.constants]
        self._call = FROM_PYTHON(self._kernel.compiled("replay", SIGNATURE, self._write))

    def __call__(self, draws: NDArray) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        """Take (draw, row, person). Yield each batch's people, and (draw, trial, output, person).

        A batch has as many trials as the longest session in it.
        """
        program, people = self._kernel.program, draws.shape[-1]
        constants = in_batches(draws[:, self._rows], program.lanes)
        workspace = self._kernel.workspace(program, people, constants)
        for index, trials in enumerate(program.trial_counts):
            part = slice(index * program.lanes, min((index + 1) * program.lanes, people))
            out = aligned_zeros(len(draws), trials, len(program.outputs), program.lanes)
            self._call(workspace.records[index:].ctypes.data, len(draws), out.ctypes.data)
            yield part, out[..., : part.stop - part.start]

    def _write(self, code: Vectors, record: ir.Value, draw_count: ir.Value, out: ir.Value) -> None:
        batch, outputs = self._kernel.open_batch(code, record), self._kernel.program.outputs
        with code.loop(draw_count) as draw:
            this_draw = code.at(batch.constants, (draw.index, len(self._rows)))
            loops, _ = self._kernel.begin(code, batch._replace(constants=this_draw), {})
            earlier_trials = code.mul(draw.index, batch.trial_count)
            with loops.forwards() as (trial, compute):
                row = code.at(out, (code.add(earlier_trials, trial.index), len(outputs)))
                for index, value in enumerate(compute(outputs)):
                    code.store(value, code.at(row, index))
        code.ret_void()

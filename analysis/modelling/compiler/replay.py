"""A compiled function that runs given parameters through the trials."""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from gazebias.analysis.modelling.compiler.batches import aligned_zeros, in_batches
from gazebias.analysis.modelling.compiler.kernel import Kernel, Parameters
from gazebias.analysis.modelling.compiler.program import Program
from gazebias.analysis.modelling.compiler.vectors import ADDRESS, INT64, Vectors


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
        records, _scratch = self._kernel.batches(program, people, constants)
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

"""Lay arrays out for vector instructions, which do one operation on several numbers at once.

Each of those numbers has a *lane*, and here a lane is a person. A *batch* is as many people as
there are lanes.
"""

import functools
import math

import numpy as np
from llvmlite import binding
from numpy.typing import DTypeLike, NDArray

CACHE_LINE_BYTES = 64
WIDE_LANES, NARROW_LANES = 16, 4


@functools.cache
def most_lanes() -> int:
    """Return how many lanes suit this processor.

    With AVX, which Intel's and AMD's processors have, 16 lanes fill one or two registers. ARM's
    registers hold 4, and splitting 16 lanes over them makes LLVM over ten times as slow.
    """
    is_x86 = binding.get_process_triple().startswith("x86_64")
    return WIDE_LANES if is_x86 and binding.get_host_cpu_features().get("avx") else NARROW_LANES


def lanes_for(people: int) -> int:
    """Return the power of two that holds these people, or the most that the processor suits."""
    return min(most_lanes(), 2 ** math.ceil(math.log2(people)))


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float32) -> NDArray:
    """Return an array that starts at a cache line, as vector instructions need."""
    size = np.dtype(dtype).itemsize * math.prod(shape)
    memory = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE_BYTES
    return memory[start : start + size].view(dtype).reshape(shape)


def in_batches(values: NDArray, lanes: int, dtype: DTypeLike = np.float32) -> NDArray:
    """Turn (..., person) into (batch, ..., lane). Spare lanes repeat the last person."""
    *shape, people = values.shape
    batches = aligned_zeros(math.ceil(people / lanes), *shape, lanes, dtype=dtype)
    for index, batch in enumerate(batches):
        batch[:] = values.take(index * lanes + np.arange(lanes), axis=-1, mode="clip")
    return batches

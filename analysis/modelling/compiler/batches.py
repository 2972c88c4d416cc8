"""Arrays laid out for vector instructions."""

import math

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE_BYTES = 64


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float32) -> NDArray:
    """An array that starts at a cache line, as vector instructions need."""
    size = np.dtype(dtype).itemsize * math.prod(shape)
    memory = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE_BYTES
    return memory[start : start + size].view(dtype).reshape(shape)


def in_batches(values: NDArray, lanes: int, dtype: DTypeLike = np.float32) -> NDArray:
    """From (..., person) to (batch, ..., lane). Spare lanes repeat the last person."""
    *shape, people = values.shape
    batches = aligned_zeros(-(-people // lanes), *shape, lanes, dtype=dtype)
    for index, batch in enumerate(batches):
        batch[:] = values.take(index * lanes + np.arange(lanes), axis=-1, mode="clip")
    return batches

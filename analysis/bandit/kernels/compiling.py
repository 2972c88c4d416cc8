"""How numba compiles and caches the kernels."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from numba import njit

OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy"}
# For a function that only other kernels call, and that makes no array. It compiles sooner.
inner = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False, **OPTIONS)


def named_by_sources(function: Callable) -> Callable:
    """numba renews a cached function only when its name or its own file changes."""
    sources = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
    function.__qualname__ += f"_{hashlib.sha256(sources).hexdigest()[:8]}"
    return function

"""Compile kernels in a second process, while the first imports libraries and reads data.

It only saves time: whatever the second process does not compile is compiled at first use.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_running: list[subprocess.Popen[bytes]] = []


@contextmanager
def compiling_ahead() -> Iterator[None]:
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        _running.append(process)
        try:
            yield
        finally:
            # numba renames its files into place, so stopping it cannot damage the cache.
            _running.pop().kill()


def load_kernels() -> None:
    """Compile or load them all, starting with the one that the second process leaves out."""
    from gazebias.analysis.bandit.kernels.density import expand_callback

    expand_callback()
    for process in _running:
        process.wait()
    _load_likelihood()


def _load_likelihood() -> None:
    import numpy as np

    from gazebias.analysis.bandit.kernels import density, likelihood

    density.density_callback()
    likelihood.replay((0, 0, 0), np.empty((0, 0)), 0.0, np.empty((0, 0)), np.empty(0))


if __name__ == "__main__":
    gc.disable()
    _load_likelihood()

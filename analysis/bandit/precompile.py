"""Compile the density in a second process, while the first imports libraries and reads data.

It only saves time: whatever the second process does not compile is compiled at first use.
"""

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
    """Compile or load them all: the small ones first, while the second process may be at work."""
    import numpy as np

    from gazebias.analysis.bandit import kernels

    empty = np.empty((0, 0))
    person, work = (empty.astype(np.uint32), empty, 0), np.empty((0, 0, 0))
    kernels.replay(person, empty, 0.0, work, empty, empty)
    kernels.expand_callback()
    for process in _running:
        process.wait()
    kernels.density_callback()


if __name__ == "__main__":
    from gazebias.analysis.bandit.kernels import density_callback

    density_callback()

"""Fill the kernels' cache from a second process, while the first imports libraries and reads data.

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


def wait_for_kernels() -> None:
    for process in _running:
        process.wait()


def _compile() -> None:
    import numpy as np

    from gazebias.analysis.bandit import kernels

    kernels.callbacks()
    empty = np.empty((0, 0))
    kernels.replay(
        (empty.astype(np.uint32), empty, 0), empty, 0.0, np.empty((0, 0, 0)), empty, empty
    )


if __name__ == "__main__":
    _compile()

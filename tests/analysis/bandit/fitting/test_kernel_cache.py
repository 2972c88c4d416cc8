import os
import shutil
import subprocess
import sys

from gazebias.analysis.bandit.fitting import kernels

LOAD = "import kernels; print(*(callback.cache_hits for callback in kernels.callbacks()))"


def test_kernels_are_cached_when_their_folder_cannot_hold_a_cache(tmp_path):
    shutil.copy(kernels.__file__, tmp_path)
    # Unlike permissions, a file in the way also stops an administrator.
    (tmp_path / "__pycache__").touch()
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "home"), "NUMBA_CACHE_DIR": ""}

    def cache_hits():
        command = [sys.executable, "-c", LOAD]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [cache_hits(), cache_hits()] == [["0", "0"], ["1", "1"]]

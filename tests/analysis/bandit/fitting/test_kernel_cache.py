import os
import shutil
import subprocess
import sys

from gazebias.analysis.bandit import kernels

LOAD = "import kernels; print(kernels.expand_callback().cache_hits)"


def test_kernels_are_cached_when_their_folder_cannot_hold_a_cache(tmp_path):
    shutil.copy(kernels.__file__, tmp_path)
    # Unlike permissions, a file in the way also stops an administrator.
    (tmp_path / "__pycache__").touch()
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "home"), "NUMBA_CACHE_DIR": ""}

    def cache_hits():
        command = [sys.executable, "-c", LOAD]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [cache_hits(), cache_hits()] == [["0"], ["1"]]


FIT = """
from gazebias.analysis.bandit import kernels, precompile
with precompile.compiling_ahead():
    import numpy as np
    from gazebias.analysis.bandit.fitting.choices import Person
    from gazebias.analysis.bandit.fitting.likelihood import replay
    from gazebias.analysis.bandit.models import MODELS
    precompile.load_kernels()
person = Person(np.array([[0, 0, 1, 1]] * 2, np.uint32), np.ones((5, 2)), 2)
replay(person, MODELS["m1"], np.zeros((2, 2)), 0)
print(kernels.density_callback().cache_hits, len(kernels.replay.signatures))
"""


def test_the_density_comes_from_a_second_process_and_nothing_is_compiled_twice(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    hits = subprocess.check_output([sys.executable, "-c", FIT], env=environment, text=True)
    assert hits.split() == ["1", "1"]

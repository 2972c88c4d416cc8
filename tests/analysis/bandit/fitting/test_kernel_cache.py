import os
import shutil
import subprocess
import sys
from pathlib import Path

from gazebias.analysis.bandit import kernels

FROM_A_COPY = """
from gazebias.analysis.bandit import kernels
kernels.__path__[:] = ["moved"]
from gazebias.analysis.bandit.kernels import density
print(density.density_callback().cache_hits, density.expand_callback().cache_hits)
"""


def test_kernels_are_cached_from_a_read_only_folder_until_any_of_their_files_changes(tmp_path):
    copy = tmp_path / "moved"
    shutil.copytree(Path(kernels.__file__).parent, copy, ignore=lambda *_: ["__pycache__"])
    # Unlike permissions, a file in the way also stops an administrator.
    (copy / "__pycache__").touch()
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "home"), "NUMBA_CACHE_DIR": ""}

    def cache_hits():
        command = [sys.executable, "-c", FROM_A_COPY]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [cache_hits(), cache_hits()] == [["0", "0"], ["1", "1"]]
    with (copy / "coordinates.py").open("a", encoding="utf-8") as source:
        source.write("# An upgrade\n")
    assert cache_hits() == ["0", "0"]


FIT = """
from gazebias.analysis.bandit import precompile
with precompile.compiling_ahead():
    import numpy as np
    from gazebias.analysis.bandit.fitting.choices import Person
    from gazebias.analysis.bandit.fitting.likelihood import choice_logits
    from gazebias.analysis.bandit.kernels import density, likelihood
    from gazebias.analysis.bandit.models import MODELS
    precompile.load_kernels()
person = Person(np.array([[0, 1]] * 2), np.ones((2, 2)), np.zeros((2, 2)))
choice_logits(person, MODELS["m1"], np.zeros((2, 2)), 0)
print(density.density_callback().cache_hits, len(likelihood.replay.stats.cache_hits))
"""


def test_a_second_process_compiles_the_likelihood(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    hits = subprocess.check_output([sys.executable, "-c", FIT], env=environment, text=True)
    assert hits.split() == ["1", "1"]

"""How the nine bandit models' time grows with the people, over several cohorts.

How long NUTS needs depends on the cohort, most of all when nobody perseverates, so the one pair in
commands.py says little.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import in_new_process
from rows import Row, judged

import gazebias as gb
from gazebias.sessions.seeds import derive_seed
from gazebias.sessions.storage.files import write_csv

PAIRS = 5
USUAL_SIZE = 29


def measure(seed: int) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def analyse(size: int, pair: int) -> tuple[float, float]:
            trials = gb.simulate(participants=size, seed=derive_seed(seed, size, pair))
            write_csv(folder / "trials.csv", trials)
            return in_new_process("analyze trials.csv --out report", folder, folder / "kernels")

        # This compiles the kernels, which would flatter the first ratio.
        analyse(1, 0)
        for pair in range(PAIRS):
            usual, large = analyse(USUAL_SIZE, pair), analyse(10 * USUAL_SIZE, pair)
            for what, before, after in zip(("seconds", "MB"), usual, large, strict=True):
                growth, measured = after / before, f"growth from {before:.1f} to {after:.1f} {what}"
                yield judged(f"pair {pair + 1}", measured, growth, "<= 10", growth <= 10)

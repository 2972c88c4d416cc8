"""How the nine bandit models' time grows with the people, over several cohorts.

How long NUTS needs depends on the cohort, most of all when nobody perseverates, so the one pair in
commands.py says little.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import in_new_process
from rows import Row, judged

from gazebias.analysis.bandit.learner import simulate_cohort
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.bandit import BanditSettings
from gazebias.sessions.settings.bandit_analysis import BanditCohort
from gazebias.sessions.storage.files import write_csv

PAIRS = 5
USUAL_SIZE = 29


def measure(seed: int) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def analyse(size: int, pair: int) -> tuple[float, float]:
            rng = random_stream(seed, "bandit growth", size, pair)
            trials, _ = simulate_cohort(BanditCohort(), BanditSettings(), size, rng)
            write_csv(folder / "trials.csv", trials)
            return in_new_process("analyze trials.csv --out report", folder, folder / "kernels")

        # This compiles the kernels, which would flatter the first ratio.
        analyse(1, 0)
        for pair in range(PAIRS):
            usual, large = analyse(USUAL_SIZE, pair), analyse(10 * USUAL_SIZE, pair)
            for what, before, after in zip(("seconds", "MB"), usual, large, strict=True):
                growth, measured = after / before, f"growth from {before:.1f} to {after:.1f} {what}"
                yield judged(f"pair {pair + 1}", measured, growth, "<= 10", growth <= 10)

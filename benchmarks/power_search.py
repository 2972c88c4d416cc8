"""How often the size that `power` recommends is too small, and by how much it is too large.

The search runs on the made-up power curves of tests/support/power_curves.py, where a study is a
coin's toss and the true power of every size is known. Most are not of the shape by which the search
steers. The budget is counted in studies of the size that gives 80% power: the bandit's default ten
minutes buy about 100 of 29 people, or 250 of 5.

To run it alone: python benchmarks/power_search.py SEED
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from rows import Row, judged

from gazebias.analysis.planning.curves import USUAL_POWER, smallest_supported

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.power_curves import SHAPES, budget_of, searched

SEARCHES_OF_A_SHAPE = 20
BUDGETS_IN_STUDIES = (100, 250)
# On these curves no size has 80% power, so any recommendation is wrong.
NEVER_ENOUGH = ("ceiling at 75%", "no effect")


def measure(seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    for studies in BUDGETS_IN_STUDIES:
        too_small, oversizes = 0, []
        for name, shape in SHAPES.items():
            for needed in np.geomspace(6, 150, SEARCHES_OF_A_SHAPE):
                power_of = partial(shape, needed=needed)
                supported = smallest_supported(searched(power_of, budget_of(studies, needed), rng))
                if supported is None:
                    continue
                too_small += power_of(supported.size.participants) < USUAL_POWER
                if name not in NEVER_ENOUGH:
                    oversizes.append(supported.size.participants / needed)
        case = f"a budget of {studies} studies"
        share = too_small / (len(SHAPES) * SEARCHES_OF_A_SHAPE)
        yield judged(case, "searches that name too small a size", share, "<= 0.05", share <= 0.05)
        solvable = (len(SHAPES) - len(NEVER_ENOUGH)) * SEARCHES_OF_A_SHAPE
        named = len(oversizes) / solvable
        yield {
            "case": case,
            "measure": "searches that name a size, where one exists",
            "ours": named,
        }
        median = float(np.median(oversizes))
        yield {"case": case, "measure": "median of the size over that for 80%", "ours": median}


if __name__ == "__main__":
    print(*measure(int(sys.argv[1])), sep="\n")

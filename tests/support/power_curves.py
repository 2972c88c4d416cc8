"""Made-up power curves, and the search for a size run on them, where a study is a coin's toss."""

import numpy as np
from scipy.special import expit, ndtr

from gazebias.analysis.planning.curves import CurvePoint, Size
from gazebias.analysis.planning.search import Budget, search_step, sizes_to_search

# Each gives the power of n people, and first reaches 80% at about `needed`. Only the first is of
# the kind by which the search steers.
SHAPES = {
    "z test": lambda n, needed: ndtr(2.8 * np.sqrt(n / needed) - 1.96),
    "steep": lambda n, needed: expit(1.387 + 12 * np.log(n / needed)),
    "shallow": lambda n, needed: expit(1.387 + 0.8 * np.log(n / needed)),
    "straight": lambda n, needed: min(0.99, 0.8 * n / needed),
    "cliff": lambda n, needed: 0.97 if n >= needed else 0.1,
    "ledge at 75%": lambda n, needed: 0.97 if n >= needed else 0.75 * min(1, 3 * n / needed),
    "ceiling at 90%": lambda n, needed: 0.9 * ndtr(3.181 * np.sqrt(n / needed) - 1.96),
    "ceiling at 75%": lambda n, needed: 0.75 * ndtr(3.5 * np.sqrt(n / needed) - 1.96),
    "no effect": lambda n, needed: 0.025,
}


def searched(power_of, budget, rng, sizes=None, step_of=search_step):
    """The points at which a search ends."""
    sizes, points = sizes or sizes_to_search(1), {}
    while step := step_of(list(points.values()), sizes, budget):
        size = Size(step.participants, 240)
        _, replicates, detected = points.get(size, (size, 0, 0))
        assert step.replicates > replicates
        detected += rng.binomial(step.replicates - replicates, power_of(size.participants))
        points[size] = CurvePoint(size, step.replicates, detected)
    return sorted(points.values())


def budget_of(studies, participants):
    """Enough for so many studies of this size, where time grows with the size."""
    return Budget(studies * (participants + 4), lambda people: people + 4)

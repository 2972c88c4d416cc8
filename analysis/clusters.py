"""Cluster-based permutation tests of time courses, over people (Maris and Oostenveld, 2007).

Testing every time point on its own would find an effect somewhere in most studies. Instead, a t
statistic is worked out at each point, and neighbouring points whose t passes a threshold on the
same side form a *cluster*. Its *mass* is the sum of their t values. The data are then rearranged
many times in a way that would change nothing if there were no effect, and a cluster's p value is
the share of rearrangements whose heaviest cluster, of either sign, is at least as heavy.

So the chance of any false cluster is at most the level of the test. A low p value says that the
curves differ somewhere. It does not say that the difference begins or ends at the cluster's edges.
"""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]

ALPHA = 0.05
# A point joins a cluster if its own two-sided t test has a p value below this.
POINT_ALPHA = 0.05
PERMUTATIONS = 2000
# Five people's signs can be flipped in 32 ways, so their lowest two-sided p value is 2 / 32.
FEWEST_PEOPLE = 6
# Rearrangements are made in batches of about this many t values, which bounds memory.
VALUES_PER_BATCH = 250_000
# Rounding must not decide whether two masses are equal, or whether people differ at all.
ROUNDING = 1e-9


class Cluster(NamedTuple):
    """A run of time points, from the first to the last. The mass has the sign of the effect."""

    start_ms: float
    end_ms: float
    mass: float
    p_value: float


class ClusterTest(NamedTuple):
    """The t value at each time point, and every cluster in order of time."""

    t: Floats
    clusters: list[Cluster]
    participants: int

    @property
    def p_value(self) -> float:
        """The p value of the whole test: that of its heaviest cluster, or 1 without any."""
        return min((cluster.p_value for cluster in self.clusters), default=1.0)

    def significant(self, alpha: float = ALPHA) -> list[Cluster]:
        return [cluster for cluster in self.clusters if cluster.p_value < alpha]


def clusters_against_zero(
    curves: ArrayLike,
    times_ms: ArrayLike,
    rng: np.random.Generator,
    permutations: int = PERMUTATIONS,
) -> ClusterTest:
    """Test whether people's curves, with the axes (participant, time), are centred on 0.

    A curve is a person's difference between two conditions, or their regression coefficient. At
    each time t = mean / (SD / sqrt(n)), over the n people whose value is not NaN. A rearrangement
    flips the signs of whole curves. If there are no more such flips than `permutations`, all of
    them are used, and the p values are exact.
    """
    values = np.asarray(curves, dtype=float)
    values = values[np.isfinite(values).any(axis=1)]
    people, counts = len(values), np.isfinite(values).sum(axis=0)
    values = np.nan_to_num(values)
    squares = (values**2).sum(axis=0)

    def t_values(signs: Floats) -> Floats:
        means = _mean_and_its_variance(signs @ values, squares, counts)
        return _ratio(means.mean, means.variance)

    if 2**people <= permutations:
        # The first of all flips changes nothing. It is the data, which are counted in any case.
        flips = np.array(list(product([1.0, -1.0], repeat=people)))[1:]
    else:
        flips = rng.choice([1.0, -1.0], (permutations, people))
    (observed,) = t_values(np.ones((1, people)))
    rearranged = map(t_values, _batches(flips, len(observed)))
    return _compare(observed, rearranged, counts - 1, times_ms, people)


def clusters_between_groups(
    first: ArrayLike,
    second: ArrayLike,
    times_ms: ArrayLike,
    rng: np.random.Generator,
    permutations: int = PERMUTATIONS,
) -> ClusterTest:
    """Test the second group's curves minus the first's. Both have the axes (participant, time).

    The groups must be different people. At each time the statistic is Welch's,
    t = (mean2 - mean1) / sqrt(SD1^2 / n1 + SD2^2 / n2), without the values that are NaN. A
    rearrangement deals the people into two groups of the same sizes.
    """
    groups = [np.asarray(group, dtype=float) for group in (first, second)]
    groups = [group[np.isfinite(group).any(axis=1)] for group in groups]
    values = np.concatenate(groups)
    is_known = np.isfinite(values).astype(float)
    values = np.nan_to_num(values)
    in_second = np.repeat([0.0, 1.0], [len(group) for group in groups])

    def t_values(memberships: Floats) -> Floats:
        one, two = (
            _mean_and_its_variance(members @ values, members @ values**2, members @ is_known)
            for members in (1 - memberships, memberships)
        )
        return _ratio(two.mean - one.mean, one.variance + two.variance)

    deals = rng.permuted(np.tile(in_second, (permutations, 1)), axis=1)
    (observed,) = t_values(in_second[np.newaxis])
    rearranged = map(t_values, _batches(deals, len(observed)))
    return _compare(observed, rearranged, is_known.sum(axis=0) - 2, times_ms, len(values))


class _Mean(NamedTuple):
    mean: Floats
    # The squared standard error. It is NaN with fewer than two values.
    variance: Floats


def _mean_and_its_variance(sums: Floats, squares: Floats, counts: NDArray[np.number]) -> _Mean:
    """Work from the sums of values and of their squares, which one matrix product gives."""
    sizes: Floats = np.where(counts > 1, counts, np.nan)
    means = sums / sizes
    spread = np.maximum(squares - sums * means, ROUNDING * squares)
    return _Mean(means, spread / (sizes - 1) / sizes)


def _ratio(effects: Floats, variances: Floats) -> Floats:
    """Return t, which is 0 where too few people have a value, or all have the value 0."""
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(effects / np.sqrt(variances))


def _batches(rearrangements: Floats, time_count: int) -> Iterable[Floats]:
    size = max(1, VALUES_PER_BATCH // max(1, time_count))
    return (rearrangements[start : start + size] for start in range(0, len(rearrangements), size))


def _compare(
    observed: Floats,
    rearranged: Iterable[Floats],
    degrees_of_freedom: NDArray[np.number],
    times_ms: ArrayLike,
    people: int,
) -> ClusterTest:
    """Find the clusters of `observed`, and rank each among the heaviest of the rearrangements.

    `rearranged` gives batches of t values with the axes (rearrangement, time). The data count as
    one of the rearrangements, so that no p value is 0.
    """
    threshold = stdtrit(np.maximum(degrees_of_freedom, 1), 1 - POINT_ALPHA / 2)
    heaviest = np.concatenate(
        [_heaviest_masses(batch, threshold) for batch in rearranged] or [np.empty(0)]
    )
    times = np.asarray(times_ms, dtype=float)
    sides = np.where(np.abs(observed) > threshold, np.sign(observed), 0)
    clusters = []
    for points in np.split(np.arange(len(sides)), np.flatnonzero(np.diff(sides)) + 1):
        if sides[points].any():
            mass = float(observed[points].sum())
            as_heavy = np.count_nonzero(heaviest >= abs(mass) * (1 - ROUNDING))
            p_value = float((1 + as_heavy) / (1 + len(heaviest)))
            start_ms, end_ms = float(times[points[0]]), float(times[points[-1]])
            clusters.append(Cluster(start_ms, end_ms, mass, p_value))
    return ClusterTest(observed, clusters, people)


def _heaviest_masses(t: Floats, threshold: Floats) -> Floats:
    """Return the largest absolute mass of a cluster in each row of (rearrangement, time)."""
    heaviest = np.zeros(len(t))
    for one_side in (t, -t):
        passes = one_side > threshold
        running_total = np.cumsum(np.where(passes, one_side, 0), axis=1)
        # Taking away the total at the last point that failed leaves the mass gathered since then.
        at_last_failure = np.maximum.accumulate(np.where(passes, 0, running_total), axis=1)
        heaviest = np.maximum(heaviest, (running_total - at_last_failure).max(axis=1, initial=0))
    return heaviest

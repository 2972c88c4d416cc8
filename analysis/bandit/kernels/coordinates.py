"""From the sampler's position to group means, scales and people's offsets, and back for gradients.

fitting/guide.py explains these coordinates and makes their tables. A person's numbers are Lanes.
"""

import math
from typing import Any

from gazebias.analysis.bandit.kernels.compiling import inner
from gazebias.analysis.bandit.kernels.knots import CHANGE, ENTRY

# Rows of the scratch arrays `group` and `person`. A term is MEAN + SCALE x OFFSET, and a slope is a
# derivative of the log density.
MEAN_SLOPE, SCALE_SLOPE, MEAN, SCALE, SOFTPLUS, GROUP_ROWS = range(6)
PULL, OFFSET, TERM, GRADIENT, TERM_SLOPE = range(2, 7)


@inner
def place_person(table: Any, group: Any, person: Any, root: Any, first: int, end: int) -> Any:
    """Turn the sampled position in OFFSET into offsets from the group mean, in group scales.

    This places the terms from `first` to before `end`, whose pull is row `end` of the table. `root`
    gets the Cholesky factor of the offsets' precision under the guide, with its diagonal inverted,
    and in row `end` their whitened mean. Returns the offsets' log prior plus the log Jacobian.
    """
    determinant = 1.0
    for j in range(first, end):
        pull = table[ENTRY, end, j]
        for i in range(first, end):
            pull -= table[ENTRY, j, i] * group[MEAN, i]
        person[PULL, j] = pull
        for i in range(j, end + 1):
            entry = group[SCALE, j] * (pull if i == end else table[ENTRY, j, i] * group[SCALE, i])
            for k in range(first, j):
                entry -= root[i, k] * root[j, k]
            root[i, j] = 1.0 / math.sqrt(entry + 1.0) if i == j else entry * root[j, j]
        determinant *= root[j, j]
    log_density = math.log(determinant)
    for j in range(end - 1, first - 1, -1):
        entry = root[end, j] + person[OFFSET, j]
        for i in range(j + 1, end):
            entry -= root[i, j] * person[OFFSET, i]
        person[OFFSET, j] = entry * root[j, j]
        log_density -= 0.5 * person[OFFSET, j] * person[OFFSET, j]
    return log_density


@inner
def unplace_person(
    table: Any, group: Any, person: Any, root: Any, slope: Any, first: int, end: int
) -> Any:
    """The reverse pass of place_person, which turns the offsets' GRADIENT into the position's.

    Returns the slope that comes from the table's change. `slope` is scratch.
    """
    gradient, table_slope = person[GRADIENT], 0.0
    for j in range(first, end):
        entry = person[GRADIENT, j]
        for k in range(first, j):
            entry -= root[j, k] * gradient[k]
        gradient[j] = entry * root[j, j]
    for j in range(end - 1, first - 1, -1):
        own_slope = 0.0 - person[OFFSET, j] * gradient[j] - root[j, j]
        for i in range(end, j, -1):
            entry = gradient[j] if i == end else 0.0 - person[OFFSET, i] * gradient[j]
            for k in range(j + 1, end + (i < end)):
                entry -= slope[i, k] * root[k, j]
            slope[i, j] = slope[j, i] = entry = entry * root[j, j]
            own_slope -= entry * root[i, j]
        slope[j, j] = own_slope * root[j, j]
    for j in range(first, end):
        pulled = slope[end, j] * group[SCALE, j]
        scale_slope, change = slope[end, j] * person[PULL, j], pulled * table[CHANGE, end, j]
        for i in range(first, end):
            scaled = slope[j, i] * group[SCALE, i]
            scale_slope += scaled * table[ENTRY, j, i]
            change += table[CHANGE, j, i] * (
                0.5 * scaled * group[SCALE, j] - pulled * group[MEAN, i]
            )
            person[MEAN_SLOPE, i] -= pulled * table[ENTRY, j, i]
        person[SCALE_SLOPE, j] += scale_slope
        table_slope += change
    return table_slope


@inner
def place_group(study: Any, table: Any, position: Any, group: Any) -> float:
    """Turn the position's first two rows into group means and scales.

    Returns their log prior plus the log Jacobian.
    """
    count, log_density = study.free_count, 0.0
    for j in range(count):
        group[MEAN, j] = table[ENTRY, count, j]
        for k in range(j, count):
            group[MEAN, j] += table[ENTRY, j, k] * position[0, k]
        knee, raw_scale = table[ENTRY, count + 1, j], position[1, j]
        group[SOFTPLUS, j] = 0.5 * (raw_scale + abs(raw_scale)) + math.log1p(
            math.exp(-abs(raw_scale))
        )
        group[SCALE, j] = knee * group[SOFTPLUS, j]
        mean_z = (group[MEAN, j] - study.prior_mean[j]) / study.prior_sd[j]
        scale_z = group[SCALE, j] / study.scale_sd
        log_density += math.log(table[ENTRY, j, j] * knee) + raw_scale - group[SOFTPLUS, j]
        log_density -= 0.5 * (mean_z * mean_z + scale_z * scale_z)
        group[MEAN_SLOPE, j] = -mean_z / study.prior_sd[j]
        group[SCALE_SLOPE, j] = -scale_z / study.scale_sd
    return log_density


@inner
def unplace_group(table: Any, position: Any, gradient: Any, group: Any) -> float:
    """The reverse pass of place_group. Returns the slope that comes from the table's change."""
    count, table_slope = position.shape[1], 0.0
    for j in range(count):
        gradient[0, j] = 0.0
        for i in range(j + 1):
            gradient[0, j] += table[ENTRY, i, j] * group[MEAN_SLOPE, i]
            table_slope += table[CHANGE, i, j] * position[0, j] * group[MEAN_SLOPE, i]
        knee, steepness = table[ENTRY, count + 1, j], 1.0 / (1.0 + math.exp(-position[1, j]))
        gradient[1, j] = group[SCALE_SLOPE, j] * knee * steepness + 1.0 - steepness
        table_slope += (
            table[CHANGE, j, j] / table[ENTRY, j, j]
            + table[CHANGE, count, j] * group[MEAN_SLOPE, j]
            + table[CHANGE, count + 1, j]
            * (group[SCALE_SLOPE, j] * group[SOFTPLUS, j] + 1.0 / knee)
        )
    return table_slope

"""The compiled likelihood and posterior density, with hand-derived gradients.

They share a file because numba renews a cached function only when its own file changes. They use
plain loops, which compile several times faster than array expressions.
"""

import functools
import math
from typing import Any

import numpy as np
from numba import carray, cfunc, from_dtype, njit, types
from numba.extending import intrinsic

from gazebias.analysis.bandit.models import RATE_TERMS, TERMS

TERM_COUNT, RATE_TERM_COUNT = len(TERMS), len(RATE_TERMS)
REWARDED, CHOSEN, LOG_TAU, STICKINESS, TRACE_RATE = map(
    TERMS.index, ("rewarded", "chosen", "log_tau", "stickiness", "trace_rate")
)

# `trials` and `predictors` are the addresses of a choices.Person's arrays, and each `guide` is that
# of a table in guide.Guide.
PERSON = np.dtype(
    [
        *((name, np.int64) for name in ("trials", "predictors", "guide")),
        *((name, np.int64) for name in ("trial_count", "outcome_count", "symbol_count")),
    ]
)
# Vectors list the model's free terms first; `free` gives their places in TERMS.
STUDY = np.dtype(
    [
        *((name, np.int64) for name in ("people", "guide", "person_count", "knot_count")),
        *((name, np.int64) for name in ("most_trials", "free_count", "has_trace")),
        ("free", np.int64, (TERM_COUNT,)),
        *((name, float) for name in ("initial_value", "scale_sd")),
        *((name, float, (TERM_COUNT,)) for name in ("prior_mean", "prior_sd")),
    ]
)
# A guide's knots are this far apart in the inverse sinh of the last group mean's position.
KNOT_STEP = 0.3

# Rows of a learning process's scratch array. Values have one, and choice traces another.
RATES, ERRORS, GAPS, RATE_SLOPES, STATE, LOGITS, SLOPES, WORK_ROWS = range(8)
# Rows of the density's scratch array, `v`. A person's term is MEAN + SCALE x OFFSET. Each slope is
# a derivative of the log density.
MEAN, SCALE, SOFTPLUS, PULL, OFFSET, TERM = range(6)
MEAN_SLOPE, SCALE_SLOPE, OFFSET_SLOPE, TERM_SLOPE, VECTOR_ROWS = range(6, 11)
# Layers of a guide's table at a position: its entries, and their derivatives along that position.
ENTRY, CHANGE = range(2)
# A product of this many numbers between 0.5 and 1 cannot underflow.
PRODUCT_LENGTH = 1000

_OPTIONS = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy"}
_inner = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False, **_OPTIONS)


@intrinsic
def _pointer(_context: Any, address: Any) -> Any:
    def cast(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), cast


@_inner
def _shares(logit: float) -> tuple[float, float]:
    """The logistic of |logit| and of -|logit|, to 1e-15, in arithmetic that vectorises.

    exp(-|logit|) is the 16th power of a Pade approximant.
    """
    y = (abs(logit) if abs(logit) < 40.0 else 40.0) / 16.0
    even = 1.0 + y * y * (1 / 9 + y * y * (1 / 1008))
    odd = y * (1 / 2 + y * y * (1 / 72 + y * y * (1 / 30240)))
    large, small = even + odd, even - odd
    large, small = large * large, small * small
    large, small = large * large, small * small
    large, small = large * large, small * small
    large, small = large * large, small * small
    inverse_total = 1.0 / (large + small)
    return large * inverse_total, small * inverse_total


@_inner
def _logistic(logit: float) -> float:
    large, small = _shares(logit)
    return large if logit > 0.0 else small


@_inner
def _learn(trials: Any, symbol_count: int, targets: Any, start: float, work: Any) -> None:
    """The delta rule. Leaves each prediction error, and chosen minus unchosen before each trial."""
    for symbol in range(symbol_count):
        work[STATE, symbol] = start
    for t in range(len(trials)):
        a, a_outcome, b, b_outcome = trials[t, 0], trials[t, 1], trials[t, 2], trials[t, 3]
        a_value, b_value = work[STATE, a], work[STATE, b]
        a_target, b_target = targets[a_outcome], targets[b_outcome]
        a_rate, b_rate = work[RATES, a_outcome], work[RATES, b_outcome]
        # Written so that the next value waits for one operation on this one, not two.
        work[STATE, a] = (1.0 - a_rate) * a_value + a_rate * a_target
        work[STATE, b] = (1.0 - b_rate) * b_value + b_rate * b_target
        work[ERRORS, 2 * t], work[ERRORS, 2 * t + 1] = a_target - a_value, b_target - b_value
        work[GAPS, t] = a_value - b_value


@_inner
def _unlearn(
    trials: Any, symbol_count: int, outcome_count: int, gap_slopes: Any, work: Any
) -> float:
    """The reverse pass of _learn. Leaves each rate's slope; returns that of the gaps' weight."""
    for symbol in range(symbol_count):
        work[STATE, symbol] = 0.0
    for outcome in range(outcome_count):
        work[RATE_SLOPES, outcome] = 0.0
    weight_slope = 0.0
    for t in range(len(trials) - 1, -1, -1):
        a, a_outcome, b, b_outcome = trials[t, 0], trials[t, 1], trials[t, 2], trials[t, 3]
        a_slope, b_slope, gap_slope = work[STATE, a], work[STATE, b], gap_slopes[t]
        work[STATE, a] = a_slope * (1.0 - work[RATES, a_outcome]) + gap_slope
        work[STATE, b] = b_slope * (1.0 - work[RATES, b_outcome]) - gap_slope
        work[RATE_SLOPES, a_outcome] += a_slope * work[ERRORS, 2 * t]
        work[RATE_SLOPES, b_outcome] += b_slope * work[ERRORS, 2 * t + 1]
        weight_slope += gap_slope * work[GAPS, t]
    return weight_slope


@_inner
def _predict(person: Any, terms: Any, start: float, work: Any) -> None:
    """Leave the logit of each choice made. `work` holds a second array if there is a trace."""
    trials, predictors, symbol_count = person
    for outcome in range(predictors.shape[1]):
        logit = 0.0
        for term in range(RATE_TERM_COUNT):
            logit += terms[term] * predictors[term, outcome]
        work[0, RATES, outcome] = _logistic(logit)
    _learn(trials, symbol_count, predictors[REWARDED], start, work[0])
    tau = math.exp(terms[LOG_TAU])
    for t in range(len(trials)):
        work[0, LOGITS, t] = tau * work[0, GAPS, t]
    if len(work) == 2:
        trace_rate, stickiness = _logistic(terms[TRACE_RATE]), terms[STICKINESS]
        for outcome in range(predictors.shape[1]):
            work[1, RATES, outcome] = trace_rate
        _learn(trials, symbol_count, predictors[CHOSEN], 0.0, work[1])
        for t in range(len(trials)):
            work[0, LOGITS, t] += stickiness * work[1, GAPS, t]


@_inner
def _score(logits: Any, slopes: Any, count: int) -> float:
    """The log likelihood of the choices made. Leaves its slope along each logit."""
    total = 0.0
    for first in range(0, count, PRODUCT_LENGTH):
        product, against = 1.0, 0.0
        for t in range(np.uint64(first), np.uint64(min(first + PRODUCT_LENGTH, count))):
            logit = logits[t]
            large, small = _shares(logit)
            product *= large
            against += logit - abs(logit)
            slopes[t] = small if logit > 0.0 else large
        total += math.log(product) + against / 2
    return total


@_inner
def _differentiate(person: Any, terms: Any, work: Any, slopes: Any) -> None:
    """The reverse pass of _predict, from the slope of each logit to that of each term."""
    trials, predictors, symbol_count = person
    tau, outcome_count = math.exp(terms[LOG_TAU]), predictors.shape[1]
    slopes[LOG_TAU] = tau * _unlearn(trials, symbol_count, outcome_count, work[0, SLOPES], work[0])
    for term in range(RATE_TERM_COUNT):
        total = 0.0
        for outcome in range(outcome_count):
            rate = work[0, RATES, outcome]
            total += work[0, RATE_SLOPES, outcome] * rate * (1 - rate) * predictors[term, outcome]
        slopes[term] = tau * total
    if len(work) == 2:
        slopes[STICKINESS] = _unlearn(trials, symbol_count, outcome_count, work[0, SLOPES], work[1])
        total, rate = 0.0, work[1, RATES, 0]
        for outcome in range(outcome_count):
            total += work[1, RATE_SLOPES, outcome]
        slopes[TRACE_RATE] = terms[STICKINESS] * total * rate * (1 - rate)


@_inner
def _blend(knots: Any, place: float, table: Any) -> None:
    """Read a guide's table between its knots, by a quadratic B-spline that levels off outside."""
    last = len(knots) - 1
    at = (math.asinh(place) / KNOT_STEP if abs(place) < 1e9 else 0.0) + last / 2
    nearest = math.floor(at + 0.5)
    past, pace = at - nearest, 1.0 / (KNOT_STEP * math.sqrt(1.0 + place * place))
    before, middle = min(max(nearest - 1, 0), last), min(max(nearest, 0), last)
    after = min(max(nearest + 1, 0), last)
    for j in range(knots.shape[1]):
        for i in range(knots.shape[2]):
            entry = knots[middle, j, i]
            behind = (knots[before, j, i] - entry) * (0.5 - past)
            ahead = (knots[after, j, i] - entry) * (0.5 + past)
            table[ENTRY, j, i] = entry + 0.5 * (behind * (0.5 - past) + ahead * (0.5 + past))
            table[CHANGE, j, i] = pace * (ahead - behind)


@_inner
def _place_person(table: Any, position: Any, v: Any, root: Any) -> float:
    """Turn a person's sampled position into offsets from the group mean, in group scales.

    `root` gets the Cholesky factor of the offsets' precision under the guide, with its diagonal
    inverted, and below it, as row `count`, their whitened mean. Returns the log prior of the
    offsets plus the log Jacobian.
    """
    count, determinant = len(position), 1.0
    for j in range(count):
        pull = table[ENTRY, count, j]
        for i in range(count):
            pull -= table[ENTRY, j, i] * v[MEAN, i]
        v[PULL, j] = pull
        for i in range(j, count + 1):
            entry = v[SCALE, j] * (pull if i == count else table[ENTRY, j, i] * v[SCALE, i])
            for k in range(j):
                entry -= root[i, k] * root[j, k]
            root[i, j] = 1.0 / math.sqrt(entry + 1.0) if i == j else entry * root[j, j]
        determinant *= root[j, j]
    log_density = math.log(determinant)
    for j in range(count - 1, -1, -1):
        entry = root[count, j] + position[j]
        for i in range(j + 1, count):
            entry -= root[i, j] * v[OFFSET, i]
        v[OFFSET, j] = entry * root[j, j]
        log_density -= 0.5 * v[OFFSET, j] * v[OFFSET, j]
    return log_density


@_inner
def _unplace_person(table: Any, gradient: Any, v: Any, root: Any, slope: Any) -> float:
    """The reverse pass of _place_person. Returns the slope that comes from the table's change.

    `slope` is scratch for the slopes of what `root` factorises.
    """
    count, table_slope = len(gradient), 0.0
    for j in range(count):
        entry = v[OFFSET_SLOPE, j]
        for k in range(j):
            entry -= root[j, k] * gradient[k]
        gradient[j] = entry * root[j, j]
    for j in range(count - 1, -1, -1):
        own_slope = -v[OFFSET, j] * gradient[j] - root[j, j]
        for i in range(count, j, -1):
            entry = gradient[j] if i == count else -v[OFFSET, i] * gradient[j]
            for k in range(j + 1, count + (i < count)):
                entry -= slope[i, k] * root[k, j]
            slope[i, j] = slope[j, i] = entry = entry * root[j, j]
            own_slope -= entry * root[i, j]
        slope[j, j] = own_slope * root[j, j]
    for j in range(count):
        pulled = slope[count, j] * v[SCALE, j]
        scale_slope, change = slope[count, j] * v[PULL, j], pulled * table[CHANGE, count, j]
        for i in range(count):
            scaled = slope[j, i] * v[SCALE, i]
            scale_slope += scaled * table[ENTRY, j, i]
            change += table[CHANGE, j, i] * (0.5 * scaled * v[SCALE, j] - pulled * v[MEAN, i])
            v[MEAN_SLOPE, i] -= pulled * table[ENTRY, j, i]
        v[SCALE_SLOPE, j] += scale_slope
        table_slope += change
    return table_slope


@_inner
def _place_group(study: Any, table: Any, position: Any, v: Any) -> float:
    """Turn the position's first two rows into group means and scales.

    Returns their log prior plus the log Jacobian.
    """
    count, log_density = study.free_count, 0.0
    for j in range(count):
        v[MEAN, j] = table[ENTRY, count, j]
        for k in range(j, count):
            v[MEAN, j] += table[ENTRY, j, k] * position[0, k]
        knee, raw_scale = table[ENTRY, count + 1, j], position[1, j]
        v[SOFTPLUS, j] = 0.5 * (raw_scale + abs(raw_scale)) + math.log1p(math.exp(-abs(raw_scale)))
        v[SCALE, j] = knee * v[SOFTPLUS, j]
        mean_z = (v[MEAN, j] - study.prior_mean[j]) / study.prior_sd[j]
        scale_z = v[SCALE, j] / study.scale_sd
        log_density += math.log(table[ENTRY, j, j] * knee) + raw_scale - v[SOFTPLUS, j]
        log_density -= 0.5 * (mean_z * mean_z + scale_z * scale_z)
        v[MEAN_SLOPE, j] = -mean_z / study.prior_sd[j]
        v[SCALE_SLOPE, j] = -scale_z / study.scale_sd
    return log_density


@_inner
def _unplace_group(table: Any, position: Any, gradient: Any, v: Any) -> float:
    """The reverse pass of _place_group. Returns the slope that comes from the table's change."""
    count, table_slope = position.shape[1], 0.0
    for j in range(count):
        gradient[0, j] = 0.0
        for i in range(j + 1):
            gradient[0, j] += table[ENTRY, i, j] * v[MEAN_SLOPE, i]
            table_slope += table[CHANGE, i, j] * position[0, j] * v[MEAN_SLOPE, i]
        knee, steepness = table[ENTRY, count + 1, j], 1.0 / (1.0 + math.exp(-position[1, j]))
        gradient[1, j] = v[SCALE_SLOPE, j] * knee * steepness + 1.0 - steepness
        table_slope += (
            table[CHANGE, j, j] / table[ENTRY, j, j]
            + table[CHANGE, count, j] * v[MEAN_SLOPE, j]
            + table[CHANGE, count + 1, j] * (v[SCALE_SLOPE, j] * v[SOFTPLUS, j] + 1.0 / knee)
        )
    return table_slope


def _log_density(_size: int, position_at: Any, gradient_at: Any, result: Any, study_at: Any) -> int:
    """nutpie's density callback. A position has rows for the means, the scales and each person."""
    study = carray(study_at, 1)[0]
    people = carray(_pointer(study.people), study.person_count, PERSON)
    count = study.free_count
    position = carray(position_at, (len(people) + 2, count))
    gradient = carray(gradient_at, position.shape)
    # Chains run in threads, so scratch space cannot be shared between calls.
    work = np.empty((1 + study.has_trace, WORK_ROWS, 2 * study.most_trials))
    group_shape, shape = (study.knot_count, count + 2, count), (study.knot_count, count + 1, count)
    group_table, table = np.empty((2, count + 2, count)), np.empty((2, count + 1, count))
    small = np.empty((3, VECTOR_ROWS, TERM_COUNT + 1))
    v, root = small[0], small[1]
    for term in range(TERM_COUNT):
        v[TERM, term] = 0.0
    place, place_slope = position[0, count - 1], 0.0
    _blend(carray(_pointer(study.guide), group_shape, np.float64), place, group_table)
    total = _place_group(study, group_table, position, v)
    for row in range(2, len(position)):
        person = people[row - 2]
        trials = carray(_pointer(person.trials), (person.trial_count, 4), np.uint32)
        outcomes = (RATE_TERM_COUNT, person.outcome_count)
        predictors = carray(_pointer(person.predictors), outcomes, np.float64)
        _blend(carray(_pointer(person.guide), shape, np.float64), place, table)
        total += _place_person(table, position[row], v, root)
        for j in range(count):
            v[TERM, study.free[j]] = v[MEAN, j] + v[SCALE, j] * v[OFFSET, j]
        _predict((trials, predictors, person.symbol_count), v[TERM], study.initial_value, work)
        total += _score(work[0, LOGITS], work[0, SLOPES], len(trials))
        _differentiate((trials, predictors, person.symbol_count), v[TERM], work, v[TERM_SLOPE])
        for j in range(count):
            slope = v[TERM_SLOPE, study.free[j]]
            v[MEAN_SLOPE, j] += slope
            v[SCALE_SLOPE, j] += slope * v[OFFSET, j]
            v[OFFSET_SLOPE, j] = slope * v[SCALE, j] - v[OFFSET, j]
        place_slope += _unplace_person(table, gradient[row], v, root, small[2])
    place_slope += _unplace_group(group_table, position, gradient, v)
    gradient[0, count - 1] += place_slope
    result[0] = total
    # A positive code makes the sampler reject the point as a divergence.
    return 0 if math.isfinite(total) else 1


def _expand(_size: int, _out_size: int, position_at: Any, out_at: Any, study_at: Any) -> int:
    """nutpie's callback that turns a position into group means, scales and each person's terms."""
    study = carray(study_at, 1)[0]
    people = carray(_pointer(study.people), study.person_count, PERSON)
    count = study.free_count
    position = carray(position_at, (len(people) + 2, count))
    out = carray(out_at, position.shape)
    group_shape, shape = (study.knot_count, count + 2, count), (study.knot_count, count + 1, count)
    group_table, table = np.empty((2, count + 2, count)), np.empty((2, count + 1, count))
    small = np.empty((2, VECTOR_ROWS, TERM_COUNT))
    v, place = small[0], position[0, count - 1]
    _blend(carray(_pointer(study.guide), group_shape, np.float64), place, group_table)
    _place_group(study, group_table, position, v)
    for row in range(2, len(position)):
        _blend(carray(_pointer(people[row - 2].guide), shape, np.float64), place, table)
        _place_person(table, position[row], v, small[1])
        for j in range(count):
            out[0, j], out[1, j] = v[MEAN, j], v[SCALE, j]
            out[row, j] = v[MEAN, j] + v[SCALE, j] * v[OFFSET, j]
    return 0


_SIZE, _DOUBLES, _STUDY = types.uint64, *map(types.CPointer, (types.float64, from_dtype(STUDY)))


@functools.cache
def density_callback() -> Any:
    """A C entry point, compiled or loaded when first needed."""
    signature = types.int64(_SIZE, _DOUBLES, _DOUBLES, _DOUBLES, _STUDY)
    return cfunc(signature, cache=True, **_OPTIONS)(_log_density)


@functools.cache
def expand_callback() -> Any:
    signature = types.int64(_SIZE, _SIZE, _DOUBLES, _DOUBLES, _STUDY)
    return cfunc(signature, cache=True, **_OPTIONS)(_expand)


@njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)
def replay(person: Any, terms: Any, start: float, work: Any, logits: Any, errors: Any) -> None:
    """For each row of `terms`, fill a row of `logits` and add the prediction errors to `errors`."""
    for draw in range(len(terms)):
        _predict(person, terms[draw], start, work)
        for t in range(len(errors)):
            logits[draw, t] = work[0, LOGITS, t]
            errors[t, 0] += work[0, ERRORS, 2 * t]
            errors[t, 1] += work[0, ERRORS, 2 * t + 1]

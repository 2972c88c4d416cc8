"""The likelihood of a batch of people's choices, and its gradient. See fitting/batches.py."""

import math
from typing import Any

import numpy as np
from numba import carray, njit, types

from gazebias.analysis.bandit.kernels.compiling import OPTIONS, inner, named_by_sources
from gazebias.analysis.bandit.kernels.lanes import (
    LANES,
    Lanes,
    gather,
    if_above,
    lane_of,
    lane_sum,
    lanes_from,
    lanes_into,
    pointer,
)

# Places in models.TERMS.
INTERCEPT, BY_REWARD, BY_CHOICE, BY_BOTH, BY_DWELL = range(5)
LOG_TAU, STICKINESS, TRACE_RATE, TERM_COUNT = range(5, 9)
# Columns of choices.Person.showings.
REWARDED, CHOSEN, DWELL, IS_FIRST, SHOWING_COLUMNS = range(5)
# Rows of the scratch array, `work`. A showing's WORTH is its share of the choice's logit. A slope
# is a derivative of the log likelihood; SLOPES are along each trial's logit.
RATES, VALUES, TRACES, WORTH, SLOPES, WORK_ROWS = range(6)
# A product of this many numbers between 0.5 and 1 cannot underflow.
PRODUCT_LENGTH = 120


@njit(inline="always")
def open_batch(showings_at: int, links_at: int, trial_count: int) -> tuple[Any, Any]:
    return (
        carray(pointer(showings_at, Lanes), (2 * trial_count, SHOWING_COLUMNS)),
        carray(pointer(links_at, types.uint32), (2, 2 * trial_count, LANES)),
    )


@inner
def _shares(logit: Any) -> tuple[Any, Any]:
    """The logistic of a logit and of its negative, to 2e-7, without a call to exp for each lane.

    exp(logit) is the eighth power of a Pade approximant.
    """
    logit = if_above(logit, 40.0, 40.0, logit)
    logit = if_above(-40.0, logit, -40.0, logit)
    square = logit * logit
    even, odd = 1.0 + square * (1 / 640), logit * (1 / 16 + square * (1 / 61440))
    own, other = even + odd, even - odd
    for _ in range(3):
        own, other = own * own, other * other
    return own / (own + other), other / (own + other)


@inner
def _logistic(logit: Any) -> Any:
    return _shares(logit)[0]


@njit(inline="always")
def _set_rates(showings: Any, terms: Any, rates: Any) -> None:
    skipped_unpaid = terms[INTERCEPT]
    skipped_paid = skipped_unpaid + terms[BY_REWARD]
    taken_unpaid = skipped_unpaid + terms[BY_CHOICE]
    taken_paid = skipped_paid + terms[BY_CHOICE] + terms[BY_BOTH]
    # Unless dwell counts, there are only four rates, and the logistic is a third of all the work.
    dwell_counts = lane_sum(abs(terms[BY_DWELL])) != 0.0
    if not dwell_counts:
        skipped_unpaid, skipped_paid = _logistic(skipped_unpaid), _logistic(skipped_paid)
        taken_unpaid, taken_paid = _logistic(taken_unpaid), _logistic(taken_paid)
    for k in range(len(showings)):
        skipped = if_above(showings[k, REWARDED], 0.0, skipped_paid, skipped_unpaid)
        taken = if_above(showings[k, REWARDED], 0.0, taken_paid, taken_unpaid)
        rates[k] = if_above(showings[k, CHOSEN], 0.0, taken, skipped)
    for k in range(len(showings) if dwell_counts else 0):
        rates[k] = _logistic(rates[k] + terms[BY_DWELL] * showings[k, DWELL])


@inner
def learn(showings: Any, terms: Any, start: float, work: Any) -> None:
    """The delta rule, for values and choice traces. Leaves what was held before each showing."""
    tau, stickiness = math.exp(terms[LOG_TAU]), terms[STICKINESS]
    trace_rate = _logistic(terms[TRACE_RATE])
    value = trace = 0.0
    _set_rates(showings, terms, work[RATES])
    for k in range(len(showings)):
        work[VALUES, k] = value = if_above(showings[k, IS_FIRST], 0.0, start, value)
        work[TRACES, k] = trace = if_above(showings[k, IS_FIRST], 0.0, 0.0, trace)
        work[WORTH, k] = tau * value + stickiness * trace
        value += work[RATES, k] * (showings[k, REWARDED] - value)
        trace += trace_rate * (showings[k, CHOSEN] - trace)


@inner
def _logit(work: Any, links: Any, trial: int) -> Any:
    """Of the choice that was made."""
    return gather(work[WORTH], links[0], 2 * trial) - gather(work[WORTH], links[0], 2 * trial + 1)


@inner
def score(links: Any, work: Any) -> float:
    """The log likelihood of everyone's choices, plus a constant. Leaves the SLOPES."""
    count, total = links.shape[1] // 2, 0.0
    for first in range(0, count, PRODUCT_LENGTH):
        product, against = 1.0, 0.0
        for t in range(first, min(first + PRODUCT_LENGTH, count)):
            logit = _logit(work, links, t)
            large, small = _shares(abs(logit))
            product *= large
            against += logit - abs(logit)
            work[SLOPES, t] = if_above(logit, 0.0, small, large)
        total += lane_sum(math.log(product) + 0.5 * against)
    work[SLOPES, count] = 0.0
    return total


@inner
def unlearn(showings: Any, links: Any, terms: Any, work: Any, slopes: Any) -> None:
    """The reverse pass of learn, from the slope of each logit to that of each term."""
    trace_rate = _logistic(terms[TRACE_RATE])
    value_slope = trace_slope = tau_slope = stickiness_slope = trace_rate_slope = 0.0
    intercept = by_reward = by_choice = by_both = by_dwell = 0.0
    for back in range(len(showings)):
        k = np.uint32(len(showings) - 1 - back)
        rewarded, chosen, rate = showings[k, REWARDED], showings[k, CHOSEN], work[RATES, k]
        logit_slope = value_slope * (rewarded - work[VALUES, k]) * (rate * (1.0 - rate))
        intercept += logit_slope
        by_reward += logit_slope * rewarded
        by_choice += logit_slope * chosen
        by_both += logit_slope * chosen * rewarded
        by_dwell += logit_slope * showings[k, DWELL]
        trace_rate_slope += trace_slope * (chosen - work[TRACES, k])

        worth_slope = gather(work[SLOPES], links[1], k) * (2.0 * chosen - 1.0)
        tau_slope += worth_slope * work[VALUES, k]
        stickiness_slope += worth_slope * work[TRACES, k]
        is_first = showings[k, IS_FIRST]
        value_slope = if_above(is_first, 0.0, 0.0, value_slope * (1.0 - rate) + worth_slope)
        trace_slope = if_above(is_first, 0.0, 0.0, trace_slope * (1.0 - trace_rate) + worth_slope)
    tau = math.exp(terms[LOG_TAU])
    slopes[INTERCEPT], slopes[BY_REWARD] = tau * intercept, tau * by_reward
    slopes[BY_CHOICE], slopes[BY_BOTH] = tau * by_choice, tau * by_both
    slopes[BY_DWELL], slopes[LOG_TAU] = tau * by_dwell, tau * tau_slope
    slopes[STICKINESS] = stickiness_slope
    slopes[TRACE_RATE] = terms[STICKINESS] * trace_rate_slope * trace_rate * (1.0 - trace_rate)


@njit(cache=True, no_cfunc_wrapper=True, nogil=True, **OPTIONS)
@named_by_sources
def replay(batch: Any, terms: Any, start: float, logits: Any, values: Any) -> None:
    """For each row of `terms`, fill a row of `logits` and add to each showing's `values`.

    The batch holds one person in every lane. `values` may be empty.
    """
    showings_at, links_at, count = batch
    showings, links = open_batch(showings_at, links_at, count)
    work, own_terms = np.empty((WORK_ROWS, 2 * count), Lanes), np.empty(TERM_COUNT, Lanes)
    for first in range(0, len(terms), LANES):
        for j in range(TERM_COUNT):
            own_terms[j] = lanes_from(terms, first, j)
        learn(showings, own_terms, start, work)
        for t in range(count):
            lanes_into(logits, first, t, _logit(work, links, t))
        for lane in range(min(LANES, len(terms) - first)):
            for k in range(len(values)):
                values[k] += lane_of(work[VALUES, k], lane)

"""The posterior density as C callbacks, which nutpie calls with no Python in between.

A position has a row for the group means, one for the scales, and one for each person.
"""

import functools
import math
from typing import Any

import numpy as np
from numba import carray, cfunc, from_dtype, njit, types

from gazebias.analysis.bandit.kernels import coordinates
from gazebias.analysis.bandit.kernels.compiling import OPTIONS, named_by_sources
from gazebias.analysis.bandit.kernels.coordinates import (
    GRADIENT,
    MEAN,
    MEAN_SLOPE,
    OFFSET,
    SCALE,
    SCALE_SLOPE,
    TERM,
    TERM_SLOPE,
)
from gazebias.analysis.bandit.kernels.knots import (
    CHANGE,
    ENTRY,
    LAYERS,
    read_group_table,
    read_stickiness,
)
from gazebias.analysis.bandit.kernels.lanes import (
    LANES,
    Lanes,
    lane_of,
    lane_sum,
    lanes_from,
    lanes_into,
    pointer,
    with_lane,
)
from gazebias.analysis.bandit.kernels.likelihood import (
    TERM_COUNT,
    TRACE_RATE,
    WORK_ROWS,
    learn,
    open_batch,
    score,
    unlearn,
)

# `showings`, `links`, `batches` and every `guide` are addresses; guide.Guide describes the last.
BATCH = np.dtype([(name, np.int64) for name in ("showings", "links", "trial_count", "guide")])
# Vectors list the model's free terms first; `free` gives their places in TERMS.
STUDY = np.dtype(
    [
        *((name, np.int64) for name in ("batches", "person_count", "most_trials", "free_count")),
        *((name, np.int64) for name in ("group_guide", "group_knot_count")),
        *((name, np.int64) for name in ("stickiness_guide", "person_knot_count")),
        ("free", np.int64, (TERM_COUNT,)),
        *((name, float) for name in ("initial_value", "scale_sd")),
        *((name, float, (TERM_COUNT,)) for name in ("prior_mean", "prior_sd")),
    ]
)
_BATCH_TYPE = from_dtype(BATCH)
_SIZE, _DOUBLES, _STUDY = types.uint64, *map(types.CPointer, (types.float64, from_dtype(STUDY)))


@njit(inline="always")
def _read_group(study: Any, position: Any) -> tuple[Any, Any, float]:
    """The group's table and scratch array, and its share of the log density."""
    count = study.free_count
    table, group = np.empty((LAYERS, count + 2, count)), np.empty((coordinates.GROUP_ROWS, count))
    shape = study.group_knot_count, count + 2, count
    knots = carray(pointer(study.group_guide, types.float64), shape)
    read_group_table(knots, position[0, count - 1], table)
    return table, group, coordinates.place_group(study, table, position, group)


@njit(inline="always")
def _people_scratch(study: Any) -> tuple[Any, Any, Any]:
    """A batch's table; `person` and two matrices; and each person's row of the table.

    Chains run in threads, so none is shared.
    """
    table = np.empty((LAYERS, study.free_count + 1, study.free_count), Lanes)
    scratch = np.empty((3, TERM_COUNT + 1, TERM_COUNT + 1), Lanes)
    return table, scratch, np.empty((LANES, LAYERS, 1, study.free_count))


@njit(inline="always")
def _term_blocks(study: Any) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """As (first, end): the trace rate, and the terms that are placed given it.

    Without knots the first block is empty.
    """
    split = study.free_count - (study.person_knot_count > 0)
    # A literal 0 would compile whatever gets it a second time.
    return (split, study.free_count), (np.intp(0), split)


@njit(inline="always")
def _read_batch(study: Any, position: Any, row: int, group: Any, scratches: Any) -> Any:
    """Leave the terms of the batch that starts at `row`. Returns it and its log prior."""
    batch = carray(pointer(study.batches, _BATCH_TYPE), study.person_count)[(row - 2) // LANES]
    table, scratch, table_rows = scratches
    count, person, log_density = study.free_count, scratch[0], 0.0
    guide = carray(pointer(batch.guide, Lanes), (count + 1, count))
    for j in range(count):
        person[OFFSET, j] = lanes_from(position, row, j)
        for i in range(count + 1):
            table[ENTRY, i, j], table[CHANGE, i, j] = guide[i, j], 0.0
    for first, end in _term_blocks(study):
        log_density += coordinates.place_person(table, group, person, scratch[1], first, end)
        for j in range(first, end):
            person[TERM, study.free[j]] = group[MEAN, j] + group[SCALE, j] * person[OFFSET, j]
        if 0 < first < end:
            shape = study.person_count, study.person_knot_count, 1, count
            knots = carray(pointer(study.stickiness_guide, types.float64), shape)
            read_stickiness(knots[row - 2 :], person[TERM, TRACE_RATE], table, table_rows)
    return batch, log_density


@named_by_sources
def _log_density(_size: int, position_at: Any, gradient_at: Any, result: Any, study_at: Any) -> int:
    study = carray(study_at, 1)[0]
    position = carray(position_at, (study.person_count + 2, study.free_count))
    gradient, count = carray(gradient_at, position.shape), study.free_count
    group_table, group, group_total = _read_group(study, position)
    table, scratch, _ = scratches = _people_scratch(study)
    person, work = scratch[0], np.empty((WORK_ROWS, 2 * study.most_trials), Lanes)
    for j in range(TERM_COUNT):
        person[TERM, j] = person[MEAN_SLOPE, j] = person[SCALE_SLOPE, j] = 0.0
    total = 0.0
    # A person who is fitted alone has their trials spread over all the lanes.
    is_spread = study.person_count == 1
    for row in range(2, len(position), LANES):
        batch, log_prior = _read_batch(study, position, row, group, scratches)
        showings, links = open_batch(batch.showings, batch.links, batch.trial_count)
        for j in range(TERM_COUNT if is_spread else 0):
            person[TERM, j] = lane_of(person[TERM, j], 0)
        learn(showings, person[TERM], study.initial_value, work)
        total += lane_sum(log_prior) + score(links, work)
        unlearn(showings, links, person[TERM], work, person[TERM_SLOPE])
        # The other terms' table moves with the trace rate, which gets that slope too.
        table_slope = 0.0
        for first, end in _term_blocks(study)[::-1]:
            for j in range(first, end):
                slope = person[TERM_SLOPE, study.free[j]]
                slope = table_slope + (with_lane(0.0, 0, lane_sum(slope)) if is_spread else slope)
                person[MEAN_SLOPE, j] += slope
                person[SCALE_SLOPE, j] += slope * person[OFFSET, j]
                person[GRADIENT, j] = slope * group[SCALE, j] - person[OFFSET, j]
            table_slope = coordinates.unplace_person(
                table, group, person, scratch[1], scratch[2], first, end
            )
        for j in range(count):
            lanes_into(gradient, row, j, person[GRADIENT, j])
    for j in range(count):
        group[MEAN_SLOPE, j] += lane_sum(person[MEAN_SLOPE, j])
        group[SCALE_SLOPE, j] += lane_sum(person[SCALE_SLOPE, j])
    group_table_slope = coordinates.unplace_group(group_table, position, gradient, group)
    gradient[0, count - 1] += group_table_slope
    result[0] = group_total + total
    # A positive code makes the sampler reject the point as a divergence.
    return 0 if math.isfinite(result[0]) else 1


@named_by_sources
def _expand(_size: int, _out_size: int, position_at: Any, out_at: Any, study_at: Any) -> int:
    """Turn a position into group means, scales and each person's terms."""
    study = carray(study_at, 1)[0]
    position = carray(position_at, (study.person_count + 2, study.free_count))
    out, group = carray(out_at, position.shape), _read_group(study, position)[1]
    _, scratch, _ = scratches = _people_scratch(study)
    for row in range(2, len(position), LANES):
        _read_batch(study, position, row, group, scratches)
        for j in range(study.free_count):
            out[0, j], out[1, j] = group[MEAN, j], group[SCALE, j]
            lanes_into(out, row, j, scratch[0, TERM, study.free[j]])
    return 0


@functools.cache
def density_callback() -> Any:
    """A C entry point, compiled or loaded when first needed."""
    signature = types.int64(_SIZE, _DOUBLES, _DOUBLES, _DOUBLES, _STUDY)
    return cfunc(signature, cache=True, **OPTIONS)(_log_density)


@functools.cache
def expand_callback() -> Any:
    signature = types.int64(_SIZE, _SIZE, _DOUBLES, _DOUBLES, _STUDY)
    return cfunc(signature, cache=True, **OPTIONS)(_expand)

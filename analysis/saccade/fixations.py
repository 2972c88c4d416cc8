"""The saccade task's table of fixations: its areas, and the patch that was in them.

`analysis/fixations.py` makes the table. A trial is a row of *views*. Each has a `patches` phase,
with one *foveal* patch and a *peripheral* pair. In all but the last a `cue` phase follows, in which
the foveal patch has gone. So a look at a patch has a row in each of the two phases.
"""

import math
from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.fixations import (
    FIXATION_COLUMNS,
    PhaseFixation,
    fixation_table,
    phases_by_flip,
)
from gazebias.analysis.measures import GazeTable, RecordedTrial
from gazebias.sessions.trials.cells import Row
from gazebias.sessions.trials.kinds import Column

COLUMNS = {
    "phase": Column(
        "The part of the trial, such as prior, fixation, patches, cue, answer or rating. Patches "
        "and cue come once in each view"
    ),
    "area": Column(
        "Where its mean position lay: foveal (the patch that was to be looked at, or its place "
        "after the cue), peripheral (one of the pair on offer) or centre; missing if elsewhere"
    ),
    "view": Column("Which of the trial's views, from 1. In view k the foveal patch is fovea_k"),
    "orientation": Column("That of the patch in the area: 1 clockwise, -1 anticlockwise"),
}


def _what_was_there(trial: RecordedTrial, fixation: PhaseFixation) -> Row:
    phase = fixation.phase
    window_px = trial.study.saccade.window_radius_deg * trial.screen.px_per_deg
    if phase.name not in ("patches", "cue"):
        is_central = math.dist(fixation.position, trial.screen.centre) <= window_px
        return {"area": "centre" if is_central else None}

    views = [
        flip
        for flip in trial.episode.flips
        if flip.phase == "patches" and flip.flip_ms <= phase.period.start_ms
    ]
    # A view draws its foveal patch first.
    patches = [item for item in views[-1].drawn if item.kind == "patch"]
    distances_px = [math.dist(fixation.position, (patch.x_px, patch.y_px)) for patch in patches]
    nearest = distances_px.index(min(distances_px))
    patch = patches[nearest]
    cells: Row = {"view": len(views)}
    if distances_px[nearest] <= max(window_px, patch.width_px / 2):
        cells["area"] = "foveal" if nearest == 0 else "peripheral"
        if patch in phase.drawn:
            cells["orientation"] = int(patch.value)
    return cells


def _table(trials: Sequence[RecordedTrial]) -> pd.DataFrame:
    table = fixation_table(trials, phases_by_flip, _what_was_there, COLUMNS)
    return table.astype({"view": float, "orientation": float})


SACCADE_FIXATIONS = GazeTable(
    _table, "Every fixation", FIXATION_COLUMNS | COLUMNS, in_report=True, in_bids=True
)

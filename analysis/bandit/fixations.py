"""The bandit's table of fixations: its phases, its areas, and what was in them.

`analysis/fixations.py` makes the table. The areas `left` and `right` are the two outcome boxes, in
every phase that shows the symbols, also before the boxes are drawn. The `centre` is the window in
which gaze must rest before the outcomes.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import pandas as pd

from gazebias.analysis.fixations import (
    FIXATION_COLUMNS,
    PhaseFixation,
    TrialPhase,
    fixation_table,
    phases_by_flip,
)
from gazebias.analysis.gaze.areas import Area
from gazebias.analysis.gaze.sampling import Period
from gazebias.analysis.measures import GazeTable, RecordedTrial
from gazebias.sessions.bandit.outcomes import SIDES
from gazebias.sessions.bandit.symbols import image_names
from gazebias.sessions.storage.records import Drawn, Flip
from gazebias.sessions.trials.cells import Row
from gazebias.sessions.trials.kinds import Column

COLUMNS = {
    "phase": Column(
        "The part of the trial: blank, choice (until the key press), rating, hold, outcomes (the "
        "whole feedback period) or hint (too slow)"
    ),
    "area": Column("Where its mean position lay: left, right or centre; missing if elsewhere"),
    "symbol": Column("The symbol in that area"),
    "chosen": Column("1 if that symbol was chosen in this trial, 0 if the other was"),
    "rewarded": Column(
        "1 if the better outcome was in view there, 0 if the worse; missing if neither was"
    ),
    "in_view_ms": Column("For how much of the fixation an outcome was in view there", "ms"),
}


def bandit_phases(trial: RecordedTrial) -> list[TrialPhase]:
    """Return a trial's phases. Uncovering an outcome or moving a rating's mark begins none."""
    phases = []
    for phase in phases_by_flip(trial, going_on=["reveal"]):
        if phase.name == "choice" and trial.result["choice"] is not None:
            start_ms = phase.period.start_ms
            phase = phase._replace(period=Period(start_ms, start_ms + trial.result["rt_ms"]))
        phases.append(phase)
    return phases


def side_areas(trial: RecordedTrial, drawn: Sequence[Drawn]) -> dict[str, Area]:
    """Return the area of each side in a display, or nothing if it shows no symbols."""
    symbols = sorted((item for item in drawn if item.kind == "symbol"), key=lambda item: item.x_px)
    width_px, height_px = trial.study.bandit.box_width_px, trial.study.bandit.box_height_px
    return {
        side: Area.box(side, symbol.x_px, symbol.y_px, width_px, height_px)
        for side, symbol in zip(SIDES, symbols, strict=False)
    }


def feedback_flips(trial: RecordedTrial) -> Sequence[Flip]:
    """Return the flips from the outcomes' onset to the blank that ends them, and the trial."""
    phases = [flip.phase for flip in trial.episode.flips]
    return trial.episode.flips[phases.index("outcomes") :]


def shown_periods(flips: Sequence[Flip]) -> dict[str, list[Period]]:
    """Return, for each side, the periods in which the feedback's flips showed its outcome."""
    periods: dict[str, list[Period]] = {"left": [], "right": []}
    for flip, following in pairwise(flips):
        for side, box in outcome_boxes(flip).items():
            if box.kind == "box":
                periods[side].append(Period(flip.flip_ms, following.flip_ms))
    return periods


def outcome_boxes(flip: Flip) -> dict[str, Drawn]:
    """Return what stood on each side: an outcome's box, or the cover that takes its place."""
    boxes = [item for item in flip.drawn if item.kind in ("box", "cover")]
    left, right = sorted(boxes, key=lambda box: box.x_px)
    return {"left": left, "right": right}


def _area_of(trial: RecordedTrial, fixation: PhaseFixation) -> str | None:
    x_px, y_px = fixation.position
    for side, area in side_areas(trial, fixation.phase.drawn).items():
        left, top, right, bottom = area.bounds_px
        if left <= x_px <= right and top <= y_px <= bottom:
            return side
    if math.dist(fixation.position, trial.screen.centre) <= trial.study.bandit.fixation_radius_px:
        return "centre"
    return None


def _what_was_there(names: dict[str, str], trial: RecordedTrial, fixation: PhaseFixation) -> Row:
    """`names` are those of a lab's own images, by the letters that the schedule has for them."""
    area = _area_of(trial, fixation)
    cells: Row = {"area": area}
    if area is None or area == "centre":
        return cells
    plan, choice = trial.episode.plan, trial.result["choice"]
    letter = plan["symbols"][SIDES.index(area)]
    cells["symbol"] = names.get(letter, letter)
    if choice is not None:
        cells["chosen"] = int(area == choice)
    if fixation.phase.name == "outcomes":
        showings = shown_periods(feedback_flips(trial))[area]
        overlaps_ms = (showing.within(fixation.period).duration_ms for showing in showings)
        in_view_ms = sum(overlap_ms for overlap_ms in overlaps_ms if overlap_ms > 0)
        cells["in_view_ms"] = round(in_view_ms, 1)
        if in_view_ms > 0:
            cells["rewarded"] = plan["rewards"][SIDES.index(area)]
    return cells


def _table(trials: Sequence[RecordedTrial]) -> pd.DataFrame:
    names = image_names(trials[0].info.study.bandit) if trials else {}
    table = fixation_table(trials, bandit_phases, partial(_what_was_there, names), COLUMNS)
    return table.astype({"symbol": "str", "chosen": float, "rewarded": float, "in_view_ms": float})


BANDIT_FIXATIONS = GazeTable(
    _table, "Every fixation", FIXATION_COLUMNS | COLUMNS, in_report=True, in_bids=True
)

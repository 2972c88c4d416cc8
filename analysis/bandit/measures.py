"""What is derived from the gaze of a bandit trial. `analysis/measures.py` says when and for whom.

The *feedback period* runs from the flip that shows the outcomes to the blank that ends the trial.
An outcome's *dwell* is the share of that period spent fixating its box while the outcome showed,
and a *look* is the part of one fixation that counts towards it.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from gazebias.analysis.gaze.areas import Area, TimedArea
from gazebias.analysis.gaze.dwell import Dwell, dwell_in_areas
from gazebias.analysis.gaze.quality import loss
from gazebias.analysis.gaze.sampling import Period
from gazebias.analysis.measures import Measure, RecordedTrial, TaskMeasures, Values, drift_deg
from gazebias.sessions.storage.records import Drawn, Flip


def dwell(trial: RecordedTrial) -> Values:
    """Return each side's dwell, the share of the feedback period without gaze, and the looks.

    The interest areas are the boxes as they were drawn. Each look is [side, start_ms, end_ms],
    timed from the period's start. If too much gaze was lost, dwell is None and there are no looks.
    """
    if trial.result["choice"] is None:
        return {"left_dwell": None, "right_dwell": None}
    flips = _feedback_flips(trial)
    period = Period(flips[0].flip_ms, flips[-1].flip_ms)
    lost_share = loss(trial.samples["time_ms"], trial.samples["x_px"], [period]).lost_share
    values: Values = {"gaze_lost_share": round(lost_share, 4), "looks": []}
    shown, fixations = _shown_periods(flips), trial.fixations
    for side, box in _boxes(flips[0]).items():
        area = Area.box(side, box.x_px, box.y_px, box.width_px, box.height_px)
        while_shown = [TimedArea(area, *showing) for showing in shown[side]]
        in_box = dwell_in_areas(while_shown, fixations).get(area.name, Dwell([]))
        share = in_box.share_of(period.duration_ms, lost_share, trial.study.gaze)
        if math.isnan(share):
            values[f"{side}_dwell"] = None
            continue
        values[f"{side}_dwell"] = round(share, 4)
        for look in in_box.looks:
            start_ms, end_ms = (round(time_ms - period.start_ms, 1) for time_ms in look.period)
            values["looks"].append([side, start_ms, end_ms])
    return values


def shown_durations(trial: RecordedTrial) -> Values:
    """Return how long each outcome was on the screen, in designs that limit this."""
    if trial.result["choice"] is None or trial.study.bandit.reveal == "always":
        return {}
    return {
        f"{side}_shown_ms": round(sum(end_ms - start_ms for start_ms, end_ms in periods), 1)
        for side, periods in _shown_periods(_feedback_flips(trial)).items()
    }


def drift(trial: RecordedTrial) -> Values:
    """Return how far gaze lay from the fixation mark just before the outcomes."""
    if trial.result["choice"] is None:
        return {}
    return {"drift_deg": drift_deg(trial, "outcomes")}


def looks_table(trials: Sequence[RecordedTrial]) -> pd.DataFrame:
    """Return a row for each look at an outcome, timed from the start of the feedback period."""
    rows = [
        (trial.episode.plan["trial"], *look)
        for trial in trials
        for look in trial.episode.measures.get("looks", ())
    ]
    return pd.DataFrame(rows, columns=["trial", "side", "start_ms", "end_ms"])


def _feedback_flips(trial: RecordedTrial) -> Sequence[Flip]:
    """Return the flips from the outcomes' onset to the blank that ends them, and the trial."""
    phases = [flip.phase for flip in trial.episode.flips]
    return trial.episode.flips[phases.index("outcomes") :]


def _shown_periods(feedback_flips: Sequence[Flip]) -> dict[str, list[Period]]:
    """Return, for each side, the periods in which its outcome was on the screen."""
    periods: dict[str, list[Period]] = {"left": [], "right": []}
    for flip, following in pairwise(feedback_flips):
        for side, box in _boxes(flip).items():
            if box.kind == "box":
                periods[side].append(Period(flip.flip_ms, following.flip_ms))
    return periods


def _boxes(flip: Flip) -> dict[str, Drawn]:
    """Return what stood on each side: an outcome's box, or the cover that takes its place."""
    boxes = [item for item in flip.drawn if item.kind in ("box", "cover")]
    left, right = sorted(boxes, key=lambda box: box.x_px)
    return {"left": left, "right": right}


BANDIT_MEASURES = TaskMeasures(
    of_trial=(
        Measure(dwell, key="left_dwell"),
        Measure(shown_durations, key="left_shown_ms"),
        Measure(drift, key="drift_deg", uses_tracker_file=False),
    ),
    tables={"looks": looks_table},
    reads_past_last_flip=True,
)

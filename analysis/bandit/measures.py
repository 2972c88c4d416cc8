"""What is derived from the gaze of a bandit trial. `analysis/measures.py` says when and for whom.

The *feedback period* runs from the flip that shows the outcomes to the blank that ends the trial.
An outcome's *dwell* is the share of that period spent fixating its box while the outcome showed,
and a *look* is the part of one fixation that counts towards it. *Choice dwell* is the share of
the time from the symbols' onset to the key press that was spent fixating a symbol's area.
"""

import math
from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.bandit.fixations import (
    BANDIT_FIXATIONS,
    bandit_phases,
    feedback_flips,
    outcome_boxes,
    shown_periods,
    side_areas,
)
from gazebias.analysis.bandit.pupil.tables import PUPIL_TABLES
from gazebias.analysis.gaze.areas import Area, TimedArea
from gazebias.analysis.gaze.dwell import Dwell, dwell_in_areas
from gazebias.analysis.gaze.sampling import Period
from gazebias.analysis.measures import (
    GazeTable,
    Measure,
    RecordedTrial,
    TaskMeasures,
    Values,
    drift_deg,
)


def dwell(trial: RecordedTrial) -> Values:
    """Return each side's dwell, the share of the feedback period without gaze, and the looks.

    The interest areas are the boxes as they were drawn. Each look is [side, start_ms, end_ms],
    timed from the period's start. If too much gaze was lost, dwell is None and there are no looks.
    """
    if trial.result["choice"] is None:
        return {"left_dwell": None, "right_dwell": None}
    flips = feedback_flips(trial)
    period = Period(flips[0].flip_ms, flips[-1].flip_ms)
    lost_share = trial.lost_share(period)
    values: Values = {"gaze_lost_share": round(lost_share, 4), "looks": []}
    if trial.study.bandit.feedback_gaze == "centre":
        # The outcomes are seen without a look, so a dwell of 0 would say nothing of attention.
        return values | {"left_dwell": None, "right_dwell": None}
    shown, fixations = shown_periods(flips), trial.fixations
    for side, box in outcome_boxes(flips[0]).items():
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


def first_look(trial: RecordedTrial) -> Values:
    """Return the side of the first look at an outcome, and its time from the period's start.

    Both are None if there was no look, or if dwell is unknown. They are also None if more gaze
    than a blink takes was lost before the look, since an earlier one may then have been missed.
    """
    unknown = {"first_look": None, "first_look_ms": None}
    if not (looks := dwell(trial).get("looks")):
        return unknown
    start_ms, side = min((start_ms, side) for side, start_ms, _ in looks)
    onset_ms = trial.onset_ms("outcomes")
    if start_ms > trial.study.gaze.max_blink_ms:
        lost_ms = start_ms * trial.lost_share(Period(onset_ms, onset_ms + start_ms))
        if lost_ms > trial.study.gaze.max_blink_ms:
            return unknown
    return {"first_look": side, "first_look_ms": start_ms}


def choice_dwell(trial: RecordedTrial) -> Values:
    """Return each side's choice dwell.

    It is None if too much gaze was lost, and in a missed trial. So it is if a pause came between
    the choice and the outcomes, as the choice then lies in a recording that was cut short.
    """
    values: Values = {"left_choice_dwell": None, "right_choice_dwell": None}
    phase = next((phase for phase in bandit_phases(trial) if phase.name == "choice"), None)
    if phase is None or trial.result["choice"] is None:
        return values
    lost_share = trial.lost_share(phase.period)
    areas = [TimedArea(area, *phase.period) for area in side_areas(trial, phase.drawn).values()]
    for name, in_area in dwell_in_areas(areas, trial.fixations).items():
        share = in_area.share_of(phase.period.duration_ms, lost_share, trial.study.gaze)
        if not math.isnan(share):
            values[f"{name.label}_choice_dwell"] = round(share, 4)
    return values


def shown_durations(trial: RecordedTrial) -> Values:
    """Return how long each outcome was on the screen, in designs that limit this."""
    if trial.result["choice"] is None or trial.study.bandit.reveal == "always":
        return {}
    return {
        f"{side}_shown_ms": round(sum(end_ms - start_ms for start_ms, end_ms in periods), 1)
        for side, periods in shown_periods(feedback_flips(trial)).items()
    }


def drift(trial: RecordedTrial) -> Values:
    """Return how far gaze lay from the fixation mark just before the outcomes."""
    # A missed trial has no fixation mark, and nor has a brief one.
    if all(flip.phase != "hold" for flip in trial.episode.flips):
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


BANDIT_MEASURES = TaskMeasures(
    of_trial=(
        Measure(dwell, key="left_dwell"),
        Measure(first_look, key="first_look"),
        Measure(choice_dwell, key="left_choice_dwell"),
        Measure(shown_durations, key="left_shown_ms"),
        Measure(drift, key="drift_deg", uses_tracker_file=False),
    ),
    tables={
        "looks": GazeTable(looks_table),
        "fixations": BANDIT_FIXATIONS,
        **PUPIL_TABLES,
    },
    reads_past_last_flip=True,
)

"""What is derived from the gaze of a bandit trial. `analysis/measures.py` says when and for whom.

The *feedback period* runs from the flip that shows the outcomes to the blank that ends the trial.
An outcome's *dwell* is the share of that period spent fixating its box while the outcome showed,
and a *look* is the part of one fixation that counts towards it.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gazebias.analysis.measures import Measure, RecordedTrial, TaskMeasures, Values, drift_deg
from gazebias.analysis.study.feedback_gaze import feedback_gaze, shown_periods

if TYPE_CHECKING:
    import pandas as pd


def dwell(trial: RecordedTrial) -> Values:
    if trial.result["choice"] is None:
        return {"left_dwell": None, "right_dwell": None}
    return feedback_gaze(trial.episode.flips, trial.samples, trial.screen, trial.study.gaze)


def shown_durations(trial: RecordedTrial) -> Values:
    """Return how long each outcome was on the screen, in designs that limit this."""
    if trial.result["choice"] is None or trial.study.bandit.reveal == "always":
        return {}
    return {
        f"{side}_shown_ms": round(sum(end_ms - start_ms for start_ms, end_ms in periods), 1)
        for side, periods in shown_periods(trial.episode.flips).items()
    }


def drift(trial: RecordedTrial) -> Values:
    """Return how far gaze lay from the fixation mark just before the outcomes."""
    if trial.result["choice"] is None:
        return {}
    return {"drift_deg": drift_deg(trial, "outcomes")}


def looks_table(trials: Sequence[RecordedTrial]) -> "pd.DataFrame":
    """Return a row for each look at an outcome, timed from the start of the feedback period."""
    import pandas as pd

    rows = [
        (trial.episode.plan["trial"], *look)
        for trial in trials
        for look in trial.episode.measures.get("looks", ())
    ]
    return pd.DataFrame(rows, columns=["trial", "side", "start_ms", "end_ms"])


BANDIT_MEASURES = TaskMeasures(
    of_trial=(
        Measure(dwell, key="left_dwell"),
        Measure(shown_durations, key="left_shown_ms"),
        Measure(drift, key="drift_deg", uses_tracker_file=False),
    ),
    tables={"looks": looks_table},
    reads_past_last_flip=True,
)

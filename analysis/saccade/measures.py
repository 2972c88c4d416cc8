"""What is derived from the gaze of a saccade trial. `analysis/measures.py` says when and for whom.

The display changes during each saccade, and should have changed before the eye lands: the change
is then *in flight*, and otherwise *late*. The eye's image wobbles for 10 to 20 ms after a saccade,
and a change in that time can be seen. So the *landing* is the end of the main movement, which comes
before the *rest* that a trial waits for.
"""

import cmath
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.measures import (
    GazeTable,
    Measure,
    RecordedTrial,
    TaskMeasures,
    Values,
    drift_deg,
)
from gazebias.analysis.pupil.trials import NO_EPOCH, session_epochs
from gazebias.analysis.saccade.fixations import SACCADE_FIXATIONS
from gazebias.sessions.settings.rig import ScreenSettings

LANDED_SPEED_DEG_S = 30
# This is well above that, so that noise as the eye sets off cannot pass for a landing.
UNDER_WAY_DEG_S = 70
# Speed is taken over this span. From one sample to the next, noise alone can reach the speeds
# above at 1000 Hz and more.
STEP_MS = 2
# Times that were mapped from the tracker's clock are not exact multiples of the sample period.
CLOCK_SLACK_MS = 0.25
# A landing is looked for until this long after a saccade's onset.
SEARCH_MS = 100


def landing_ms(
    time_ms: NDArray[np.float64],
    gaze_deg: NDArray[np.complex128],
    onset_ms: float,
    direction: complex,
) -> float | None:
    """Return when a saccade's speed along `direction` first fell below 30 degrees a second.

    `time_ms` and `gaze_deg` have an entry for each sample. Gaze and the direction are x + iy, and
    lost gaze is NaN. With p(t) the position along the direction, the speed at each sample is
    (p(t) - p(s)) / (t - s), where s is the last sample at least 2 ms earlier.

    Where samples are lost as the eye stops, the landing is the last moment at which it was seen
    to move. It is None if the samples do not show the eye stopping.
    """
    rows = slice(*time_ms.searchsorted([onset_ms - CLOCK_SLACK_MS, onset_ms + SEARCH_MS]))
    time_ms = time_ms[rows]
    along_deg = (gaze_deg[rows] / direction).real * abs(direction)

    earlier = time_ms.searchsorted(time_ms - STEP_MS + CLOCK_SLACK_MS, side="right") - 1
    step_ends = np.flatnonzero(earlier >= 0)
    if not len(step_ends):
        return None
    step_starts = earlier[step_ends]
    spans_ms = time_ms[step_ends] - time_ms[step_starts]
    speeds_deg_s = 1000 * (along_deg[step_ends] - along_deg[step_starts]) / spans_ms
    # A step across lost or missing samples says nothing of when the eye stopped.
    is_seen = np.isfinite(speeds_deg_s) & (spans_ms <= 2 * np.median(spans_ms))
    ends_ms, speeds_deg_s = time_ms[step_ends][is_seen], speeds_deg_s[is_seen]
    if not len(ends_ms):
        return None

    # Gaze that never gets under way has crept to its target, and counts as landed at once.
    under_way = int(np.argmax(speeds_deg_s >= UNDER_WAY_DEG_S))
    slow_steps = under_way + np.flatnonzero(speeds_deg_s[under_way:] < LANDED_SPEED_DEG_S)
    if not len(slow_steps):
        return None
    first_slow = slow_steps[0]
    return float(ends_ms[first_slow - 1]) if first_slow else onset_ms


def flip_to_light_ms(screen: ScreenSettings, frame_ms: float) -> float:
    """Return the time from a flip until its picture lights up at the middle of the screen.

    That is half a frame plus the screen's lag, which counts as 0 if it was not measured.
    """
    return frame_ms / 2 + (screen.lag_ms or 0)


def landings(trial: RecordedTrial) -> Values:
    """Return `landing_ms_k` and `in_flight_k` for each saccade k, and the count `late_changes`.

    A mouse makes no saccades, so its trials have none of these.
    """
    if trial.info.tracker == "mouse":
        return {}
    values: Values = {}
    late_changes: int | None = 0
    to_light_ms = flip_to_light_ms(trial.info.rig.screen, trial.frame_ms)
    for number in range(1, trial.result["saccades_made"] + 1):
        landed_ms = _landing_of_saccade_ms(trial, number)
        values[f"landing_ms_{number}"] = landed_ms
        if landed_ms is None:
            values[f"in_flight_{number}"] = late_changes = None
            continue
        is_late = trial.result[f"flip_ms_{number}"] + to_light_ms > landed_ms
        values[f"in_flight_{number}"] = int(not is_late)
        if is_late and late_changes is not None:
            late_changes += 1
    return values | {"late_changes": late_changes}


def _landing_of_saccade_ms(trial: RecordedTrial, number: int) -> float | None:
    samples, result = trial.samples, trial.result
    # Directions count anticlockwise, so y must point up.
    gaze_px = samples["x_px"].astype(float) - 1j * samples["y_px"]
    landed_ms = landing_ms(
        np.ascontiguousarray(samples["time_ms"]),
        gaze_px / trial.screen.px_per_deg,
        onset_ms=result[f"onset_ms_{number}"],
        direction=cmath.rect(1, math.radians(result[f"chosen_direction_deg_{number}"])),
    )
    return None if landed_ms is None else round(landed_ms, 3)


def drift(trial: RecordedTrial) -> Values:
    """Return how far gaze lay from the fixation mark just before the first patches."""
    return {"drift_deg": drift_deg(trial, "patches")}


def pupil_table(trials: Sequence[RecordedTrial]) -> pd.DataFrame:
    """Return a row for each 10 ms of each trial's pupil, from the first patches on."""
    return session_epochs(trials, "patches").time_courses()


# Both measures say how well the rig served the task, so they rest on the samples that it was given.
SACCADE_MEASURES = TaskMeasures(
    of_trial=(
        Measure(drift, key="drift_deg", uses_tracker_file=False),
        Measure(landings, key="landing_ms_1", uses_tracker_file=False),
    ),
    tables={
        "fixations": SACCADE_FIXATIONS,
        "pupil": GazeTable(pupil_table, in_analysis=False, why_absent=NO_EPOCH),
    },
)

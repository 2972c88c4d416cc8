"""When each saccade of a trial landed, and whether the display had changed by then.

The eye's image wobbles for 10 to 20 ms after a saccade, and a change in that time can be seen. So
the landing is the end of the main movement, which comes before the rest that a trial waits for.
"""

import cmath
import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.settings.rig import ScreenSettings
from gazebias.sessions.storage.records import Episode, Record, SegmentStart, SessionInfo
from gazebias.sessions.storage.samples import Samples, lost_samples

LANDED_SPEED_DEG_S = 30
# Well above that, so that noise as the eye sets off cannot pass for a landing.
UNDER_WAY_DEG_S = 70
# From one sample to the next, noise alone can reach these speeds at 1000 Hz and more.
STEP_MS = 2
# Times that were mapped from the tracker's clock are not exact multiples of the sample period.
CLOCK_SLACK_MS = 0.25
# A landing is looked for this long after a saccade's onset.
SEARCH_MS = 100


def landing_ms(
    time_ms: NDArray[np.float64],
    gaze_deg: NDArray[np.complex128],
    onset_ms: float,
    direction: complex,
) -> float | None:
    """When a saccade's speed along `direction` first fell below 30 degrees a second.

    Gaze is x + iy, and NaN if lost. Where samples are lost as the eye stops, this is the last
    moment at which it was seen to move. None if the samples do not show it stopping.
    """
    rows = slice(*time_ms.searchsorted([onset_ms - CLOCK_SLACK_MS, onset_ms + SEARCH_MS]))
    time_ms, along_deg = time_ms[rows], (gaze_deg[rows] / direction).real * abs(direction)
    starts = time_ms.searchsorted(time_ms - STEP_MS + CLOCK_SLACK_MS, side="right") - 1
    ends = np.flatnonzero(starts >= 0)
    if not len(ends):
        return None
    spans_ms = time_ms[ends] - time_ms[starts[ends]]
    speeds_deg_s = 1000 * (along_deg[ends] - along_deg[starts[ends]]) / spans_ms
    is_seen = np.isfinite(speeds_deg_s) & (spans_ms <= 2 * np.median(spans_ms))
    ends_ms, speeds_deg_s = time_ms[ends][is_seen], speeds_deg_s[is_seen]
    if not len(ends_ms):
        return None
    # Gaze that never gets under way has crept to its target, and counts as landed at once.
    first = int(np.argmax(speeds_deg_s >= UNDER_WAY_DEG_S))
    slow = first + np.flatnonzero(speeds_deg_s[first:] < LANDED_SPEED_DEG_S)
    if not len(slow):
        return None
    return float(ends_ms[slow[0] - 1]) if slow[0] else onset_ms


def flip_to_light_ms(screen: ScreenSettings, frame_ms: float) -> float:
    """From a flip until its picture lights up at mid-screen. An unmeasured lag counts as 0."""
    return frame_ms / 2 + (screen.lag_ms or 0)


def measure_landings(
    info: SessionInfo, frame_ms: float, result: dict[str, Any], samples: Samples
) -> dict[str, Any]:
    """A trial's `landing_ms_k`, `in_flight_k` and `late_changes`; None if not measurable."""
    if info.tracker == "mouse":
        return {}
    screen, measures, late = info.rig.screen, dict[str, Any](), []
    time_ms = np.ascontiguousarray(samples["time_ms"])
    # Directions count anticlockwise, so y must point up.
    gaze_deg = (samples["x_px"].astype(float) - 1j * samples["y_px"]) / screen.px_per_deg
    for k in range(1, result["saccades_made"] + 1):
        direction = cmath.rect(1, math.radians(result[f"chosen_direction_deg_{k}"]))
        landed_ms = landing_ms(time_ms, gaze_deg, result[f"onset_ms_{k}"], direction)
        lit_ms = result[f"flip_ms_{k}"] + flip_to_light_ms(screen, frame_ms)
        is_late = None if landed_ms is None else lit_ms > round(landed_ms, 3)
        measures[f"landing_ms_{k}"] = None if landed_ms is None else round(landed_ms, 3)
        measures[f"in_flight_{k}"] = None if is_late is None else int(not is_late)
        late.append(is_late)
    return measures | {"late_changes": None if None in late else late.count(True)}


def with_landings(session: Session) -> Session:
    """The session, with the trials that releases before 0.4 stored measured again from samples.

    Those stored the eye's rest as its landing. It becomes `rest_ms_k`. No file is changed.
    """
    records, refresh_hz = list[Record](), session.info.rig.screen.refresh_hz
    for record in session.records:
        if isinstance(record, SegmentStart):
            refresh_hz = record.display.get("refresh_hz", refresh_hz)
        if isinstance(record, Episode) and record.result and "landing_ms_1" in record.result:
            result = {k.replace("landing_ms", "rest_ms"): v for k, v in record.result.items()}
            samples = _readable_samples(session, record)
            measures = measure_landings(session.info, 1000 / refresh_hz, result, samples)
            changes = {"result": result, "measures": record.measures | measures}
            records.append(record.model_copy(update=changes))
        else:
            records.append(record)
    return replace(session, records=records)


def _readable_samples(session: Session, episode: Episode) -> Samples:
    """A damaged file, which the quality page names, must not keep a trial's choices from use."""
    try:
        return session.samples(episode)
    except GazebiasError:
        return lost_samples(0)

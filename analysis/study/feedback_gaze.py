"""Where a participant looked while a bandit trial's outcomes showed."""

import math
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from gazebias.analysis.gaze.dwell import dwell_share, fixations_inside, lost_share
from gazebias.analysis.gaze.events import Events, detect_events
from gazebias.sessions.settings.gaze import GazeSettings
from gazebias.sessions.storage.records import Flip
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Screen


def events_of(samples: Samples, screen: Screen, settings: GazeSettings) -> Events:
    """Positions are degrees from the screen's top left corner."""
    x_deg, y_deg = (samples[axis] / screen.px_per_deg for axis in ("x_px", "y_px"))
    return detect_events(samples["time_ms"], x_deg, y_deg, settings)


def in_pixels(events: Events, screen: Screen) -> dict[str, NDArray[Any]]:
    return {
        name.replace("_deg", "_px"): values * screen.px_per_deg if "_deg" in name else values
        for name, values in events._asdict().items()
    }


def feedback_gaze(
    flips: Sequence[Flip], samples: Samples, screen: Screen, settings: GazeSettings
) -> dict[str, Any]:
    """Dwell (None if gaze was lost), the share lost, and each look as [side, start_ms, end_ms].

    The interest areas are the boxes as they were drawn, and the period runs from flip to flip.
    """
    index = [flip.phase for flip in flips].index("outcomes")
    period = onset_ms, _ = flips[index].flip_ms, flips[index + 1].flip_ms
    boxes = sorted(
        (item for item in flips[index].drawn if item.kind == "box"), key=lambda b: b.x_px
    )
    events = events_of(samples, screen, settings)
    lost = lost_share(samples["time_ms"], samples["x_px"], period)
    measures: dict[str, Any] = {"gaze_lost_share": round(lost, 4), "looks": []}
    for side, box in zip(("left", "right"), boxes, strict=True):
        left, right = ((box.x_px + edge * box.width_px) / screen.px_per_deg for edge in (-0.5, 0.5))
        top, bottom = (
            (box.y_px + edge * box.height_px) / screen.px_per_deg for edge in (-0.5, 0.5)
        )
        looks = fixations_inside(events, (left, top, right, bottom), period)
        dwell = dwell_share(looks, period, lost, settings)
        measures[f"{side}_dwell"] = None if math.isnan(dwell) else round(dwell, 4)
        if not math.isnan(dwell):
            measures["looks"] += [[side, *(round(t - onset_ms, 1) for t in look)] for look in looks]
    return measures

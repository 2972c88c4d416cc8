"""Where a participant looked while a bandit trial's outcomes showed."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from gazebias.analysis.gaze.areas import Area, TimedArea
from gazebias.analysis.gaze.dwell import Dwell, dwell_in_areas
from gazebias.analysis.gaze.events import Events, detect_events
from gazebias.analysis.gaze.quality import loss
from gazebias.analysis.gaze.sampling import Period
from gazebias.sessions.settings.gaze import GazeSettings
from gazebias.sessions.storage.records import Drawn, Flip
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

    The interest areas are the boxes as they were drawn, and the period runs from flip to flip. A
    look counts only while its outcome showed.
    """
    first, *_, end = _feedback_flips(flips)
    period = Period(first.flip_ms, end.flip_ms)
    shown = shown_periods(flips)
    fixations = events_of(samples, screen, settings).fixations(screen.px_per_deg, screen.px_per_deg)
    lost = loss(samples["time_ms"], samples["x_px"], [period]).lost_share
    measures: dict[str, Any] = {"gaze_lost_share": round(lost, 4), "looks": []}
    for side, box in _boxes(first).items():
        area = Area.box(side, box.x_px, box.y_px, box.width_px, box.height_px)
        dwells = dwell_in_areas([TimedArea(area, *showing) for showing in shown[side]], fixations)
        dwell = dwells.get(area.name, Dwell([]))
        share = dwell.share_of(period.duration_ms, lost, settings)
        measures[f"{side}_dwell"] = None if math.isnan(share) else round(share, 4)
        if not math.isnan(share):
            for look in dwell.looks:
                times_ms = [round(time_ms - period.start_ms, 1) for time_ms in look.period]
                measures["looks"].append([side, *times_ms])
    return measures


def shown_periods(flips: Sequence[Flip]) -> dict[str, list[Period]]:
    """When each side's outcome was on the screen."""
    periods: dict[str, list[Period]] = {"left": [], "right": []}
    for flip, following in pairwise(_feedback_flips(flips)):
        for side, box in _boxes(flip).items():
            if box.kind == "box":
                periods[side].append(Period(flip.flip_ms, following.flip_ms))
    return periods


def _feedback_flips(flips: Sequence[Flip]) -> Sequence[Flip]:
    """From the outcomes' onset to the blank that ends them, and with it the trial."""
    return flips[[flip.phase for flip in flips].index("outcomes") :]


def _boxes(flip: Flip) -> dict[str, Drawn]:
    boxes = sorted((i for i in flip.drawn if i.kind in ("box", "cover")), key=lambda i: i.x_px)
    return dict(zip(("left", "right"), boxes, strict=True))

"""Predict the share of display changes that a rig will make *in flight*, before the eye lands.

The trigger decides some way into a saccade. What is left of the saccade is its *spare time*, and
these must fit into it, in turn:

- the link's delay, until the deciding sample is read;
- drawing;
- the wait for the next refresh, which is equally likely to be anything up to a frame;
- half a frame to reach the middle of the screen, and the screen's lag.

So a change is in flight with the chance (spare - link - drawing - frame / 2 - lag) / frame, kept
within 0 and 1. The spare times come from the real trigger, run either on the operator's own
saccades (rig_check.py) or on *typical* ones that are made here.

Positions are complex numbers, x + iy, in degrees from the point that was fixated.
"""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from gazebias.analysis.saccade.measures import flip_to_light_ms
from gazebias.experiments.synthetic.eye import SACCADE_MS_PER_DEG
from gazebias.experiments.trigger import SaccadeTrigger, Trigger
from gazebias.hardware.display import DRAWING_MS
from gazebias.sessions.saccade.trigger_settings import TriggerSettings
from gazebias.sessions.settings.rig import Rig, ScreenSettings
from gazebias.sessions.settings.study import Study

# Saccades of the paper's size last about this long, as in benchmarks/trigger_inputs.py.
PAPERS_SPACING_DEG = 2.88
TYPICAL_DURATIONS_MS = np.linspace(22, 32, 11)
# Their speed follows a beta density with these parameters, which peaks a little before half way.
SPEED_PROFILE = (2.5, 3)
# Each is sampled from this many starting points, spread over one sampling interval.
SAMPLING_PHASES = 8
# What a good link achieves. It stands in for a delay that has not been measured.
GOOD_LINK_DELAY_MS = 3.0
# The improvements that are tried, and the least gain in the share that is worth naming.
FASTER_SCREENS_HZ = (120, 240, 360)
GOOD_SCREEN_LAG_MS = 2.0
GOOD_SAMPLE_RATE_HZ = 1000
LEAST_GAIN = 0.02

Floats = NDArray[np.float64]


class RigSpeed(NamedTuple):
    """All about a rig that decides how soon the display can change."""

    screen: ScreenSettings
    sample_rate_hz: float
    link_delay_ms: float

    @classmethod
    def as_stated(cls, rig: Rig) -> "RigSpeed":
        """Take rig.yaml at its word, and assume the best of whatever it leaves empty."""
        delay_ms = rig.tracker.delay_ms
        if delay_ms is None:
            delay_ms = max(GOOD_LINK_DELAY_MS, rig.tracker.stream.latency_ms)
        return cls(rig.screen, rig.tracker.sample_rate_hz, delay_ms)

    def in_words(self) -> str:
        lag_ms = self.screen.lag_ms
        lag = "an unmeasured lag, taken as 0" if lag_ms is None else f"{lag_ms:g} ms of lag"
        return (
            f"a {self.screen.refresh_hz:g} Hz screen with {lag}, and a {self.sample_rate_hz:g} Hz "
            f"tracker with {self.link_delay_ms:.1f} ms of delay"
        )

    def with_screen(self, **changes: float) -> "RigSpeed":
        return self._replace(screen=self.screen.model_copy(update=changes))


def in_flight_share(spare_ms: Floats, speed: RigSpeed) -> float:
    """Return the mean chance of a change in flight, over saccades with these spare times."""
    frame_ms = 1000 / speed.screen.refresh_hz
    fixed_ms = speed.link_delay_ms + DRAWING_MS + flip_to_light_ms(speed.screen, frame_ms)
    return float(np.clip((spare_ms - fixed_ms) / frame_ms, 0, 1).mean())


def shortest_spacing_deg(study: Study) -> float:
    """Return the size of the study's smallest saccades, which leave the least time."""
    return min(settings.spacing_deg for settings in study.saccade.variants().values())


def decide(
    settings: TriggerSettings, time_ms: Floats, gaze_deg: NDArray[np.complex128], target: complex
) -> Trigger | None:
    """Run the trigger on one saccade, with a rival target 60 degrees round, as in the task.

    Returns None unless the trigger names the right target.
    """
    rival = target * cmath.rect(1, math.radians(60))
    targets_deg = [(place.real, place.imag) for place in (target, rival)]
    trigger = SaccadeTrigger(settings, (0, 0), targets_deg)
    fired = trigger.feed(time_ms, gaze_deg.real, gaze_deg.imag)
    return fired if fired and fired.target == 0 else None


def typical_spare_ms(study: Study, sample_rate_hz: float) -> Floats:
    """Return the spare times of typical saccades, as a tracker without noise would sample them."""
    spacing_deg, interval_ms = shortest_spacing_deg(study), 1000 / sample_rate_hz
    durations_ms = TYPICAL_DURATIONS_MS + SACCADE_MS_PER_DEG * (spacing_deg - PAPERS_SPACING_DEG)
    # The trigger must have seen the eye at rest before it will fire.
    at_rest_ms = study.trigger.settle_ms + 3 * interval_ms + 20
    spare_ms = []
    for duration_ms in durations_ms:
        for phase in np.arange(SAMPLING_PHASES) / SAMPLING_PHASES:
            time_ms = np.arange(-at_rest_ms + phase * interval_ms, duration_ms, interval_ms)
            covered = betainc(*SPEED_PROFILE, np.clip(time_ms / duration_ms, 0, 1))
            fired = decide(study.trigger, time_ms, spacing_deg * covered + 0j, spacing_deg)
            spare_ms.append(duration_ms - fired.decided_ms if fired else 0.0)
    return np.array(spare_ms)


def what_would_raise(study: Study, spare_ms: Floats, speed: RigSpeed) -> str:
    """Name each single improvement that would raise the share, with the share that it gives."""
    share = in_flight_share(spare_ms, speed)
    gains = [
        f"{improvement.words} ({improvement.share:.0%})"
        for improvement in _improvements(study, spare_ms, speed)
        if improvement.share >= share + LEAST_GAIN
    ]
    if gains:
        return f"Each of these would raise it: {'; '.join(gains)}."
    if share > 1 - 2 * LEAST_GAIN:
        return ""
    return (
        f"No one change would raise it. Aim for a screen of {FASTER_SCREENS_HZ[1]} Hz with "
        f"{GOOD_SCREEN_LAG_MS:g} ms of lag, and a tracker of {GOOD_SAMPLE_RATE_HZ} Hz with "
        f"{GOOD_LINK_DELAY_MS:g} ms of delay and little noise."
    )


def speed_problem(study: Study, rig: Rig) -> str | None:
    """Say why a rig is hopeless for this task, judged from rig.yaml alone, or return None."""
    speed = RigSpeed.as_stated(rig)
    spare_ms = typical_spare_ms(study, speed.sample_rate_hz)
    share = in_flight_share(spare_ms, speed)
    if share >= rig.min_in_flight_share:
        return None
    return (
        "The saccade task must change the display while the eye is in flight. With "
        f"{speed.in_words()}, only about {share:.0%} of the changes would be, and "
        f"min_in_flight_share in rig.yaml asks for {rig.min_in_flight_share:.0%}. "
        f"{what_would_raise(study, spare_ms, speed)}"
    )


class _Improvement(NamedTuple):
    words: str
    share: float


def _improvements(study: Study, spare_ms: Floats, speed: RigSpeed) -> Iterator[_Improvement]:
    """Yield changes to the rig. One that the rig has no need of gives no gain."""
    faster_hz = [rate_hz for rate_hz in FASTER_SCREENS_HZ if rate_hz > speed.screen.refresh_hz]
    changed = {f"a {hz} Hz screen": speed.with_screen(refresh_hz=hz) for hz in faster_hz[:2]}
    changed[f"a screen with {GOOD_SCREEN_LAG_MS:g} ms of lag"] = speed.with_screen(
        lag_ms=GOOD_SCREEN_LAG_MS
    )
    changed[f"a link with {GOOD_LINK_DELAY_MS:g} ms of delay"] = speed._replace(
        link_delay_ms=GOOD_LINK_DELAY_MS
    )
    for words, better in changed.items():
        yield _Improvement(words, in_flight_share(spare_ms, better))
    if speed.sample_rate_hz < GOOD_SAMPLE_RATE_HZ:
        # Saccades cannot be sampled again, so each gains the time that typical ones would.
        gained_ms = (
            typical_spare_ms(study, GOOD_SAMPLE_RATE_HZ).mean()
            - typical_spare_ms(study, speed.sample_rate_hz).mean()
        )
        share = in_flight_share(spare_ms + gained_ms, speed)
        yield _Improvement(f"tracking at {GOOD_SAMPLE_RATE_HZ} Hz", share)

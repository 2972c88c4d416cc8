"""The saccade task's part of `gazebias check`: can this rig change the display in flight?

The operator follows a dot that jumps as far as the task's targets lie apart. The real trigger is
run on each of those saccades, and the landing is found as a session finds it. in_flight.py turns
the time between the two into a share, and has typical saccades for when there are none.
"""

import cmath
import contextlib
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.saccade.measures import landing_ms
from gazebias.analysis.saccade.quality import LATE_CHANGES_SHARE
from gazebias.experiments.check.context import CheckContext
from gazebias.experiments.check.findings import Finding, Grade
from gazebias.experiments.check.task_checks import LiveRig, TaskCheck
from gazebias.experiments.engine.gaze_check import DOT_DEG
from gazebias.experiments.engine.steps import (
    Inputs,
    Interrupted,
    Steps,
    prepare_and_show,
    wait_until,
)
from gazebias.experiments.saccade.in_flight import (
    Floats,
    RigSpeed,
    decide,
    in_flight_share,
    shortest_spacing_deg,
    typical_spare_ms,
    what_would_raise,
)
from gazebias.hardware.tracker import Tracker
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.scene import Disc, Phase, Placed, Scene

NAME = "in flight"
# The dot goes from the centre in each of the task's six directions and back, this many times.
ROUNDS = 2
# How long it stays is drawn from this range, so that the eye cannot leave early.
STAY_MS = (700, 1000)
# Gaze is read from this long before a jump, until this long after it.
BEFORE_JUMP_MS, AFTER_JUMP_MS = 150, 600
# A saccade counts if it covers this share of the jump or more. The task aborts the rest.
LEAST_COVERED_SHARE = 0.6
# Where the eye landed is the median of gaze over this long.
LANDED_SPAN_MS = 30
LEAST_SACCADES = 10
# A slower tracker has too few samples in a saccade to show when it ends.
LEAST_RATE_HZ = 250
# The delay in rig.yaml is reported as wrong if it is further than this from the measured one.
DELAY_TOLERANCE_MS = 1.0


class Jump(NamedTuple):
    """One move of the dot. Its step is x + iy in degrees, with y downward as on the screen."""

    time_ms: float
    step_deg: complex


class Saccades(NamedTuple):
    """The spare time of each saccade that a prediction rests on, and whose they are, in words."""

    spare_ms: Floats
    whose: str


def check_in_flight(study: Study, rig: Rig, live: LiveRig | None) -> Finding:
    """Predict the share of changes in flight, and say what would raise it."""
    stated = RigSpeed.as_stated(rig)
    speed = stated._replace(link_delay_ms=live.link_delay_ms) if live else stated
    saccades = _saccades(study, speed.sample_rate_hz, live)
    share = in_flight_share(saccades.spare_ms, speed)
    sentences = [
        f"About {share:.0%} of the saccade task's display changes should come before the eye "
        f"lands, with {speed.in_words()}. That rests on {saccades.whose}.",
        what_would_raise(study, saccades.spare_ms, speed),
    ]
    if abs(speed.link_delay_ms - stated.link_delay_ms) > DELAY_TOLERANCE_MS:
        sentences.append(f"Set tracker.delay_ms to {speed.link_delay_ms:.1f} in rig.yaml.")
    if share < rig.min_in_flight_share:
        grade = Grade.FAIL
        sentences.append("Until then, take saccade out of tasks in study.yaml.")
    # Beyond this limit, a session's quality page has a caution.
    elif 1 - share > LATE_CHANGES_SHARE.caution:
        grade = Grade.WARN
    else:
        # The best case can show that a rig is too slow, but not that it is fast enough.
        grade = Grade.PASS if live else Grade.UNKNOWN
    return Finding(NAME, grade, " ".join(filter(None, sentences)))


IN_FLIGHT_CHECK = TaskCheck(NAME, check_in_flight)


def _saccades(study: Study, sample_rate_hz: float, live: LiveRig | None) -> Saccades:
    """Measure the operator's saccades. If that cannot be done, take typical ones and say why."""
    if live is None:
        reason = "no tracker was measured. Its figures are rig.yaml's, or else the best case"
    elif sample_rate_hz < LEAST_RATE_HZ:
        reason = f"a tracker under {LEAST_RATE_HZ} Hz cannot time a landing"
    else:
        reason = "nobody followed the dot"
        if live.context:
            with contextlib.suppress(Interrupted):
                spare_ms = _operators_spare_ms(live.context, live.tracker)
                if len(spare_ms) >= LEAST_SACCADES:
                    return Saccades(spare_ms, f"{len(spare_ms)} of your saccades")
                reason = f"only {len(spare_ms)} of yours could be timed"
    whose = f"typical saccades without noise, as {reason}"
    return Saccades(typical_spare_ms(study, sample_rate_hz), whose)


def _operators_spare_ms(context: CheckContext, tracker: Tracker) -> Floats:
    key = context.study.keys.go_on
    words = f"Follow the dot with your eyes as it jumps.\n\nPress {key.upper()} to begin."
    context.ask([key], context.text(words))
    tracker.preview("Follow the dot", ())
    tracker.start_recording(4)
    run = context.new_run(tracker)
    try:
        jumps = context.play(_jump_about(context, run.inputs), run)
    finally:
        run.use_tracker(lambda tracker: tracker.stop_recording({"kind": "in_flight_check"}))
    px_per_deg = context.screen.px_per_deg
    spares_ms = [spare_ms(context.study, run.inputs.samples, jump, px_per_deg) for jump in jumps]
    return np.array([time_ms for time_ms in spares_ms if time_ms is not None])


def _jump_about(context: CheckContext, inputs: Inputs) -> Steps[list[Jump]]:
    """Show the dot at the centre and around it in turn, and return its jumps."""
    rng = random_stream(context.study.seed, "in flight check")
    spacing_deg, size_px = shortest_spacing_deg(context.study), context.screen.whole_px(DOT_DEG)
    places_deg = [0j]
    for sixth in rng.permutation(6 * ROUNDS):
        places_deg += [cmath.rect(spacing_deg, sixth * math.tau / 6), 0j]
    jumps = []
    for index, place_deg in enumerate(places_deg):
        place_px = complex(*context.screen.centre) + place_deg * context.screen.px_per_deg
        dot = Placed(Disc(size_px, size_px), Point(place_px.real, place_px.imag))
        shown_ms = yield from prepare_and_show(Scene(Phase.TARGET, (dot,)))
        if index > 0:
            jumps.append(Jump(shown_ms, place_deg - places_deg[index - 1]))
        yield from wait_until(inputs, shown_ms + rng.uniform(*STAY_MS))
    return jumps


def spare_ms(study: Study, samples: Samples, jump: Jump, px_per_deg: float) -> float | None:
    """Return the time from the trigger's decision to the landing, for the saccade after a jump.

    It is None if there was no clean saccade to the dot. It is 0 or less if the trigger fired only
    once the eye had arrived.
    """
    period_ms = [jump.time_ms - BEFORE_JUMP_MS, jump.time_ms + AFTER_JUMP_MS]
    samples = samples[slice(*samples["time_ms"].searchsorted(period_ms))]
    time_ms = np.ascontiguousarray(samples["time_ms"])
    gaze_deg = (samples["x_px"].astype(float) + 1j * samples["y_px"]) / px_per_deg
    start_deg = _median(gaze_deg[time_ms < jump.time_ms])
    gaze_deg = gaze_deg - start_deg
    fired = decide(study.trigger, time_ms, gaze_deg, jump.step_deg)
    if fired is None:
        return None
    landed_ms = landing_ms(time_ms, gaze_deg, fired.onset_ms, jump.step_deg)
    if landed_ms is None:
        return None
    landed_deg = _median(gaze_deg[(time_ms >= landed_ms) & (time_ms < landed_ms + LANDED_SPAN_MS)])
    covered_share = (landed_deg / jump.step_deg).real
    return landed_ms - fired.decided_ms if covered_share >= LEAST_COVERED_SHARE else None


def _median(gaze_deg: NDArray[np.complex128]) -> complex:
    """Return the median of x and of y over the valid samples, or NaN if there are none."""
    valid = gaze_deg[np.isfinite(gaze_deg)]
    if not len(valid):
        return complex(math.nan, math.nan)
    return complex(np.median(valid.real), np.median(valid.imag))

"""The steps of the saccade task that follow the eye: hold still, set off, and come to rest.

At each fixation the participant must keep looking at one patch until it disappears, which is the
*cue*. They must then make a saccade to one of two *targets* in time, and land there. The *trigger*
(experiments/trigger.py) names the target while the eye is still in flight. A step raises `Aborted`,
with the reason, when the eye does anything else. trial.py strings the steps together.

A *lapse* is a stretch in which gaze is lost, or outside its window, for longer than is tolerated.
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.experiments.engine.gaze_steps import LAPSE_TOLERANCE_MS, LINK_PATIENCE_MS, GazeWindow
from gazebias.experiments.engine.steps import Inputs, Steps, Wait
from gazebias.experiments.trigger import SaccadeTrigger, Trigger
from gazebias.sessions.saccade.trigger_settings import TriggerSettings
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Point

# A saccade that starts at the deadline needs this long to be recognised.
RECOGNITION_MS = 30
# How long a small movement within a fixation is taken to last.
MICROSACCADE_MS = 20
# The eye is at rest when it is slower than this, measured over this span.
REST_SPEED_DEG_S = 30
SPEED_SPAN_MS = 4


class Reason(StrEnum):
    """Why a trial was aborted. These words are stored, and each has a hint for the participant."""

    BLINK = "blink"
    EARLY_SACCADE = "early_saccade"  # to a target, before the cue
    BROKE_FIXATION = "broke_fixation"  # gaze left for somewhere else
    LATE_SACCADE = "late_saccade"
    MISSED_LANDING = "missed_landing"  # the eye came to rest on neither target
    CONTRADICTED_TRIGGER = "contradicted_trigger"  # it came to rest on the target not predicted
    NO_ANSWER = "no_answer"


class Aborted(Exception):
    """The participant did not do as the trial requires."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class SaccadeWatch:
    """Feeds a trigger each sample of one fixation, once.

    Before the cue, a trigger alone aborts nothing: it also fires for microsaccades. It is replaced
    by a fresh one, and the gaze window decides whether the eye has really left.
    """

    def __init__(
        self,
        settings: TriggerSettings,
        window: GazeWindow,
        targets: Sequence[GazeWindow],
        px_per_deg: float,
        from_ms: float,
    ) -> None:
        self._settings, self._px_per_deg = settings, px_per_deg
        self._fixation_deg = self._in_degrees(window.centre)
        self.targets = targets
        # A movement that starts before this time is the rest of one that began before the cue.
        self.quiet_from_ms = -math.inf
        self._restart(from_ms)

    def saccade(self, inputs: Inputs, cue_ms: float = math.inf) -> Trigger | None:
        """Return the first movement that was recognised at or after the cue, if there is one."""
        while True:
            new = inputs.samples_from(self._from_ms)[self._fed :]
            self._fed += len(new)
            x_deg = new["x_px"].astype(float) / self._px_per_deg
            y_deg = new["y_px"].astype(float) / self._px_per_deg
            movement = self._trigger.feed(new["time_ms"], x_deg, y_deg)
            if movement is None or movement.decided_ms >= cue_ms:
                return movement
            self.quiet_from_ms = movement.decided_ms + MICROSACCADE_MS
            # A new trigger must settle first, which it is to have done when the movement ends.
            self._restart(self.quiet_from_ms - self._settings.settle_ms)

    def _restart(self, from_ms: float) -> None:
        targets_deg = [self._in_degrees(target.centre) for target in self.targets]
        self._trigger = SaccadeTrigger(self._settings, self._fixation_deg, targets_deg)
        self._from_ms = from_ms
        # How many samples since then the trigger has been given.
        self._fed = 0

    def _in_degrees(self, point: Point) -> tuple[float, float]:
        return point.x_px / self._px_per_deg, point.y_px / self._px_per_deg


def keep_fixating(
    inputs: Inputs,
    window: GazeWindow,
    from_ms: float,
    due_ms: float,
    watch: SaccadeWatch | None = None,
) -> Steps[None]:
    """Abort if gaze leaves the window before it is time to ask for the change due at `due_ms`."""
    while True:
        samples = inputs.samples_from(from_ms)
        lapse_ms = _first_lapse_ms(samples, window.holds(samples), from_ms)
        if lapse_ms < math.inf:
            reason = yield from _why_gaze_left(inputs, lapse_ms, watch.targets if watch else ())
            raise Aborted(reason)
        if watch:
            # Feeding the trigger as samples come leaves it no backlog at the cue.
            watch.saccade(inputs)
        if inputs.now_ms >= due_ms - inputs.lead_ms:
            return
        yield Wait(due_ms - inputs.lead_ms)


def _why_gaze_left(inputs: Inputs, lapse_ms: float, targets: Sequence[GazeWindow]) -> Steps[Reason]:
    """Tell a blink, an early saccade and a broken fixation apart.

    A closing lid drags gaze away before it is lost, so the reason shows only a moment later.
    """
    end_ms = lapse_ms + RECOGNITION_MS
    while not _has_passed(inputs, end_ms):
        yield Wait(inputs.now_ms + LAPSE_TOLERANCE_MS)
    samples = inputs.samples_from(lapse_ms - LAPSE_TOLERANCE_MS)
    samples = samples[samples["time_ms"] <= end_ms]
    was_lost_before = _was_lost(samples, lapse_ms - LAPSE_TOLERANCE_MS, lapse_ms)
    if was_lost_before or _was_lost(samples, lapse_ms, end_ms):
        return Reason.BLINK
    reached_target = any(target.holds(samples).any() for target in targets)
    return Reason.EARLY_SACCADE if reached_target else Reason.BROKE_FIXATION


def await_saccade(
    inputs: Inputs, watch: SaccadeWatch, window: GazeWindow, cue_ms: float, deadline_ms: float
) -> Steps[Trigger]:
    """Return the saccade as soon as a sample shows where the eye is going.

    It must begin after the cue, and within `deadline_ms` of it.
    """
    last_chance_ms = cue_ms + deadline_ms + RECOGNITION_MS
    while True:
        saccade = watch.saccade(inputs, cue_ms)
        samples = inputs.samples_from(cue_ms)
        blink_ms = _first_lapse_ms(samples, np.isfinite(samples["x_px"]), cue_ms)
        if saccade and saccade.decided_ms <= min(blink_ms, last_chance_ms):
            if saccade.onset_ms < max(cue_ms, watch.quiet_from_ms):
                raise Aborted(Reason.EARLY_SACCADE)
            if saccade.onset_ms > cue_ms + deadline_ms:
                raise Aborted(Reason.LATE_SACCADE)
            return saccade
        if blink_ms <= last_chance_ms:
            raise Aborted(Reason.BLINK)
        if _has_passed(inputs, last_chance_ms):
            in_time = samples[samples["time_ms"] <= cue_ms + deadline_ms]
            left_ms = _first_lapse_ms(in_time, window.holds(in_time), cue_ms)
            raise Aborted(Reason.MISSED_LANDING if left_ms < math.inf else Reason.LATE_SACCADE)
        yield Wait(last_chance_ms + LINK_PATIENCE_MS, eager=True)


class Rest(NamedTuple):
    """When the eye came to rest after a saccade, once its wobble had died down."""

    stopped_ms: float  # when the eye first slowed down, wherever it was
    settled_ms: float  # when it was first slow inside its target's window


def await_rest(
    inputs: Inputs,
    saccade: Trigger,
    targets: tuple[GazeWindow, GazeWindow],
    deadline_ms: float,
    px_per_deg: float,
) -> Steps[Rest]:
    """Wait until the eye rests on the target that the trigger named.

    That must happen within `deadline_ms` of the trigger's decision, and without a blink.
    """
    last_chance_ms = saccade.decided_ms + deadline_ms
    while True:
        samples = inputs.samples_from(saccade.decided_ms)
        samples = samples[samples["time_ms"] <= last_chance_ms]
        slow, slow_ms = _slow_spans(samples, px_per_deg)
        on_target = targets[saccade.target].holds(slow)
        on_other = targets[1 - saccade.target].holds(slow)
        if (on_target | on_other).any():
            first = int(np.argmax(on_target | on_other))
            if on_other[first]:
                raise Aborted(Reason.CONTRADICTED_TRIGGER)
            before = samples[samples["time_ms"] <= slow["time_ms"][first]]
            if _first_lapse_ms(before, np.isfinite(before["x_px"]), saccade.decided_ms) < math.inf:
                raise Aborted(Reason.BLINK)
            return Rest(float(slow_ms[0]), float(slow_ms[first]))
        if _has_passed(inputs, last_chance_ms):
            was_lost = _was_lost(samples, saccade.decided_ms, last_chance_ms)
            raise Aborted(Reason.BLINK if was_lost else Reason.MISSED_LANDING)
        yield Wait(inputs.now_ms + LAPSE_TOLERANCE_MS)


def _first_lapse_ms(samples: Samples, good: NDArray[np.bool_], from_ms: float) -> float:
    """Return the time of the first sample that comes too long after a good one, or infinity.

    `good` has an item for each sample. Gaze counts as good at `from_ms`.
    """
    times_ms = samples["time_ms"]
    # Item i is the time of the last good sample before sample i.
    last_good_ms = np.maximum.accumulate(np.append(from_ms, np.where(good, times_ms, from_ms)))
    lapsed = times_ms - last_good_ms[:-1] > LAPSE_TOLERANCE_MS
    return float(times_ms[lapsed.argmax()]) if lapsed.any() else math.inf


def _was_lost(samples: Samples, from_ms: float, until_ms: float) -> bool:
    """Say whether any sample in the period was lost, or none came at all."""
    x_px = samples["x_px"][(samples["time_ms"] >= from_ms) & (samples["time_ms"] < until_ms)]
    return not len(x_px) or bool(np.isnan(x_px).any())


def _has_passed(inputs: Inputs, time_ms: float) -> bool:
    """Say whether every sample up to this time has come, or is not going to."""
    newest_ms = inputs.samples["time_ms"][-1] if len(inputs.samples) else -math.inf
    return newest_ms >= time_ms or inputs.now_ms >= time_ms + LINK_PATIENCE_MS


class _SlowSpans(NamedTuple):
    """Spans of a few ms in which the eye was at rest, in order of time."""

    last_samples: Samples
    middles_ms: NDArray[np.float64]


def _slow_spans(samples: Samples, px_per_deg: float) -> _SlowSpans:
    """Find where distance over time, across SPEED_SPAN_MS, is under REST_SPEED_DEG_S."""
    times_ms = samples["time_ms"]
    # The slack keeps rounding in the clock offset from lengthening a span by a sample.
    starts = times_ms.searchsorted(times_ms - SPEED_SPAN_MS + 0.01, side="right") - 1
    # Each sample ends a span that begins at its item of `starts`. The first few have none.
    ends, begins = samples[starts >= 0], samples[starts[starts >= 0]]
    travel_px = np.hypot(ends["x_px"] - begins["x_px"], ends["y_px"] - begins["y_px"])
    span_ms = ends["time_ms"] - begins["time_ms"]
    slow = travel_px / px_per_deg * 1000 < REST_SPEED_DEG_S * span_ms
    return _SlowSpans(ends[slow], (ends["time_ms"] - span_ms / 2)[slow])

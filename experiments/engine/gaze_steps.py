"""Steps that wait on the eye."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.experiments.engine.steps import Inputs, NoFixation, Steps, Wait
from gazebias.experiments.trigger import SaccadeTrigger, Trigger
from gazebias.sessions.settings.trigger import TriggerSettings
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Point

# Gaze may be lost or outside its window this long, as in a dropout or the wobble after a landing.
LAPSE_TOLERANCE_MS = 20
# How long past a deadline to wait for the samples from before it.
LINK_PATIENCE_MS = 50
# A saccade that starts at the deadline needs this long to be recognised.
RECOGNITION_MS = 30
MICROSACCADE_MS = 20
REST_SPEED_DEG_S = 30
SPEED_SPAN_MS = 4


class Reason(StrEnum):
    BLINK = "blink"
    EARLY_SACCADE = "early_saccade"
    BROKE_FIXATION = "broke_fixation"
    LATE_SACCADE = "late_saccade"
    MISSED_LANDING = "missed_landing"
    CONTRADICTED_TRIGGER = "contradicted_trigger"
    NO_ANSWER = "no_answer"


class Aborted(Exception):
    """The participant did not do as the trial requires."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class GazeWindow(NamedTuple):
    centre: Point
    radius_px: float

    def holds(self, samples: Samples) -> NDArray[np.bool_]:
        """False for a lost sample."""
        x_px, y_px = self.centre
        return np.hypot(samples["x_px"] - x_px, samples["y_px"] - y_px) <= self.radius_px


class SaccadeWatch:
    """Feeds a trigger each sample of one fixation, once.

    Before the cue, a trigger alone aborts nothing: it also fires for microsaccades. It is replaced
    by a fresh one, and the gaze window decides whether the eye has really left.
    """

    def __init__(
        self,
        settings: TriggerSettings,
        windows: Sequence[GazeWindow],
        px_per_deg: float,
        from_ms: float,
    ) -> None:
        """`windows` are the fixated one, then the targets."""
        self._settings, self._px_per_deg = settings, px_per_deg
        self._points_deg = [
            (w.centre.x_px / px_per_deg, w.centre.y_px / px_per_deg) for w in windows
        ]
        self.targets = windows[1:]
        # A movement that starts before this time is the rest of one that began before the cue.
        self.quiet_from_ms = -math.inf
        self._restart(from_ms)

    def saccade(self, inputs: Inputs, cue_ms: float = math.inf) -> Trigger | None:
        """The first movement that was recognised at or after the cue."""
        while True:
            new = inputs.samples_from(self._from_ms)[self._fed :]
            self._fed += len(new)
            x_deg, y_deg = (new[axis].astype(float) / self._px_per_deg for axis in ("x_px", "y_px"))
            found = self._trigger.feed(new["time_ms"], x_deg, y_deg)
            if found is None or found.decided_ms >= cue_ms:
                return found
            self.quiet_from_ms = found.decided_ms + MICROSACCADE_MS
            self._restart(self.quiet_from_ms - self._settings.settle_ms)

    def _restart(self, from_ms: float) -> None:
        fixation_deg, *targets_deg = self._points_deg
        self._trigger = SaccadeTrigger(self._settings, fixation_deg, targets_deg)
        self._from_ms, self._fed = from_ms, 0


def await_fixation(
    inputs: Inputs, window: GazeWindow, from_ms: float, hold_ms: float, timeout_ms: float
) -> Steps[None]:
    """Return once gaze has stayed in the window for `hold_ms`. A lapse starts the count again."""
    give_up_ms = from_ms + timeout_ms
    while True:
        samples = inputs.samples_from(from_ms)
        inside_ms = samples["time_ms"][window.holds(samples) & (samples["time_ms"] <= give_up_ms)]
        earliest_ms = inputs.now_ms + hold_ms - LINK_PATIENCE_MS
        if len(inside_ms):
            restarts = np.diff(inside_ms, prepend=-np.inf) > LAPSE_TOLERANCE_MS
            held_from_ms = np.maximum.accumulate(np.where(restarts, inside_ms, -np.inf))
            if (inside_ms - held_from_ms >= hold_ms).any():
                return
            from_ms = float(held_from_ms[-1])
            if samples["time_ms"][-1] - inside_ms[-1] <= LAPSE_TOLERANCE_MS:
                earliest_ms = from_ms + hold_ms
        if inputs.now_ms >= give_up_ms + LINK_PATIENCE_MS:
            raise NoFixation
        yield Wait(min(max(earliest_ms, inputs.now_ms + 1), give_up_ms + LINK_PATIENCE_MS))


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
            raise Aborted(
                (yield from _why_gaze_left(inputs, lapse_ms, watch.targets if watch else ()))
            )
        if watch:
            watch.saccade(inputs)
        if inputs.now_ms >= due_ms - inputs.lead_ms:
            return
        yield Wait(due_ms - inputs.lead_ms)


def _why_gaze_left(inputs: Inputs, lapse_ms: float, targets: Sequence[GazeWindow]) -> Steps[Reason]:
    """A closing lid drags gaze away before it is lost, so the reason shows a moment later."""
    end_ms = lapse_ms + RECOGNITION_MS
    while not _has_passed(inputs, end_ms):
        yield Wait(inputs.now_ms + LAPSE_TOLERANCE_MS)
    samples = inputs.samples_from(lapse_ms - LAPSE_TOLERANCE_MS)
    samples = samples[samples["time_ms"] <= end_ms]
    if _was_lost(samples, lapse_ms - LAPSE_TOLERANCE_MS, lapse_ms) or _was_lost(
        samples, lapse_ms, end_ms
    ):
        return Reason.BLINK
    reached_target = any(target.holds(samples).any() for target in targets)
    return Reason.EARLY_SACCADE if reached_target else Reason.BROKE_FIXATION


def await_saccade(
    inputs: Inputs, watch: SaccadeWatch, window: GazeWindow, cue_ms: float, deadline_ms: float
) -> Steps[Trigger]:
    """Return within a poll of the sample that shows where the eye is going."""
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
    """The eye's coming to rest after a saccade, which takes its wobble in."""

    stopped_ms: float  # when the eye first slowed down, wherever it was
    settled_ms: float  # when it was first slow inside its target's window


def await_rest(
    inputs: Inputs,
    saccade: Trigger,
    targets: tuple[GazeWindow, GazeWindow],
    deadline_ms: float,
    px_per_deg: float,
) -> Steps[Rest]:
    last_chance_ms = saccade.decided_ms + deadline_ms
    while True:
        samples = inputs.samples_from(saccade.decided_ms)
        samples = samples[samples["time_ms"] <= last_chance_ms]
        slow, slow_ms = _slow_samples(samples, px_per_deg)
        on_target, on_other = (targets[saccade.target ^ other].holds(slow) for other in (0, 1))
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
    """The first sample that comes too long after the last good one, or infinity."""
    times_ms = samples["time_ms"]
    last_good_ms = np.maximum.accumulate(np.append(from_ms, np.where(good, times_ms, from_ms)))
    lapsed = times_ms - last_good_ms[:-1] > LAPSE_TOLERANCE_MS
    return float(times_ms[lapsed.argmax()]) if lapsed.any() else math.inf


def _was_lost(samples: Samples, from_ms: float, until_ms: float) -> bool:
    x_px = samples["x_px"][(samples["time_ms"] >= from_ms) & (samples["time_ms"] < until_ms)]
    return not len(x_px) or bool(np.isnan(x_px).any())


def _has_passed(inputs: Inputs, time_ms: float) -> bool:
    """Every sample up to this time has come, or is not going to."""
    newest_ms = inputs.samples["time_ms"][-1] if len(inputs.samples) else -math.inf
    return newest_ms >= time_ms or inputs.now_ms >= time_ms + LINK_PATIENCE_MS


def _slow_samples(samples: Samples, px_per_deg: float) -> tuple[Samples, NDArray[np.float64]]:
    """The samples that end a slow span of a few milliseconds, and the middle of each span."""
    times_ms = samples["time_ms"]
    # The slack keeps rounding in the clock offset from lengthening a span by a sample.
    starts = times_ms.searchsorted(times_ms - SPEED_SPAN_MS + 0.01, side="right") - 1
    ends, begins = samples[starts >= 0], samples[starts[starts >= 0]]
    travel_px = np.hypot(ends["x_px"] - begins["x_px"], ends["y_px"] - begins["y_px"])
    span_ms = ends["time_ms"] - begins["time_ms"]
    slow = travel_px / px_per_deg * 1000 < REST_SPEED_DEG_S * span_ms
    return ends[slow], (ends["time_ms"] - span_ms / 2)[slow]

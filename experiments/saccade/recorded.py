"""Replay a saccade trial that was decided by the trigger of release 0.1.

A replay feeds a trial's stored gaze through the task again, and expects the same result. The
*trigger*, which names a saccade's target in flight, has changed since 0.1, and could decide those
trials differently. So for them its decisions are read from the record, and all else is worked out
again.
"""

import math

import numpy as np

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.steps import Inputs
from gazebias.experiments.saccade.eye_steps import Reason, SaccadeWatch
from gazebias.experiments.saccade.trial import SaccadeTrial, View
from gazebias.experiments.trigger import INTERVAL_MS, Trigger
from gazebias.sessions.storage.records import Episode
from gazebias.stimuli.scene import Phase

# A saccade that was refused left no times, only the side of its deadline on which it began.
REFUSED_ONSET_MS = {Reason.EARLY_SACCADE: -math.inf, Reason.LATE_SACCADE: math.inf}


def recorded_trial(episode: Episode) -> "EarlierTriggerTrial | None":
    """Return the script that replays this episode, or None if today's trigger decided it."""
    if episode.kind == "saccade" and episode.plan.get("trigger_interval_ms") != INTERVAL_MS:
        return EarlierTriggerTrial(**episode.plan, recorded=episode)
    return None


class EarlierTriggerTrial(SaccadeTrial):
    """A trial whose saccades are those that its stored episode says."""

    recorded: Episode

    def _watch(self, context: Context, view: View, from_ms: float, number: int, /) -> SaccadeWatch:
        return _RecordedWatch(context, view, from_ms, self.recorded, number)


class _RecordedWatch(SaccadeWatch):
    """Reports the stored saccade with this number, from 1, instead of running a trigger."""

    def __init__(
        self, context: Context, view: View, from_ms: float, episode: Episode, number: int
    ) -> None:
        settings, px_per_deg = context.study.trigger, context.screen.px_per_deg
        super().__init__(settings, view.window, view.targets, px_per_deg, from_ms)
        self._episode, self._number = episode, number

    def saccade(self, inputs: Inputs, cue_ms: float = math.inf) -> Trigger | None:
        result = self._episode.result or {}
        if f"trigger_ms_{self._number}" not in result:
            onset_ms = REFUSED_ONSET_MS.get(result.get("abort_reason", ""))
            return None if onset_ms is None else Trigger(onset_ms, cue_ms, target=0)
        if not len(inputs.samples):
            return None
        return Trigger(
            onset_ms=_nearest_sample_ms(inputs, result[f"onset_ms_{self._number}"]),
            decided_ms=_nearest_sample_ms(inputs, result[f"trigger_ms_{self._number}"]),
            target=self._target(),
        )

    def _target(self) -> int:
        """Find the target at which the display after this saccade drew its fixated patch."""
        views = [flip for flip in self._episode.flips if flip.phase == Phase.PATCHES]
        fixated = views[self._number].drawn[0]
        place = fixated.x_px, fixated.y_px
        return int(np.argmin([math.dist(target.centre, place) for target in self.targets]))


def _nearest_sample_ms(inputs: Inputs, rounded_ms: float) -> float:
    """Recover the exact time of a sample, which the record holds rounded."""
    times_ms = inputs.samples["time_ms"]
    return float(times_ms[np.abs(times_ms - rounded_ms).argmin()])

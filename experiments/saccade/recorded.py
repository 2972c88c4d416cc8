"""Replay a trial that an earlier trigger decided, by taking its decisions from the record."""

import math

import numpy as np

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.gaze_steps import Reason, SaccadeWatch
from gazebias.experiments.engine.steps import Inputs
from gazebias.experiments.saccade.trial import SaccadeTrial, View
from gazebias.experiments.trigger import INTERVAL_MS, Trigger
from gazebias.sessions.storage.records import Episode
from gazebias.stimuli.scene import Phase

# A saccade that was refused left no times, only the side of its deadline on which it began.
REFUSED_ONSET_MS = {Reason.EARLY_SACCADE: -math.inf, Reason.LATE_SACCADE: math.inf}


def recorded_trial(episode: Episode) -> "RecordedTrial | None":
    """None unless today's trigger could decide this episode's saccades differently."""
    if episode.kind == "saccade" and episode.plan.get("trigger_interval_ms") != INTERVAL_MS:
        return RecordedTrial(**episode.plan, recorded=episode)
    return None


class RecordedTrial(SaccadeTrial):
    """All but the trigger's decisions is worked out again."""

    recorded: Episode

    def _watch(self, context: Context, view: View, from_ms: float, number: int, /) -> SaccadeWatch:
        windows = (view.window, *view.targets)
        watch = _RecordedWatch(context.study.trigger, windows, context.screen.px_per_deg, from_ms)
        watch.episode, watch.number = self.recorded, number
        return watch


class _RecordedWatch(SaccadeWatch):
    episode: Episode
    number: int

    def saccade(self, inputs: Inputs, cue_ms: float = math.inf) -> Trigger | None:
        result, times_ms = self.episode.result or {}, inputs.samples["time_ms"]
        if f"trigger_ms_{self.number}" not in result:
            onset_ms = REFUSED_ONSET_MS.get(result.get("abort_reason", ""))
            return None if onset_ms is None else Trigger(onset_ms, cue_ms, 0)
        if not len(times_ms):
            return None
        # The record rounds what were the times of samples.
        onset_ms, decided_ms = (
            float(times_ms[np.abs(times_ms - result[f"{name}_ms_{self.number}"]).argmin()])
            for name in ("onset", "trigger")
        )
        views = [flip for flip in self.episode.flips if flip.phase == Phase.PATCHES]
        fixated = views[self.number].drawn[0]
        misses_px = [math.dist(each.centre, (fixated.x_px, fixated.y_px)) for each in self.targets]
        return Trigger(onset_ms, decided_ms, misses_px.index(min(misses_px)))

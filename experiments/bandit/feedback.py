"""The feedback period of a bandit trial, in which the outcomes of the two symbols can be seen.

An outcome is a coloured box around its symbol. A study shows them in one of three ways: throughout
the period, for a set time each, or only while they are looked at. In the last two, a neutral
*cover* stands in for a box that is not in view. `BanditTrial` chooses the way, and ends the period.

Outcomes can be shown only once, so no step here may be interrupted.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazebias.analysis.gaze.areas import in_rectangle
from gazebias.experiments.bandit.scenes import SIDES, Outcomes
from gazebias.experiments.engine.gaze_steps import LAPSE_TOLERANCE_MS, LINK_PATIENCE_MS
from gazebias.experiments.engine.steps import Facts, Inputs, Show, Steps, Wait, show_at
from gazebias.sessions.bandit.settings import Side
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.scene import Phase


class Turn(NamedTuple):
    """One side's turn at being in view."""

    side: Side
    duration_ms: float


@dataclass(frozen=True)
class FeedbackPeriod:
    """One trial's feedback. Each `show_` method returns the time at which the period is to end."""

    inputs: Inputs
    outcomes: Outcomes
    chosen: Side
    rewards: tuple[int, int]  # left and right; 1 for the better outcome and 0 for the worse
    sides: Collection[Side]  # those whose outcome may be shown in this trial
    duration_ms: float

    def show_throughout(self) -> Steps[float]:
        """Show the outcomes for the whole period, as the paper did."""
        onset_ms = yield Show(self.outcomes.scene(self.sides), facts=self._facts(self.sides))
        return onset_ms + self.duration_ms

    def show_in_turn(self, first: Turn, second: Turn) -> Steps[float]:
        """Show each outcome for its own time.

        A side without feedback keeps its turn, so that the timing is the same in every trial.
        """
        onset_ms = yield self._uncover([first.side], Phase.OUTCOMES)
        change_ms = onset_ms + first.duration_ms
        yield from self._uncover_at([second.side], change_ms)
        if first.duration_ms + second.duration_ms < self.duration_ms:
            yield from self._uncover_at([], change_ms + second.duration_ms)
        return onset_ms + self.duration_ms

    def show_where_gaze_is(self) -> Steps[float]:
        """Show an outcome from the first sample inside its box until the first one outside."""
        inputs = self.inputs
        onset_ms = yield self._uncover([], Phase.OUTCOMES)
        end_ms = onset_ms + self.duration_ms
        in_view: list[Side] = []
        while True:
            samples = inputs.samples_from(onset_ms)
            # A later change could hold up the period's end.
            in_time = samples[: samples["time_ms"].searchsorted(end_ms - LINK_PATIENCE_MS)]
            looked_at = self._looked_at(in_time)
            if looked_at != in_view:
                in_view = looked_at
                yield self._uncover(in_view, Phase.REVEAL)
            if inputs.now_ms >= end_ms - inputs.lead_ms:
                return end_ms
            yield Wait(end_ms - inputs.lead_ms, eager=True, may_interrupt=False)

    def _uncover(self, sides: Collection[Side], phase: Phase) -> Show:
        """Make the command that shows the outcomes of these sides, and covers any other."""
        in_view = [side for side in sides if side in self.sides]
        return Show(self.outcomes.scene(in_view, self.sides, phase), facts=self._facts(in_view))

    def _uncover_at(self, sides: Collection[Side], due_ms: float) -> Steps[float]:
        show = self._uncover(sides, Phase.REVEAL)
        return show_at(self.inputs, show.scene, due_ms, may_interrupt=False, facts=show.facts)

    def _facts(self, in_view: Collection[Side]) -> Facts:
        """Say which side was chosen, and give each side's reward, or None if it is not in view."""
        facts: dict[str, str | int | None] = {"choice": self.chosen}
        for side, reward in zip(SIDES, self.rewards, strict=True):
            facts[f"{side}_reward"] = reward if side in in_view else None
        return facts

    def _looked_at(self, samples: Samples) -> list[Side]:
        """Find the box that holds the newest valid sample. After a longer loss, there is none."""
        if not len(samples):
            return []
        times_ms = samples["time_ms"]
        recent = samples[times_ms.searchsorted(times_ms[-1] - LAPSE_TOLERANCE_MS) :]
        newest = recent[np.isfinite(recent["x_px"])][-1:]
        inside = {
            label
            for label, area in self.outcomes.areas
            if in_rectangle(newest["x_px"], newest["y_px"], area).any()
        }
        return [side for side in self.sides if side in inside]

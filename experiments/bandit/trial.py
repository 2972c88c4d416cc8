"""One bandit trial: choose, fixate, see both outcomes."""

from collections.abc import Sequence
from typing import Any

from gazebias.analysis.study.feedback_gaze import feedback_gaze
from gazebias.experiments.bandit import scenes
from gazebias.experiments.engine.gaze_steps import LINK_PATIENCE_MS, await_fixation
from gazebias.experiments.engine.stage import Script, Stage, square_around
from gazebias.experiments.engine.steps import (
    Inputs,
    Prepare,
    Save,
    Show,
    Steps,
    await_any_of,
    looks_of,
    refuse_if_typed,
    show_at,
    wait_until,
)
from gazebias.sessions.storage.records import BanditPlan, Choice, Flip, Side
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.scene import BLANK, Phase


class BanditTrial(BanditPlan, Script):
    kind = "bandit"

    # The side and reaction time of a choice that was made before a pause, and still stands.
    earlier_choice: tuple[Side, float] | None = None
    # False when the operator has waived the fixation for this trial.
    gaze_gated: bool = True

    def steps(self, stage: Stage, inputs: Inputs) -> Steps[dict[str, Any]]:
        bandit, keys = stage.study.bandit, stage.study.keys
        symbols = scenes.choice_scene(stage, self.symbols)
        circle = scenes.hold_scene(stage, symbols, self.earlier_choice and self.earlier_choice[0])
        outcomes = scenes.outcome_scene(stage, symbols, self.rewards)
        yield Prepare(looks_of(circle, outcomes))
        blank_ms = yield Show(BLANK)

        if self.earlier_choice:
            side, rt_ms = self.earlier_choice
        else:
            shown_ms = yield from show_at(inputs, symbols, blank_ms + bandit.between_trials_ms)
            press = yield from await_any_of(inputs, (keys.left, keys.right), shown_ms)
            refuse_if_typed(press, inputs)
            side = "left" if press.name == keys.left else "right"
            rt_ms = round(press.time_ms - shown_ms, 1)
        yield Save(Choice(trial=self.trial, side=side, rt_ms=rt_ms))

        circle_ms = yield Show(circle)
        if self.gaze_gated:
            window = scenes.fixation_window(stage)
            yield from await_fixation(
                inputs, window, circle_ms, bandit.fixation_hold_ms, bandit.fixation_timeout_ms
            )
        else:
            yield from wait_until(inputs, circle_ms + bandit.fixation_hold_ms)

        # Outcomes can be shown only once, so nothing may cut them short.
        outcomes_ms = yield Show(outcomes)
        end_ms = outcomes_ms + bandit.feedback_ms
        yield from show_at(inputs, BLANK, end_ms, may_interrupt=False)
        yield from wait_until(inputs, end_ms + LINK_PATIENCE_MS, may_interrupt=False)
        return {"choice": side, "rt_ms": rt_ms, "gaze_gated": int(self.gaze_gated)}

    def gaze_areas(self, stage: Stage) -> list[Rectangle]:
        outcomes = scenes.outcome_scene(stage, BLANK, self.rewards)
        boxes = [area for _, area in outcomes.interest_areas]
        return [square_around(scenes.fixation_window(stage)), *boxes]

    def measure(
        self, stage: Stage, _result: dict[str, Any], flips: Sequence[Flip], samples: Samples
    ) -> dict[str, Any]:
        outcomes_ms = next(flip.flip_ms for flip in flips if flip.phase == Phase.OUTCOMES)
        gaze = feedback_gaze(flips, samples, stage.screen, stage.study.gaze)
        return gaze | {"drift_deg": stage.drift_deg(samples, outcomes_ms)}

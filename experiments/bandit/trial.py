"""One bandit trial: choose, fixate, see the outcomes."""

import math
from typing import Any, ClassVar

from gazebias.experiments.bandit import feedback, scenes
from gazebias.experiments.bandit.scenes import SIDES
from gazebias.experiments.engine.context import Context, Script, square_around
from gazebias.experiments.engine.gaze_steps import LINK_PATIENCE_MS, await_fixation
from gazebias.experiments.engine.steps import (
    Inputs,
    Prepare,
    Save,
    Show,
    Steps,
    await_any_of,
    await_key,
    refuse_if_typed,
    show_at,
    stimuli_of,
    wait_until,
)
from gazebias.sessions.bandit.settings import Side
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.storage.records import BanditPlan, Choice
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.scene import BLANK, Scene


class BanditTrial(BanditPlan, Script):
    kind = "bandit"
    may_waive_fixation: ClassVar[bool] = True

    # The side and reaction time of a choice that was made before a pause, and still stands.
    earlier_choice: tuple[Side, float] | None = None
    earlier_confidence: int | None = None
    # False when the operator has waived the fixation for this trial.
    gaze_gated: bool = True

    def steps(self, context: Context, inputs: Inputs) -> Steps[dict[str, Any]]:
        bandit = context.study.bandit
        symbols = scenes.symbol_scene(context, self.symbols)
        offer = scenes.choice_scene(context, symbols, self.forced)
        outcomes = scenes.Outcomes(context, symbols, self.rewards)
        is_rated = bandit.confidence_levels and not self.forced
        scale = scenes.rating_scenes(context, bandit.confidence_levels or 0) if is_rated else []
        missed, marked = scenes.missed_scene(context), scenes.hold_scene(context, symbols, "left")
        covers = outcomes.scene((), SIDES)
        yield Prepare(stimuli_of(offer, missed, *scale, marked, covers, outcomes.scene(SIDES)))
        blank_ms = yield Show(BLANK)

        if self.earlier_choice:
            (side, rt_ms), confidence = self.earlier_choice, self.earlier_confidence
        else:
            shown_ms = yield from show_at(inputs, offer, blank_ms + bandit.between_trials_ms)
            response = yield from self._await_choice(context, inputs, shown_ms)
            if response is None:
                yield Save(Choice(trial=self.trial, side=None, rt_ms=None))
                # As long as the feedback, so that missing trials is no way to leave early.
                end_ms = (yield Show(missed)) + bandit.feedback_ms
                yield from show_at(inputs, BLANK, end_ms, may_interrupt=False)
                return {"choice": None}
            side, rt_ms = response
            confidence = (yield from self._rate(context, inputs, scale)) if scale else None
        yield Save(Choice(trial=self.trial, side=side, rt_ms=rt_ms, confidence=confidence))

        needs_reminder = self.earlier_choice or scale
        circle_ms = yield Show(
            scenes.hold_scene(context, symbols, side if needs_reminder else None)
        )
        if self.gaze_gated:
            window = scenes.fixation_window(context)
            yield from await_fixation(
                inputs, window, circle_ms, bandit.fixation_hold_ms, bandit.fixation_timeout_ms
            )
        else:
            yield from wait_until(inputs, circle_ms + bandit.fixation_hold_ms)

        # Outcomes can be shown only once, so nothing may cut them short.
        end_ms = yield from self._show_outcomes(context, inputs, outcomes, side)
        yield from show_at(inputs, BLANK, end_ms, may_interrupt=False)
        yield from wait_until(inputs, end_ms + LINK_PATIENCE_MS, may_interrupt=False)
        return {"choice": side, "rt_ms": rt_ms, "gaze_gated": int(self.gaze_gated)}

    def gaze_areas(self, context: Context) -> list[Rectangle]:
        boxes = [area for _, area in scenes.Outcomes(context, BLANK, self.rewards).areas]
        return [square_around(scenes.fixation_window(context)), *boxes]

    def _await_choice(
        self, context: Context, inputs: Inputs, shown_ms: float
    ) -> Steps[tuple[Side, float] | None]:
        """The side and the reaction time. In a forced trial, the other key does nothing."""
        sides = {getattr(context.study.keys, s): s for s in SIDES if self.forced in (None, s)}
        until_ms = shown_ms + (context.study.bandit.response_deadline_ms or math.inf)
        press = yield from await_key(inputs, sides, shown_ms, until_ms)
        if press is None:
            return None
        refuse_if_typed(press, inputs)
        return sides[press.name], round(press.time_ms - shown_ms, 1)

    def _rate(self, context: Context, inputs: Inputs, scale: list[Scene]) -> Steps[int]:
        """From 1. The mark starts anywhere, so that it favours no answer."""
        keys = context.study.keys
        at = int(random_stream(context.info.seed, "rating", self.trial).integers(len(scale)))
        moves = {keys.left: -1, keys.right: 1, keys.go_on: 0}
        from_ms = yield Show(scale[at])
        while True:
            press = yield from await_any_of(inputs, moves, from_ms)
            refuse_if_typed(press, inputs)
            if press.name == keys.go_on:
                return at + 1
            at = min(max(at + moves[press.name], 0), len(scale) - 1)
            from_ms = math.nextafter(press.time_ms, math.inf)
            yield Show(scale[at])

    def _show_outcomes(
        self, context: Context, inputs: Inputs, outcomes: scenes.Outcomes, chosen: Side
    ) -> Steps[float]:
        bandit, sides = context.study.bandit, self.sides_with_feedback(chosen)
        if self.reveal_ms:
            chosen_first = sorted(SIDES, key=lambda side: side != chosen)
            turns_ms = list(zip(chosen_first, self.reveal_ms, strict=True))
            turns_ms = turns_ms if self.reveals_chosen_first else turns_ms[::-1]
            return feedback.show_in_turn(inputs, outcomes, sides, turns_ms, bandit.feedback_ms)
        if bandit.reveal == "gaze":
            return feedback.show_where_gaze_is(inputs, outcomes, sides, bandit.feedback_ms)
        return feedback.show_throughout(outcomes, sides, bandit.feedback_ms)

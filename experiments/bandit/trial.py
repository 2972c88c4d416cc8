"""One trial of the two-armed bandit: choose a symbol, fixate the centre, see the outcomes.

The session's schedule fixes each trial's symbols and rewards beforehand, in a `BanditPlan`. The
participant chooses with a key and, in some studies, rates their confidence. The outcomes appear
only once gaze has rested between the symbols, so that neither has a head start. `steps` is written
in the vocabulary of engine/steps.py, and session.py plays one trial after another.
"""

import math
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from gazebias.experiments.bandit import scenes
from gazebias.experiments.bandit.feedback import FeedbackPeriod, Turn
from gazebias.experiments.bandit.scenes import SIDES
from gazebias.experiments.engine.context import Context, Script, square_around
from gazebias.experiments.engine.gaze_steps import LINK_PATIENCE_MS, await_fixation
from gazebias.experiments.engine.rating import await_rating, rating_scenes
from gazebias.experiments.engine.steps import (
    Inputs,
    Prepare,
    Respond,
    Save,
    Show,
    Steps,
    await_key,
    refuse_if_typed,
    show_at,
    stimuli_of,
    wait_until,
)
from gazebias.sessions.bandit.records import BanditPlan, Choice, ScannerTimes
from gazebias.sessions.bandit.settings import Side
from gazebias.sessions.settings.intervals import length_ms
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.scene import BLANK, Scene


class Response(NamedTuple):
    """The side that was chosen, and the time from the symbols' flip to the key press."""

    side: Side
    rt_ms: float


class BanditTrial(BanditPlan, Script):
    """A planned trial, with what is left of an earlier try at it that a pause cut short."""

    kind = "bandit"
    may_waive_fixation: ClassVar[bool] = True

    # The side and reaction time of a choice that was made before a pause, and still stands.
    earlier_choice: tuple[Side, float] | None = None
    earlier_confidence: int | None = None
    # False when the operator has waived the fixation for this trial.
    gaze_gated: bool = True
    # Only a trial on a scanner's clock has these, and stores them (scanner.py).
    scanner_times: ScannerTimes | None = Field(None, exclude_if=lambda times: times is None)

    def steps(self, context: Context, inputs: Inputs) -> Steps[dict[str, Any]]:
        bandit = context.study.bandit
        symbols = scenes.symbol_scene(context, self.symbols)
        offer = scenes.choice_scene(context, symbols, self.forced)
        outcomes = scenes.Outcomes(context, symbols, self.rewards)
        scale = [] if self.forced else rating_scenes(context)
        missed = scenes.missed_scene(context)
        marked = scenes.hold_scene(context, symbols, "left")
        covers = outcomes.scene((), SIDES)
        yield Prepare(stimuli_of(offer, missed, *scale, marked, covers, outcomes.scene(SIDES)))
        blank_ms = yield Show(BLANK)

        if self.earlier_choice:
            side, rt_ms = self.earlier_choice
            confidence = self.earlier_confidence
            if self.scanner_times:
                # A pause starts a new run, whose first rest must be as blank as any other.
                yield from wait_until(inputs, self.scanner_times.symbols_ms - inputs.lead_ms)
        else:
            due_ms = blank_ms + length_ms(bandit, "between_trials_ms", self.intervals_ms)
            if self.scanner_times:
                due_ms = self.scanner_times.symbols_ms
            shown_ms = yield from show_at(inputs, offer, due_ms, facts={"forced": self.forced})
            response = yield from self._await_choice(context, inputs, shown_ms)
            if response is None:
                yield Save(Choice(trial=self.trial, side=None, rt_ms=None))
                # As long as the feedback, so that missing trials is no way to leave early.
                end_ms = (yield Show(missed)) + length_ms(bandit, "feedback_ms", self.intervals_ms)
                yield from show_at(inputs, BLANK, end_ms, may_interrupt=False)
                return {"choice": None}
            side, rt_ms = response
            confidence = None
            if scale:
                confidence = yield from await_rating(context, inputs, scale, self.trial)
        yield Save(Choice(trial=self.trial, side=side, rt_ms=rt_ms, confidence=confidence))

        # A brief trial has no outcome to look at, so it does not matter where gaze starts.
        if not bandit.is_brief(self.feedback):
            # After a pause or a rating, the participant is shown which symbol they chose.
            needs_reminder = self.earlier_choice or scale
            circle = scenes.hold_scene(context, symbols, side if needs_reminder else None)
            yield from self._await_hold(context, inputs, circle)

        # Outcomes can be shown only once, so nothing may cut them short.
        end_ms = yield from self._show_outcomes(context, inputs, outcomes, side)
        yield from show_at(inputs, BLANK, end_ms, may_interrupt=False)
        # The period's last samples are still on their way from the tracker.
        yield from wait_until(inputs, end_ms + LINK_PATIENCE_MS, may_interrupt=False)
        return {"choice": side, "rt_ms": rt_ms, "gaze_gated": int(self.gaze_gated)}

    def gaze_areas(self, context: Context) -> list[Rectangle]:
        boxes = [area for _, area in scenes.Outcomes(context, BLANK, self.rewards).areas]
        return [square_around(scenes.fixation_window(context)), *boxes]

    def _await_choice(
        self, context: Context, inputs: Inputs, shown_ms: float
    ) -> Steps[Response | None]:
        """Wait for the choice, or return None at the deadline.

        In a forced trial, the key of the other symbol does nothing.
        """
        allowed = (self.forced,) if self.forced else SIDES
        side_of_key = {getattr(context.study.keys, side): side for side in allowed}
        until_ms = shown_ms + (context.study.bandit.response_deadline_ms or math.inf)
        press = yield from await_key(inputs, side_of_key, shown_ms, until_ms)
        if press is None:
            return None
        refuse_if_typed(press, inputs)
        side = side_of_key[press.name]
        yield Respond(press, {"choice": side, "correct": self._is_better(side)})
        return Response(side, round(press.time_ms - shown_ms, 1))

    def _is_better(self, side: Side) -> int | None:
        """Say whether a free choice had the higher reward rate, or None if neither side had."""
        if self.forced or self.reward_rates is None or len(set(self.reward_rates)) == 1:
            return None
        return int(self.reward_rates[SIDES.index(side)] == max(self.reward_rates))

    def _await_hold(self, context: Context, inputs: Inputs, circle: Scene) -> Steps[None]:
        """Show the circle until gaze has rested on it, or for that time if fixation is waived."""
        bandit = context.study.bandit
        hold_ms = length_ms(bandit, "fixation_hold_ms", self.intervals_ms)
        circle_ms = yield Show(circle)
        if self.scanner_times:
            yield from wait_until(inputs, self.scanner_times.outcomes_ms - inputs.lead_ms)
        elif self.gaze_gated:
            window = scenes.fixation_window(context)
            yield from await_fixation(
                inputs, window, circle_ms, hold_ms, bandit.fixation_timeout_ms
            )
        else:
            yield from wait_until(inputs, circle_ms + hold_ms)

    def _show_outcomes(
        self, context: Context, inputs: Inputs, outcomes: scenes.Outcomes, chosen: Side
    ) -> Steps[float]:
        """Play the feedback period in the study's way, and return when it is to end."""
        bandit = context.study.bandit
        sides = self.sides_with_feedback(chosen)
        duration_ms = bandit.feedback_period_ms(self.feedback, self.intervals_ms)
        period = FeedbackPeriod(inputs, outcomes, chosen, self.rewards, sides, duration_ms)
        if bandit.is_brief(self.feedback):
            return period.show_throughout()
        if self.reveal_ms:
            chosen_ms, unchosen_ms = self.reveal_ms
            chosen_turn = Turn(chosen, chosen_ms)
            unchosen_turn = Turn("right" if chosen == "left" else "left", unchosen_ms)
            if self.reveals_chosen_first:
                return period.show_in_turn(chosen_turn, unchosen_turn)
            return period.show_in_turn(unchosen_turn, chosen_turn)
        if bandit.reveal == "gaze":
            return period.show_where_gaze_is()
        return period.show_throughout()

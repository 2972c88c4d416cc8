"""A synthetic participant for the bandit, for simulated cohorts and tests.

It chooses and learns by one of the models that the analysis fits, with parameters drawn from the
study's synthetic settings. It learns only from outcomes that appear on the screen. This file turns
the model's decisions into timed eye movements and key presses. Pairs of values are (left, right)
unless they are said to be (chosen, unchosen).
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from scipy.special import expit

from gazebias.analysis.bandit.choices import CHOICE_DWELLS, arrange
from gazebias.analysis.bandit.simulation.play import by_fact
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.simulation.viewing import chance_of_chosen_first, draw_viewing
from gazebias.analysis.modelling.language.distributions import ChoiceByLogit, ResponseDistribution
from gazebias.analysis.modelling.language.learners import Learners
from gazebias.analysis.modelling.language.model import Model
from gazebias.experiments.bandit.session import trials_to_come
from gazebias.experiments.synthetic.participant import LATENCY_MS, SyntheticParticipant, scale_of
from gazebias.experiments.synthetic.scores import scores_of
from gazebias.sessions.bandit.records import BanditPlan
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import SegmentStart
from gazebias.sessions.trials.rows import trial_table
from gazebias.stimuli.scene import Box, Cover, Phase, Placed, Scene, Symbol

DECIDING_MS = 800
TWO_SACCADES_MS = 120
CERTAINTY_DRAWS = 50
BLINK_MS = 140
BLINK_PROBABILITY = 0.4
MISS_PROBABILITY = 0.03
RETURN_TO_CHOSEN_PROBABILITY = 0.8
# Where gaze must stay at the centre: how often it does not, and how far it leans if it does.
GLANCE_PROBABILITY = 0.05
LEAN_DEG = 0.5
SIDES = ("left", "right")
Item = TypeVar("Item")


class FeedbackSeen(NamedTuple):
    """What one feedback period gives the model to learn from. Both lists are (left, right)."""

    rewards: list[float]  # 1 or 0, and NaN for as long as that outcome has not been in view
    dwells: list[float]  # the share of the period spent looking at each


class BanditPlayer(SyntheticParticipant):
    """One person. It takes from the schedule only what a person is told or shown in a trial."""

    def __init__(self, session: Session, models: Sequence[Model] = ()) -> None:
        super().__init__(session)
        population = Population.of(
            self.study.synthetic.bandit, self.study.analysis.bandit, own=models
        )
        self._planned = planned = population.situations(
            arrange(_planned_trials(session)), self.traits_rng
        )
        parameters = population.draw(self.traits_rng, 1, planned.symbol_count)
        self.traits = {name: values.squeeze().tolist() for name, values in parameters.items()}
        self._step = step = population.step
        self._learner = Learners(step.needed_updates, parameters, planned.keys)
        self._schedule, self._settings = session.info.schedule, self.study.bandit.variants()
        self._reward_colour = getattr(self.study.bandit, session.info.cell.reward_colour)
        # The trial in hand, as an index into the schedule, and its choice.
        self._trial = 0
        self._chose_left = True
        # How sure that choice was, from 0 (a coin's toss or worse) to 1.
        self._certainty = 0.0
        # This is set while outcomes show, and is learned from when they have gone.
        self._feedback: FeedbackSeen | None = None
        # Looks at the symbols have a stream of their own, so that they cannot change the choices.
        self._glance_rng = random_stream(
            session.info.seed, "glances", len(session.all(SegmentStart))
        )
        self._recall(session)

    def see(self, scene: Scene, at_ms: float) -> None:
        if scene.phase == Phase.REVEAL:  # The looks that were planned go on.
            self._notice(scene)
            return
        if self._feedback:
            self._learn(self._feedback)
            self._feedback = None
        super().see(scene, at_ms)

    def react(self, scene: Scene, at_ms: float) -> None:
        match scene.phase:
            case Phase.BLANK if self.rng.random() < BLINK_PROBABILITY:
                self.eye.blink(at_ms + self.around(150), self.around(BLINK_MS))
            case Phase.CHOICE:
                self._choose(scene, at_ms)
            case Phase.RATING:
                levels = len(scale_of(scene))
                self.rate(scene, 1 + round(self._certainty * (levels - 1)), at_ms)
            case Phase.HINT:  # The deadline was missed, so there is nothing to learn.
                self._trial += 1
            case Phase.HOLD:
                self.look_at(self.screen.centre, at_ms + self.around(LATENCY_MS))
            case Phase.OUTCOMES:
                self._take_in_outcomes(scene, at_ms)
            case _:
                super().react(scene, at_ms)

    @property
    def _plan(self) -> BanditPlan:
        return self._schedule[self._trial]

    def _choose(self, scene: Scene, at_ms: float) -> None:
        """Draw a choice from the model, glance at both symbols, and press the key."""
        self._meet()
        predicted = self._learner.prediction(self._step, self._step.response)
        response = predicted.draw(self.rng, (1, 1))
        self._chose_left = bool(response.chose_left.item())
        left_chance = self._chance_of_left(predicted)
        # In a forced trial, a frame marks the symbol that must be chosen.
        for frame in _boxes(scene):
            self._chose_left = frame.centre.x_px < self.screen.centre.x_px
        self._certainty = max(0.0, (2 * left_chance - 1) * (1 if self._chose_left else -1))
        model_reads_looks = CHOICE_DWELLS[0] in self._planned.facts
        if not model_reads_looks:
            self._look_at_symbols(scene, at_ms)
        time_ms = self._response_time_ms(1000 * response.time_s.item())
        if time_ms is None:
            return
        if model_reads_looks:
            self._look_as_the_model_assumed(scene, at_ms, time_ms)
        if predicted.has_time:
            # The model may learn from how long it took.
            for name, value in {"column rt_ms": time_ms, "column rt_s": time_ms / 1000}.items():
                self._planned.facts[name][self._trial, 0] = value
        key = self.study.keys.left if self._chose_left else self.study.keys.right
        self.press(key, at_ms + time_ms)

    def _chance_of_left(self, predicted: ResponseDistribution) -> float:
        """Return the model's chance of choosing left, which a timed model gives only by draws."""
        if isinstance(predicted, ChoiceByLogit):
            return float(np.squeeze(expit(predicted.logit)))
        return float(predicted.draw(self.rng, (1, CERTAINTY_DRAWS)).chose_left.mean())

    def _response_time_ms(self, modelled_ms: float) -> float | None:
        """Return when the key is pressed, or None for a miss. An untimed model gives NaN."""
        deadline_ms = self._settings[self._plan.condition].response_deadline_ms
        if not np.isnan(modelled_ms):
            return None if deadline_ms and modelled_ms >= deadline_ms else modelled_ms
        if deadline_ms and self.rng.random() < MISS_PROBABILITY:
            return None
        return self.around(min(DECIDING_MS, (deadline_ms or np.inf) / 2), 0.25)

    def _look_as_the_model_assumed(self, scene: Scene, at_ms: float, time_ms: float) -> None:
        """Look at each symbol for the share of the response time that this choice was drawn for."""
        symbols = [item for item in scene.items if isinstance(item.stimulus, Symbol)]
        dwells_ms = [self._planned.facts[name][self._trial, 0] * time_ms for name in CHOICE_DWELLS]
        # The second look lasts until the response.
        leave_ms = at_ms + max(0.0, time_ms - sum(dwells_ms) - TWO_SACCADES_MS)
        for side in self._glance_rng.permutation(2):
            leave_ms = self.look_at(symbols[side].centre, leave_ms) + dwells_ms[side]

    def _look_at_symbols(self, scene: Scene, at_ms: float) -> None:
        """Look at one symbol and then the other, and perhaps back, as long as no key is pressed.

        The first look is a coin's toss, and the last is more often at the symbol that is chosen.
        """
        symbols = [item for item in scene.items if isinstance(item.stimulus, Symbol)]
        chosen, other = self._chosen_first(symbols)
        if self._glance_rng.random() < 0.5:
            first, second, return_probability = chosen, other, RETURN_TO_CHOSEN_PROBABILITY
        else:
            first, second, return_probability = other, chosen, 1 - RETURN_TO_CHOSEN_PROBABILITY
        landing_ms = self.look_at(first.centre, at_ms + self.around(LATENCY_MS))
        landing_ms = self.look_at(second.centre, landing_ms + self.around(220))
        if self._glance_rng.random() < return_probability:
            self.eye.look_at(first.centre, landing_ms + self._glance_rng.uniform(120, 200))

    def _meet(self) -> None:
        """Tell the model which trial this is, with the columns that its parameters depend on."""
        facts = self._planned.facts
        self._learner.meet(self._trial, {name: facts[name][self._trial, 0] for name in facts})

    def _learn(self, feedback: FeedbackSeen) -> None:
        """Update the model's values from one trial's feedback, and go on to the next trial."""
        self._meet()
        seen = np.isfinite(feedback.rewards)
        rewards = np.nan_to_num(feedback.rewards)
        worse, better = self._settings[self._plan.condition].outcomes
        facts = {
            "seen": seen.astype(float),
            "reward": rewards,
            "dwell": np.where(seen, feedback.dwells, 0.0),
            "points": np.where(seen, np.where(rewards, better, worse), 0.0),
        }
        chosen = (1.0, 0.0) if self._chose_left else (0.0, 1.0)
        self._learner.learn(by_fact({"chosen": chosen, **facts}))
        self._trial += 1

    def _notice(self, scene: Scene) -> None:
        """Note the outcome in each box that is not covered."""
        assert self._feedback
        for side, box in enumerate(_boxes(scene)):
            if not isinstance(box.stimulus, Cover):
                self._feedback.rewards[side] = float(box.stimulus.value == self._reward_colour)

    def _chosen_first(self, pair: Sequence[Item]) -> list[Item]:
        """Turn (left, right) into (chosen, unchosen), or the other way round."""
        return list(pair) if self._chose_left else list(reversed(pair))

    def _take_in_outcomes(self, scene: Scene, at_ms: float) -> None:
        """Draw how long each outcome is looked at, and plan the eye movements for that."""
        plan = self._plan
        bandit = self._settings[plan.condition]
        feedback_ms = bandit.feedback_period_ms(plan.feedback, plan.intervals_ms)
        self._feedback = feedback = FeedbackSeen([np.nan, np.nan], [0.0, 0.0])
        self._notice(scene)
        # These three are (chosen, unchosen).
        in_view = np.nan_to_num(self._chosen_first(feedback.rewards))
        turn_shares = np.array(plan.reveal_ms or (np.nan, np.nan)) / feedback_ms
        dwells, _ = draw_viewing(self.rng, in_view, plan.feedback, bandit.reveal, turn_shares)
        self._dilate(feedback, at_ms)
        if bandit.feedback_gaze == "centre":
            self._keep_to_centre(_boxes(scene), feedback, at_ms)
            return
        feedback.dwells[:] = self._chosen_first(dwells.tolist())

        if bandit.is_brief(plan.feedback):
            return
        if plan.reveal_ms:
            boxes = self._chosen_first(_boxes(scene))
            turns = list(zip(boxes, plan.reveal_ms, dwells.tolist(), strict=True))
            onset_ms = at_ms
            for box, turn_ms, dwell in turns if plan.reveals_chosen_first else reversed(turns):
                leave_ms = onset_ms + min(self.around(LATENCY_MS), turn_ms / 4)
                landing_ms = self.look_at(box.centre, leave_ms)
                self.look_at(self.screen.centre, landing_ms + dwell * feedback_ms)
                onset_ms += turn_ms
        else:
            self._look_freely(_boxes(scene), feedback, at_ms, feedback_ms)
        if self.rng.random() < self.study.synthetic.gaze_loss_probability:
            self.eye.blink(at_ms + 0.1 * feedback_ms, 0.8 * feedback_ms)

    def _dilate(self, feedback: FeedbackSeen, at_ms: float) -> None:
        """Start the pupil's response to the outcomes that are in view as the feedback begins."""
        settings = self.study.synthetic.pupil
        chosen_reward, unchosen_reward = self._chosen_first(feedback.rewards)
        percent = settings.outcome_percent
        if unchosen_reward == 1:
            percent += settings.unchosen_reward_percent
        if chosen_reward == 1:
            percent += settings.reward_percent
        if settings.surprise_percent and np.isfinite(chosen_reward):
            percent += settings.surprise_percent * abs(chosen_reward - self._expected_reward())
        self.pupil.respond(percent, at_ms)

    def _expected_reward(self) -> float:
        """Return the chosen symbol's value, or an even chance if the model keeps no `value`."""
        value = self._step.shown.get(("value", 0 if self._chose_left else 1))
        if value is None:
            return 0.5
        self._meet()
        return float(np.squeeze(self._learner.compute(value)))

    def _keep_to_centre(self, boxes: list[Placed], feedback: FeedbackSeen, at_ms: float) -> None:
        """Hold gaze as people do: it leans towards a lone reward, and now and then breaks away."""
        leave_ms = at_ms + self.around(2 * LATENCY_MS)
        if self.rng.random() < GLANCE_PROBABILITY:
            landing_ms = self.look_at(self._chosen_first(boxes)[0].centre, leave_ms)
            self.look_at(self.screen.centre, landing_ms + self.around(300))
        elif towards_right := np.diff(np.nan_to_num(feedback.rewards))[0]:
            lean_px = towards_right * LEAN_DEG * self.screen.px_per_deg
            self.look_at(self.screen.centre.moved(right_px=lean_px), leave_ms)
        if self.rng.random() < BLINK_PROBABILITY:
            self.eye.blink(at_ms + self.around(1500, 0.3), self.around(BLINK_MS))

    def _look_freely(
        self, boxes: list[Placed], feedback: FeedbackSeen, at_ms: float, feedback_ms: float
    ) -> None:
        """Look at each box for its share of the period, and then at the centre."""
        dwells = feedback.dwells
        # The looks may start late, but usually do not, and they end well within the period.
        spare_ms = max(0.0, (0.85 - sum(dwells)) * feedback_ms)
        leave_ms = at_ms + self.around(LATENCY_MS) + spare_ms * self.rng.random() ** 3
        bias = self.study.synthetic.bandit.first_look_bias
        chosen_first_chance = chance_of_chosen_first(self._chosen_first(feedback.rewards), bias)
        sides = self._chosen_first([0, 1])
        # A draw of another size than 32 bits would shift the stream, and change a seed's choices.
        if self.rng.random(dtype=np.float32) >= chosen_first_chance:
            sides.reverse()
        for side in sides:
            if dwells[side]:
                landing_ms = self.look_at(boxes[side].centre, leave_ms)
                leave_ms = landing_ms + dwells[side] * feedback_ms
        if any(dwells):
            self.look_at(self.screen.centre, leave_ms)

    def _recall(self, session: Session) -> None:
        """Learn from the stored trials, as a person who resumes a session remembers them."""
        owed = {plan.trial for plan in trials_to_come(session)}
        for row in trial_table(session).to_dict("records"):
            self._trial, self._chose_left = row["trial"] - 1, row["choice"] == "left"
            if row["trial"] in owed:
                continue
            if pd.isna(row["choice"]):
                self._trial += 1
                continue
            seen = [pd.notna(row[f"{side}_reward"]) for side in SIDES]
            dwells = np.array([row[f"{side}_dwell"] for side in SIDES], float)
            rewards = np.where(seen, self._plan.rewards, np.nan)
            self._learn(FeedbackSeen(rewards.tolist(), np.nan_to_num(dwells).tolist()))


def _boxes(scene: Scene) -> list[Placed]:
    return [item for item in scene.items if isinstance(item.stimulus, Box)]


def _planned_trials(session: Session) -> pd.DataFrame:
    """Lay the schedule out as a trial table. Its choices are placeholders, and are not read."""
    info = session.info
    settings = info.study.bandit.variants()
    rows = []
    for plan in info.schedule:
        points = [settings[plan.condition].outcomes[int(reward)] for reward in plan.rewards]
        forced = 1 if plan.forced else 0
        rows.append((plan.trial, plan.block, *plan.symbols, *points, forced, plan.condition))
    columns = ["trial", "block", *SIDES, "left_reward", "right_reward", "forced", "condition"]
    table = pd.DataFrame(rows, columns=columns).assign(
        participant=info.participant, visit=info.visit, group=info.cell.group, choice="left"
    )
    table = table.assign(**scores_of(info.study, info.task, info.participant))
    # A shift by a column that the study lacks must be refused, and not passed over.
    return table.dropna(axis="columns", how="all")

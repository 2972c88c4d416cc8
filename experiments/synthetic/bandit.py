"""A synthetic bandit player, who learns by a model that the analysis can fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.language.learners import Learners
from gazebias.analysis.bandit.language.model import Model
from gazebias.analysis.bandit.simulation.looks import draw_dwells
from gazebias.analysis.bandit.simulation.play import by_fact
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.experiments.synthetic.participant import LATENCY_MS, SyntheticParticipant
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Choice
from gazebias.stimuli.scene import Box, Phase, Scene, Symbol

DECIDING_MS = 800
BLINK_MS = 140
BLINK_PROBABILITY = 0.4


class BanditPlayer(SyntheticParticipant):
    def __init__(self, session: Session, models: Sequence[Model] = ()) -> None:
        super().__init__(session)
        population = Population.of(
            self.study.synthetic.bandit, self.study.analysis.bandit, own=models
        )
        self._planned = planned = population.situations(arrange(_planned_trials(session)))
        parameters = population.draw(self.traits_rng, 1, planned.symbol_count)
        self.traits = {name: values.squeeze().tolist() for name, values in parameters.items()}
        self._logit = population.step.logit
        self._learner = Learners(
            population.step.updates_for([self._logit]), parameters, planned.keys
        )
        self._reward_colour = getattr(self.study.bandit, session.info.cell.reward_colour)
        self._trial, self._chose_left = 0, True
        self._recall(session)

    def react(self, scene: Scene, at_ms: float) -> None:
        symbols = [item for item in scene.items if isinstance(item.look, Symbol)]
        match scene.phase:
            case Phase.BLANK if self.rng.random() < BLINK_PROBABILITY:
                self.eye.blink(at_ms + self.around(150), self.around(BLINK_MS))
            case Phase.CHOICE:
                self._meet()
                self._chose_left = bool(
                    self.rng.random() < expit(self._learner.compute(self._logit))
                )
                chosen, other = symbols if self._chose_left else symbols[::-1]
                landing_ms = self.look_at(other.centre, at_ms + self.around(LATENCY_MS))
                self.look_at(chosen.centre, landing_ms + self.around(220))
                key = self.study.keys.left if self._chose_left else self.study.keys.right
                self.press(key, at_ms + self.around(DECIDING_MS, 0.25))
            case Phase.HOLD:
                self.look_at(self.screen.centre, at_ms + self.around(LATENCY_MS))
            case Phase.OUTCOMES:
                self._take_in_outcomes(scene, at_ms)
            case _:
                super().react(scene, at_ms)

    def _meet(self) -> None:
        facts = self._planned.facts
        self._learner.meet(self._trial, {name: facts[name][self._trial, 0] for name in facts})

    def _learn(self, rewards: Sequence[int], dwells: Sequence[float]) -> None:
        self._meet()
        chosen = 1.0 * self._chose_left, 1.0 - self._chose_left
        self._learner.learn(by_fact({"chosen": chosen, "reward": rewards, "dwell": dwells}))
        self._trial += 1

    def _take_in_outcomes(self, scene: Scene, at_ms: float) -> None:
        boxes = [item for item in scene.items if isinstance(item.look, Box)]
        rewards = [int(box.look.value == self._reward_colour) for box in boxes]
        chosen_first = 1 if self._chose_left else -1
        dwells = draw_dwells(self.rng, np.array(rewards[::chosen_first]))[::chosen_first].tolist()
        self._learn(rewards, dwells)

        feedback_ms = self.study.bandit.feedback_ms
        spare_ms = max(0.0, (0.85 - sum(dwells)) * feedback_ms)
        leave_ms = at_ms + self.around(LATENCY_MS) + spare_ms * self.rng.random() ** 3
        for side in self.rng.permutation(2):
            if dwells[side]:
                leave_ms = self.look_at(boxes[side].centre, leave_ms) + dwells[side] * feedback_ms
        if any(dwells):
            self.look_at(self.screen.centre, leave_ms)
        if self.rng.random() < self.study.synthetic.gaze_loss_probability:
            self.eye.blink(at_ms + 0.1 * feedback_ms, 0.8 * feedback_ms)

    def _recall(self, session: Session) -> None:
        """A resumed participant remembers the trials before the gap."""
        sides = {choice.trial: choice.side for choice in session.all(Choice)}
        for episode in session.episodes("bandit"):
            plan = session.info.schedule[episode.plan["trial"] - 1]
            self._trial, self._chose_left = plan.trial - 1, sides.get(plan.trial) == "left"
            if episode.result is not None:
                self._learn(
                    plan.rewards, [episode.measures[f"{s}_dwell"] or 0 for s in ("left", "right")]
                )


def _planned_trials(session: Session) -> pd.DataFrame:
    info = session.info
    rows = [(plan.trial, plan.block, *plan.symbols, *plan.rewards) for plan in info.schedule]
    table = pd.DataFrame(
        rows, columns=["trial", "block", "left", "right", "left_reward", "right_reward"]
    )
    return table.assign(participant=info.participant, visit=info.visit, choice="left", forced=0)

"""A synthetic bandit player, who learns by the rule that the analysis fits."""

from gazebias.analysis.bandit.learner import Learner, draw_dwells, draw_terms
from gazebias.experiments.synthetic.participant import LATENCY_MS, SyntheticParticipant
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Choice
from gazebias.stimuli.scene import Box, Phase, Scene, Symbol

DECIDING_MS = 800
BLINK_MS = 140
BLINK_PROBABILITY = 0.4


class BanditPlayer(SyntheticParticipant):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.traits = draw_terms(self.study.synthetic.bandit, self.traits_rng)
        self._learner = Learner(self.traits, self.study.analysis.bandit.initial_value)
        self._reward_colour = getattr(self.study.bandit, session.info.cell.reward_colour)
        self._chose_left = True
        self._recall(session)

    def react(self, scene: Scene, at_ms: float) -> None:
        symbols = [item for item in scene.items if isinstance(item.look, Symbol)]
        names = [symbol.look.value for symbol in symbols]
        match scene.phase:
            case Phase.BLANK if self.rng.random() < BLINK_PROBABILITY:
                self.eye.blink(at_ms + self.around(150), self.around(BLINK_MS))
            case Phase.CHOICE:
                self._chose_left = self.rng.random() < self._learner.p_left(*names)
                chosen, other = symbols if self._chose_left else symbols[::-1]
                landing_ms = self.look_at(other.centre, at_ms + self.around(LATENCY_MS))
                self.look_at(chosen.centre, landing_ms + self.around(220))
                key = self.study.keys.left if self._chose_left else self.study.keys.right
                self.press(key, at_ms + self.around(DECIDING_MS, 0.25))
            case Phase.HOLD:
                self.look_at(self.screen.centre, at_ms + self.around(LATENCY_MS))
            case Phase.OUTCOMES:
                self._take_in_outcomes(scene, names, at_ms)
            case _:
                super().react(scene, at_ms)

    def _take_in_outcomes(self, scene: Scene, names: list[str], at_ms: float) -> None:
        boxes = [item for item in scene.items if isinstance(item.look, Box)]
        left, right = (int(box.look.value == self._reward_colour) for box in boxes)
        dwells = draw_dwells(self.rng, self._chose_left, (left, right))
        self._learner.learn(names[0], names[1], self._chose_left, (left, right), dwells)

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
            self._chose_left = sides.get(plan.trial) == "left"
            if episode.result is not None:
                left, right = (episode.measures[f"{side}_dwell"] or 0 for side in ("left", "right"))
                first, second = plan.symbols
                self._learner.learn(first, second, self._chose_left, plan.rewards, (left, right))

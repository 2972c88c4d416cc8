"""A synthetic bandit player, who learns by a model that the analysis can fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.simulation.play import by_fact
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.simulation.viewing import draw_viewing
from gazebias.analysis.modelling.language.learners import Learners
from gazebias.analysis.modelling.language.model import Model
from gazebias.experiments.bandit.session import trials_to_come
from gazebias.experiments.synthetic.participant import LATENCY_MS, SyntheticParticipant
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import BanditPlan
from gazebias.sessions.trials.rows import trial_table
from gazebias.stimuli.scene import Box, Cover, Phase, Placed, Scene, Symbol

DECIDING_MS = 800
RATING_MS = 250
BLINK_MS = 140
BLINK_PROBABILITY = 0.4
MISS_PROBABILITY = 0.03
SIDES = ("left", "right")


class BanditPlayer(SyntheticParticipant):
    """It takes from the schedule only the rules of a trial, which a person is told."""

    def __init__(self, session: Session, models: Sequence[Model] = ()) -> None:
        super().__init__(session)
        population = Population.of(
            self.study.synthetic.bandit, self.study.analysis.bandit, own=models
        )
        self._planned = planned = population.situations(arrange(_planned_trials(session)))
        parameters = population.draw(self.traits_rng, 1, planned.symbol_count)
        self.traits = {name: values.squeeze().tolist() for name, values in parameters.items()}
        self._step = step = population.step
        self._learner = Learners(step.updates_for([step.logit]), parameters, planned.keys)
        self._schedule, self._settings = session.info.schedule, self.study.bandit.variants()
        self._reward_colour = getattr(self.study.bandit, session.info.cell.reward_colour)
        self._trial, self._chose_left, self._certainty = 0, True, 0.0
        # While outcomes show: what has been seen on each side, and how long the looks are to last.
        self._viewing: tuple[list[float], list[float]] | None = None
        self._recall(session)

    def see(self, scene: Scene, at_ms: float) -> None:
        if scene.phase == Phase.REVEAL:  # The looks that were planned go on.
            self._notice(scene)
            return
        if self._viewing:
            self._learn(*self._viewing)
            self._viewing = None
        super().see(scene, at_ms)

    def react(self, scene: Scene, at_ms: float) -> None:
        match scene.phase:
            case Phase.BLANK if self.rng.random() < BLINK_PROBABILITY:
                self.eye.blink(at_ms + self.around(150), self.around(BLINK_MS))
            case Phase.CHOICE:
                self._choose(scene, at_ms)
            case Phase.RATING:
                self._rate(scene, at_ms)
            case Phase.HINT:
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
        self._meet()
        left_chance = float(np.squeeze(self._learner.chance_of_left(self._step)))
        self._chose_left = bool(self.rng.random() < left_chance)
        for frame in _boxes(scene):
            self._chose_left = frame.centre.x_px < self.screen.centre.x_px
        self._certainty = max(0.0, (2 * left_chance - 1) * (1 if self._chose_left else -1))
        symbols = [item for item in scene.items if isinstance(item.stimulus, Symbol)]
        chosen, other = symbols if self._chose_left else symbols[::-1]
        landing_ms = self.look_at(other.centre, at_ms + self.around(LATENCY_MS))
        self.look_at(chosen.centre, landing_ms + self.around(220))
        deadline_ms = self._settings[self._plan.condition].response_deadline_ms
        if not deadline_ms or self.rng.random() >= MISS_PROBABILITY:
            key = self.study.keys.left if self._chose_left else self.study.keys.right
            typical_ms = min(DECIDING_MS, (deadline_ms or np.inf) / 2)
            self.press(key, at_ms + self.around(typical_ms, 0.25))

    def _rate(self, scene: Scene, at_ms: float) -> None:
        lines_px = [item.stimulus.line_px for item in scene.items if isinstance(item.stimulus, Box)]
        steps = round(self._certainty * (len(lines_px) - 1)) - int(np.argmax(lines_px))
        keys = self.study.keys
        key = keys.right if steps > 0 else keys.left if steps else keys.go_on
        self.press(key, at_ms + self.around(RATING_MS))

    def _meet(self) -> None:
        facts = self._planned.facts
        self._learner.meet(self._trial, {name: facts[name][self._trial, 0] for name in facts})

    def _learn(self, rewards: Sequence[float], dwells: Sequence[float]) -> None:
        """An outcome that was not seen is NaN."""
        self._meet()
        seen = 1.0 * ~np.isnan(rewards)
        facts = {"seen": seen, "reward": np.nan_to_num(rewards), "dwell": seen * dwells}
        worse, better = self._settings[self._plan.condition].outcomes
        facts["points"] = seen * np.where(facts["reward"], better, worse)
        chosen = 1.0 * self._chose_left, 1.0 - self._chose_left
        self._learner.learn(by_fact({"chosen": chosen, **facts}))
        self._trial += 1

    def _notice(self, scene: Scene) -> None:
        assert self._viewing
        for side, box in enumerate(_boxes(scene)):
            if not isinstance(box.stimulus, Cover):
                self._viewing[0][side] = float(box.stimulus.value == self._reward_colour)

    def _take_in_outcomes(self, scene: Scene, at_ms: float) -> None:
        plan, boxes = self._plan, _boxes(scene)
        bandit, chosen_first = self._settings[plan.condition], 1 if self._chose_left else -1
        self._viewing = rewards, dwells = [np.nan, np.nan], [0.0, 0.0]
        self._notice(scene)
        feedback_ms, turns_ms = bandit.feedback_ms, np.array(plan.reveal_ms or (np.nan, np.nan))
        in_view = np.nan_to_num(rewards[::chosen_first])
        drawn, _ = draw_viewing(
            self.rng, in_view, plan.feedback, bandit.reveal, turns_ms / feedback_ms
        )
        dwells[:] = drawn[::chosen_first].tolist()

        if plan.reveal_ms:
            onset_ms = at_ms
            for turn in (0, 1) if plan.reveals_chosen_first else (1, 0):
                landing_ms = onset_ms + min(self.around(LATENCY_MS), turns_ms[turn] / 4)
                landing_ms = self.look_at(boxes[::chosen_first][turn].centre, landing_ms)
                self.look_at(self.screen.centre, landing_ms + drawn[turn] * feedback_ms)
                onset_ms += turns_ms[turn]
        else:
            spare_ms = max(0.0, (0.85 - sum(dwells)) * feedback_ms)
            leave_ms = at_ms + self.around(LATENCY_MS) + spare_ms * self.rng.random() ** 3
            for side in self.rng.permutation(2):
                if dwells[side]:
                    landing_ms = self.look_at(boxes[side].centre, leave_ms)
                    leave_ms = landing_ms + dwells[side] * feedback_ms
            if any(dwells):
                self.look_at(self.screen.centre, leave_ms)
        if self.rng.random() < self.study.synthetic.gaze_loss_probability:
            self.eye.blink(at_ms + 0.1 * feedback_ms, 0.8 * feedback_ms)

    def _recall(self, session: Session) -> None:
        """A resumed participant remembers the trials before the gap."""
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
            self._learn(
                np.where(seen, self._plan.rewards, np.nan).tolist(), np.nan_to_num(dwells).tolist()
            )


def _boxes(scene: Scene) -> list[Placed]:
    return [item for item in scene.items if isinstance(item.stimulus, Box)]


def _planned_trials(session: Session) -> pd.DataFrame:
    info = session.info
    settings = info.study.bandit.variants()
    rows = []
    for plan in info.schedule:
        points = [settings[plan.condition].outcomes[int(reward)] for reward in plan.rewards]
        forced = int(bool(plan.forced))
        rows.append((plan.trial, plan.block, *plan.symbols, *points, forced, plan.condition))
    columns = ["trial", "block", *SIDES, "left_reward", "right_reward", "forced", "condition"]
    table = pd.DataFrame(rows, columns=columns).assign(
        participant=info.participant, visit=info.visit, group=info.cell.group, choice="left"
    )
    # A shift by a column that the study lacks must be refused, and not passed over.
    return table.dropna(axis="columns", how="all")

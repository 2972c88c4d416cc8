"""A synthetic participant for the saccade task, for simulated cohorts and tests.

It sees only the scenes, as a person would. Where it looks and what it answers are decided by the
`Observer`, the same model that the analysis fits. This file turns those decisions into timed eye
movements and key presses, and now and then adds a mistake that aborts the trial.
"""

import dataclasses
from typing import NamedTuple

from gazebias.analysis.saccade.simulation.observer import Observer
from gazebias.analysis.saccade.simulation.population import draw_observer, shifted_observer
from gazebias.experiments.engine.context import Context
from gazebias.experiments.saccade.eye_steps import Reason
from gazebias.experiments.saccade.scenes import prior_scene
from gazebias.experiments.synthetic.participant import SyntheticParticipant, scale_of
from gazebias.experiments.synthetic.scores import scores_of
from gazebias.sessions.saccade.settings import PatchSettings
from gazebias.sessions.seeds import derive_seed
from gazebias.sessions.session import Session
from gazebias.sessions.settings.intervals import shortest_ms
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.scene import Patch, Phase, Scene

# Shares of the deadlines, so that the participant keeps up with any protocol.
SACCADE_LATENCY_SHARE = 0.72
ANSWER_SHARE = 0.25
BLINK_MS = 130
NO_CUE = 0
MISTAKES = (
    Reason.BLINK,
    Reason.EARLY_SACCADE,
    Reason.LATE_SACCADE,
    Reason.MISSED_LANDING,
    Reason.NO_ANSWER,
)
# The cohort's peripheral noise is that for the paper's patches. Stronger ones have less.
PAPER_PATCH = PatchSettings()


class PlannedMistake(NamedTuple):
    """A mistake that a trial is to hold, and the fixation, from 1, at which it is made."""

    reason: Reason
    fixation: int


class SeenPatch(NamedTuple):
    patch: Patch
    centre: Point


class SaccadePlayer(SyntheticParticipant):
    """One person, whose observer's parameters are drawn from the study's synthetic settings."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._info = session.info
        self._usual = draw_observer(self.study.synthetic.saccade, self.traits_rng)
        self.traits = dataclasses.asdict(self._usual)
        conditions = session.info.conditions or self.study.saccade.mixed_conditions
        self._enter(next(iter(conditions), None))
        # The state of the trial in hand.
        self._prior = NO_CUE
        self._fixations = 0
        self._mistake: PlannedMistake | None = None
        # The fixated patch, then the pair. In a single-patch trial, only that one.
        self._seen: list[Patch] = []
        self._is_foveal = False

    def _enter(self, condition: str | None) -> None:
        """Take on the settings of a condition, and this person's parameters in it."""
        info, self._condition = self._info, condition
        self.study = info.study.under(info.task, condition)
        given = {"condition": condition, "group": info.cell.group, "visit": info.visit}
        situation = {column: level for column, level in given.items() if level is not None}
        scores = scores_of(info.study, info.task, info.participant)
        seed = derive_seed(info.study.seed, "shifts", info.participant)
        self._parameters = shifted_observer(
            self._usual, self.study.synthetic.saccade, {**situation, **scores}, seed
        )
        self._observer = Observer(self._parameters, self.study.saccade.match_probability, self.rng)

    def react(self, scene: Scene, at_ms: float) -> None:
        if scene.announces not in (None, self._condition):
            self._enter(scene.announces)
        patches = [
            SeenPatch(item.stimulus, item.centre)
            for item in scene.items
            if isinstance(item.stimulus, Patch)
        ]
        match scene.phase:
            case Phase.BLANK:
                self._prior = NO_CUE
            case Phase.PRIOR:
                self._prior = self._read_cue(scene)
            case Phase.FIXATION:
                self._fixations, self._mistake = 0, None
                if self.rng.random() < self.study.synthetic.mistake_probability:
                    reason = MISTAKES[self.rng.integers(len(MISTAKES))]
                    fixation = self.rng.integers(1, self.study.saccade.saccades, endpoint=True)
                    self._mistake = PlannedMistake(reason, int(fixation))
                super().react(scene, at_ms)
            case Phase.PATCHES:
                self._view(patches, at_ms)
            case Phase.CUE:
                self._move(patches, at_ms)
            case Phase.ANSWER if not (self._mistake and self._mistake.reason == Reason.NO_ANSWER):
                key = self.study.keys.right if self._answer() > 0 else self.study.keys.left
                wait_ms = self.around(ANSWER_SHARE * self.study.saccade.answer_deadline_ms, 0.25)
                self.press(key, at_ms + wait_ms)
            case Phase.RATING:
                self.rate(scene, int(self._observer.confidence(len(scale_of(scene)))), at_ms)
            case _:
                super().react(scene, at_ms)

    def _read_cue(self, scene: Scene) -> int:
        """Return the category that the words before a trial name, or NO_CUE."""
        if self.study.saccade.prior_validity is None:
            return NO_CUE
        # It reads by comparing the scene with the clockwise cue, in the study's own words.
        context = Context(self._info, frame_ms=0, has_sound=False, condition=self._condition)
        return 1 if scene == prior_scene(context, 1) else -1

    def _errs(self, reason: Reason) -> bool:
        """Say whether this mistake is to be made at the present fixation."""
        return self._mistake == PlannedMistake(reason, self._fixations)

    def _view(self, patches: list[SeenPatch], at_ms: float) -> None:
        """Take in the patches of a new fixation."""
        self._fixations += 1
        self._seen = [seen.patch for seen in patches]
        if self._fixations == 1:
            self._is_foveal = patches[0].centre == self.screen.centre
            sigma = self._parameters.sigma_periphery / self._relative_strength(self._seen[0])
            self._observer.parameters = dataclasses.replace(self._parameters, sigma_periphery=sigma)
            validity = self.study.saccade.prior_validity or 0.5
            self._observer.start_trial(self._seen[0].orientation, self._prior, validity)
        else:
            self._observer.foveate()
        midway_ms = at_ms + shortest_ms(self.study.saccade.viewing_ms) / 2
        if self._errs(Reason.BLINK):
            self.eye.blink(midway_ms, BLINK_MS)
        if self._errs(Reason.EARLY_SACCADE):
            self.look_at(patches[-1].centre, midway_ms)

    def _move(self, pair: list[SeenPatch], at_ms: float) -> None:
        """Answer the cue with a saccade to the patch that the observer chooses."""
        first, second = pair
        chosen = self._observer.choose(first.patch.orientation, second.patch.orientation)
        target = pair[chosen].centre
        latency_ms = self.around(SACCADE_LATENCY_SHARE * self.study.saccade.saccade_deadline_ms)
        if self._errs(Reason.LATE_SACCADE):
            latency_ms *= 2
        if self._errs(Reason.MISSED_LANDING):
            here = self.eye.goal
            # The saccade stops half way.
            target = here.moved((target.x_px - here.x_px) / 2, (target.y_px - here.y_px) / 2)
        self.look_at(target, at_ms + latency_ms)

    def _answer(self) -> int:
        """Decide on the category: +1 for clockwise, or -1."""
        if len(self._seen) > 1:
            _, first, second = self._seen
            return self._observer.answer(first.orientation, second.orientation)
        # The staircase and the test at the fovea show a single patch.
        patch, parameters = self._seen[0], self._parameters
        sigma = parameters.sigma_fovea if self._is_foveal else parameters.sigma_periphery
        reading = self.rng.normal(patch.orientation, sigma / self._relative_strength(patch))
        return 1 if reading > 0 else -1

    def _relative_strength(self, patch: Patch) -> float:
        """Return kappa times contrast, relative to the paper's patches. It divides the noise."""
        contrast_levels = patch.contrast_levels or self.study.saccade.patch.contrast_levels
        kappa_ratio = patch.orientation_kappa / PAPER_PATCH.orientation_kappa
        return kappa_ratio * (contrast_levels / PAPER_PATCH.contrast_levels)

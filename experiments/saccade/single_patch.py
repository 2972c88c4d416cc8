"""Trials of one patch, judged without a saccade."""

from functools import partial
from typing import Any, Self

from gazebias.experiments.engine.gaze_steps import keep_fixating
from gazebias.experiments.engine.stage import Stage, square_around
from gazebias.experiments.engine.steps import Inputs, Show, Steps
from gazebias.experiments.saccade import scenes
from gazebias.experiments.saccade.frame import framed_trial
from gazebias.experiments.saccade.scenes import PatchScript, PatchStrength
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.storage.records import Episode
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.lattice import STEPS
from gazebias.stimuli.scene import Patch, Phase, Placed, Scene


class _SinglePatchTrial(PatchScript):
    category: int
    noise_seed: int

    def steps(self, stage: Stage, inputs: Inputs) -> Steps[dict[str, Any]]:
        patch = self.patch(stage, self.category, self.noise_seed)
        viewing = partial(_view, stage, inputs, self._scene(stage, patch))
        return framed_trial(stage, inputs, [patch], self.category, viewing)

    def gaze_areas(self, stage: Stage) -> list[Rectangle]:
        return [square_around(scenes.window_at(stage, stage.screen.centre))]

    def _scene(self, stage: Stage, patch: Patch) -> Scene:
        raise NotImplementedError


class StrengthTrial(_SinglePatchTrial):
    """The patch is where a saccade target would be."""

    kind = "strength"

    direction: int

    @classmethod
    def draw(cls, stage: Stage, attempt: int, strength: PatchStrength) -> Self:
        rng = random_stream(stage.info.seed, "strength trial", attempt)
        return cls(
            category=int(rng.choice([-1, 1])),
            noise_seed=int(rng.integers(2**32)),
            direction=int(rng.integers(len(STEPS))),
            **strength._asdict(),
        )

    def _scene(self, stage: Stage, patch: Patch) -> Scene:
        placed = Placed(patch, scenes.lattice_of(stage).point(STEPS[self.direction]))
        beside = scenes.patch_scene(stage, Phase.PATCHES, [("patch", placed)])
        return beside._replace(items=beside.items + scenes.fixation_scene(stage).items)


class FoveaTrial(_SinglePatchTrial):
    """The patch is around the fixation cross, as a trial's first one is."""

    kind = "fovea_test"

    round: int

    @classmethod
    def draw(cls, stage: Stage, round_number: int, attempt: int, strength: PatchStrength) -> Self:
        rng = random_stream(stage.info.seed, "fovea trial", round_number, attempt)
        return cls(
            category=int(rng.choice([-1, 1])),
            noise_seed=int(rng.integers(2**32)),
            round=round_number,
            **strength._asdict(),
        )

    def _scene(self, stage: Stage, patch: Patch) -> Scene:
        placed = Placed(patch, stage.screen.centre)
        return scenes.patch_scene(stage, Phase.PATCHES, [("patch", placed)])


def was_correct(episode: Episode) -> bool | None:
    """None for an aborted or interrupted trial, which says nothing."""
    choice = (episode.result or {}).get("choice")
    return None if choice is None else bool(choice == episode.plan["category"])


def _view(stage: Stage, inputs: Inputs, scene: Scene, _result: dict[str, Any]) -> Steps[float]:
    shown_ms = yield Show(scene)
    due_ms = shown_ms + stage.study.saccade.viewing_ms
    yield from keep_fixating(inputs, scenes.window_at(stage, stage.screen.centre), shown_ms, due_ms)
    return due_ms

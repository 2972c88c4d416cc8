"""Trials in which the tilt of one noise patch is judged, without a saccade.

Two blocks that can come before the saccade task's own trials use them. The test at the fovea
(fovea_test.py) shows the patch where the participant looks. The strength block (strength.py) shows
it in the periphery, to find how strong a patch that person needs.
"""

from functools import partial
from typing import Any, Self

from gazebias.experiments.engine.context import Context, square_around
from gazebias.experiments.engine.steps import Inputs, Show, Steps
from gazebias.experiments.saccade import scenes
from gazebias.experiments.saccade.eye_steps import keep_fixating
from gazebias.experiments.saccade.frame import framed_trial
from gazebias.experiments.saccade.scenes import PatchScript, PatchStrength
from gazebias.sessions.saccade.settings import INTERVALS
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.intervals import draw_intervals, length_ms
from gazebias.sessions.storage.records import Episode
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.lattice import STEPS
from gazebias.stimuli.scene import Patch, Phase, Placed, Scene


class _SinglePatchTrial(PatchScript):
    """The plan of such a trial. A subclass says where the patch is, in `_scene`."""

    category: int  # the patch's tilt: +1 is clockwise, and -1 anticlockwise
    noise_seed: int

    def steps(self, context: Context, inputs: Inputs) -> Steps[dict[str, Any]]:
        patch = self.patch(context, self.category, self.noise_seed)
        viewing_ms = length_ms(context.study.saccade, "viewing_ms", self.intervals_ms)
        viewing = partial(_view, context, inputs, self._scene(context, patch), viewing_ms)
        return framed_trial(context, inputs, [patch], self.category, viewing, self.intervals_ms)

    def gaze_areas(self, context: Context) -> list[Rectangle]:
        return [square_around(scenes.window_at(context, context.screen.centre))]

    def _scene(self, context: Context, patch: Patch) -> Scene:
        raise NotImplementedError


class StrengthTrial(_SinglePatchTrial):
    """A trial of the strength block. The patch is where a saccade's target would be."""

    kind = "strength"

    direction: int  # from the fixation cross, as an index into the lattice's STEPS

    @classmethod
    def draw(cls, context: Context, attempt: int, strength: PatchStrength) -> Self:
        rng = random_stream(context.info.seed, "strength trial", attempt)
        return cls(
            category=int(rng.choice([-1, 1])),
            noise_seed=int(rng.integers(2**32)),
            direction=int(rng.integers(len(STEPS))),
            intervals_ms=draw_intervals(
                context.study.saccade, INTERVALS, context.info.seed, cls.kind, attempt
            ),
            **strength._asdict(),
        )

    def _scene(self, context: Context, patch: Patch) -> Scene:
        placed = Placed(patch, scenes.lattice_of(context).point(STEPS[self.direction]))
        beside = scenes.patch_scene(context, Phase.PATCHES, [("patch", placed)])
        return beside._replace(items=beside.items + scenes.fixation_scene(context).items)


class FoveaTrial(_SinglePatchTrial):
    """A trial of the test at the fovea. The patch is where a main trial's first one is."""

    kind = "fovea_test"

    round: int  # of the test, from 1

    @classmethod
    def draw(
        cls, context: Context, round_number: int, attempt: int, strength: PatchStrength
    ) -> Self:
        rng = random_stream(context.info.seed, "fovea trial", round_number, attempt)
        return cls(
            category=int(rng.choice([-1, 1])),
            noise_seed=int(rng.integers(2**32)),
            round=round_number,
            intervals_ms=draw_intervals(
                context.study.saccade, INTERVALS, context.info.seed, cls.kind, round_number, attempt
            ),
            **strength._asdict(),
        )

    def _scene(self, context: Context, patch: Patch) -> Scene:
        placed = Placed(patch, context.screen.centre)
        return scenes.patch_scene(context, Phase.PATCHES, [("patch", placed)])


def was_correct(episode: Episode) -> bool | None:
    """Say whether a stored trial was answered rightly. An aborted or interrupted one gives None."""
    choice = (episode.result or {}).get("choice")
    return None if choice is None else bool(choice == episode.plan["category"])


def _view(
    context: Context, inputs: Inputs, scene: Scene, viewing_ms: float, _result: dict[str, Any]
) -> Steps[float]:
    """Show the patch while gaze stays at the centre, and return when the question is due."""
    shown_ms = yield Show(scene)
    due_ms = shown_ms + viewing_ms
    window = scenes.window_at(context, context.screen.centre)
    yield from keep_fixating(inputs, window, shown_ms, due_ms)
    return due_ms

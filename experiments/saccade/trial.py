"""One trial of the saccade task: four fixations, three saccades and nine patches."""

from functools import partial
from typing import Any, NamedTuple, Self

from gazebias.experiments.engine.context import Context, square_around
from gazebias.experiments.engine.gaze_steps import (
    GazeWindow,
    SaccadeWatch,
    await_rest,
    await_saccade,
    keep_fixating,
)
from gazebias.experiments.engine.steps import Inputs, Show, Steps
from gazebias.experiments.saccade import scenes
from gazebias.experiments.saccade.frame import framed_trial
from gazebias.experiments.trigger import INTERVAL_MS
from gazebias.sessions.saccade.columns import SACCADE_NUMBERS
from gazebias.sessions.seeds import random_stream
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.lattice import DIRECTION_STEP_DEG, PAIRS_PER_TRIAL, LatticePosition, Pair
from gazebias.stimuli.scene import Patch, Phase, Placed, Scene

PATCHES_PER_TRIAL = 1 + 2 * PAIRS_PER_TRIAL


class View(NamedTuple):
    """One fixation: where it is, the pair on offer, and the scenes before and after the cue."""

    position: LatticePosition
    directions: Pair
    offered: tuple[int, int]  # indices of the two patches
    window: GazeWindow
    targets: tuple[GazeWindow, GazeWindow]
    scene: Scene
    cue: Scene


class SaccadeTrial(scenes.PatchScript):
    kind = "saccade"

    trial: int
    block: int
    practice: bool
    category: int
    # The first patch, then the four pairs.
    orientations: tuple[int, ...]
    noise_seeds: tuple[int, ...]
    # For each pair, a number below 1 that picks among the places that are open to it.
    placements: tuple[float, ...]
    # Tells which trigger decided. Release 0.1 stored none.
    trigger_interval_ms: float | None = None

    @classmethod
    def draw(cls, context: Context, trial: int, block: int, strength: scenes.PatchStrength) -> Self:
        """The same for the same session and trial number, whatever came before."""
        rng = random_stream(context.info.seed, "saccade trial", trial)
        category = int(rng.choice([-1, 1]))
        matches = rng.random(PATCHES_PER_TRIAL) < context.study.saccade.match_probability
        return cls(
            trial=trial,
            block=block,
            condition=context.condition,
            practice=block == 0,
            category=category,
            **strength._asdict(),
            orientations=tuple(category if match else -category for match in matches),
            noise_seeds=rng.integers(2**32, size=PATCHES_PER_TRIAL).tolist(),
            placements=rng.random(PAIRS_PER_TRIAL).tolist(),
            trigger_interval_ms=INTERVAL_MS,
        )

    def steps(self, context: Context, inputs: Inputs) -> Steps[dict[str, Any]]:
        patches = [self._patch(context, index) for index in range(PATCHES_PER_TRIAL)]
        viewing = partial(
            self._view_patches, context, inputs, self._view(context, LatticePosition(), 0)
        )
        return framed_trial(context, inputs, patches, self.category, viewing)

    def gaze_areas(self, context: Context) -> list[Rectangle]:
        """Every window that some run of choices leads to."""
        views = [self._view(context, LatticePosition(), 0)]
        windows = [views[0].window]
        for _ in SACCADE_NUMBERS:
            windows += [target for view in views for target in view.targets]
            views = [after for view in views for after in self._next_views(context, view)]
        return [square_around(window) for window in dict.fromkeys(windows)]

    def _view_patches(
        self, context: Context, inputs: Inputs, view: View, result: dict[str, Any]
    ) -> Steps[float]:
        saccade, px_per_deg = context.study.saccade, context.screen.px_per_deg
        result.update(fovea_1=self.orientations[0], saccades_made=0)
        rest_ms = yield Show(view.scene, facts={"fixation": 1})
        for number in SACCADE_NUMBERS:
            result["pending_a"], result["pending_b"] = (self.orientations[i] for i in view.offered)
            next_views = self._next_views(context, view)
            watch = self._watch(context, view, rest_ms, number)
            due_ms = rest_ms + saccade.viewing_ms
            yield from keep_fixating(inputs, view.window, rest_ms, due_ms, watch)
            cue_ms = yield Show(view.cue, due_ms, {"fixation": number})
            flight = yield from await_saccade(
                inputs, watch, view.window, cue_ms, saccade.saccade_deadline_ms
            )
            flip_ms = yield Show(next_views[flight.target].scene, facts={"fixation": number + 1})

            times_ms = {"cue": cue_ms, "onset": flight.onset_ms, "trigger": flight.decided_ms}
            for name, time_ms in (times_ms | {"flip": flip_ms}).items():
                result[f"{name}_ms_{number}"] = round(time_ms, 3)
            rest = yield from await_rest(
                inputs, flight, view.targets, saccade.landing_deadline_ms, px_per_deg
            )
            result[f"rest_ms_{number}"] = round(rest.stopped_ms, 3)
            result |= self._choice_made(view, flight.target, number)
            view, rest_ms = next_views[flight.target], rest.settled_ms

        del result["pending_a"], result["pending_b"]
        result["last_a"], result["last_b"] = (self.orientations[i] for i in view.offered)
        yield from keep_fixating(inputs, view.window, rest_ms, rest_ms + saccade.viewing_ms)
        return rest_ms + saccade.viewing_ms

    def _watch(self, context: Context, view: View, from_ms: float, _number: int, /) -> SaccadeWatch:
        windows = (view.window, *view.targets)
        return SaccadeWatch(context.study.trigger, windows, context.screen.px_per_deg, from_ms)

    def _patch(self, context: Context, index: int) -> Patch:
        return self.patch(context, self.orientations[index], self.noise_seeds[index])

    def _view(self, context: Context, position: LatticePosition, fixated: int) -> View:
        lattice, pair = scenes.lattice_of(context), PAIRS_PER_TRIAL - position.pairs_left
        open_pairs = lattice.pairs(position)
        directions = open_pairs[int(self.placements[pair] * len(open_pairs))]
        offered = 1 + 2 * pair, 2 + 2 * pair
        points = [
            lattice.point(spot) for spot in (position.spot, *map(position.neighbour, directions))
        ]
        patches = [
            (f"patch_{index + 1}", Placed(self._patch(context, index), point))
            for index, point in zip((fixated, *offered), points, strict=True)
        ]
        window, first, second = (scenes.window_at(context, point) for point in points)
        scene = scenes.patch_scene(context, Phase.PATCHES, patches)
        cue = scenes.patch_scene(context, Phase.CUE, patches[1:])
        return View(position, directions, offered, window, (first, second), scene, cue)

    def _next_views(self, context: Context, view: View) -> list[View]:
        return [
            self._view(context, view.position.after(view.directions, target), view.offered[target])
            for target in (0, 1)
        ]

    def _choice_made(self, view: View, target: int, number: int) -> dict[str, int]:
        return {
            "saccades_made": number,
            f"fovea_{number + 1}": self.orientations[view.offered[target]],
            f"skipped_{number}": self.orientations[view.offered[1 - target]],
            f"chosen_direction_deg_{number}": view.directions[target] * DIRECTION_STEP_DEG,
            f"skipped_direction_deg_{number}": view.directions[1 - target] * DIRECTION_STEP_DEG,
        }

"""One trial of the saccade task. The paper's has three saccades and nine patches.

A trial has a *category*, clockwise (+1) or anticlockwise (-1), and each of its noise patches is
tilted that way with some probability. At each fixation the participant sees one patch at the fovea
and a *pair* in the periphery. The fixated patch disappears as the *cue* to look at one of the pair.
While the eye is in flight, the other is removed and a new pair appears. After the last fixation,
whose pair cannot be looked at, they name the category. Which patches they chose to look at is what
the analysis is about.

Patches lie on a lattice of triangles (stimuli/lattice.py), so every saccade has the same length.
frame.py has the trial's beginning and end, and eye_steps.py the steps that follow the eye.
"""

from functools import partial
from typing import Any, NamedTuple, Self

from pydantic import Field

from gazebias.experiments.engine.context import Context, square_around
from gazebias.experiments.engine.gaze_steps import GazeWindow
from gazebias.experiments.engine.rating import rating_scenes
from gazebias.experiments.engine.steps import Inputs, Show, Steps
from gazebias.experiments.saccade import scenes
from gazebias.experiments.saccade.eye_steps import (
    SaccadeWatch,
    await_rest,
    await_saccade,
    keep_fixating,
)
from gazebias.experiments.saccade.frame import Additions, framed_trial
from gazebias.experiments.trigger import INTERVAL_MS
from gazebias.sessions.saccade.settings import INTERVALS
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.intervals import draw_intervals, length_ms
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.lattice import DIRECTION_STEP_DEG, LatticePosition, Pair
from gazebias.stimuli.scene import Patch, Phase, Placed, Scene


class View(NamedTuple):
    """One fixation: where it is, the pair on offer, and the scenes before and after the cue."""

    position: LatticePosition
    directions: Pair  # from the fixated patch to each of the pair, in the lattice's steps
    offered: tuple[int, int]  # the pair, as indices into the trial's patches
    window: GazeWindow
    targets: tuple[GazeWindow, GazeWindow]
    scene: Scene
    cue: Scene


def _draw_prior(context: Context, trial: int, category: int) -> int | None:
    """Draw the category that a trial's cue names, or return None if its condition has no cue.

    The cue is right with the chance that it states. Both categories are equally likely, so that is
    also the chance of the category given the cue. It has a random stream of its own, so a trial's
    patches are the same with a cue and without.
    """
    validity = context.study.saccade.prior_validity
    if validity is None:
        return None
    is_valid = random_stream(context.info.seed, "saccade prior", trial).random() < validity
    return category if is_valid else -category


class SaccadeTrial(scenes.PatchScript):
    """The plan of one trial: all that is random in it, drawn before it starts."""

    kind = "saccade"

    trial: int
    block: int
    practice: bool
    category: int
    # The category that a cue names before the trial. Only a trial with a cue stores it.
    prior: int | None = Field(None, exclude_if=lambda prior: prior is None)
    # The first patch, then a pair for each fixation.
    orientations: tuple[int, ...]
    noise_seeds: tuple[int, ...]
    # For each pair, a number below 1 that picks among the places that are open to it.
    placements: tuple[float, ...]
    # The trigger's sampling interval, which tells a replay which version of the trigger decided.
    # Release 0.1 stored none (see recorded.py).
    trigger_interval_ms: float | None = None

    @classmethod
    def draw(cls, context: Context, trial: int, block: int, strength: scenes.PatchStrength) -> Self:
        """Draw a trial. A session and a trial number always give the same, whatever came before."""
        saccade = context.study.saccade
        pairs = saccade.saccades + 1
        patches = 1 + 2 * pairs
        rng = random_stream(context.info.seed, "saccade trial", trial)
        category = int(rng.choice([-1, 1]))
        matches = rng.random(patches) < saccade.match_probability
        return cls(
            trial=trial,
            block=block,
            condition=context.condition,
            practice=block == 0,
            category=category,
            prior=_draw_prior(context, trial, category),
            **strength._asdict(),
            orientations=tuple(category if match else -category for match in matches),
            noise_seeds=rng.integers(2**32, size=patches).tolist(),
            placements=rng.random(pairs).tolist(),
            trigger_interval_ms=INTERVAL_MS,
            intervals_ms=draw_intervals(saccade, INTERVALS, context.info.seed, trial),
        )

    def steps(self, context: Context, inputs: Inputs) -> Steps[dict[str, Any]]:
        patches = [self._patch(context, index) for index in range(len(self.orientations))]
        first_view = self._first_view(context)
        viewing = partial(self._view_patches, context, inputs, first_view)
        prior_scene = scenes.prior_scene(context, self.prior)
        additions = Additions(prior_scene, self.prior, rating_scenes(context), self.trial)
        return framed_trial(
            context, inputs, patches, self.category, viewing, self.intervals_ms, additions=additions
        )

    def gaze_areas(self, context: Context) -> list[Rectangle]:
        """List every gaze window that some run of choices leads to."""
        views = [self._first_view(context)]
        windows = [views[0].window]
        for _ in range(context.study.saccade.saccades):
            windows += [target for view in views for target in view.targets]
            views = [after for view in views for after in self._next_views(context, view)]
        return [square_around(window) for window in dict.fromkeys(windows)]

    def _view_patches(
        self, context: Context, inputs: Inputs, view: View, result: dict[str, Any]
    ) -> Steps[float]:
        """Play the fixations, and return the time at which the question is due.

        `result` is filled in as the trial goes, so that an aborted one keeps what it had reached.
        Its `pending_a` and `pending_b` are then the pair that was on offer.
        """
        saccade, px_per_deg = context.study.saccade, context.screen.px_per_deg
        viewing_ms = length_ms(saccade, "viewing_ms", self.intervals_ms)
        result.update(fovea_1=self.orientations[0], saccades_made=0)
        rest_ms = yield Show(view.scene, facts={"fixation": 1})
        for number in range(1, saccade.saccades + 1):
            result |= self._pair_on_offer(view, "pending")
            # Both are made now, because there is no time for that once the eye is in flight.
            next_views = self._next_views(context, view)
            watch = self._watch(context, view, rest_ms, number)
            due_ms = rest_ms + viewing_ms
            yield from keep_fixating(inputs, view.window, rest_ms, due_ms, watch)
            cue_ms = yield Show(view.cue, due_ms, {"fixation": number})
            flight = yield from await_saccade(
                inputs, watch, view.window, cue_ms, saccade.saccade_deadline_ms
            )
            flip_ms = yield Show(next_views[flight.target].scene, facts={"fixation": number + 1})

            result[f"cue_ms_{number}"] = round(cue_ms, 3)
            result[f"onset_ms_{number}"] = round(flight.onset_ms, 3)
            result[f"trigger_ms_{number}"] = round(flight.decided_ms, 3)
            result[f"flip_ms_{number}"] = round(flip_ms, 3)
            rest = yield from await_rest(
                inputs, flight, view.targets, saccade.landing_deadline_ms, px_per_deg
            )
            result[f"rest_ms_{number}"] = round(rest.stopped_ms, 3)
            result |= self._choice_made(view, flight.target, number)
            view, rest_ms = next_views[flight.target], rest.settled_ms

        del result["pending_a"], result["pending_b"]
        result |= self._pair_on_offer(view, "last")
        yield from keep_fixating(inputs, view.window, rest_ms, rest_ms + viewing_ms)
        return rest_ms + viewing_ms

    def _watch(self, context: Context, view: View, from_ms: float, _number: int, /) -> SaccadeWatch:
        """Make what watches for the saccade with this number. recorded.py overrides it."""
        settings, px_per_deg = context.study.trigger, context.screen.px_per_deg
        return SaccadeWatch(settings, view.window, view.targets, px_per_deg, from_ms)

    def _patch(self, context: Context, index: int) -> Patch:
        return self.patch(context, self.orientations[index], self.noise_seeds[index])

    def _first_view(self, context: Context) -> View:
        return self._view(context, scenes.lattice_of(context).start, 0)

    def _view(self, context: Context, position: LatticePosition, fixated: int) -> View:
        """Lay out a fixation at this position, on the patch with the index `fixated`."""
        lattice = scenes.lattice_of(context)
        pair_index = len(self.placements) - position.pairs_left
        open_pairs = lattice.pairs(position)
        directions = open_pairs[int(self.placements[pair_index] * len(open_pairs))]
        offered = 1 + 2 * pair_index, 2 + 2 * pair_index
        spots = [position.spot, *map(position.neighbour, directions)]
        points = [lattice.point(spot) for spot in spots]
        patches = [
            (f"patch_{index + 1}", Placed(self._patch(context, index), point))
            for index, point in zip((fixated, *offered), points, strict=True)
        ]
        window, first, second = (scenes.window_at(context, point) for point in points)
        scene = scenes.patch_scene(context, Phase.PATCHES, patches)
        cue = scenes.patch_scene(context, Phase.CUE, patches[1:])
        return View(position, directions, offered, window, (first, second), scene, cue)

    def _next_views(self, context: Context, view: View) -> list[View]:
        """Return the view that follows a saccade to each of the two targets."""
        return [
            self._view(context, view.position.after(view.directions, target), view.offered[target])
            for target in (0, 1)
        ]

    def _pair_on_offer(self, view: View, prefix: str) -> dict[str, int]:
        """Name the tilts of a view's pair for the trial's result."""
        first, second = view.offered
        return {f"{prefix}_a": self.orientations[first], f"{prefix}_b": self.orientations[second]}

    def _choice_made(self, view: View, target: int, number: int) -> dict[str, int]:
        """Say, for the trial's result, which patch a saccade chose and which it skipped."""
        return {
            "saccades_made": number,
            f"fovea_{number + 1}": self.orientations[view.offered[target]],
            f"skipped_{number}": self.orientations[view.offered[1 - target]],
            f"chosen_direction_deg_{number}": view.directions[target] * DIRECTION_STEP_DEG,
            f"skipped_direction_deg_{number}": view.directions[1 - target] * DIRECTION_STEP_DEG,
        }

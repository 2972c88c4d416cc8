"""What the saccade task shows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from gazebias.experiments.engine.context import Context, Script
from gazebias.experiments.engine.gaze_steps import GazeWindow
from gazebias.experiments.engine.pages import CAPTION_DOWN, PICTURE_DOWN
from gazebias.experiments.engine.wording import filled, page_scene
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.lattice import Lattice
from gazebias.stimuli.scene import Cross, InterestArea, Patch, Phase, Placed, Scene

# A patch that is plain to see on any screen. Its contrast is a share of the greatest possible,
# which leaves the white cross standing out.
CLEAR_KAPPA = 6.0
CLEAR_CONTRAST_SHARE = 0.66
CLEAR_GAIN = 4.0
EXAMPLE_MAGNIFICATION = 2
DRY_RUN_NOTICE = (
    "Dry run: from here on the patches are far stronger than in a real session, so that they show "
    "on any screen.\n\nTo see the real ones, add --set mouse.clear_patches=false."
)


class PatchStrength(NamedTuple):
    """How easy a patch's tilt is to see."""

    orientation_kappa: float
    contrast_levels: float
    gain: float = 1.0


def study_strength(context: Context) -> PatchStrength:
    """What study.yaml sets for everyone."""
    settings = context.study.saccade.patch
    return PatchStrength(settings.orientation_kappa, settings.contrast_levels)


def clear_strength(context: Context) -> PatchStrength:
    """For the examples in the instructions, and for dry runs."""
    contrast_levels = CLEAR_CONTRAST_SHARE * context.study.saccade.patch.max_contrast_levels
    return PatchStrength(CLEAR_KAPPA, contrast_levels, CLEAR_GAIN)


class PatchScript(Script):
    """A trial that shows patches of one strength."""

    needs_focus: ClassVar[bool] = True

    orientation_kappa: float
    contrast_levels: float | None = None  # None for the study's own
    gain: float = 1.0

    def strength(self, context: Context) -> PatchStrength:
        contrast_levels = self.contrast_levels or context.study.saccade.patch.contrast_levels
        return PatchStrength(self.orientation_kappa, contrast_levels, self.gain)

    def patch(self, context: Context, orientation: int, seed: int) -> Patch:
        return _patch(context, orientation, self.strength(context), seed)


def lattice_of(context: Context) -> Lattice:
    saccade = context.study.saccade
    return Lattice(
        context.screen, saccade.spacing_deg, context.screen.whole_px(saccade.patch.diameter_deg)
    )


def window_at(context: Context, centre: Point) -> GazeWindow:
    return GazeWindow(centre, context.study.saccade.window_radius_deg * context.screen.px_per_deg)


def fixation_scene(context: Context) -> Scene:
    return Scene(Phase.FIXATION, _marked(context, context.screen.centre))


def patch_scene(context: Context, phase: Phase, patches: Sequence[tuple[str, Placed]]) -> Scene:
    """Patches with their crosses. Each comes with the label of its interest area."""
    items = [item for _, placed in patches for item in (placed, *_marked(context, placed.centre))]
    areas = [InterestArea(label, placed.area) for label, placed in patches]
    return Scene(phase, tuple(items), tuple(areas))


def message_scene(context: Context, phase: Phase, words: str) -> Scene:
    return Scene(phase, (context.text(filled(context, words)),))


def answer_scene(context: Context) -> Scene:
    return Scene(Phase.ANSWER, (context.text("?", size=2),))


def picture(context: Context, name: str) -> tuple[Placed, ...]:
    """An illustration for the instructions."""
    real = _patch(context, 1, study_strength(context), seed=2)
    clear = _patch(context, 1, clear_strength(context), seed=1, magnification=EXAMPLE_MAGNIFICATION)
    if name == "clockwise_patch":
        return (Placed(clear, context.screen.place(0.5, PICTURE_DOWN)),)
    if name != "tilts":
        return ()
    words = context.study.instructions.saccade
    items: tuple[Placed, ...] = ()
    for tilt, across, label in (
        (-1, 0.3, words.anticlockwise_label),
        (1, 0.7, words.clockwise_label),
    ):
        beside = context.screen.place(across + 0.07, PICTURE_DOWN)
        items += (
            Placed(
                replace(clear, orientation=tilt), context.screen.place(across - 0.04, PICTURE_DOWN)
            ),
            Placed(replace(real, orientation=tilt), beside),
            _cross(context, beside),
            context.text(label, across, CAPTION_DOWN, width=0.3),
        )
    return items


def dry_run_scene(context: Context) -> Scene:
    """Says that the patches are not the real ones, and shows both."""
    items = [context.text(DRY_RUN_NOTICE, down=0.23, for_operator=True)]
    for strength, across, label in (
        (clear_strength(context), 0.35, "In this dry run"),
        (study_strength(context), 0.65, "In a real session"),
    ):
        place = context.screen.place(across, PICTURE_DOWN)
        items += (
            Placed(_patch(context, 1, strength, seed=2), place),
            _cross(context, place),
            context.text(label, across, CAPTION_DOWN, width=0.3, for_operator=True),
        )
    *_, prompt = page_scene(context, "").items
    return Scene(Phase.PAGE, (*items, prompt))


def _patch(
    context: Context, orientation: int, strength: PatchStrength, seed: int, magnification: int = 1
) -> Patch:
    size_px = magnification * context.screen.whole_px(context.study.saccade.patch.diameter_deg)
    kappa, contrast_levels, gain = strength
    return Patch(size_px, size_px, orientation, kappa, seed, contrast_levels, gain)


def _cross(context: Context, centre: Point) -> Placed:
    # An even size has its middle on the same pixel corner as an even patch.
    size_px = 2 * context.screen.whole_px(context.study.saccade.patch.cross_size_deg / 2)
    return Placed(Cross(size_px, size_px), centre)


def _marked(context: Context, centre: Point) -> tuple[Placed, ...]:
    return _cross(context, centre), *context.outlines(window_at(context, centre))

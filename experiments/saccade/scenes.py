"""What the saccade task shows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from gazebias.experiments.engine.gaze_steps import GazeWindow
from gazebias.experiments.engine.pages import CAPTION_DOWN, PICTURE_DOWN
from gazebias.experiments.engine.stage import Script, Stage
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


def study_strength(stage: Stage) -> PatchStrength:
    """What study.yaml sets for everyone."""
    settings = stage.study.saccade.patch
    return PatchStrength(settings.orientation_kappa, settings.contrast_levels)


def clear_strength(stage: Stage) -> PatchStrength:
    """For the examples in the instructions, and for dry runs."""
    contrast_levels = CLEAR_CONTRAST_SHARE * stage.study.saccade.patch.max_contrast_levels
    return PatchStrength(CLEAR_KAPPA, contrast_levels, CLEAR_GAIN)


class PatchScript(Script):
    """A trial that shows patches of one strength."""

    needs_focus: ClassVar[bool] = True

    orientation_kappa: float
    contrast_levels: float | None = None  # None for the study's own
    gain: float = 1.0

    def strength(self, stage: Stage) -> PatchStrength:
        contrast_levels = self.contrast_levels or stage.study.saccade.patch.contrast_levels
        return PatchStrength(self.orientation_kappa, contrast_levels, self.gain)

    def patch(self, stage: Stage, orientation: int, seed: int) -> Patch:
        return _patch(stage, orientation, self.strength(stage), seed)


def lattice_of(stage: Stage) -> Lattice:
    saccade = stage.study.saccade
    return Lattice(
        stage.screen, saccade.spacing_deg, stage.screen.whole_px(saccade.patch.diameter_deg)
    )


def window_at(stage: Stage, centre: Point) -> GazeWindow:
    return GazeWindow(centre, stage.study.saccade.window_radius_deg * stage.screen.px_per_deg)


def fixation_scene(stage: Stage) -> Scene:
    return Scene(Phase.FIXATION, _marked(stage, stage.screen.centre))


def patch_scene(stage: Stage, phase: Phase, patches: Sequence[tuple[str, Placed]]) -> Scene:
    """Patches with their crosses. Each comes with the label of its interest area."""
    items = [item for _, placed in patches for item in (placed, *_marked(stage, placed.centre))]
    areas = [InterestArea(label, placed.area) for label, placed in patches]
    return Scene(phase, tuple(items), tuple(areas))


def message_scene(stage: Stage, phase: Phase, words: str) -> Scene:
    return Scene(phase, (stage.text(filled(stage, words)),))


def answer_scene(stage: Stage) -> Scene:
    return Scene(Phase.ANSWER, (stage.text("?", size=2),))


def picture(stage: Stage, name: str) -> tuple[Placed, ...]:
    """An illustration for the instructions."""
    real = _patch(stage, 1, study_strength(stage), seed=2)
    clear = _patch(stage, 1, clear_strength(stage), seed=1, magnification=EXAMPLE_MAGNIFICATION)
    if name == "clockwise_patch":
        return (Placed(clear, stage.screen.place(0.5, PICTURE_DOWN)),)
    if name != "tilts":
        return ()
    words = stage.study.instructions.saccade
    items: tuple[Placed, ...] = ()
    for tilt, across, label in (
        (-1, 0.3, words.anticlockwise_label),
        (1, 0.7, words.clockwise_label),
    ):
        beside = stage.screen.place(across + 0.07, PICTURE_DOWN)
        items += (
            Placed(
                replace(clear, orientation=tilt), stage.screen.place(across - 0.04, PICTURE_DOWN)
            ),
            Placed(replace(real, orientation=tilt), beside),
            _cross(stage, beside),
            stage.text(label, across, CAPTION_DOWN, width=0.3),
        )
    return items


def dry_run_scene(stage: Stage) -> Scene:
    """Says that the patches are not the real ones, and shows both."""
    items = [stage.text(DRY_RUN_NOTICE, down=0.23, for_operator=True)]
    for strength, across, label in (
        (clear_strength(stage), 0.35, "In this dry run"),
        (study_strength(stage), 0.65, "In a real session"),
    ):
        place = stage.screen.place(across, PICTURE_DOWN)
        items += (
            Placed(_patch(stage, 1, strength, seed=2), place),
            _cross(stage, place),
            stage.text(label, across, CAPTION_DOWN, width=0.3, for_operator=True),
        )
    *_, prompt = page_scene(stage, "").items
    return Scene(Phase.PAGE, (*items, prompt))


def _patch(
    stage: Stage, orientation: int, strength: PatchStrength, seed: int, magnification: int = 1
) -> Patch:
    size_px = magnification * stage.screen.whole_px(stage.study.saccade.patch.diameter_deg)
    kappa, contrast_levels, gain = strength
    return Patch(size_px, size_px, orientation, kappa, seed, contrast_levels, gain)


def _cross(stage: Stage, centre: Point) -> Placed:
    # An even size has its middle on the same pixel corner as an even patch.
    size_px = 2 * stage.screen.whole_px(stage.study.saccade.patch.cross_size_deg / 2)
    return Placed(Cross(size_px, size_px), centre)


def _marked(stage: Stage, centre: Point) -> tuple[Placed, ...]:
    return _cross(stage, centre), *stage.outlines(window_at(stage, centre))

"""What the saccade task shows."""

from collections.abc import Sequence
from dataclasses import replace

from gazebias.experiments.engine.gaze_steps import GazeWindow
from gazebias.experiments.engine.pages import CAPTION_DOWN, PICTURE_DOWN
from gazebias.experiments.engine.stage import Stage
from gazebias.experiments.engine.wording import filled
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.lattice import Lattice
from gazebias.stimuli.scene import Cross, InterestArea, Patch, Phase, Placed, Scene

# The instructions show a large, clear patch beside a real one.
EXAMPLE_KAPPA = 4.0
EXAMPLE_MAGNIFICATION = 2
EXAMPLE_CONTRAST_GAIN = 4.0


def lattice_of(stage: Stage) -> Lattice:
    saccade = stage.study.saccade
    return Lattice(
        stage.screen, saccade.spacing_deg, stage.screen.whole_px(saccade.patch.diameter_deg)
    )


def window_at(stage: Stage, centre: Point) -> GazeWindow:
    return GazeWindow(centre, stage.study.saccade.window_radius_deg * stage.screen.px_per_deg)


def patch(stage: Stage, orientation: int, orientation_kappa: float, seed: int) -> Patch:
    size_px = stage.screen.whole_px(stage.study.saccade.patch.diameter_deg)
    return Patch(size_px, size_px, orientation, orientation_kappa, seed)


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

    real = patch(stage, 1, stage.study.saccade.patch.orientation_kappa, seed=2)
    size_px = EXAMPLE_MAGNIFICATION * real.width_px
    clear = Patch(size_px, size_px, 1, EXAMPLE_KAPPA, 1, EXAMPLE_CONTRAST_GAIN)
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


def _cross(stage: Stage, centre: Point) -> Placed:
    # An even size has its middle on the same pixel corner as an even patch.
    size_px = 2 * stage.screen.whole_px(stage.study.saccade.patch.cross_size_deg / 2)
    return Placed(Cross(size_px, size_px), centre)


def _marked(stage: Stage, centre: Point) -> tuple[Placed, ...]:
    return _cross(stage, centre), *stage.outlines(window_at(stage, centre))

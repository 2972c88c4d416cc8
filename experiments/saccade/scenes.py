"""What the saccade task shows: the scenes of a trial, and the illustrations of its instructions.

A *patch* is a disc of noise whose streaks lean one way, with a white cross at its centre. Its
*orientation* is +1 for clockwise and -1 for anticlockwise. A replay compares a trial's scenes with
the recorded ones, so a change to them would make stored sessions fail to replay.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from pydantic import Field

from gazebias.experiments.engine.context import Context, Script
from gazebias.experiments.engine.gaze_steps import GazeWindow
from gazebias.experiments.engine.wording import (
    ABOVE_PICTURE_DOWN,
    CAPTION_DOWN,
    PICTURE_DOWN,
    PICTURE_HEIGHT_SHARE,
    Illustration,
    caption,
    filled,
    go_on_prompt,
)
from gazebias.sessions.saccade.briefing import prior_cue, trial_notice
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.record_base import StoredIntervals
from gazebias.stimuli.geometry import Point, Screen
from gazebias.stimuli.lattice import Lattice
from gazebias.stimuli.noise import least_px_per_deg
from gazebias.stimuli.scene import Cross, InterestArea, Patch, Phase, Placed, Scene

# A patch that is plain to see on any screen. Its contrast is a share of the greatest possible,
# which leaves the white cross standing out.
CLEAR_KAPPA = 6.0
CLEAR_CONTRAST_SHARE = 0.66
CLEAR_GAIN = 4.0
EXAMPLE_MAGNIFICATION = 2
ABOVE_CUE_DOWN = 0.38
DRY_RUN_NOTICE = (
    "Dry run: from here on the patches are far stronger than in a real session, so that they show "
    "on any screen.\n\nTo see the real ones, add --set mouse.clear_patches=false."
)


class PatchStrength(NamedTuple):
    """How easy a patch's tilt is to see. `Patch` says what the three numbers mean."""

    orientation_kappa: float
    contrast_levels: float
    gain: float = 1.0


def study_strength(context: Context) -> PatchStrength:
    """Return the strength that study.yaml sets for everyone, in the context's condition."""
    settings = context.study.saccade.patch
    return PatchStrength(settings.orientation_kappa, settings.contrast_levels)


def clear_strength(context: Context) -> PatchStrength:
    """Return a strength that is plain on any screen, for examples and for dry runs."""
    contrast_levels = CLEAR_CONTRAST_SHARE * context.study.saccade.patch.max_contrast_levels
    return PatchStrength(CLEAR_KAPPA, contrast_levels, CLEAR_GAIN)


class PatchScript(Script):
    """A trial that shows patches of one strength."""

    needs_focus: ClassVar[bool] = True

    orientation_kappa: float
    contrast_levels: float | None = None  # None for the study's own
    gain: float = 1.0
    intervals_ms: StoredIntervals = Field(default_factory=dict)

    def strength(self, context: Context) -> PatchStrength:
        contrast_levels = self.contrast_levels or context.study.saccade.patch.contrast_levels
        return PatchStrength(self.orientation_kappa, contrast_levels, self.gain)

    def patch(self, context: Context, orientation: int, seed: int) -> Patch:
        return _patch(context, orientation, self.strength(context), seed)


def fit_problems(study: Study, screen: Screen) -> list[str]:
    """Return each reason why a screen cannot show the patches faithfully, with its remedy."""
    problems = []
    needed = least_px_per_deg(study.saccade.patch)
    if screen.px_per_deg < needed:
        problems.append(
            f"The patches would alias: they need {needed:.1f} px per degree, and this screen "
            f"gives {screen.px_per_deg:.1f}. Seat the participant {needed / screen.px_per_deg:.2f} "
            "times as far away, or use a finer screen, and update rig.yaml."
        )
    if not _lattice(study, screen).fits:
        problems.append(
            f"The patches do not fit: at {screen.px_per_deg:.1f} px per degree, saccades of "
            f"{study.saccade.spacing_deg:g} degrees ({study.saccade.saccades} in a trial) can "
            f"leave a screen of {screen.width_px} x {screen.height_px} px. Seat the participant "
            "closer, or use a larger screen, and update rig.yaml."
        )
    return problems


def lattice_of(context: Context) -> Lattice:
    """Return the places at which patches may appear in the context's condition."""
    return _lattice(context.study, context.screen)


def _lattice(study: Study, screen: Screen) -> Lattice:
    saccade = study.saccade
    patch_px = screen.whole_px(saccade.patch.diameter_deg)
    return Lattice(screen, saccade.spacing_deg, patch_px, saccade.saccades)


def window_at(context: Context, centre: Point) -> GazeWindow:
    """Return where gaze must be to count as on the patch at `centre`."""
    return GazeWindow(centre, context.study.saccade.window_radius_deg * context.screen.px_per_deg)


def fixation_scene(context: Context) -> Scene:
    """Return the central cross that starts a trial."""
    cross = _marked(context, context.screen.centre)
    return Scene(Phase.FIXATION, cross, announces=context.condition)


def prior_scene(context: Context, prior: int | None) -> Scene | None:
    """Return what is said before a trial, if anything is: a cue, and words on its condition.

    The cue is in words, and stands where the cross will be. A tilted line would be a further
    stimulus at the fovea, whose trace could draw the eye without any belief.
    """
    cue = prior_cue(context.info.study, context.condition, prior)
    notice = trial_notice(context.info.study, context.condition)
    items = []
    if cue:
        items.append(context.text(filled(context, cue)))
    if notice:
        items.append(context.text(filled(context, notice), down=ABOVE_CUE_DOWN if cue else 0.5))
    return Scene(Phase.PRIOR, tuple(items), announces=context.condition) if items else None


def patch_scene(context: Context, phase: Phase, patches: Sequence[tuple[str, Placed]]) -> Scene:
    """Return patches with their crosses. Each is given after the label of its interest area."""
    items = [item for _, placed in patches for item in (placed, *_marked(context, placed.centre))]
    areas = [InterestArea(label, placed.area) for label, placed in patches]
    return Scene(phase, tuple(items), tuple(areas))


def message_scene(context: Context, phase: Phase, words: str) -> Scene:
    """Return a hint or a word of feedback, alone on the screen."""
    return Scene(phase, (context.text(filled(context, words)),))


def answer_scene(context: Context) -> Scene:
    """Return the question mark that asks for the answer."""
    return Scene(Phase.ANSWER, (context.text("?", size=2),))


def pictures(context: Context) -> dict[str, Illustration]:
    """Return the illustrations that pages can name.

    `tilts` has an exaggerated patch beside a real one, for each of the two orientations.
    """
    screen, words = context.screen, context.study.instructions.saccade
    real = _patch(context, 1, study_strength(context), seed=2)
    room_px = int(min(screen.place(0.14, PICTURE_HEIGHT_SHARE)))
    size_px = min(EXAMPLE_MAGNIFICATION * real.width_px, room_px)
    clear = _patch(context, 1, clear_strength(context), seed=1)
    clear = replace(clear, width_px=size_px, height_px=size_px)

    def pair(orientation: int, label: str, across: float) -> Illustration:
        clear_place = screen.place(across - 0.04, PICTURE_DOWN)
        real_place = screen.place(across + 0.07, PICTURE_DOWN)
        return (
            Placed(replace(clear, orientation=orientation), clear_place),
            Placed(replace(real, orientation=orientation), real_place),
            _cross(context, real_place),
            caption(context, label, across),
        )

    return {
        "clockwise_patch": (Placed(clear, screen.place(0.5, PICTURE_DOWN)),),
        "tilts": pair(-1, words.anticlockwise_label, 0.3) + pair(1, words.clockwise_label, 0.7),
    }


def dry_run_scene(context: Context) -> Scene:
    """Return the page that tells whoever tries the task that its patches are not the real ones."""
    items = [context.text(DRY_RUN_NOTICE, down=ABOVE_PICTURE_DOWN, for_operator=True)]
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
    return Scene(Phase.PAGE, (*items, go_on_prompt(context)))


def _patch(context: Context, orientation: int, strength: PatchStrength, seed: int) -> Patch:
    size_px = context.screen.whole_px(context.study.saccade.patch.diameter_deg)
    return Patch(size_px, size_px, orientation=orientation, seed=seed, **strength._asdict())


def _cross(context: Context, centre: Point) -> Placed:
    # An even size has its middle on the same pixel corner as an even patch.
    size_px = 2 * context.screen.whole_px(context.study.saccade.patch.cross_size_deg / 2)
    return Placed(Cross(size_px, size_px), centre)


def _marked(context: Context, centre: Point) -> tuple[Placed, ...]:
    """Return a cross, with the outline of its gaze window in a dry run that asks for that."""
    return _cross(context, centre), *context.outlines(window_at(context, centre))

"""Whether a screen can show a task's stimuli faithfully."""

from gazebias.sessions.settings.study import Study
from gazebias.stimuli.geometry import Rectangle, Screen
from gazebias.stimuli.lattice import Lattice
from gazebias.stimuli.noise import least_px_per_deg


def box_problems(study: Study, screen: Screen) -> list[str]:
    """Of the bandit's outcome boxes, each with its remedy."""
    bandit = study.bandit
    width_px = 2 * bandit.box_offset_px + bandit.box_width_px
    if screen.holds(Rectangle.around(screen.centre, width_px, bandit.box_height_px)):
        return []
    return [
        f"The outcome boxes need {width_px} x {bandit.box_height_px} px, and the screen has "
        f"{_size(screen)}. Use a larger resolution, or lower bandit.box_offset_px."
    ]


def patch_problems(study: Study, screen: Screen) -> list[str]:
    """Of the saccade task's patches, each with its remedy."""
    saccade, size, problems = study.saccade, _size(screen), []
    needed = least_px_per_deg(saccade.patch)
    if screen.px_per_deg < needed:
        problems.append(
            f"The patches would alias: they need {needed:.1f} px per degree, and this screen "
            f"gives {screen.px_per_deg:.1f}. Seat the participant {needed / screen.px_per_deg:.2f} "
            "times as far away, or use a finer screen, and update rig.yaml."
        )
    if not Lattice(screen, saccade.spacing_deg, screen.whole_px(saccade.patch.diameter_deg)).fits:
        problems.append(
            f"The patches do not fit: at {screen.px_per_deg:.1f} px per degree, three saccades of "
            f"{saccade.spacing_deg:g} degrees can leave a screen of {size}. Seat the participant "
            "closer, or use a larger screen, and update rig.yaml."
        )
    return problems


def _size(screen: Screen) -> str:
    return f"{screen.width_px} x {screen.height_px} px"

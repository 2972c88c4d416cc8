"""Whether a screen can show a task's stimuli faithfully."""

from gazebias.sessions.settings.study import Study, Task
from gazebias.stimuli.geometry import Rectangle, Screen
from gazebias.stimuli.lattice import Lattice
from gazebias.stimuli.noise import least_px_per_deg


def screen_problems(study: Study, task: Task, screen: Screen) -> list[str]:
    """Each problem with its remedy; none if the task can run in all of its conditions."""
    studies = [study.under(task, name) for name in study.of_task(task).variants()]
    return list(dict.fromkeys(p for each in studies for p in _problems(each, task, screen)))


def _problems(study: Study, task: Task, screen: Screen) -> list[str]:
    size = f"{screen.width_px} x {screen.height_px} px"
    if task == "bandit":
        bandit = study.bandit
        width_px = 2 * bandit.box_offset_px + bandit.box_width_px
        if screen.holds(Rectangle.around(screen.centre, width_px, bandit.box_height_px)):
            return []
        return [
            f"The outcome boxes need {width_px} x {bandit.box_height_px} px, and the screen has "
            f"{size}. Use a larger resolution, or lower bandit.box_offset_px."
        ]
    saccade, problems = study.saccade, []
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

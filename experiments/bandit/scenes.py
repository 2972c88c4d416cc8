"""What the bandit task shows."""

from gazebias.experiments.engine.gaze_steps import GazeWindow
from gazebias.experiments.engine.pages import CAPTION_DOWN, PICTURE_DOWN
from gazebias.experiments.engine.stage import Stage
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.scene import BLACK, Box, Disc, InterestArea, Phase, Placed, Scene, Symbol

SIDES = ("left", "right")
CIRCLE_PX = 32
REMINDER_PX = (120, 8)


def fixation_window(stage: Stage) -> GazeWindow:
    return GazeWindow(stage.screen.centre, stage.study.bandit.fixation_radius_px)


def choice_scene(stage: Stage, symbols: tuple[str, str]) -> Scene:
    size_px = stage.study.bandit.symbol_size_px
    looks = (Symbol(size_px, size_px, name) for name in symbols)
    return Scene(Phase.CHOICE, tuple(map(Placed, looks, _centres(stage))))


def hold_scene(stage: Stage, choice: Scene, remind_of_side: str | None) -> Scene:
    """After a pause, a bar under the chosen symbol recalls the choice."""
    items = (*choice.items, Placed(Disc(CIRCLE_PX, CIRCLE_PX), stage.screen.centre))
    if remind_of_side:
        below_px = stage.study.bandit.box_height_px / 2
        bar = Box(*REMINDER_PX, BLACK, min(REMINDER_PX))
        items += (Placed(bar, _centres(stage)[SIDES.index(remind_of_side)].moved(0, below_px)),)
    return Scene(Phase.HOLD, items + stage.outlines(fixation_window(stage)))


def outcome_scene(stage: Stage, choice: Scene, rewards: tuple[int, int]) -> Scene:
    boxes = tuple(map(Placed, (_box(stage, reward) for reward in rewards), _centres(stage)))
    areas = tuple(map(InterestArea, SIDES, (box.area for box in boxes)))
    return Scene(Phase.OUTCOMES, choice.items + boxes, areas)


def picture(stage: Stage, name: str) -> tuple[Placed, ...]:
    """An illustration for the instructions."""
    if name in ("reward_box", "no_reward_box"):
        return (Placed(_box(stage, name == "reward_box"), stage.screen.place(0.5, PICTURE_DOWN)),)
    if name != "outcomes":
        return ()
    words = stage.study.instructions.bandit
    items: tuple[Placed, ...] = ()
    for reward, across, label in ((1, 0.33, words.reward_label), (0, 0.67, words.no_reward_label)):
        box = Placed(_box(stage, reward), stage.screen.place(across, PICTURE_DOWN))
        items += (box, stage.text(label, across, CAPTION_DOWN, width=0.3))
    return items


def _box(stage: Stage, reward: int) -> Box:
    bandit = stage.study.bandit
    is_orange = bool(reward) == (stage.info.cell.reward_colour == "orange")
    colour = bandit.orange if is_orange else bandit.purple
    return Box(bandit.box_width_px, bandit.box_height_px, colour, bandit.box_line_px)


def _centres(stage: Stage) -> tuple[Point, Point]:
    offset_px = stage.study.bandit.box_offset_px
    return stage.screen.centre.moved(-offset_px), stage.screen.centre.moved(offset_px)

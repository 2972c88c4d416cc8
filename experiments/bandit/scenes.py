"""What the bandit task shows."""

from collections.abc import Collection

from gazebias.experiments.bandit.instructions import counts_points, points_in_words
from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.gaze_steps import GazeWindow
from gazebias.experiments.engine.pages import CAPTION_DOWN, PICTURE_DOWN
from gazebias.experiments.engine.wording import filled
from gazebias.sessions.bandit.settings import Side
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.scene import (
    BLACK,
    Box,
    Cover,
    Disc,
    InterestArea,
    Phase,
    Placed,
    Scene,
    Symbol,
    Text,
)

SIDES: tuple[Side, Side] = ("left", "right")
CIRCLE_PX = 32
REMINDER_PX = (120, 8)
FORCING_LINE_PX = 6
COVER_COLOUR = "#808080"
# Of the room between a symbol and its box's frame.
LABEL_SHARE = 0.75
RATING_SPAN = (0.25, 0.75)
RATING_STEP_PX = 48


def fixation_window(context: Context) -> GazeWindow:
    return GazeWindow(context.screen.centre, context.study.bandit.fixation_radius_px)


def symbol_scene(context: Context, symbols: tuple[str, str]) -> Scene:
    size_px = context.study.bandit.symbol_size_px
    stimuli = (Symbol(size_px, size_px, name) for name in symbols)
    return Scene(Phase.CHOICE, tuple(map(Placed, stimuli, _centres(context))))


def choice_scene(context: Context, symbols: Scene, forced: Side | None) -> Scene:
    """A frame marks the symbol that must be taken."""
    if forced is None:
        return symbols
    size_px = context.study.bandit.symbol_size_px + 6 * FORCING_LINE_PX
    frame = Box(size_px, size_px, BLACK, FORCING_LINE_PX)
    return Scene(
        Phase.CHOICE, (*symbols.items, Placed(frame, _centres(context)[SIDES.index(forced)]))
    )


def missed_scene(context: Context) -> Scene:
    return Scene(
        Phase.HINT, (context.text(filled(context, context.study.instructions.bandit.too_slow)),)
    )


def rating_scenes(context: Context, levels: int) -> list[Scene]:
    """A scale with each of its steps marked in turn."""
    words, (first, last) = context.study.instructions.bandit, RATING_SPAN
    texts = (
        context.text(filled(context, words.confidence), down=0.35),
        context.text(words.unsure_label, first, 0.58, width=0.3),
        context.text(words.sure_label, last, 0.58, width=0.3),
        context.text(filled(context, words.rating_keys), down=0.7, size=0.85),
    )
    places = [
        context.screen.place(first + (last - first) * n / (levels - 1), 0.5) for n in range(levels)
    ]
    empty, full = (
        Box(RATING_STEP_PX, RATING_STEP_PX, BLACK, px) for px in (3, RATING_STEP_PX // 2)
    )
    return [
        Scene(
            Phase.RATING, texts + tuple(Placed(full if at == own else empty, at) for at in places)
        )
        for own in places
    ]


def hold_scene(context: Context, symbols: Scene, remind_of_side: Side | None) -> Scene:
    """After a pause or a rating, a bar under the chosen symbol recalls the choice."""
    items = (*symbols.items, Placed(Disc(CIRCLE_PX, CIRCLE_PX), context.screen.centre))
    if remind_of_side:
        below_px = context.study.bandit.box_height_px / 2
        bar = Box(*REMINDER_PX, BLACK, min(REMINDER_PX))
        items += (Placed(bar, _centres(context)[SIDES.index(remind_of_side)].moved(0, below_px)),)
    return Scene(Phase.HOLD, items + context.outlines(fixation_window(context)))


class Outcomes:
    """A trial's feedback, with either outcome shown or covered."""

    def __init__(self, context: Context, symbols: Scene, rewards: tuple[int, int]) -> None:
        bandit, self._symbols = context.study.bandit, symbols.items
        cover = Cover(bandit.box_width_px, bandit.box_height_px, COVER_COLOUR, bandit.box_line_px)
        self._shown, self._covered, self._teasing = {}, {}, {}
        has_numbers = counts_points(context.info.study.bandit)
        for side, reward, centre in zip(SIDES, rewards, _centres(context), strict=True):
            number = _label(context, points_in_words(bandit.outcomes[reward]), centre)
            self._shown[side] = (Placed(_box(context, reward), centre), *[number] * has_numbers)
            self._covered[side] = (Placed(cover, centre),)
            self._teasing[side] = (Placed(cover, centre), _label(context, "?", centre))
        self.areas = tuple(InterestArea(side, self._covered[side][0].area) for side in SIDES)

    def scene(
        self, shown: Collection[Side], hidden: Collection[Side] = (), phase: Phase = Phase.OUTCOMES
    ) -> Scene:
        """A question mark stands for an outcome that is `hidden` for now, and not for good."""
        items = self._symbols
        for side in SIDES:
            covered = self._teasing if side in hidden else self._covered
            items += (self._shown if side in shown else covered)[side]
        return Scene(phase, items, self.areas)


def picture(context: Context, name: str) -> tuple[Placed, ...]:
    """An illustration for the instructions."""
    if name in ("reward_box", "no_reward_box"):
        return (
            Placed(_box(context, name == "reward_box"), context.screen.place(0.5, PICTURE_DOWN)),
        )
    if name != "outcomes":
        return ()
    words = context.study.instructions.bandit
    labels = words.reward_label, words.no_reward_label
    if counts_points(context.study.bandit):
        labels = words.better_label, words.worse_label
    items: tuple[Placed, ...] = ()
    for reward, across, label in zip((1, 0), (0.33, 0.67), labels, strict=True):
        box = Placed(_box(context, reward), context.screen.place(across, PICTURE_DOWN))
        items += (box, context.text(label, across, CAPTION_DOWN, width=0.3))
    return items


def _box(context: Context, reward: int) -> Box:
    bandit = context.study.bandit
    is_orange = bool(reward) == (context.info.cell.reward_colour == "orange")
    colour = bandit.orange if is_orange else bandit.purple
    return Box(bandit.box_width_px, bandit.box_height_px, colour, bandit.box_line_px)


def _label(context: Context, words: str, centre: Point) -> Placed:
    """Inside a box, under its symbol."""
    bandit = context.study.bandit
    text = Text(bandit.box_width_px, max(1, round(LABEL_SHARE * bandit.label_room_px)), words)
    return Placed(text, centre.moved(0, (bandit.symbol_size_px + bandit.label_room_px) / 2))


def _centres(context: Context) -> tuple[Point, Point]:
    offset_px = context.study.bandit.box_offset_px
    return context.screen.centre.moved(-offset_px), context.screen.centre.moved(offset_px)

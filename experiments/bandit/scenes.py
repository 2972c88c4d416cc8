"""What the bandit task shows: the scenes of a trial, and the illustrations of its instructions.

A trial (trial.py) offers two symbols, may ask for a confidence rating, holds gaze on a circle, and
then puts a coloured box around each symbol to show its outcome. A replay compares these scenes with
the recorded ones, so a change to a trial's scenes would make stored sessions fail to replay.
"""

from collections.abc import Collection
from dataclasses import replace

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.gaze_steps import GazeWindow, lapse_tolerance_ms
from gazebias.experiments.engine.wording import (
    PICTURE_DOWN,
    PICTURE_HEIGHT_SHARE,
    Illustration,
    caption,
    filled,
)
from gazebias.sessions.bandit.briefing import points_in_words
from gazebias.sessions.bandit.settings import Side
from gazebias.sessions.settings.study import Study
from gazebias.stimuli.geometry import Point, Rectangle, Screen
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
REMINDER_WIDTH_PX = 120
REMINDER_HEIGHT_PX = 8
FORCING_LINE_PX = 6
# The height of a box's label, as a share of the room between its symbol and its frame.
LABEL_SHARE = 0.75


def fit_problems(study: Study, screen: Screen) -> list[str]:
    """Return why a screen cannot show the outcome boxes, with the remedy, or nothing if it can."""
    bandit = study.bandit
    width_px = 2 * bandit.box_offset_px + bandit.box_width_px
    if screen.holds(Rectangle.around(screen.centre, width_px, bandit.box_height_px)):
        return []
    return [
        f"The outcome boxes need {width_px} x {bandit.box_height_px} px, and the screen has "
        f"{screen.width_px} x {screen.height_px} px. Use a larger resolution, or lower "
        "bandit.box_offset_px."
    ]


def fixation_window(context: Context) -> GazeWindow:
    """Return where gaze must rest before the outcomes show."""
    lapse_ms = lapse_tolerance_ms(context.info.rig.tracker.sample_rate_hz)
    return GazeWindow(context.screen.centre, context.study.bandit.fixation_radius_px, lapse_ms)


def symbol_scene(context: Context, symbols: tuple[str, str]) -> Scene:
    """Return the left and the right symbol alone. The later scenes of a trial build on this."""
    size_px = context.study.bandit.symbol_size_px
    items = tuple(
        Placed(Symbol(size_px, size_px, name), _centre_of(context, side))
        for side, name in zip(SIDES, symbols, strict=True)
    )
    return Scene(Phase.CHOICE, items)


def choice_scene(context: Context, symbols: Scene, forced: Side | None) -> Scene:
    """Return the offer. In a forced trial, a black frame marks the symbol that must be taken."""
    if forced is None:
        return symbols
    size_px = context.study.bandit.symbol_size_px + 6 * FORCING_LINE_PX
    frame = Placed(Box(size_px, size_px, BLACK, FORCING_LINE_PX), _centre_of(context, forced))
    return Scene(Phase.CHOICE, (*symbols.items, frame))


def missed_scene(context: Context) -> Scene:
    """Return what shows in place of the outcomes when the deadline has passed."""
    too_slow = filled(context, context.study.instructions.bandit.too_slow)
    return Scene(Phase.HINT, (context.text(too_slow),))


def hold_scene(context: Context, symbols: Scene, remind_of_side: Side | None) -> Scene:
    """Return the symbols with the circle to look at.

    After a pause or a rating, a bar under the chosen symbol recalls the choice.
    """
    items = [*symbols.items, _circle(context)]
    if context.study.bandit.covers_before_outcomes:
        items += [_cover(context, side) for side in SIDES]
    if remind_of_side:
        bar = Box(REMINDER_WIDTH_PX, REMINDER_HEIGHT_PX, BLACK, REMINDER_HEIGHT_PX)
        below_px = context.study.bandit.box_height_px / 2
        items.append(Placed(bar, _centre_of(context, remind_of_side).moved(down_px=below_px)))
    return Scene(Phase.HOLD, (*items, *context.outlines(fixation_window(context))))


class Outcomes:
    """A trial's feedback, in which each side's outcome is either shown or covered by a grey box.

    `rewards` are those of the left and the right symbol: 1 for the better outcome, else 0.
    """

    def __init__(self, context: Context, symbols: Scene, rewards: tuple[int, int]) -> None:
        bandit = context.study.bandit
        # If any of the study's conditions counts points, the boxes of all of them show a number.
        shows_points = context.info.study.bandit.counts_points
        self._unchanging = list(symbols.items)
        if bandit.feedback_gaze == "centre":
            self._unchanging.append(_circle(context))
        self._shown: dict[Side, list[Placed]] = {}
        self._covers: dict[Side, Placed] = {}
        self._question_marks: dict[Side, Placed] = {}
        for side, reward in zip(SIDES, rewards, strict=True):
            centre = _centre_of(context, side)
            self._shown[side] = [Placed(_box(context, is_better=bool(reward)), centre)]
            if shows_points:
                points = points_in_words(bandit.outcomes[reward])
                self._shown[side].append(_label(context, points, centre))
            self._covers[side] = _cover(context, side)
            self._question_marks[side] = _label(context, "?", centre)
        self.areas = tuple(InterestArea(side, self._covers[side].area) for side in SIDES)

    def scene(
        self, shown: Collection[Side], hidden: Collection[Side] = (), phase: Phase = Phase.OUTCOMES
    ) -> Scene:
        """Return the feedback with the outcomes of the `shown` sides, and the others covered.

        A cover has a question mark if its side is among the `hidden`, which can yet be revealed.
        """
        items = list(self._unchanging)
        for side in SIDES:
            if side in shown:
                items += self._shown[side]
            elif side in hidden:
                items += [self._covers[side], self._question_marks[side]]
            else:
                items.append(self._covers[side])
        return Scene(phase, tuple(items), self.areas)


def pictures(context: Context, better_label: str, worse_label: str) -> dict[str, Illustration]:
    """Return the illustrations that pages can name. `outcomes` is the legend of the two colours."""

    def example(is_better: bool, across: float) -> Placed:
        box = _box(context, is_better)
        room = context.screen.place(0.3, PICTURE_HEIGHT_SHARE)
        shrink = min(1, room.x_px / box.width_px, room.y_px / box.height_px)
        width_px, height_px = round(shrink * box.width_px), round(shrink * box.height_px)
        fitted = replace(box, width_px=width_px, height_px=height_px)
        return Placed(fitted, context.screen.place(across, PICTURE_DOWN))

    return {
        "reward_box": (example(is_better=True, across=0.5),),
        "no_reward_box": (example(is_better=False, across=0.5),),
        "outcomes": (
            example(is_better=True, across=0.33),
            caption(context, better_label, across=0.33),
            example(is_better=False, across=0.67),
            caption(context, worse_label, across=0.67),
        ),
    }


def _box(context: Context, is_better: bool) -> Box:
    """Return an outcome's box, in the colour that stands for it in this person's allocation."""
    bandit = context.study.bandit
    is_orange = is_better == (context.info.cell.reward_colour == "orange")
    colour = bandit.orange if is_orange else bandit.purple
    return Box(bandit.box_width_px, bandit.box_height_px, colour, bandit.box_line_px)


def _cover(context: Context, side: Side) -> Placed:
    bandit = context.study.bandit
    box = Cover(bandit.box_width_px, bandit.box_height_px, bandit.cover_colour, bandit.box_line_px)
    return Placed(box, _centre_of(context, side))


def _circle(context: Context) -> Placed:
    return Placed(Disc(CIRCLE_PX, CIRCLE_PX), context.screen.centre)


def _label(context: Context, words: str, centre: Point) -> Placed:
    """Return a text inside the box at `centre`, under its symbol."""
    bandit = context.study.bandit
    text = Text(bandit.box_width_px, max(1, round(LABEL_SHARE * bandit.label_room_px)), words)
    return Placed(text, centre.moved(down_px=(bandit.symbol_size_px + bandit.label_room_px) / 2))


def _centre_of(context: Context, side: Side) -> Point:
    offset_px = context.study.bandit.box_offset_px
    return context.screen.centre.moved(right_px=-offset_px if side == "left" else offset_px)

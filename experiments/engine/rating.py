"""A confidence rating, which either task can ask for after a response.

The *scale* is a row of squares, of which one is filled: the *mark*. The participant moves it with
the two response keys, and accepts it with the third. A replay compares these scenes with the
recorded ones, so a change to them would make stored sessions fail to replay.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.steps import (
    Inputs,
    Respond,
    Show,
    Steps,
    await_any_of,
    refuse_if_typed,
)
from gazebias.experiments.engine.wording import filled
from gazebias.sessions.seeds import random_stream
from gazebias.stimuli.scene import BLACK, Box, Phase, Placed, Scene

# Where the scale begins and ends, as shares of the screen's width.
SCALE_START, SCALE_END = 0.25, 0.75
STEP_PX = 48
LINE_PX = 3


def rating_scenes(context: Context) -> list[Scene]:
    """Return the scale once for each place of its mark, or nothing if no rating is asked for.

    Each task has its own number of steps and its own words, under the same names.
    """
    levels = context.study.of_task(context.info.task).confidence_levels
    if not levels:
        return []
    words = getattr(context.study.instructions, context.info.task)
    texts = (
        context.text(filled(context, words.confidence), down=0.35),
        context.text(words.unsure_label, SCALE_START, 0.58, width=0.3),
        context.text(words.sure_label, SCALE_END, 0.58, width=0.3),
        context.text(filled(context, words.rating_keys), down=0.7, size=0.85),
    )
    places = [
        context.screen.place(SCALE_START + (SCALE_END - SCALE_START) * step / (levels - 1), 0.5)
        for step in range(levels)
    ]
    empty = Box(STEP_PX, STEP_PX, BLACK, LINE_PX)
    full = replace(empty, line_px=STEP_PX // 2)
    scenes = []
    for marked in places:
        squares = tuple(Placed(full if place == marked else empty, place) for place in places)
        scenes.append(Scene(Phase.RATING, texts + squares))
    return scenes


def await_rating(
    context: Context, inputs: Inputs, scale: Sequence[Scene], trial: int
) -> Steps[int]:
    """Let the participant move the mark along the scale, and return their rating, from 1.

    `scale` comes from `rating_scenes`. The mark starts anywhere, to favour no answer.
    """
    keys = context.study.keys
    place = int(random_stream(context.info.seed, "rating", trial).integers(len(scale)))
    move_of_key = {keys.left: -1, keys.right: 1, keys.go_on: 0}
    from_ms = yield Show(scale[place])
    while True:
        press = yield from await_any_of(inputs, move_of_key, from_ms)
        refuse_if_typed(press, inputs)
        if press.name == keys.go_on:
            yield Respond(press, {"confidence": place + 1})
            return place + 1
        place = min(max(place + move_of_key[press.name], 0), len(scale) - 1)
        from_ms = math.nextafter(press.time_ms, math.inf)
        yield Show(scale[place])

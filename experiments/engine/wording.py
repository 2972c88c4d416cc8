"""The study's own words, filled in and laid out as a page."""

import re

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.money import money
from gazebias.stimuli.scene import Phase, Placed, Scene

KEY_SIGNS = {"left": "\N{LEFTWARDS ARROW}", "right": "\N{RIGHTWARDS ARROW}"}


def filled(context: Context, template: str, **values: object) -> str:
    """Fill the names in braces that we know. Any other braces are just text."""
    keys, payment = context.study.keys, context.study.payment
    names = {"left_key": keys.left, "right_key": keys.right, "continue_key": keys.go_on}
    known = {name: KEY_SIGNS.get(key, key.upper()) for name, key in names.items()}
    known["reward_pay"] = money(payment.pay_per_reward, context.study)
    known |= {name: str(value) for name, value in values.items()}
    return re.sub(r"\{(\w+)\}", lambda match: known.get(match[1], match[0]), template)


def page_scene(
    context: Context, words: str, picture: tuple[Placed, ...] = (), phase: Phase = Phase.PAGE
) -> Scene:
    body = context.text(words, down=0.23 if picture else 0.45)
    prompt = context.text(filled(context, context.study.instructions.go_on), down=0.9, size=0.85)
    return Scene(phase, (body, *picture, prompt))

"""Fill in the study's own texts, and arrange them on the screen as pages and questions.

Places are shares of the screen: `across` from its left edge, and `down` from its top. pages.py
shows these scenes, and experiments/visit/proofreading.py checks beforehand that they fit.
"""

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.money import money
from gazebias.sessions.settings.pages import Question, fill
from gazebias.stimuli.scene import Phase, Placed, Scene

# The items of an illustration.
Illustration = tuple[Placed, ...]

# An illustration is centred here and is no higher than this, which leaves room for its captions.
PICTURE_DOWN = 0.58
PICTURE_HEIGHT_SHARE = 0.31
CAPTION_DOWN = 0.77
CAPTION_WIDTH_SHARE = 0.3
ABOVE_PICTURE_DOWN = 0.23
ANSWER_WIDTH_SHARE = 0.36


def filled(context: Context, template: str, **values: object) -> str:
    """Fill in the keys' names, the pay for a reward, and any other `values`."""
    study = context.study
    key_names = study.instructions.key_names
    return fill(
        template,
        left_key=key_names.of(study.keys.left),
        right_key=key_names.of(study.keys.right),
        continue_key=key_names.of(study.keys.go_on),
        reward_pay=money(study.payment.pay_per_reward, study),
        **values,
    )


def page_scene(
    context: Context, template: str, picture: Illustration = (), *, can_go_back: bool = False
) -> Scene:
    """Return a page: its text, any illustration, and the keys that turn it.

    `down` places a text's centre as a share of the screen's height, and `size` multiplies the
    usual height of its letters.
    """
    body = context.text(filled(context, template), down=ABOVE_PICTURE_DOWN if picture else 0.45)
    items = [body, *picture, go_on_prompt(context)]
    if can_go_back:
        go_back = filled(context, context.study.instructions.go_back)
        items.append(context.text(go_back, down=0.95, size=0.7))
    return Scene(Phase.PAGE, tuple(items))


def go_on_prompt(context: Context) -> Placed:
    """Return the line at the foot of a page that says how to go on."""
    return context.text(filled(context, context.study.instructions.go_on), down=0.9, size=0.85)


def caption(context: Context, template: str, across: float) -> Placed:
    """Return a label under one part of an illustration."""
    return context.text(filled(context, template), across, CAPTION_DOWN, width=CAPTION_WIDTH_SHARE)


def question_scene(context: Context, question: Question, picture: Illustration) -> Scene:
    """Return a question, with each answer on the side of its key."""
    asked = filled(context, question.text)
    left = filled(context, question.left + "\n[ {left_key} ]")
    right = filled(context, question.right + "\n[ {right_key} ]")
    answers_down = 0.87 if picture else 0.62
    items = (
        context.text(asked, down=ABOVE_PICTURE_DOWN if picture else 0.38),
        *picture,
        context.text(left, 0.3, answers_down, width=ANSWER_WIDTH_SHARE),
        context.text(right, 0.7, answers_down, width=ANSWER_WIDTH_SHARE),
    )
    return Scene(Phase.QUESTION, items)


def correction_scene(context: Context, question: Question, picture: Illustration) -> Scene:
    """Return the page that follows a wrong answer."""
    correction = f"{context.study.instructions.not_quite}\n\n{question.explanation}"
    return page_scene(context, correction, picture)._replace(phase=Phase.CORRECTION)

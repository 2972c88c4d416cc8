"""Pages of text, and the instructions with their comprehension check."""

from collections.abc import Callable, Sequence

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.wording import filled, page_scene
from gazebias.sessions.settings.instructions import Page, Question
from gazebias.sessions.storage.records import Comprehension
from gazebias.stimuli.scene import Phase, Placed, Scene

# Gives the items of a named picture, centred at PICTURE_DOWN.
Pictures = Callable[[Context, str], tuple[Placed, ...]]
PICTURE_DOWN = 0.58
CAPTION_DOWN = 0.77
ROUNDS_BEFORE_OPERATOR = 3


def show_page(
    controller: SessionController,
    template: str,
    picture: tuple[Placed, ...] = (),
    phase: Phase = Phase.PAGE,
    announces: str | None = None,
    **values: object,
) -> None:
    context = controller.context
    scene = page_scene(context, filled(context, template, **values), picture, phase)
    controller.ask(scene._replace(announces=announces), [context.study.keys.go_on])


def instruct(
    controller: SessionController,
    pages: Sequence[Page],
    questions: Sequence[Question],
    pictures: Pictures,
) -> None:
    """Show the pages, then the questions, again and again until every answer is right."""
    for _ in range(ROUNDS_BEFORE_OPERATOR):
        for page in pages:
            show_page(controller, page.text, pictures(controller.context, page.picture))
        correct = tuple(_ask(controller, question, pictures) for question in questions)
        controller.save(Comprehension(correct=correct, pages=tuple(page.text for page in pages)))
        if all(correct):
            return
    controller.pause(
        f"The comprehension check was failed {ROUNDS_BEFORE_OPERATOR} times. Explain the task, and "
        "check that the participant can tell the stimuli apart."
    )


def _ask(controller: SessionController, question: Question, pictures: Pictures) -> bool:
    context, keys = controller.context, controller.context.study.keys
    picture = pictures(context, question.picture)
    down = 0.87 if picture else 0.62
    items = (
        context.text(filled(context, question.text), down=0.23 if picture else 0.38),
        *picture,
        context.text(filled(context, f"{question.left}\n[ {{left_key}} ]"), 0.3, down, width=0.36),
        context.text(
            filled(context, f"{question.right}\n[ {{right_key}} ]"), 0.7, down, width=0.36
        ),
    )
    key = controller.ask(Scene(Phase.QUESTION, items), [keys.left, keys.right])
    if key == getattr(keys, question.answer):
        return True
    correction = f"{context.study.instructions.not_quite}\n\n{question.explanation}"
    show_page(controller, correction, picture, Phase.CORRECTION)
    return False

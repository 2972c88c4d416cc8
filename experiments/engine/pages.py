"""Pages of text, and the instructions with their comprehension check."""

from collections.abc import Callable, Sequence

from gazebias.experiments.engine.conductor import Conductor
from gazebias.experiments.engine.stage import Stage
from gazebias.experiments.engine.wording import filled, page_scene
from gazebias.sessions.settings.instructions import Page, Question
from gazebias.sessions.storage.records import Comprehension
from gazebias.stimuli.scene import Phase, Placed, Scene

# Gives the items of a named picture, centred at PICTURE_DOWN.
Pictures = Callable[[Stage, str], tuple[Placed, ...]]
PICTURE_DOWN = 0.58
CAPTION_DOWN = 0.77
ROUNDS_BEFORE_OPERATOR = 3


def show_page(
    conductor: Conductor,
    template: str,
    picture: tuple[Placed, ...] = (),
    phase: Phase = Phase.PAGE,
    announces: str | None = None,
    **values: object,
) -> None:
    stage = conductor.stage
    scene = page_scene(stage, filled(stage, template, **values), picture, phase)
    conductor.ask(scene._replace(announces=announces), [stage.study.keys.go_on])


def instruct(
    conductor: Conductor, pages: Sequence[Page], questions: Sequence[Question], pictures: Pictures
) -> None:
    """Show the pages, then the questions, again and again until every answer is right."""
    for _ in range(ROUNDS_BEFORE_OPERATOR):
        for page in pages:
            show_page(conductor, page.text, pictures(conductor.stage, page.picture))
        correct = tuple(_ask(conductor, question, pictures) for question in questions)
        conductor.save(Comprehension(correct=correct, pages=tuple(page.text for page in pages)))
        if all(correct):
            return
    conductor.pause(
        f"The comprehension check was failed {ROUNDS_BEFORE_OPERATOR} times. Explain the task, and "
        "check that the participant can tell the stimuli apart."
    )


def _ask(conductor: Conductor, question: Question, pictures: Pictures) -> bool:
    stage, keys = conductor.stage, conductor.stage.study.keys
    picture = pictures(stage, question.picture)
    down = 0.87 if picture else 0.62
    items = (
        stage.text(filled(stage, question.text), down=0.23 if picture else 0.38),
        *picture,
        stage.text(filled(stage, f"{question.left}\n[ {{left_key}} ]"), 0.3, down, width=0.36),
        stage.text(filled(stage, f"{question.right}\n[ {{right_key}} ]"), 0.7, down, width=0.36),
    )
    key = conductor.ask(Scene(Phase.QUESTION, items), [keys.left, keys.right])
    if key == getattr(keys, question.answer):
        return True
    correction = f"{stage.study.instructions.not_quite}\n\n{question.explanation}"
    show_page(conductor, correction, picture, Phase.CORRECTION)
    return False

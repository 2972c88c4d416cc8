"""Show pages of text, and a task's instructions with their comprehension check.

wording.py arranges each page on the screen. This module waits for the participant's keys.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.wording import (
    Illustration,
    correction_scene,
    filled,
    page_scene,
    question_scene,
)
from gazebias.sessions.settings.pages import Page, Question
from gazebias.sessions.storage.records import Comprehension
from gazebias.stimuli.scene import Scene

ROUNDS_BEFORE_OPERATOR = 3


class Lesson(NamedTuple):
    """What opens a session: the pages, the questions on them, and their illustrations by name."""

    pages: Sequence[Page]
    questions: Sequence[Question]
    pictures: dict[str, Illustration]

    def picture_of(self, page: Page) -> Illustration:
        return self.pictures.get(page.picture, ())

    def page_scenes(self, context: Context) -> list[Scene]:
        return [
            page_scene(context, page.text, self.picture_of(page), can_go_back=number > 0)
            for number, page in enumerate(self.pages)
        ]

    def every_scene(self, context: Context) -> list[Scene]:
        """Return all that the lesson can show, so that it can be checked before the session."""
        scenes = self.page_scenes(context)
        for question in self.questions:
            scenes.append(question_scene(context, question, self.picture_of(question)))
            scenes.append(correction_scene(context, question, self.picture_of(question)))
        return scenes


def show_page(controller: SessionController, template: str, announces: str | None = None) -> None:
    """Show a text until the participant goes on. It may announce the condition of a block."""
    context = controller.context
    scene = page_scene(context, template)._replace(announces=announces)
    controller.ask(scene, [context.study.keys.go_on])


def show_pages(controller: SessionController, templates: Sequence[str]) -> None:
    """Show texts one after the other, and let the participant turn back among them."""
    lesson = Lesson([Page.model_construct(text=template) for template in templates], (), {})
    _leaf_through(controller, lesson.page_scenes(controller.context))


def instruct(controller: SessionController, lesson: Lesson) -> None:
    """Show the pages and then the questions, again and again until every answer is right."""
    context = controller.context
    as_read = tuple(filled(context, page.text) for page in lesson.pages)
    for _ in range(ROUNDS_BEFORE_OPERATOR):
        _leaf_through(controller, lesson.page_scenes(context))
        correct = tuple(
            _ask(controller, question, lesson.picture_of(question)) for question in lesson.questions
        )
        controller.save(Comprehension(correct=correct, pages=as_read))
        if all(correct):
            return
    controller.pause(
        f"The comprehension check was failed {ROUNDS_BEFORE_OPERATOR} times. Explain the task, and "
        "check that the participant can tell the stimuli apart."
    )


def _leaf_through(controller: SessionController, pages: Sequence[Scene]) -> None:
    """Show pages until the last has been passed. The left key turns back to the one before."""
    keys = controller.context.study.keys
    number = 0
    while number < len(pages):
        offered = [keys.go_on, keys.left] if number > 0 else [keys.go_on]
        pressed = controller.ask(pages[number], offered)
        number += 1 if pressed == keys.go_on else -1


def _ask(controller: SessionController, question: Question, picture: Illustration) -> bool:
    """Ask a question, explain it after a wrong answer, and tell whether the answer was right."""
    context = controller.context
    keys = context.study.keys
    pressed = controller.ask(question_scene(context, question, picture), [keys.left, keys.right])
    if pressed == getattr(keys, question.answer):
        return True
    controller.ask(correction_scene(context, question, picture), [keys.go_on])
    return False

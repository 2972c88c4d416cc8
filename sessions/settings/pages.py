"""The building blocks of every task's instructions: texts, pages and questions.

A text in study.yaml is a template. A name in braces, such as {left_key}, is filled in before a
participant reads it.
"""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from gazebias.sessions.settings.base import AnyCase, Settings

NAME_IN_BRACES = re.compile(r"\{(\w+)\}")
NO_PICTURE = "none"

Words = Annotated[str, Field(min_length=1, max_length=900)]
# The illustrations of both tasks. Each task's scenes.py draws its own, and ignores the other's.
Picture = Annotated[
    Literal["none", "outcomes", "reward_box", "no_reward_box", "tilts", "clockwise_patch"], AnyCase
]


class Page(Settings):
    """A screen of text, which may have an illustration under it."""

    text: Words
    picture: Picture = "none"


class Question(Page):
    """A question of the comprehension check, with an answer for each of the two response keys.

    The `explanation` is shown after a wrong answer.
    """

    left: Words
    right: Words
    answer: Annotated[Literal["left", "right"], AnyCase]
    explanation: Words

    @property
    def all_words(self) -> str:
        """Everything that a participant may read of this question."""
        return "\n".join([self.text, self.left, self.right, self.explanation])


def fill(template: str, **values: object) -> str:
    """Put each value in the place of its name in braces. Any other braces stay as they are."""
    return NAME_IN_BRACES.sub(lambda match: str(values.get(match[1], match[0])), template)


def is_reworded(group: Settings, name: str) -> bool:
    """Tell whether a lab has changed a setting from the built-in wording."""
    return bool(getattr(group, name) != type(group).model_fields[name].default)


def texts_in(group: BaseModel, prefix: str) -> Iterator[tuple[str, str]]:
    """Yield every text in a group of instructions, each after the dotted name of its setting.

    A page or a question gives its main text, under the name of the list that holds it.
    """
    for name, value in group:
        if isinstance(value, BaseModel):
            yield from texts_in(value, f"{prefix}.{name}")
        elif isinstance(value, tuple):
            for page in value:
                yield f"{prefix}.{name}", page.text
        elif isinstance(value, str):
            yield f"{prefix}.{name}", value

"""`instructions` in study.yaml: the font, the texts that all tasks share, and each task's own.

Only a task's own texts belong to its protocol. The other settings here can change in mid-study.
"""

import re
from typing import Annotated, Literal, Self

from pydantic import Field

from gazebias.sessions.bandit.instructions import BanditInstructions
from gazebias.sessions.saccade.instructions import SaccadeInstructions
from gazebias.sessions.settings.base import AnyCase, Settings
from gazebias.sessions.settings.pages import Words, is_reworded

# What stands for a key or a short text in a translated study that has not given its own words.
KEY_SIGNS = {
    "space": "[" + 8 * "_" + "]",
    "up": "\N{UPWARDS ARROW}",
    "down": "\N{DOWNWARDS ARROW}",
    "comma": "[,]",
    "period": "[.]",
    "slash": "[/]",
}
TEXT_SIGNS = {
    "go_back": "\N{ANTICLOCKWISE TOP SEMICIRCLE ARROW} [ {left_key} ]",
    "about": "\N{ALMOST EQUAL TO}\N{NO-BREAK SPACE}{amount}",
}


class KeyNames(Settings):
    """What pages call each key that is not a letter or a digit."""

    left: Words = "\N{LEFTWARDS ARROW}"
    right: Words = "\N{RIGHTWARDS ARROW}"
    up: Words = "UP"
    down: Words = "DOWN"
    space: Words = "SPACE"
    comma: Words = "COMMA"
    period: Words = "PERIOD"
    slash: Words = "SLASH"

    def of(self, key: str) -> str:
        """Return the name of any key. A letter is shown as a capital."""
        return str(getattr(self, key, key.upper()))


class Instructions(Settings):
    """Every word that a participant reads, and how it is set."""

    font: Words = "Arial"
    """An installed font. Letters that it lacks are taken from the computer's other fonts."""
    letter_scale: float = Field(1, ge=0.5, le=1)
    """Shrinks the participant's letters, for a language whose pages would not fit."""
    direction: Annotated[Literal["ltr", "rtl", "arabic"], AnyCase] = "ltr"
    """With ltr, a paragraph runs as its first letter does. With rtl (or arabic, which is the same),
    it runs from the right if any of its letters does."""
    key_names: KeyNames = KeyNames()
    """What pages call the keys. Once go_on is translated, a name left in English becomes a sign."""
    go_on: Words = "Press {continue_key} to go on."
    go_back: Words = "Press {left_key} to go back."
    about: Annotated[Words, Field(pattern=r"\{amount\}")] = "about {amount}"
    """A rounded amount of money, as in {reward_pay}."""
    not_quite: Words = "Not quite."
    look_at_dot: Words = "Look at the centre of each dot until it moves or disappears."
    paused: Words = "Paused. Please wait for the experimenter."
    resuming: Words = "We will now go on from where you stopped."
    bandit: BanditInstructions = BanditInstructions()
    saccade: SaccadeInstructions = SaccadeInstructions()

    @property
    def is_translated(self) -> bool:
        """Whether the study seems to be in another language than English.

        It is judged by `go_on`, which stands on every page. An English one says "press" or "hit".
        """
        return not re.search(r"\b(press|hit)\b", self.go_on, re.IGNORECASE)

    def with_signs_for_english(self) -> Self:
        """In a translated study, replace the small words that are still English by signs.

        This is done as study.yaml is read, so a session stores the signs that it showed, and a
        session that showed the words still replays.
        """
        if not self.is_translated:
            return self
        key_signs = {
            key: sign for key, sign in KEY_SIGNS.items() if not is_reworded(self.key_names, key)
        }
        text_signs = {
            name: sign for name, sign in TEXT_SIGNS.items() if not is_reworded(self, name)
        }
        key_names = self.key_names.model_copy(update=key_signs)
        return self.model_copy(update={"key_names": key_names, **text_signs})

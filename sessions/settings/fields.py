"""A study's own *fields*: what the operator enters about each person, such as age or consent.

study.yaml declares them. Their values arrive as text, from `run --field` or the console's form, and
are kept as text in the person's entry in the register (sessions/cohort/person.py) and nowhere
else. So they follow that entry through `rename`, `merge`, `withdraw` and the backup. They are no
part of the protocol.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator
from pydantic_core import PydanticCustomError

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.base import AnyCase, Settings

MAX_FIELDS = 40
MAX_TEXT_LENGTH = 200
YES, NO = "yes", "no"
# A spreadsheet that opens an export would run a text that begins with one of these.
FORMULA_STARTS = ("=", "+", "-", "@")
# A comma before three digits could also separate thousands, so that is not read.
NUMBER = re.compile(r"-?[0-9]{1,12}(\.[0-9]{1,12}|,[0-9]{1,2})?")


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,29}", name):
        raise PydanticCustomError(
            "name", "A field's name is a letter and up to 29 more letters, digits and _."
        )
    return name


FieldName = Annotated[str, AnyCase, AfterValidator(_check_name)]


class PersonField(Settings):
    """One thing that is entered about each person."""

    kind: Annotated[Literal["number", "choice", "text", "consent"], AnyCase]
    """A consent is yes or no, and nobody with a real eye is run without a yes."""
    label: str = Field("", max_length=MAX_TEXT_LENGTH)
    """What the form and an export call it. Empty: its name."""
    choices: tuple[Annotated[str, Field(min_length=1, max_length=60)], ...] = ()
    """The answers of a choice."""
    min: float | None = None
    """The lowest value of a number."""
    max: float | None = None
    """The highest value of a number."""
    required: bool = False
    """Whether a real or pilot session needs it in order to start."""
    share: bool = False
    """Whether it goes into a BIDS export and the draft of the methods."""

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if (self.kind == "choice") != bool(self.choices):
            raise ValueError("a field has choices if its kind is choice, and only then")
        if self.kind != "number" and (self.min, self.max) != (None, None):
            raise ValueError("only a field whose kind is number has a min or a max")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min must not be above max")
        return self

    @property
    def answers(self) -> tuple[str, ...]:
        """The values to choose from. A number and a text have none."""
        return (YES, NO) if self.kind == "consent" else self.choices

    @property
    def is_required(self) -> bool:
        return self.required or self.kind == "consent"

    def allowed_in_words(self) -> str:
        if self.answers:
            return " or ".join(self.answers)
        if self.kind == "text":
            return (
                f"one line of up to {MAX_TEXT_LENGTH} characters, which begins with none of = + - @"
            )
        lowest = "" if self.min is None else f" from {self.min:g}"
        highest = "" if self.max is None else f" up to {self.max:g}"
        return f"a number{lowest}{highest}"

    def tidied(self, text: str) -> str | None:
        """Return a value in the form in which it is stored, or None if it is not allowed."""
        if self.answers:
            matches = [answer for answer in self.answers if answer.casefold() == text.casefold()]
            return matches[0] if matches else None
        if self.kind == "text":
            is_one_line = text.isprintable() and len(text) <= MAX_TEXT_LENGTH
            return text if is_one_line and not text.startswith(FORMULA_STARTS) else None
        if not NUMBER.fullmatch(text):
            return None
        text = text.replace(",", ".")
        is_too_low = self.min is not None and float(text) < self.min
        is_too_high = self.max is not None and float(text) > self.max
        return None if is_too_low or is_too_high else text


Fields = Mapping[str, PersonField]


def read_field_options(fields: Fields, options: Iterable[str]) -> dict[str, str]:
    """Check the NAME=VALUE texts of --field, and return the values. An empty one clears a field."""
    values: dict[str, str] = {}
    for option in options:
        name, equals, text = (part.strip() for part in option.partition("="))
        name = name.lower()
        if not equals or name not in fields:
            raise GazebiasError(
                f"--field {option}: write NAME=VALUE, with a name that study.yaml has under "
                f"fields. It has {', '.join(fields) or 'none'}."
            )
        value = fields[name].tidied(text) if text else ""
        if value is None:
            allowed = fields[name].allowed_in_words()
            raise GazebiasError(f"The field {name} cannot be {text!r}. Give {allowed}.")
        if values.setdefault(name, value) != value:
            raise GazebiasError(f"--field gives {name} twice. Give it one value.")
    return values


def require_complete(fields: Fields, values: Mapping[str, str]) -> None:
    """Refuse to run a person who lacks a required field."""
    lacking = [name for name, field in fields.items() if field.is_required and not values.get(name)]
    if lacking:
        raise GazebiasError(
            f"This study needs the participant's {', '.join(lacking)} before it starts. Fill in "
            f"the console's form, or add {' '.join(f'--field {name}=VALUE' for name in lacking)}."
        )


def require_no_refusal(fields: Fields, values: Mapping[str, str]) -> None:
    """Refuse to run a person who has answered no to a consent."""
    for name, field in fields.items():
        if field.kind == "consent" and values.get(name) == NO:
            raise GazebiasError(
                f"Nobody is run unless their {name} is yes, so nothing was stored. To delete what "
                "they have done already, withdraw them."
            )


def shared_fields(fields: Fields) -> dict[str, PersonField]:
    return {name: field for name, field in fields.items() if field.share}


def label_of(name: str, field: PersonField) -> str:
    return field.label or name.replace("_", " ")

"""The base class of every group of settings, and the types that several groups use.

A group is a pydantic model, and stands for one indented part of study.yaml or rig.yaml. Its values
arrive as text (yaml_text.py), and each field's type converts and checks them.
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import PydanticCustomError

BACKSLASH_HINT = "Write a path with forward slashes, or without double quotes around it."

Probability = Annotated[float, Field(ge=0, le=1)]
Milliseconds = Annotated[float, Field(gt=0, le=600_000)]
# The floor catches a time typed in seconds, or as 3.000 for three thousand.
PhaseMilliseconds = Annotated[float, Field(ge=20, le=600_000)]
Degrees = Annotated[float, Field(gt=0, le=60)]
Pixels = Annotated[int, Field(gt=0, le=16_384)]
# The steps of a confidence rating, in either task. Each step has a marker code of its own.
MAX_CONFIDENCE_LEVELS = 11
# Lets a word from a fixed list be typed in any letter case.
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
# Lets a number from a fixed list arrive as text, which pydantic's Literal would not convert.
WholeNumber = BeforeValidator(lambda text: int(text) if isinstance(text, str) else text)
# A level of a column by which synthetic people differ. Python callers may give it as a number.
Level = Annotated[str, BeforeValidator(str)]
# The one level of a numeric column, at which a shift applies per standard deviation.
PER_SD = "per_sd"
# This joins two columns, or a level of each, as in condition:group and loss:patient.
CROSSED = ":"


def _check_path(text: str) -> str:
    """Refuse a path that YAML has garbled: in double quotes, D:\\backup holds a backspace."""
    if not text.replace("\N{IDEOGRAPHIC SPACE}", " ").isprintable():
        raise PydanticCustomError("path", BACKSLASH_HINT)
    return text


PathText = Annotated[str, AfterValidator(_check_path)]


# Marks a setting that is worked out from others, and so has no line in a settings file.
DERIVED = object()


@dataclass(frozen=True)
class FirstDefault:
    """Marks a setting whose default has changed: `Annotated[int, FirstDefault(20)] = 30`.

    The protocol hash goes on counting from the first default, so studies that hold it keep theirs.
    """

    value: object


class Settings(BaseModel):
    """A group of settings. The text under each field becomes its comment in the YAML file."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

"""The rules that every group of settings shares."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import PydanticCustomError

BACKSLASH_HINT = "Write a path with forward slashes, or without double quotes around it."

Probability = Annotated[float, Field(ge=0, le=1)]
Milliseconds = Annotated[float, Field(gt=0, le=600_000)]
# The floor catches a time typed in seconds, or as 3.000 for three thousand.
PhaseMilliseconds = Annotated[float, Field(ge=20, le=600_000)]
Degrees = Annotated[float, Field(gt=0, le=60)]
Pixels = Annotated[int, Field(gt=0, le=16_384)]
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


def _check_path(text: str) -> str:
    """Between double quotes, YAML turns the start of D:\\backup into a backspace."""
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

    value: Any


class Settings(BaseModel):
    """A group of settings. The text under each field becomes its comment in the YAML file."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

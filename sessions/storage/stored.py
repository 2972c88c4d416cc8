"""The small JSON files that a study keeps about itself, each with a format version."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import FORMAT_VERSION, write_text
from gazebias.sessions.storage.journal import require_known_format


class Versioned(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    format_version: int = FORMAT_VERSION

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=1) + "\n")


Kind = TypeVar("Kind", bound=BaseModel)


def load(kind: type[Kind], path: Path, remedy: str = "Restore it from the backup.") -> Kind | None:
    """None if there is no such file."""
    if not path.exists():
        return None
    content = path.read_bytes()
    require_known_format(path, content)
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        raise GazebiasError(f"{path} is damaged ({error.errors()[0]['msg']}). {remedy}") from None

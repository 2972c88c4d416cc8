"""Save and load the small JSON files that a study keeps about itself.

They are its registers, its record of backups, and each session's description and checksums. One
that is damaged, or comes from a later release, gives a message with the remedy.
"""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import FORMAT_VERSION, write_text
from gazebias.sessions.storage.journal import require_known_format


class Versioned(BaseModel):
    """The content of a file that states the version of its format."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    format_version: int = FORMAT_VERSION

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=1) + "\n")


Content = TypeVar("Content", bound=BaseModel)


def load(
    kind: type[Content], path: Path, remedy: str = "Restore it from the backup."
) -> Content | None:
    """Read a file as the class `kind`. Return None if there is no such file."""
    if not path.exists():
        return None
    content = path.read_bytes()
    require_known_format(path, content)
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        raise GazebiasError(f"{path} is damaged ({error.errors()[0]['msg']}). {remedy}") from None

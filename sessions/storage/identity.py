"""Which session a folder holds, and how its participant's ID or group is corrected.

That is what the session.json in it says, never the folder's name. A session's random `id` never
changes, and is how a study's register knows whose it is.
"""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.checksums import checksum_of, checksums_if_readable, write_checksums
from gazebias.sessions.storage.files import write_bytes
from gazebias.sessions.storage.layout import INFO_FILE, PARTICIPANT_ID, folders_within, session_name
from gazebias.sessions.storage.records import Cell, Source
from gazebias.sessions.storage.stored import load

# Both precede the settings, whose texts could hold anything.
PARTICIPANT_FIELD = re.compile(rb'("participant"\s*:\s*)"[^"]*"')
GROUP_FIELD = re.compile(rb'("group"\s*:\s*)"[^"]*"')


class Identity(BaseModel):
    """The head of session.json, which is quick to read for a whole study."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    # These three become parts of paths.
    id: str = Field(pattern=r"^[A-Za-z0-9_-]+$")
    participant: str = Field(pattern=f"^{PARTICIPANT_ID.pattern}$")
    task: str = Field(pattern=r"^[A-Za-z0-9_-]+$")
    visit: int
    source: Source
    tracker: str
    created: datetime
    cell: Cell

    @property
    def name(self) -> str:
        return session_name(self.task, self.visit)

    @property
    def label(self) -> str:
        return f"participant {self.participant}, {self.task} visit {self.visit}"

    def folder_in(self, home: Path) -> Path:
        """Return where the session belongs in `home`, a source's folder such as data/real."""
        return home / f"sub-{self.participant}" / self.name


def read_identity(folder: Path) -> Identity:
    remedy = "Copy that file back from the backup, or move the folder out of the study."
    if identity := load(Identity, folder / INFO_FILE, remedy):
        return identity
    raise GazebiasError(f"{folder} has no {INFO_FILE}, so whose it is cannot be told. {remedy}")


def identity_if_readable(folder: Path) -> Identity | None:
    try:
        return read_identity(folder)
    except (GazebiasError, OSError):
        return None


def identities_within(root: Path) -> dict[Path, Identity]:
    """Find every session below `root` whose identity can be read. Inner folders come first."""
    folders = [folder for folder in folders_within(root) if (folder / INFO_FILE).is_file()]
    identities = {folder: identity_if_readable(folder) for folder in reversed(folders)}
    return {folder: identity for folder, identity in identities.items() if identity}


def relabel(folder: Path, old: str, new: str) -> None:
    """Change the ID in session.json, and no other byte. It can be repeated after a crash.

    The checksum follows only if it held before, so that no damage is approved.
    """
    _replace_field(folder, PARTICIPANT_FIELD, [old], new)


def regroup(folder: Path, group: str | None) -> None:
    """Change the group as `relabel` changes the ID. A session without one is left alone."""
    stored = read_identity(folder).cell.group
    if stored and group:
        # After a crash, the checksum may still be that of any group that it had.
        listed = json.loads((folder / INFO_FILE).read_bytes())["study"]["groups"]
        _replace_field(folder, GROUP_FIELD, [stored, *listed], group)


def _replace_field(
    folder: Path, field: re.Pattern[bytes], old_values: Iterable[str], new_value: str
) -> None:
    """Rewrite one field. Renew the checksum only if it fitted the file with an old value."""
    content = (folder / INFO_FILE).read_bytes()

    def with_value(value: str) -> bytes:
        # The file was written with its letters unescaped, and the checksum depends on every byte.
        quoted = json.dumps(value, ensure_ascii=False).encode()
        return field.sub(lambda match: match[1] + quoted, content, count=1)

    write_bytes(folder / INFO_FILE, with_value(new_value))
    checksums = checksums_if_readable(folder)
    if checksums.get(INFO_FILE) in [checksum_of(with_value(old)) for old in old_values]:
        write_checksums(folder, checksums | {INFO_FILE: checksum_of(with_value(new_value))})

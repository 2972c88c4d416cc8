"""Copy a session to a backup or to another study, and read each file back to be sure of it.

A copy never replaces a better one: not an intact file by a damaged one, nor a journal by a shorter
one. "Raw" files are those that were recorded; the others are derived from them.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.checksums import (
    Checksum,
    Taken,
    checksums_if_readable,
    is_raw,
    matches,
    raw_only,
    write_checksums,
)
from gazebias.sessions.storage.files import write_bytes
from gazebias.sessions.storage.layout import INFO_FILE, JOURNAL_FILE
from gazebias.sessions.storage.verify import journal_bytes


def copy_session(folder: Path, target: Path, taken: Taken) -> None:
    """Copy a session that nobody is writing to. `taken` holds its checksums of just now."""
    checksums, target_checksums = taken.checksums, checksums_if_readable(target)
    for name in _intact_but_different(folder, target, checksums, target_checksums):
        if name not in taken.damaged:
            raise GazebiasError(
                f"{target} is intact, but its {name} is not that of {folder}, so it was left as it "
                "is. Keep both: move the one that is wrong or holds less to another place, and "
                "copy the other to where it lay."
            )
    for unfinished in target.rglob(".*.tmp"):
        unfinished.unlink()
    suspect = set(taken.damaged)
    if suspect:
        # The tables may have been made from the damaged file.
        suspect |= {name for name in checksums if not is_raw(name)}
    skipped = {name for name in suspect if (target / name).exists() or not (folder / name).exists()}
    # Files go in the order of a run, so that an interrupted copy looks like a crashed session.
    order = {INFO_FILE: 0, JOURNAL_FILE: 1}
    for name in sorted(checksums.keys() - skipped, key=lambda name: (order.get(name, 2), name)):
        copy_file(folder / name, target / name)
    unchanged = {name: target_checksums[name] for name in skipped & target_checksums.keys()}
    write_checksums(target, checksums | unchanged)


def _intact_but_different(
    folder: Path,
    target: Path,
    checksums: Mapping[str, Checksum],
    target_checksums: Mapping[str, Checksum],
) -> Iterator[str]:
    """Name each raw file whose copy in `target` is sound, and holds something that ours lacks."""
    ours, theirs = journal_bytes(folder), journal_bytes(target)
    if len(theirs) > len(ours) and theirs.startswith(ours):
        yield JOURNAL_FILE
    for name, checksum in raw_only(target_checksums).items():
        is_different = checksums.get(name) != checksum and not matches(folder, name, checksum)
        if is_different and matches(target, name, checksum):
            yield name


def same_content(one: Path, other: Path) -> bool:
    return other.is_file() and one.read_bytes() == other.read_bytes()


def copy_file(source: Path, target: Path) -> None:
    """Copy a file unless its copy is the same already, and raise if it reads back differently."""
    content = source.read_bytes()
    if target.is_file() and target.read_bytes() == content:
        return
    write_bytes(target, content)
    if target.read_bytes() != content:
        raise GazebiasError(
            f"{target} did not read back as it was written. Its drive may be failing: use another."
        )

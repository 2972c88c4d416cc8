"""Verified copies of a session, which never replace a better one."""

from pathlib import Path

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.checksums import (
    Taken,
    changed_files,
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
    """Copy a session that nobody is writing to, and read each copy back.

    A damaged file never replaces its copy, and nor do the tables that may have been made from it.
    """
    checksums, damaged = taken
    kept = checksums_if_readable(target)
    others = {name: old for name, old in raw_only(kept).items() if checksums.get(name) != old}
    differing = [n for n in changed_files(folder, others) if matches(target, n, others[n])]
    ours, theirs = journal_bytes(folder), journal_bytes(target)
    if len(theirs) > len(ours) and theirs.startswith(ours):
        differing.insert(0, JOURNAL_FILE)
    if name := next((name for name in differing if name not in damaged), None):
        raise GazebiasError(
            f"{target} is intact, but its {name} is not that of {folder}, so it was left as it "
            "is. Keep both: move the one that is wrong or holds less to another place, and copy "
            "the other to where it lay."
        )
    for unfinished in target.rglob(".*.tmp"):
        unfinished.unlink()
    suspect = {name for name in checksums if name in damaged or (damaged and not is_raw(name))}
    spared = {name for name in suspect if (target / name).exists() or not (folder / name).exists()}
    # In the order of a run, so that an interrupted copy looks like a crashed session.
    order = {INFO_FILE: 0, JOURNAL_FILE: 1}
    for name in sorted(checksums.keys() - spared, key=lambda name: (order.get(name, 2), name)):
        copy_file(folder / name, target / name)
    write_checksums(target, checksums | {name: kept[name] for name in spared & kept.keys()})


def same_content(one: Path, other: Path) -> bool:
    return other.is_file() and one.read_bytes() == other.read_bytes()


def copy_file(source: Path, target: Path) -> None:
    content = source.read_bytes()
    if target.is_file() and target.read_bytes() == content:
        return
    write_bytes(target, content)
    if target.read_bytes() != content:
        raise GazebiasError(
            f"{target} did not read back as it was written. Its drive may be failing: use another."
        )

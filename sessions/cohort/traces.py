"""All that a study's folder or a backup holds of one person, wherever in it that has been put."""

import contextlib
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from gazebias.sessions.cohort.register import SOURCES, Register, has_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import STUDY_FILE
from gazebias.sessions.storage.folders import remove_folder
from gazebias.sessions.storage.identity import Identity, identity_if_readable
from gazebias.sessions.storage.layout import folders_within, id_in_name, is_session
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.stored import load

# With the mirror, conflicted copies, and what a crash left of an unfinished write.
REGISTER_PATTERN = "*participants*.json*"


@dataclass(frozen=True)
class Wanted:
    source: Source
    participant: str
    session_ids: set[str]
    spared_ids: set[str]  # of sessions that the register gives to others
    removed_ids: set[str]  # of those that were withdrawn before
    # False in another study, where the same ID may be someone else's.
    trusts_id: bool = True

    def by_sessions(self) -> "Wanted":
        return replace(self, trusts_id=False)

    def owns(self, identity: Identity) -> bool:
        is_namesake = (
            identity.participant == self.participant and identity.id not in self.spared_ids
        )
        return identity.source == self.source and (
            identity.id in self.session_ids
            or (is_namesake and (self.trusts_id or identity.id in self.removed_ids))
        )


@dataclass
class Traces:
    sessions: list[Path] = field(default_factory=list)
    session_ids: set[str] = field(default_factory=set)
    folders: list[Path] = field(default_factory=list)  # to delete, none of them within another
    registers: dict[Path, set[str]] = field(default_factory=dict)  # with the IDs to take out
    in_the_way: list[Path] = field(default_factory=list)  # others' sessions within those folders
    nested_studies: list[Path] = field(default_factory=list)  # which were not searched
    namesakes: list[Path] = field(default_factory=list)  # sessions that may be another study's

    def __bool__(self) -> bool:
        return bool(self.folders or self.registers)

    def remove(self) -> None:
        """The registers come first, since it may be only the sessions that lead to them."""
        for path, codes in self.registers.items():
            if (register := _register_if_whole(path)) is None:
                path.unlink()
                continue
            # The register of another copy of the study must not learn of the withdrawal from this.
            register.people = {c: p for c, p in register.people.items() if c not in codes}
            register.save(path)
        for folder in self.folders:
            remove_folder(folder)
            with contextlib.suppress(OSError):
                if id_in_name(folder.parent):
                    folder.parent.rmdir()


def find_traces(root: Path, wanted: Wanted) -> Traces:
    """Also in conflicted copies, nested, discarded or misplaced sessions, and old registers.

    Outside data/ a name proves nothing: "mri/sub-007" is not ours, and nor is another study's 007.
    """
    traces, data = Traces(), root / "data"
    within = _own_folders(root, traces.nested_studies)
    identities = {folder: identity_if_readable(folder) for folder in filter(is_session, within)}
    owned, others = dict[Path, Identity](), set[Path]()
    for folder, identity in identities.items():
        if identity is None:
            continue
        is_stray = folder.resolve() == folder and not has_register(folder.parents[1])
        search = wanted if data in folder.parents or is_stray else wanted.by_sessions()
        if search.owns(identity):
            owned[folder] = identity
        else:
            others.add(folder)
            traces.namesakes += [folder] * wanted.owns(identity)
    traces.session_ids = {identity.id for identity in owned.values()}
    codes = {identity.participant for identity in owned.values()}
    codes |= {wanted.participant} if wanted.trusts_id else set()
    above_theirs = {parent for folder in owned for parent in folder.parents}
    above_others = {parent for folder in others for parent in folder.parents}

    for folder in within:
        if any(map(folder.is_relative_to, traces.folders)):
            continue
        sources = {part for part in folder.relative_to(root).parts if part in SOURCES}
        in_data = data in folder.parents and sources <= {wanted.source}
        in_copy = folder in above_theirs and has_register(folder.parent)
        # A folder with their ID stays if it holds somebody else's session.
        is_named = (in_data or in_copy) and id_in_name(folder) in codes
        is_unreadable = folder in identities and identities[folder] is None
        if (
            folder in owned
            or (is_named and folder not in above_others and folder not in others)
            or (in_data and is_unreadable and id_in_name(folder.parent) in codes)
        ):
            traces.folders.append(folder)
        elif re.match(rf"{wanted.source}\b", folder.name) and (in_data or folder in above_theirs):
            for path in folder.glob(REGISTER_PATTERN):
                if listed := _listed(path, codes):
                    traces.registers[path] = listed
    doomed = [f for f in identities if any(map(f.is_relative_to, traces.folders))]
    traces.sessions = [folder for folder in doomed if folder not in others]
    traces.in_the_way = [folder for folder in doomed if folder in others]
    return traces


def _own_folders(root: Path, nested_studies: list[Path]) -> list[Path]:
    """Without those of other studies within this one, which are added to `nested_studies`."""
    folders = []
    for folder in folders_within(root, thorough=True):
        if (
            folder != root
            and root / "data" not in folder.parents
            and (folder / STUDY_FILE).is_file()
        ):
            nested_studies.append(folder)
        elif not any(map(folder.is_relative_to, nested_studies)):
            folders.append(folder)
    return folders


def _register_if_whole(path: Path) -> Register | None:
    try:
        return None if path.suffix == ".tmp" else load(Register, path)
    except GazebiasError:
        return None


def _listed(path: Path, codes: set[str]) -> set[str]:
    if register := _register_if_whole(path):
        return codes & register.people.keys()
    content = path.read_bytes()
    return {code for code in codes if f'"{code}"'.encode() in content}

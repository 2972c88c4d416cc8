"""All that a study's folder or a backup holds of one person, wherever in it that has been put."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from gazebias.sessions.cohort.register import SOURCES, Register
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


def find_traces(root: Path, wanted: Wanted) -> Traces:
    """Also in conflicted copies, nested, discarded or misplaced sessions, and old registers."""
    traces, identities = Traces(), {}
    within = []
    for folder in folders_within(root, thorough=True):
        if folder != root and (folder / STUDY_FILE).is_file():
            traces.nested_studies.append(folder)
        elif not any(study in folder.parents for study in traces.nested_studies):
            within.append(folder)
            if is_session(folder):
                identities[folder] = identity_if_readable(folder)
    owned = {f: each for f, each in identities.items() if each and wanted.owns(each)}
    others = [f for f, each in identities.items() if each and f not in owned]
    traces.session_ids = {identity.id for identity in owned.values()}
    codes = {identity.participant for identity in owned.values()}
    codes |= {wanted.participant} if wanted.trusts_id else set()

    for folder in within:
        if any(taken in folder.parents for taken in traces.folders):
            continue
        sources = {part for part in folder.relative_to(root).parts if part in SOURCES}
        is_in_source = sources <= {wanted.source}
        is_named = is_in_source and id_in_name(folder) in codes
        # A folder with their ID stays if it holds somebody else's session.
        if folder in owned or (is_named and not any(folder in f.parents for f in others)):
            traces.folders.append(folder)
        elif is_in_source and folder in identities and folder not in others:
            if id_in_name(folder.parent) in codes:
                traces.folders.append(folder)
        elif re.match(rf"{wanted.source}\b", folder.name):
            for path in folder.glob(REGISTER_PATTERN):
                if listed := _listed(path, codes):
                    traces.registers[path] = listed
    doomed = [f for f in identities if any(map(f.is_relative_to, traces.folders))]
    traces.sessions = [folder for folder in doomed if folder not in others]
    traces.in_the_way = [folder for folder in doomed if folder in others]
    return traces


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

"""The one reader of a study: who is in it, which sessions are whose, and what is amiss.

Taking an inventory reads the registers and each session.json, and writes nothing. A session's
other files are verified when it is read.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast

from gazebias.sessions.cohort.backup_place import reachable_backups
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import (
    MIRROR_FILE,
    REGISTER_FILE,
    SOURCES,
    Register,
    has_register,
    missing_register,
    register_copies,
    register_in,
    stored_register,
    unfinished_rename,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.settings.files import STUDY_FILE, enclosing_study
from gazebias.sessions.storage.identity import Identity, read_identity
from gazebias.sessions.storage.layout import (
    folders_within,
    id_in_name,
    is_discarded,
    is_session,
    source_folder,
)
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.verify import journal_bytes, read_verified

MAX_WARNINGS = 5
MISPLACED = "is not in its place"
NO_REGISTER = "has no register"


class Problem(NamedTuple):
    summary: str  # can be shared: it holds no path, date or reason
    detail: str  # names the files, and the remedy


@dataclass
class SessionEntry:
    """A folder that holds a session. Without an identity, its place is all that is known of it."""

    folder: Path
    identity: Identity | None
    source: Source | None
    participant: str | None
    name: str
    # The folder of its source, with the register. None for a session that lies outside any study.
    home: Path | None
    person: Person | None = None
    # Why it cannot be used. The summary completes "The session of ...".
    problem: Problem | None = None
    # The session is also in another folder, where it holds at least as much.
    is_spare: bool = False

    @property
    def label(self) -> str:
        if self.identity:
            return self.identity.label
        return f"participant {self.participant}" if self.participant else "an unknown participant"

    @property
    def group(self) -> str | None:
        return self.identity.cell.group if self.identity else None

    @property
    def is_in_place(self) -> bool:
        if self.identity is None or self.home is None:
            return self.identity is not None
        return self.folder == self.identity.folder_in(self.home)

    @property
    def is_only_misplaced(self) -> bool:
        return self.problem is not None and self.problem.summary == MISPLACED

    def left_out_in_words(self) -> str:
        """For something that is shared, when the session could not be read."""
        if self.is_spare:
            return f"A second copy of the session of {self.label} is left out."
        cause = self.problem.summary if self.problem else "has been changed or damaged"
        return f"The session of {self.label} {cause}, and is left out."

    @property
    def is_excluded(self) -> bool:
        return self.person is not None and self.person.excluded is not None


@dataclass
class Inventory:
    root: Path
    study_folder: Path | None  # the study that the root is, or lies in
    backups: list[Path]
    sessions: list[SessionEntry] = field(default_factory=list)
    discarded: list[SessionEntry] = field(default_factory=list)
    # By the folder of their source. None if it is lost or damaged.
    registers: dict[Path, Register | None] = field(default_factory=dict)
    # With the registers themselves, and with sessions that they list but no folder holds.
    cohort_problems: list[tuple[Source, Problem]] = field(default_factory=list)

    def of(self, source: Source, participant: str | None = None) -> list[SessionEntry]:
        own = (entry for entry in self.sessions if entry.source == source)
        return [entry for entry in own if participant in (None, entry.participant)]

    def problems(self) -> list[str]:
        """Each once, with its remedy."""
        found = [problem for _, problem in self.cohort_problems]
        found += [entry.problem for entry in self.sessions if entry.problem]
        return list(dict.fromkeys(problem.detail for problem in found))

    def warnings(self) -> list[str]:
        """The first few problems, for a command that goes on in spite of them."""
        problems = self.problems()
        more = len(problems) - MAX_WARNINGS
        rest = [f"`gazebias status` names {more} more."] if more > 0 else []
        return [f"Warning: {problem}" for problem in problems[:MAX_WARNINGS]] + rest

    def removed_ids(self) -> set[str]:
        """Of the sessions of those who withdrew."""
        return {id_ for each in self.registers.values() if each for id_ in each.removed}

    def copies_of(self, entry: SessionEntry) -> list[Path]:
        """Where else this session may lie: in the backups, and in spare folders."""
        if entry.identity is None:
            return []
        homes = (source_folder(backup, entry.identity.source) for backup in self.backups)
        spares = (e.folder for e in self.sessions if e.is_spare and e.label == entry.label)
        return [*map(entry.identity.folder_in, homes), *spares]

    def read(self, entry: SessionEntry, *, all_files: bool = True) -> Session:
        """The session, verified. Raises with the remedy if it cannot be used."""
        if entry.problem:
            raise GazebiasError(entry.problem.detail)
        try:
            return read_verified(entry.folder, self.copies_of(entry), all_files=all_files)
        except OSError as error:
            raise GazebiasError(
                f"{entry.folder} cannot be read ({error}). Check its drive and its permissions."
            ) from None

    def require_in_order(self, source: Source, participant: str) -> None:
        """Refuse if it is in doubt which sessions are this person's."""
        for entry in self.sessions:
            is_theirs = (entry.source, entry.participant) == (source, participant)
            in_their_folder = (source, f"sub-{participant}") == entry.folder.parts[-3:-1]
            if entry.problem and (not entry.is_spare if is_theirs else in_their_folder):
                raise GazebiasError(entry.problem.detail)


def take_inventory(path: Path) -> Inventory:
    """Of a study, a backup, a part of either, or any folder that holds sessions."""
    root = path.resolve()
    is_study = (root / STUDY_FILE).is_file() or (root / "data").is_dir()
    study = root if is_study else enclosing_study(path)
    inventory = Inventory(root, study, reachable_backups(study) if study else [])
    for folder in filter(is_session, folders_within(root / "data" if is_study else root)):
        entry = _entry(folder, root if is_study else None)
        (inventory.discarded if is_discarded(folder) else inventory.sessions).append(entry)

    homes = {entry.home: entry.source for entry in inventory.sessions}
    homes |= {own: s for s in SOURCES if is_study and has_register(own := source_folder(root, s))}
    for home, source in homes.items():
        if home and source:
            _read_register(inventory, home, source)
    _check_doubles(inventory.sessions, lambda identity: identity.id)
    _check_doubles(inventory.sessions, lambda identity: (identity.source, identity.label))
    for entry in inventory.sessions:
        entry.problem = entry.problem or _misplacement(entry)
    return inventory


def _entry(folder: Path, study_folder: Path | None) -> SessionEntry:
    try:
        identity = read_identity(folder)
    except (GazebiasError, OSError) as error:
        places = [folder, *folder.parents]
        source = next((each for place in places for each in SOURCES if each == place.name), None)
        participant = next(filter(None, map(id_in_name, places)), None)
        home = source and _home(folder, source, study_folder)
        problem = Problem("has no session.json that can be read", str(error))
        return SessionEntry(folder, None, source, participant, folder.name, home, problem=problem)
    home = _home(folder, identity.source, study_folder)
    return SessionEntry(
        folder, identity, identity.source, identity.participant, identity.name, home
    )


def _home(folder: Path, source: Source, study_folder: Path | None) -> Path | None:
    """The data folder may have any name, and may be a link."""
    if study_folder:
        return source_folder(study_folder, source)
    for parent in folder.parents:
        if has_register(parent / source):
            return parent / source
    return next((p for p in folder.parents[1:2] if has_register(p) or p.name == source), None)


def _read_register(inventory: Inventory, home: Path, source: Source) -> None:
    """And hold the sessions of its source to it."""
    entries = [entry for entry in inventory.sessions if entry.home == home]
    # A copy of the data that lies in the study learns of what happened since from the study.
    others = [*filter(None, [inventory.study_folder]), *inventory.backups]
    copies = [copy for other in others if (copy := source_folder(other, source)) != home]
    try:
        if (register := register_in(home, copies)) is None:
            raise GazebiasError(missing_register(home))
    except (GazebiasError, OSError) as error:
        inventory.registers[home] = None
        problem = Problem(f"The {source} register cannot be read.", str(error))
        inventory.cohort_problems.append((source, problem))
        for entry in entries:
            entry.problem = entry.problem or Problem(NO_REGISTER, str(error))
        return
    inventory.registers[home] = register
    problems = list(_register_problems(home, register, source))
    owners = {id_: code for code, p in register.people.items() for id_ in p.sessions.values()}
    renamed = {p.renaming_from: code for code, p in register.people.items() if p.renaming_from}
    for entry in entries:
        entry.person = register.people.get(entry.participant or "")
        entry.problem = entry.problem or _disagreement(entry, register, owners, renamed)
    if home.is_relative_to(inventory.root):
        problems += _missing_sessions(inventory, home, register)
    inventory.cohort_problems += [(source, problem) for problem in problems]


def _register_problems(home: Path, register: Register, source: Source) -> Iterator[Problem]:
    if stored_register(home) != register:
        yield Problem(
            f"The {source} register was missing or out of date, so its latest copy was used.",
            f"{home / REGISTER_FILE} is missing, or lacks changes that {MIRROR_FILE} or the backup "
            "has. Those changes stand. The next `gazebias run`, `pay` or `exclude` writes them "
            "back; use those commands, not an editor, to undo any.",
        )
    for copy in register_copies(home):
        yield Problem(
            f"A second version of the {source} register was not read.",
            f"{copy} is a second version of the register, and is not read. If it holds changes "
            f"that {REGISTER_FILE} lacks, give it that name instead; otherwise move it out of the "
            "study.",
        )


def _disagreement(
    entry: SessionEntry, register: Register, owners: dict[str, str], renamed: dict[str, str]
) -> Problem | None:
    """Between a session and the register."""
    identity, folder = cast(Identity, entry.identity), entry.folder
    if identity.id in register.removed:
        return Problem(
            "belongs to someone who withdrew",
            f"{folder} belongs to someone who withdrew. Delete it, and any other copy of it.",
        )
    code = renamed.get(identity.participant, identity.participant)
    person, owner = register.people.get(code), owners.get(identity.id)
    if person and person.renaming_from:
        return Problem("is being renamed", unfinished_rename(code, person))
    if owner not in (None, code):
        return Problem(
            "is registered under another ID",
            f"{folder} calls its participant {code}, but the register has that session under "
            f"{owner}. Move it out of the study. If {owner} then lacks it, copy theirs back from "
            "the backup.",
        )
    if person is None or (owner is None and person.cell != identity.cell):
        lack = "does not list them" if person is None else "gives them other conditions"
        return Problem(
            "is not in the register",
            f"{folder} is a session of participant {code}, and {REGISTER_FILE} {lack}. Restore "
            "that file from the backup. If the session was run elsewhere, move it out of the study "
            "and bring it in with `gazebias merge`.",
        )
    return None


def _missing_sessions(inventory: Inventory, home: Path, register: Register) -> Iterator[Problem]:
    entries = [*inventory.sessions, *inventory.discarded]
    ids = {entry.identity.id for entry in entries if entry.identity}
    unreadable = {entry.folder for entry in entries if entry.identity is None}
    for code, person in register.people.items():
        for name, id_ in person.sessions.items():
            if id_ in ids or (folder := home / f"sub-{code}" / name) in unreadable:
                continue
            yield Problem(
                f"Session {name} of participant {code} is in the register, but not in the data.",
                f"The session that was recorded in {folder} is gone. Copy it back from the backup. "
                "If it was a false start, run it again, or take it off the register with "
                "`gazebias discard`.",
            )


def _check_doubles(entries: list[SessionEntry], key: Callable[[Identity], Hashable]) -> None:
    """The one in its place is used only if no other holds more."""
    groups: dict[Hashable, list[SessionEntry]] = defaultdict(list)
    for entry in entries:
        if entry.identity and not entry.problem:
            groups[entry.home, key(entry.identity)].append(entry)
    for group in (group for group in groups.values() if len(group) > 1):
        best, *rest = sorted(
            group, key=lambda e: (-len(journal_bytes(e.folder)), not e.is_in_place)
        )
        for entry in rest:
            is_copy = cast(Identity, entry.identity).id == cast(Identity, best.identity).id
            entry.is_spare = is_copy and best.is_in_place
            if is_copy:
                detail = (
                    f"{entry.folder} is a copy of {best.folder}, and holds no more. Move it out of "
                    "the study."
                )
            else:
                detail = (
                    f"{entry.folder} and {best.folder} are different sessions, and both are named "
                    f"{entry.label}. The second holds at least as much. Move one out of the study. "
                    "If it is another person's, `gazebias rename` this ID and `gazebias merge` it."
                )
            entry.problem = Problem("is there twice", detail)
            if not is_copy:
                best.problem = best.problem or entry.problem


def _misplacement(entry: SessionEntry) -> Problem | None:
    if entry.identity is None or entry.home is None or entry.is_in_place:
        return None
    return Problem(
        MISPLACED,
        f"{entry.folder} holds the session of {entry.label}. Move it to "
        f"{entry.identity.folder_in(entry.home)}. To correct an ID, use `gazebias rename "
        f"--participant {entry.participant} --to ID`.",
    )

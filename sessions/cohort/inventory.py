"""The one reader of a study: who is in it, which sessions are whose, and what is amiss.

Data of each *source* (real, pilot, mouse or synthetic) lie in a folder of their own, their *home*.
It has a *register*: the list of its people, with their sessions, exclusions and payments. That is
participants.json, of which there is a mirror beside it and a copy in each backup. A register's
`history` lists its earlier versions, and is empty if release 0.4.0 or an older one wrote it.

Taking an inventory reads the registers and each session.json, and writes nothing. A session
belongs to the person whose register entry lists its random id. Where the records disagree, the
session gets a `Problem` that explains the remedy, and no command uses it until then.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gazebias.sessions.cohort.backup_place import own_backups, reachable_backups
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import (
    MIRROR_FILE,
    REGISTER_FILE,
    SOURCES,
    Register,
    has_register,
    latest_register,
    merge_command,
    missing_register,
    register_in,
    stored_register,
)
from gazebias.sessions.commands import suggest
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
# The summaries of the problems that a command needs to recognise.
MISPLACED = "is not in its place"
NO_REGISTER = "has no register"
WITHDREW = "belongs to someone who withdrew"


class Problem(NamedTuple):
    summary: str  # can be shared: it holds no path, date or reason
    detail: str  # names the files, and the remedy


@dataclass
class SessionEntry:
    """A folder that holds a session. Without an identity, its path is all that is known of it."""

    folder: Path
    identity: Identity | None
    source: Source | None
    participant: str | None
    name: str  # such as "bandit-1"
    home: Path | None  # its source's folder, with the register; None outside any study
    person: Person | None = None
    problem: Problem | None = None  # why it cannot be used; completes "The session of ..."
    is_spare: bool = False  # the session is also in its place, where it holds at least as much

    @property
    def label(self) -> str:
        if self.identity:
            return self.identity.label
        return f"participant {self.participant}" if self.participant else "an unknown participant"

    @property
    def is_in_place(self) -> bool:
        if self.identity is None or self.home is None:
            return self.identity is not None
        return self.folder == self.identity.folder_in(self.home)

    @property
    def is_excluded(self) -> bool:
        return self.person is not None and self.person.excluded is not None

    def left_out_in_words(self) -> str:
        """Say why the session could not be read, in words that a report may hold."""
        if self.is_spare:
            return f"A second copy of the session of {self.label} is left out."
        cause = self.problem.summary if self.problem else "has been changed or damaged"
        return f"The session of {self.label} {cause}, and is left out."


@dataclass
class Inventory:
    """All that `take_inventory` found in the folder `root`."""

    root: Path
    study_folder: Path | None  # the study that the root is, or lies in
    backups: list[Path]  # those that were heeded
    sessions: list[SessionEntry] = field(default_factory=list)
    discarded: list[SessionEntry] = field(default_factory=list)
    # By the folder of their source. None if it is lost or damaged.
    registers: dict[Path, Register | None] = field(default_factory=dict)
    # Problems with the registers themselves, and with sessions that no folder holds.
    cohort_problems: list[tuple[Source, Problem]] = field(default_factory=list)
    # For each source and ID: the message about a payment that only a backup knows of.
    paid_elsewhere: dict[tuple[Source, str], str] = field(default_factory=dict)

    def of(self, source: Source, participant: str | None = None) -> list[SessionEntry]:
        entries = (entry for entry in self.sessions if entry.source == source)
        return [entry for entry in entries if participant in (None, entry.participant)]

    def suggest(self, command: str, source: Source, participant: str, *options: str) -> str:
        """Write a command about one of this study's people, for a message."""
        words = [*command.split(), "--participant", participant, *options]
        if len(self.registers) > 1:
            words += ["--source", source]
        return suggest(*words, study=self.study_folder)

    def problems(self) -> list[str]:
        """List each problem once, with its remedy."""
        problems = [problem for _, problem in self.cohort_problems]
        problems += [entry.problem for entry in self.sessions if entry.problem]
        details = [*(problem.detail for problem in problems), *self.paid_elsewhere.values()]
        return list(dict.fromkeys(details))

    def warnings(self) -> list[str]:
        """List the first few problems, for a command that goes on in spite of them."""
        problems = self.problems()
        lines = [f"Warning: {problem}" for problem in problems[:MAX_WARNINGS]]
        if (more := len(problems) - MAX_WARNINGS) > 0:
            lines.append(f"{suggest('status', study=self.study_folder)} names {more} more.")
        return lines

    def removed_ids(self) -> set[tuple[str, str]]:
        """Return the source and the id of each session of someone who withdrew."""
        registers = self.registers.items()
        return {(home.name, id_) for home, known in registers if known for id_ in known.removed}

    def discarded_ids(self) -> set[str]:
        people = (p for known in self.registers.values() if known for p in known.people.values())
        return {session_id for person in people for session_id in person.discarded}

    def copies_of(self, entry: SessionEntry) -> list[Path]:
        """List where else this session may lie: in the backups, and in spare folders."""
        if entry.identity is None:
            return []
        homes = (source_folder(backup, entry.identity.source) for backup in self.backups)
        spares = (e.folder for e in self.sessions if e.is_spare and e.label == entry.label)
        return [*map(entry.identity.folder_in, homes), *spares]

    def read(self, entry: SessionEntry, *, all_files: bool = True) -> Session:
        """Read a session and verify it. Raise with the remedy if it cannot be used."""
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
        self.require_no_rename(source, participant)
        for entry in self.sessions:
            if (entry.source, entry.participant) == (source, participant):
                is_involved = not entry.is_spare
            else:
                is_involved = entry.folder.parts[-3:-1] == (source, f"sub-{participant}")
            if entry.problem and is_involved:
                raise GazebiasError(entry.problem.detail)

    def require_no_rename(self, source: Source, participant: str) -> None:
        """Refuse both IDs of a rename that was interrupted."""
        register = self.registers.get(source_folder(self.root, source)) or Register()
        for code, person in register.people.items():
            if person.renaming_from and participant in (code, person.renaming_from):
                raise GazebiasError(_unfinished_rename(self, source, code, person))


def take_inventory(path: Path, *, heed_backups: bool = True) -> Inventory:
    """Survey a study, a backup, a part of either, or any folder that holds sessions.

    With `heed_backups`, what a backup knows and the study does not is a problem too.
    """
    root = path.resolve()
    is_study = (root / STUDY_FILE).is_file() or (root / "data").is_dir()
    study = root if is_study else enclosing_study(path)
    inventory = Inventory(root, study, reachable_backups(study) if study and heed_backups else [])
    for folder in filter(is_session, folders_within(root / "data" if is_study else root)):
        entry = _read_entry(folder, root if is_study else None)
        (inventory.discarded if is_discarded(folder) else inventory.sessions).append(entry)

    homes = {entry.home: entry.source for entry in inventory.sessions}
    for known_source in SOURCES:
        if is_study and has_register(source_folder(root, known_source)):
            homes[source_folder(root, known_source)] = known_source
    for home, source in homes.items():
        if home and source:
            _read_register(inventory, home, source)
    for home, source in homes.items():
        if home and source and (register := inventory.registers[home]):
            _hold_to_register(inventory, home, source, register)
    _mark_doubles(inventory.sessions)
    for entry in inventory.sessions:
        if entry.identity and entry.home and not (entry.problem or entry.is_in_place):
            identity = entry.identity
            rename = inventory.suggest(
                "rename", identity.source, identity.participant, "--to", "ID"
            )
            entry.problem = Problem(
                MISPLACED,
                f"{entry.folder} holds the session of {entry.label}. Move it to "
                f"{identity.folder_in(entry.home)}. To correct an ID, use {rename}.",
            )
    return inventory


def _read_entry(folder: Path, study_folder: Path | None) -> SessionEntry:
    try:
        identity = read_identity(folder)
    except (GazebiasError, OSError) as error:
        places = [folder, *folder.parents]
        source = next((name for place in places for name in SOURCES if name == place.name), None)
        participant = next(filter(None, map(id_in_name, places)), None)
        home = source and _find_home(folder, source, study_folder)
        problem = Problem("has no session.json that can be read", str(error))
        return SessionEntry(folder, None, source, participant, folder.name, home, problem=problem)
    source, home = identity.source, _find_home(folder, identity.source, study_folder)
    return SessionEntry(folder, identity, source, identity.participant, identity.name, home)


def _find_home(folder: Path, source: Source, study_folder: Path | None) -> Path | None:
    """Find the folder with a session's register. A copy of the data folder may have any name."""
    if study_folder:
        return source_folder(study_folder, source)
    for parent in folder.parents:
        if has_register(parent / source):
            return parent / source
    return next((p for p in folder.parents[1:2] if has_register(p) or p.name == source), None)


def _read_register(inventory: Inventory, home: Path, source: Source) -> None:
    """Read the latest version of a source's register, and note what is amiss with its files."""
    # A copy of the data that lies within the study learns from the study what happened since.
    others = [study, *own_backups(study)] if (study := inventory.study_folder) else []
    copies = [copy for other in others if (copy := source_folder(other, source)) != home]
    problems = []
    try:
        if (register := register_in(home, copies)) is None:
            raise missing_register(home)
        # An old register gains its sessions' ids as it is read. That is no fault of its file, so
        # such a file is compared only with its mirror.
        should_hold = register if register.history else latest_register(home)
        if stored_register(home) != should_hold:
            summary = f"The {source} register was missing or out of date, so its copy was used."
            detail = (
                f"{home / REGISTER_FILE} is missing, or lacks changes that {MIRROR_FILE} or the "
                "backup has. Those changes stand, and the next command that changes the study "
                "writes them back. Use the commands, not an editor, to undo any."
            )
            problems.append(Problem(summary, detail))
    except (GazebiasError, OSError) as error:
        register = None
        problems.append(Problem(f"The {source} register cannot be read.", str(error)))
        for entry in inventory.sessions:
            if entry.home == home:
                entry.problem = entry.problem or Problem(NO_REGISTER, str(error))
    # A sync tool leaves files such as "participants (conflicted copy).json".
    for copy in sorted(set(home.glob("participants?*.json")) - {home / MIRROR_FILE}):
        detail = (
            f"{copy} is a second version of the register, and is not read. If it holds changes "
            f"that {REGISTER_FILE} lacks, repeat them with the commands. Move it out of the study."
        )
        problems.append(Problem(f"A second version of the {source} register was not read.", detail))
    inventory.registers[home] = register
    inventory.cohort_problems += [(source, problem) for problem in problems]


def _hold_to_register(inventory: Inventory, home: Path, source: Source, register: Register) -> None:
    """Give each session its owner, and mark each that disagrees with the register."""
    owners = register.owners()
    disputes: dict[str, Problem] = {}
    for disputed, problem in _disputes(inventory, source, register):
        # One backup's withdrawal matters more than another's exclusion.
        if disputed not in disputes or problem.summary == WITHDREW:
            disputes[disputed] = problem
    entries = [entry for entry in inventory.sessions if entry.home == home]
    for entry in entries:
        if entry.identity is None:
            entry.person = register.people.get(entry.participant or "")
        elif code := owners.get(entry.identity.id):
            entry.person = person = register.people[code]
            entry.problem = disputes.get(code)
            if person.renaming_from:
                remedy = _unfinished_rename(inventory, source, code, person)
                entry.problem = Problem("is being renamed", remedy)
            elif code != entry.participant:
                entry.person = None
                entry.problem = Problem(
                    "is registered under another ID",
                    f"{entry.folder} calls its participant {entry.participant}, but the register "
                    f"has that session under {code}. Move it out of the study. If {code} then "
                    "lacks it, copy theirs back from the backup.",
                )
        elif entry.identity.id in register.removed:
            entry.problem = Problem(
                WITHDREW,
                f"{entry.folder} belongs to someone who withdrew. Delete it, and any other copy.",
            )
        else:
            entry.problem = Problem(
                "is not in the register",
                f"{entry.folder} is a session of a participant {entry.participant}, and "
                f"{REGISTER_FILE} does not list it. Restore that file from the backup. If the "
                "session was run elsewhere, move it out of the study and bring it in with "
                f"{merge_command(home)}.",
            )
    if home.is_relative_to(inventory.root):
        missing = _missing_sessions(inventory, home, source, register)
        inventory.cohort_problems += [(source, problem) for problem in missing]


def _disputes(
    inventory: Inventory, source: Source, register: Register
) -> Iterator[tuple[str, Problem]]:
    """Give the ID of each person whom a backup has as withdrawn or excluded, and the study not.

    That happens when a second computer has written to the backup, or the study was put back to an
    earlier day. Payments that only the backup has are noted in `inventory.paid_elsewhere`.
    """
    for backup in inventory.backups:
        other = None
        with suppress(GazebiasError, OSError):
            other = register_in(source_folder(backup, source))
        # A backup that holds an earlier version of our own register can tell us nothing new.
        if other is None or (other.history and register.follows(other)):
            continue
        cause = f"The backup {backup}, which another copy of this study wrote to, has participant"
        their_owners = other.owners()
        # Release 0.4.0 withdrew by ID, so an old register's list of withdrawn sessions may hold
        # those of another person who had the same ID. It is therefore not trusted.
        withdrawn = set(other.removed) if other.history else set()
        for code, person in register.people.items():
            # A person's identities are their random key and the random ids of their sessions.
            if person.identities & withdrawn:
                withdraw = inventory.suggest("withdraw", source, code)
                detail = f"{cause} {code} as withdrawn. Repeat that here with {withdraw}."
                yield code, Problem(WITHDREW, detail)
                continue
            if not (shared := person.identities & their_owners.keys()):
                continue
            theirs = other.people[their_owners[min(shared)]]
            later = person.decided_later_in(theirs)
            if "excluded" in later and theirs.excluded and not person.excluded:
                exclude = inventory.suggest("exclude", source, code, "--reason", "REASON")
                detail = (
                    f"{cause} {code} as excluded. Repeat that here with {exclude}. If it was "
                    "wrong, take it back afterwards with --undo."
                )
                yield code, Problem("is of someone who was excluded elsewhere", detail)
            payments = []
            for name, amount in theirs.paid.items():
                if f"paid.{name}" in later and name in person.sessions:
                    options = "--session", name, "--amount", str(amount)
                    payments.append(
                        f"{cause} {code} as paid for {name}. Record that here with "
                        f"{inventory.suggest('pay', source, code, *options)}."
                    )
            if payments:
                inventory.paid_elsewhere[source, code] = " ".join(payments)


def _unfinished_rename(inventory: Inventory, source: Source, code: str, person: Person) -> str:
    rename = inventory.suggest("rename", source, str(person.renaming_from), "--to", code)
    return f"The renaming of {person.renaming_from} was interrupted. Complete it with {rename}."


def _missing_sessions(
    inventory: Inventory, home: Path, source: Source, register: Register
) -> Iterator[Problem]:
    entries = [*inventory.sessions, *inventory.discarded]
    ids = {entry.identity.id for entry in entries if entry.identity}
    unreadable = {entry.folder for entry in entries if entry.identity is None}
    for code, person in register.people.items():
        for name, session_id in person.sessions.items():
            if session_id in ids or (folder := home / f"sub-{code}" / name) in unreadable:
                continue
            task, _, visit = name.rpartition("-")
            yield Problem(
                f"Session {name} of participant {code} is in the register, but not in the data.",
                f"The session that was recorded in {folder} is gone. Copy it back from the backup. "
                "If it was a false start, run it again, or take it off the register with "
                f"{inventory.suggest(f'discard {task}', source, code, '--visit', visit)}.",
            )


def _mark_doubles(entries: list[SessionEntry]) -> None:
    """Mark folders that hold the same session, and different sessions that have the same name."""
    claimants: dict[tuple[Path | None, Source | None, str], list[SessionEntry]] = defaultdict(list)
    for entry in entries:
        if not entry.problem:
            claimants[entry.home, entry.source, entry.label].append(entry)
    for group in claimants.values():
        if len(group) == 1:
            continue
        # The one in its place is used only if no other holds more.
        best, *rest = sorted(
            group, key=lambda entry: (-len(journal_bytes(entry.folder)), not entry.is_in_place)
        )
        for entry in rest:
            if entry.identity and best.identity and entry.identity.id == best.identity.id:
                entry.is_spare = best.is_in_place
                entry.problem = Problem(
                    "is there twice",
                    f"{entry.folder} is a copy of {best.folder}, and holds no more. Move it out of "
                    "the study.",
                )
            else:
                best.problem = entry.problem = Problem(
                    "is there twice",
                    f"{entry.folder} and {best.folder} are different sessions, and both are named "
                    f"{entry.label}. The second holds at least as much. Move one out of the study.",
                )

"""A study's cohort as it stands: a line for each session. Nothing here writes to the study."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Literal

import pandas as pd

from gazebias.sessions.cohort.payment import Pay, pay_for
from gazebias.sessions.cohort.register import REGISTER_FILE, Person, Register, read_register
from gazebias.sessions.design.allocation import planned_sessions
from gazebias.sessions.design.protocol import protocol_differences, protocol_hash
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.files import FORMAT_VERSION, write_csv
from gazebias.sessions.storage.layout import INFO_FILE, JOURNAL_FILE, session_name, source_folder
from gazebias.sessions.storage.records import SessionInfo, Source
from gazebias.sessions.storage.running import is_running
from gazebias.sessions.trials.rows import trial_table

State = Literal["done", "partial", "running", "damaged"]
LEDGER_COLUMNS = [
    *("source", "participant", "place", "reward_colour", "first_task", "symbols", "excluded"),
    *("exclusion_reason", "session", "state", "valid_trials", "protocol", "currency", "earned"),
    *("paid", "owed", "missing_edf", "backup"),
]


@dataclass
class Entry:
    """One session. What could not be read is None."""

    folder: Path
    state: State
    paid: Decimal
    info: SessionInfo | None = None
    valid_trials: int | None = None
    pay: Pay | None = None
    missing_edf: list[str] = field(default_factory=list)
    backup: str = "none"

    @property
    def owed(self) -> Decimal:
        return max(self.pay.total - self.paid, Decimal(0)) if self.pay else Decimal(0)


@dataclass
class Member:
    code: str
    person: Person | None  # None if the register does not have them
    entries: list[Entry]

    @property
    def is_excluded(self) -> bool:
        return self.person is not None and self.person.excluded is not None

    def to_come(self, study: Study) -> list[tuple[Task, int]]:
        if self.person is None or self.is_excluded:
            return []
        begun = {entry.folder.name for entry in self.entries}
        planned = planned_sessions(study, self.person.cell)
        return [session for session in planned if session_name(*session) not in begun]


@dataclass
class Cohort:
    source: Source
    register: Register | None  # None if it is lost or damaged
    members: list[Member]
    problems: list[str]

    @property
    def entries(self) -> list[Entry]:
        return [entry for member in self.members for entry in member.entries]

    def balance(self) -> dict[str, Counter[str]]:
        """How many of those who are not excluded have each condition."""
        cells = [m.person.cell for m in self.members if m.person and not m.is_excluded]
        return {
            "reward colour": Counter(cell.reward_colour for cell in cells),
            "first task": Counter(cell.first_task for cell in cells),
            "first symbol": Counter(cell.symbols[0] for cell in cells),
        }

    def money(self) -> dict[str, tuple[Decimal, Decimal, Decimal]]:
        """Earned, paid and still owed, in each currency."""
        priced = [(entry, entry.pay) for entry in self.entries if entry.pay]
        totals: dict[str, tuple[Decimal, Decimal, Decimal]] = {}
        for entry, pay in priced:
            zero = pay.rounded(Decimal(0))
            earned, paid, owed = totals.get(pay.settings.currency, (zero, zero, zero))
            totals[pay.settings.currency] = earned + pay.total, paid + entry.paid, owed + entry.owed
        return totals

    def protocol_changes(self) -> list[str]:
        infos = sorted((e.info for e in self.entries if e.info), key=lambda info: info.created)
        latest: dict[str, SessionInfo] = {}
        changes = []
        for info in infos:
            earlier, latest[info.task] = latest.get(info.task, info), info
            if differences := protocol_differences(earlier, info):
                changes.append(
                    f"The {info.task} protocol changed from {protocol_hash(earlier)} to "
                    f"{protocol_hash(info)} at participant {info.participant}, visit "
                    f"{info.visit} ({'; '.join(differences)})."
                )
        return changes


def read_cohort(study_folder: Path, source: Source, progress: Progress = silent) -> Cohort:
    """What cannot be read becomes a problem, and hides nothing else."""
    cohort, home = Cohort(source, None, [], []), source_folder(study_folder, source)
    folders = {path.name.removeprefix("sub-"): path for path in sorted(home.glob("sub-*/"))}
    try:
        if folders and not (home / REGISTER_FILE).exists():
            raise GazebiasError(f"{home / REGISTER_FILE} is missing. Restore it from the backup.")
        cohort.register = read_register(study_folder, source)
    except (GazebiasError, OSError) as error:
        cohort.problems.append(str(error))
    people = cohort.register.people if cohort.register else {}
    for code in tracked(people | folders, f"Reading {source} participants", progress):
        person = people.get(code)
        if cohort.register and person is None:
            cohort.problems.append(
                f"{folders[code]} is not in {REGISTER_FILE}. Restore that file from the backup, "
                "or move the folder out of the study."
            )
        # Without its session.json, a folder with a journal is a damaged session.
        files = ((home / f"sub-{code}").glob(f"*/{name}") for name in (INFO_FILE, JOURNAL_FILE))
        sessions = sorted({path.parent for paths in files for path in paths})
        entries = [_entry(folder, person, cohort.problems) for folder in sessions]
        cohort.members.append(Member(code, person, entries))
    return cohort


def write_ledger(path: Path, study_folder: Path, cohorts: list[Cohort]) -> None:
    """A row for each session, and one for each person who has none."""
    if path.suffix.lower() != ".csv" or path.resolve().is_relative_to(
        study_folder.resolve() / "data"
    ):
        raise GazebiasError(f"--out {path}: name a .csv file outside the study's data folder.")
    rows = [
        {"source": cohort.source, **_person_cells(member), **cells}
        for cohort in cohorts
        for member in cohort.members
        for cells in [*map(_session_cells, member.entries)] or [{"state": "not begun"}]
    ]
    table = pd.DataFrame(rows, columns=LEDGER_COLUMNS, dtype=object)
    write_csv(path, table.assign(format_version=FORMAT_VERSION))


def _entry(folder: Path, person: Person | None, problems: list[str]) -> Entry:
    entry = Entry(folder, "damaged", (person.paid if person else {}).get(folder.name, Decimal(0)))
    running = is_running(folder)
    try:
        if not (folder / INFO_FILE).exists():
            raise GazebiasError(
                f"{folder} has no {INFO_FILE}. Restore it from the backup; or, if a withdrawal "
                "was interrupted, repeat that."
            )
        session = read_session(folder)
        trials = trial_table(session)
    except (GazebiasError, OSError) as error:
        problems.append(str(error))
    except (LookupError, TypeError, ValueError) as error:
        problems.append(f"{folder} has a damaged record ({error!r}). Restore it from the backup.")
    else:
        entry.state = "running" if running else "done" if session.is_finished else "partial"
        entry.info, entry.pay = session.info, pay_for(session)
        entry.paid = entry.pay.rounded(entry.paid)
        entry.valid_trials = int((trials["practice"].eq(0) & trials["aborted"].eq(0)).sum())
        entry.missing_edf = [] if running else session.unfetched_host_names()
    return entry


def _person_cells(member: Member) -> dict[str, object]:
    if (person := member.person) is None:
        return {"participant": member.code}
    return {
        "participant": member.code,
        "place": person.place,
        **person.conditions,
        "excluded": int(member.is_excluded),
        "exclusion_reason": person.excluded,
    }


def _session_cells(entry: Entry) -> dict[str, object]:
    cells: dict[str, object] = {
        "session": entry.folder.name,
        "state": entry.state,
        "valid_trials": entry.valid_trials,
        "protocol": entry.info and protocol_hash(entry.info),
        "paid": entry.paid,
        "missing_edf": " ".join(entry.missing_edf),
        "backup": entry.backup,
    }
    if pay := entry.pay:
        owed = pay.rounded(entry.owed)
        cells |= {"currency": pay.settings.currency, "earned": pay.total, "owed": owed}
    return cells

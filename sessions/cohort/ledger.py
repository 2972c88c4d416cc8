"""A study's cohort as it stands: a line for each session. Nothing here writes to the study."""

from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Literal

import pandas as pd

from gazebias.sessions.cohort.inventory import NO_REGISTER, Inventory, SessionEntry
from gazebias.sessions.cohort.payment import Pay, pay_for
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import Register
from gazebias.sessions.design.allocation import planned_sessions
from gazebias.sessions.design.protocol import protocol_differences, protocol_hash
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.files import FORMAT_VERSION, write_csv
from gazebias.sessions.storage.layout import session_name, source_folder
from gazebias.sessions.storage.records import Note, SessionInfo, Source
from gazebias.sessions.storage.running import is_running
from gazebias.sessions.storage.verify import damage_and_remedy
from gazebias.sessions.trials.rows import trial_table

State = Literal["done", "partial", "running", "damaged", "misfiled"]
LEDGER_COLUMNS = [
    *("source", "participant", "place", "reward_colour", "first_task", "symbols", "excluded"),
    *("exclusion_reason", "session", "state", "valid_trials", "protocol", "currency", "earned"),
    *("paid", "owed", "missing_edf", "backup", "group", "conditions"),
]


@dataclass
class Entry:
    """One session. What could not be read is None."""

    folder: Path
    name: str
    state: State
    paid: Decimal
    info: SessionInfo | None = None
    valid_trials: int | None = None
    pay: Pay | None = None
    missing_edf: list[str] = field(default_factory=list)
    backup: str = "none"
    notes: list[str] = field(default_factory=list)  # the operator's
    without_samples: int = 0  # episodes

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

    @property
    def paid_without_session(self) -> dict[str, Decimal]:
        """For sessions that were discarded or lost. It counts towards their successors."""
        begun = {entry.name for entry in self.entries}
        paid = self.person.paid if self.person else {}
        return {name: amount for name, amount in paid.items() if amount and name not in begun}

    def to_come(self, study: Study) -> list[tuple[Task, int]]:
        if self.person is None or self.is_excluded:
            return []
        begun = {entry.name for entry in self.entries}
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
        orders = [(task, "-".join(own)) for cell in cells for task, own in cell.conditions.items()]
        return {
            "group": Counter(cell.group for cell in cells if cell.group),
            **{
                f"{task} conditions": Counter(o for t, o in orders if t == task)
                for task, _ in orders
            },
            "reward colour": Counter(cell.reward_colour for cell in cells),
            "first task": Counter(cell.first_task for cell in cells),
            "first symbol": Counter(cell.symbols[0] for cell in cells),
        }

    def money(self, currency: str) -> dict[str, tuple[Decimal, Decimal, Decimal]]:
        """Earned, paid and still owed, in each currency.

        What was paid for a session that is gone or cannot be read is counted in `currency`.
        """
        priced = [(entry, entry.pay) for entry in self.entries if entry.pay]
        totals: dict[str, tuple[Decimal, Decimal, Decimal]] = {}
        for entry, pay in priced:
            zero = pay.rounded(Decimal(0))
            earned, paid, owed = totals.get(pay.settings.currency, (zero, zero, zero))
            totals[pay.settings.currency] = earned + pay.total, paid + entry.paid, owed + entry.owed
        unpriced = [entry.paid for entry in self.entries if not entry.pay]
        unpriced += [paid for m in self.members for paid in m.paid_without_session.values()]
        if any(unpriced):
            earned, paid, owed = totals.get(currency, (Decimal(0),) * 3)
            totals[currency] = earned, paid + sum(unpriced), owed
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


def read_cohort(
    study: Inventory, source: Source, verify: bool = False, progress: Progress = silent
) -> Cohort:
    """What cannot be read becomes a problem, and hides nothing else."""
    register = study.registers.get(source_folder(study.root, source), Register())
    cohort, people = Cohort(source, register, [], []), register.people if register else {}
    sessions: dict[str, dict[str, SessionEntry]] = {code: {} for code in people}
    # Each session once, however many folders claim to hold it.
    for found in sorted(study.of(source), key=lambda found: (found.name, not found.problem)):
        sessions.setdefault(found.participant or "?", {})[found.name] = found
    for code in tracked(sessions, f"Reading {source} participants", progress):
        entries = [
            read_entry(study, found, cohort.problems, verify) for found in sessions[code].values()
        ]
        cohort.members.append(Member(code, people.get(code), entries))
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
        for cells in _member_rows(member) or [{"state": "not begun"}]
    ]
    table = pd.DataFrame(rows, columns=LEDGER_COLUMNS, dtype=object)
    write_csv(path, table.assign(format_version=FORMAT_VERSION))


def read_entry(
    study: Inventory, found: SessionEntry, problems: list[str], verify: bool = False
) -> Entry:
    """What is wrong with its files is added to `problems`; with its gaze, only if `verify`."""
    paid = (found.person.paid if found.person else {}).get(found.name, Decimal(0))
    entry, running = Entry(found.folder, found.name, "damaged", paid), is_running(found.folder)
    if found.problem and found.problem.summary != NO_REGISTER:
        entry.state = "misfiled" if found.identity else "damaged"
        return entry
    try:
        session = study.read(replace(found, problem=None), all_files=verify)
        trials = trial_table(session)
    except GazebiasError as error:
        problems.append(str(error))
    except (LookupError, TypeError, ValueError) as error:
        problems.append(
            f"{found.folder} has a damaged record ({error!r}). Restore it from the backup."
        )
    else:
        entry.state = "running" if running else "done" if session.is_finished else "partial"
        entry.info, entry.pay = session.info, pay_for(session)
        entry.paid = entry.pay.rounded(entry.paid)
        entry.valid_trials = int((trials["practice"].eq(0) & trials["choice"].notna()).sum())
        entry.notes = [note.text for note in session.all(Note)]
        if not running:
            entry.missing_edf = session.unfetched_host_names()
            entry.without_samples = session.count_without_samples()
        if damaged := sorted(session.damaged):
            entry.state = "damaged"
            problems.append(damage_and_remedy(found.folder, damaged, study.copies_of(found)))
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


def _member_rows(member: Member) -> list[dict[str, object]]:
    rows = [*map(_session_cells, member.entries)]
    for name, amount in member.paid_without_session.items():
        rows.append({"session": name, "state": "not begun", "paid": amount})
    return rows


def _session_cells(entry: Entry) -> dict[str, object]:
    cells: dict[str, object] = {
        "session": entry.name,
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

"""The ledger: each participant's sessions, with their state and their pay.

`gazebias status` prints it, and `--out` saves it as a table. Nothing here writes to the study.

The *register* lists the study's people, separately for each *source* of gaze (real, pilot, mouse or
synthetic). A person's *place* is their position in the counterbalancing sequence, and its *cell* is
the conditions that go with it, such as the colour of a reward and the order of the symbols. A
session is *misfiled* if it can be read, but its folder or the register disagrees on whose it is.
"""

from collections import Counter, defaultdict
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

LEDGER_COLUMNS = [
    *("source", "participant", "place", "reward_colour", "first_task", "symbols", "excluded"),
    *("exclusion_reason", "session", "state", "valid_trials", "protocol", "currency", "earned"),
    *("paid", "owed", "missing_edf", "backup", "group", "conditions"),
]


@dataclass
class SessionLine:
    """One session in the ledger. What could not be read is None."""

    folder: Path
    name: str
    state: Literal["done", "partial", "running", "damaged", "misfiled"]
    paid: Decimal
    info: SessionInfo | None = None
    valid_trials: int | None = None  # main trials with a choice
    pay: Pay | None = None
    missing_edf: list[str] = field(default_factory=list)  # tracker files that were not fetched
    backup: str = "none"  # the state of its copy, which `audit_study` fills in
    notes: list[str] = field(default_factory=list)  # the operator's
    episodes_without_samples: int = 0

    @property
    def owed(self) -> Decimal:
        return max(self.pay.total - self.paid, Decimal(0)) if self.pay else Decimal(0)


@dataclass
class Member:
    """One participant in the ledger."""

    code: str  # their ID
    person: Person | None  # None if the register does not have them
    sessions: list[SessionLine]

    @property
    def is_excluded(self) -> bool:
        return self.person is not None and self.person.excluded is not None

    @property
    def paid_without_session(self) -> dict[str, Decimal]:
        """What was paid for sessions that were discarded or lost. It counts for the next."""
        begun = {line.name for line in self.sessions}
        paid = self.person.paid if self.person else {}
        return {name: amount for name, amount in paid.items() if amount and name not in begun}

    def to_come(self, study: Study) -> list[tuple[Task, int]]:
        """List the task and visit of each session that they have not begun, in order."""
        if self.person is None or self.is_excluded:
            return []
        begun = {line.name for line in self.sessions}
        planned = planned_sessions(study, self.person.cell)
        return [(task, visit) for task, visit in planned if session_name(task, visit) not in begun]


@dataclass
class PayTotals:
    earned: Decimal = Decimal(0)
    paid: Decimal = Decimal(0)
    owed: Decimal = Decimal(0)


@dataclass
class Ledger:
    """The participants of one source of data: real, pilot, mouse or synthetic."""

    source: Source
    register: Register | None  # None if it is lost or damaged
    members: list[Member] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def sessions(self) -> list[SessionLine]:
        return [line for member in self.members for line in member.sessions]

    def balance(self) -> dict[str, Counter[str]]:
        """Count the included people at each level of each counterbalanced factor."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for cell in (m.person.cell for m in self.members if m.person and not m.is_excluded):
            if cell.group:
                counts["group"][cell.group] += 1
            for task, order in cell.conditions.items():
                counts[f"{task} conditions"]["-".join(order)] += 1
            counts["reward colour"][cell.reward_colour] += 1
            counts["first task"][cell.first_task] += 1
            counts["first symbol"][cell.symbols[0]] += 1
        return counts

    def totals(self, usual_currency: str) -> dict[str, PayTotals]:
        """Add up the pay by currency. That of a lost or damaged session is in the usual one."""
        totals: dict[str, PayTotals] = defaultdict(PayTotals)
        unpriced = [paid for m in self.members for paid in m.paid_without_session.values()]
        for line in self.sessions:
            if line.pay is None:
                unpriced.append(line.paid)
                continue
            total = totals[line.pay.settings.currency]
            total.earned += line.pay.total
            total.paid += line.paid
            total.owed += line.pay.rounded(line.owed)
        if any(unpriced):
            totals[usual_currency].paid += sum(unpriced)
        return totals

    def protocol_changes(self) -> list[str]:
        """Say where a task's settings changed from one session to the next."""
        infos = (line.info for line in self.sessions if line.info)
        latest: dict[str, SessionInfo] = {}
        changes = []
        for info in sorted(infos, key=lambda info: info.created):
            earlier = latest.get(info.task, info)
            latest[info.task] = info
            if differences := protocol_differences(earlier, info):
                changes.append(
                    f"The {info.task} protocol changed from {protocol_hash(earlier)} to "
                    f"{protocol_hash(info)} at participant {info.participant}, visit "
                    f"{info.visit} ({'; '.join(differences)})."
                )
        return changes


def read_ledger(
    study: Inventory, source: Source, verify: bool = False, progress: Progress = silent
) -> Ledger:
    """Read every session of a source. What cannot be read becomes a problem, and hides no other."""
    ledger = Ledger(source, study.registers.get(source_folder(study.root, source), Register()))
    people = ledger.register.people if ledger.register else {}
    entries: dict[str, dict[str, SessionEntry]] = {code: {} for code in people}
    # Of several folders that claim one session, a usable one comes last and is the one kept.
    for entry in sorted(study.of(source), key=lambda entry: (entry.name, not entry.problem)):
        entries.setdefault(entry.participant or "?", {})[entry.name] = entry
    for code in tracked(entries, f"Reading {source} participants", progress):
        lines = [read_line(study, e, ledger.problems, verify) for e in entries[code].values()]
        ledger.members.append(Member(code, people.get(code), lines))
    return ledger


def read_line(
    study: Inventory, entry: SessionEntry, problems: list[str], verify: bool = False
) -> SessionLine:
    """Read one session, and add its damage to `problems`. Gaze is checked only with `verify`."""
    paid = entry.person.paid.get(entry.name, Decimal(0)) if entry.person else Decimal(0)
    line, running = SessionLine(entry.folder, entry.name, "damaged", paid), is_running(entry.folder)
    if entry.problem and entry.problem.summary != NO_REGISTER:
        line.state = "misfiled" if entry.identity else "damaged"
        return line
    try:
        session = study.read(replace(entry, problem=None), all_files=verify)
        trials = trial_table(session)
    except GazebiasError as error:
        problems.append(str(error))
        return line
    except (LookupError, TypeError, ValueError) as error:
        problems.append(f"{entry.folder} has a damaged record ({error!r}). Restore it from backup.")
        return line
    line.info, line.pay = session.info, pay_for(session)
    line.paid = line.pay.rounded(paid)
    line.valid_trials = int((trials["practice"].eq(0) & trials["choice"].notna()).sum())
    line.notes = [note.text for note in session.all(Note)]
    if running:
        line.state = "running"
    else:
        line.state = "done" if session.is_finished else "partial"
        line.missing_edf = session.unfetched_host_names()
        line.episodes_without_samples = session.count_without_samples()
    if damaged := sorted(session.damaged):
        line.state = "damaged"
        problems.append(damage_and_remedy(entry.folder, damaged, study.copies_of(entry)))
    return line


def write_ledger(path: Path, study_folder: Path, ledgers: list[Ledger]) -> None:
    """Save a CSV file with a row for each session, and one for each person who has none."""
    is_in_data = path.resolve().is_relative_to(study_folder.resolve() / "data")
    if path.suffix.lower() != ".csv" or is_in_data:
        raise GazebiasError(f"--out {path}: name a .csv file outside the study's data folder.")
    rows = []
    for ledger in ledgers:
        for member in ledger.members:
            who: dict[str, object] = {"source": ledger.source, "participant": member.code}
            if person := member.person:
                who |= person.conditions | {"place": person.place}
                who |= {"excluded": int(member.is_excluded), "exclusion_reason": person.excluded}
            sessions = [_session_cells(line) for line in member.sessions]
            for name, amount in member.paid_without_session.items():
                sessions.append({"session": name, "state": "not begun", "paid": amount})
            rows += [who | cells for cells in sessions or [{"state": "not begun"}]]
    table = pd.DataFrame(rows, columns=LEDGER_COLUMNS, dtype=object)
    write_csv(path, table.assign(format_version=FORMAT_VERSION))


def _session_cells(line: SessionLine) -> dict[str, object]:
    cells: dict[str, object] = {
        "session": line.name,
        "state": line.state,
        "valid_trials": line.valid_trials,
        "protocol": line.info and protocol_hash(line.info),
        "paid": line.paid,
        "missing_edf": " ".join(line.missing_edf),
        "backup": line.backup,
    }
    if pay := line.pay:
        owed = pay.rounded(line.owed)
        cells |= {"currency": pay.settings.currency, "earned": pay.total, "owed": owed}
    return cells

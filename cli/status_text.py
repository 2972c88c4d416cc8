"""The text that `gazebias status` prints, made from the findings of `audit_study`.

Each source of data (real, pilot, mouse or synthetic) gets a table of its participants' sessions,
its totals, and the commands that come next. The study's reminders and problems follow.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from gazebias.sessions.cohort.audit import Audit
from gazebias.sessions.cohort.ledger import Ledger, Member, SessionLine
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import ALLOCATED_SOURCES
from gazebias.sessions.commands import resume_command, run_command, suggest
from gazebias.sessions.settings.study import Study

HEADER = ("ID", "place", "conditions", "session", "state", "valid", "earned", "paid", "backup")


def status_lines(audit: Audit) -> Iterator[str]:
    if audit.study:
        yield audit.study.title
    if audit.backup:
        yield f"Backup: {audit.backup}"
    elif audit.backup_state == "none":
        yield "Backup: none. Set backup_folder in rig.yaml."
    if not audit.ledgers:
        first = suggest("run", "--participant", "ID", study=audit.folder)
        yield f"No participants yet. Begin with {first}."
    for ledger in audit.ledgers:
        yield ""
        yield _heading(ledger)
        yield from _aligned([HEADER, *(row for member in ledger.members for row in _rows(member))])
        yield from _summary(ledger, (audit.study or Study()).payment.currency)
        yield from _listed("Notes:", _notes(ledger))
        if audit.study:
            yield from _listed("Next:", _next_steps(audit, ledger, audit.study))
    yield from _listed("\nReminders:", audit.reminders)
    yield from _listed("\nProblems:", audit.problems)


def _heading(ledger: Ledger) -> str:
    excluded = sum(member.is_excluded for member in ledger.members)
    withdrawn = len(ledger.register.withdrawn) if ledger.register else 0
    states = Counter(line.state for line in ledger.sessions)
    sessions = ", ".join(f"{count} {state}" for state, count in states.items()) or "none"
    return (
        f"{ledger.source.capitalize()} participants: {len(ledger.members) - excluded} included, "
        f"{excluded} excluded, {withdrawn} withdrawn. Sessions: {sessions}."
    )


def _rows(member: Member) -> Iterator[tuple[str, ...]]:
    """Give a row for each of a person's sessions. Only the first says who they are."""
    person = member.person
    place = "-" if person is None or person.place is None else str(person.place)
    name = f"{member.code} (excluded)" if member.is_excluded else member.code
    who = name, place, _conditions(person) if person else "?"
    if not member.sessions:
        yield *who, "-", "not begun", "", "", "", ""
    for line in member.sessions:
        yield *who, *_session_cells(line)
        who = "", "", ""


def _session_cells(line: SessionLine) -> tuple[str, ...]:
    valid = "?" if line.valid_trials is None else str(line.valid_trials)
    earned = str(line.pay.total) if line.pay else "?"
    state = f"{line.state}, EDF missing" if line.missing_edf else line.state
    return line.name, state, valid, earned, str(line.paid), line.backup


def _summary(ledger: Ledger, usual_currency: str) -> Iterator[str]:
    for member in ledger.members:
        if member.person and member.is_excluded:
            yield f"Excluded: {member.code} ({member.person.excluded})"
        for name, amount in member.paid_without_session.items():
            yield f"Paid already: {amount} to {member.code}, which counts towards a new {name}."
    for currency, total in ledger.totals(usual_currency).items():
        yield f"Pay in {currency}: {total.earned} earned, {total.paid} paid, {total.owed} due."
    factors = []
    for factor, counts in ledger.balance().items():
        levels = ", ".join(f"{level} {count}" for level, count in sorted(counts.items()))
        factors.append(f"{factor} {levels}")
    if factors and ledger.source in ALLOCATED_SOURCES:
        yield f"Balance: {'; '.join(factors)}."
    yield from ledger.protocol_changes()


def _notes(ledger: Ledger) -> Iterator[str]:
    for member in ledger.members:
        for line in member.sessions:
            for note in line.notes:
                # A stored note must not be able to steer the terminal.
                text = "".join(letter if letter.isprintable() else " " for letter in note)
                yield f"{member.code}, {line.name}: {text}"


def _next_steps(audit: Audit, ledger: Ledger, study: Study) -> Iterator[str]:
    """Give what is left to do for each person, with its command, and then the next free place."""
    source, folder = ledger.source, audit.folder
    for member in ledger.members:
        code = member.code
        for line in member.sessions:
            if line.info and line.state == "partial" and not member.is_excluded:
                yield f"{code}: resume {line.name} with `{resume_command(line.info, folder)}`"
        for task, visit in member.to_come(study)[:1]:
            command = run_command(code, source, task, visit, folder)
            yield f"{code}: run {task}-{visit} with `{command}`"
        if names := [name for line in member.sessions for name in line.missing_edf]:
            fetch = suggest("fetch-edf", "--participant", code, study=folder)
            yield f"{code}: fetch {', '.join(names)} with {fetch}"
        is_owed = any(line.owed for line in member.sessions if line.state != "running")
        if is_owed and source in ("real", "pilot"):
            which = ["--source", source] if len(audit.ledgers) > 1 else []
            yield f"{code}: pay with {suggest('pay', '--participant', code, *which, study=folder)}"
    if ledger.register and source in ALLOCATED_SOURCES:
        for group in study.groups or (None,):
            newcomer = ledger.register.next_place(study, group)
            yield f"a newcomer gets place {newcomer.place}: {_conditions(newcomer)}"


def _conditions(person: Person) -> str:
    """Describe what an operator can check. The order of the symbols is only in the saved ledger."""
    cell = person.cell
    parts = [cell.group, f"{cell.reward_colour} rewards", f"{cell.first_task} first"]
    return ", ".join(filter(None, [*parts, person.conditions["conditions"]]))


def _listed(heading: str, items: Iterable[str]) -> list[str]:
    lines = [f"  {item}" for item in items]
    return [heading, *lines] if lines else []


def _aligned(rows: list[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        yield "  ".join(cells).rstrip()

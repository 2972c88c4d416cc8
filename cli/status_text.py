"""What `gazebias status` prints."""

from collections import Counter
from collections.abc import Iterable, Iterator

from gazebias.sessions.cohort.audit import Audit
from gazebias.sessions.cohort.ledger import Cohort, Entry, Member
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import ALLOCATED_SOURCES
from gazebias.sessions.settings.study import Study

HEADER = ("ID", "place", "conditions", "session", "state", "valid", "earned", "paid", "backup")


def status_lines(audit: Audit) -> Iterator[str]:
    if audit.study:
        yield audit.study.title
    if audit.backup:
        yield f"Backup: {audit.backup}"
    elif audit.backup_state == "none":
        yield "Backup: none. Set backup_folder in rig.yaml."
    if not audit.cohorts:
        yield "No participants yet. Begin with `gazebias run --participant ID`."
    for cohort in audit.cohorts:
        yield from ("", _heading(cohort))
        yield from _aligned([HEADER, *(row for m in cohort.members for row in _rows(m))])
        yield from _summary(cohort, (audit.study or Study()).payment.currency)
        yield from _listed("Notes:", _notes(cohort))
        if audit.study:
            yield from _listed("Next:", _next_steps(cohort, audit.study))
    yield from _listed("\nReminders:", audit.reminders)
    yield from _listed("\nProblems:", audit.problems)


def _heading(cohort: Cohort) -> str:
    excluded = sum(member.is_excluded for member in cohort.members)
    withdrawn = len(cohort.register.withdrawn) if cohort.register else 0
    states = Counter(entry.state for entry in cohort.entries)
    sessions = ", ".join(f"{count} {state}" for state, count in states.items()) or "none"
    return (
        f"{cohort.source.capitalize()} participants: {len(cohort.members) - excluded} included, "
        f"{excluded} excluded, {withdrawn} withdrawn. Sessions: {sessions}."
    )


def _rows(member: Member) -> Iterator[tuple[str, ...]]:
    person = member.person
    place = "-" if person is None or person.place is None else str(person.place)
    name = member.code + (" (excluded)" if member.is_excluded else "")
    who = name, place, _conditions(person) if person else "?"
    for cells in [*map(_session_cells, member.entries)] or [("-", "not begun", "", "", "", "")]:
        yield *who, *cells
        who = "", "", ""


def _session_cells(entry: Entry) -> tuple[str, ...]:
    valid = "?" if entry.valid_trials is None else str(entry.valid_trials)
    earned = str(entry.pay.total) if entry.pay else "?"
    state = entry.state + (", EDF missing" if entry.missing_edf else "")
    return entry.name, state, valid, earned, str(entry.paid), entry.backup


def _summary(cohort: Cohort, usual_currency: str) -> Iterator[str]:
    for member in cohort.members:
        if member.person and member.is_excluded:
            yield f"Excluded: {member.code} ({member.person.excluded})"
        for name, amount in member.paid_without_session.items():
            yield f"Paid already: {amount} to {member.code}, which counts towards a new {name}."
    for currency, (earned, paid, owed) in cohort.money(usual_currency).items():
        yield f"Pay in {currency}: {earned} earned, {paid} paid, {owed} due."
    balance = [
        f"{name} " + ", ".join(f"{level} {count}" for level, count in sorted(counts.items()))
        for name, counts in cohort.balance().items()
        if counts
    ]
    if balance and cohort.source in ALLOCATED_SOURCES:
        yield f"Balance: {'; '.join(balance)}."
    yield from cohort.protocol_changes()


def _notes(cohort: Cohort) -> Iterator[str]:
    for member in cohort.members:
        for entry in member.entries:
            for note in entry.notes:
                # A stored note must not be able to steer the terminal.
                text = "".join(letter if letter.isprintable() else " " for letter in note)
                yield f"{member.code}, {entry.name}: {text}"


def _next_steps(cohort: Cohort, study: Study) -> Iterator[str]:
    for member in cohort.members:
        steps = [
            f"resume {entry.name} (gazebias run --resume)"
            for entry in member.entries
            if entry.state == "partial" and not member.is_excluded
        ]
        steps += [f"run {task}-{visit}" for task, visit in member.to_come(study)[:1]]
        if names := [name for entry in member.entries for name in entry.missing_edf]:
            steps.append(f"fetch {', '.join(names)} (gazebias fetch-edf)")
        is_person = cohort.source in ("real", "pilot")
        if is_person and any(e.owed for e in member.entries if e.state != "running"):
            steps.append("pay (gazebias pay)")
        if steps:
            yield f"{member.code}: {'; '.join(steps)}"
    if cohort.register and cohort.source in ALLOCATED_SOURCES:
        for group in study.groups or (None,):
            newcomer = cohort.register.next_place(study, group)
            yield f"a newcomer gets place {newcomer.place}: {_conditions(newcomer)}"


def _conditions(person: Person) -> str:
    parts = person.conditions | {"first_task": f"{person.cell.first_task} first"}
    return ", ".join(filter(None, parts.values()))


def _listed(heading: str, items: Iterable[str]) -> list[str]:
    lines = [f"  {item}" for item in items]
    return [heading, *lines] if lines else []


def _aligned(rows: list[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()

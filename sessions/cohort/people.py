"""`gazebias pay` and `gazebias exclude`, and how every command finds the person whom an ID means.

A study keeps its real, pilot, mouse and synthetic participants apart. These are its "sources", and
each has its own register, so one ID can be in several.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import NamedTuple

from gazebias.sessions.cohort.inventory import Inventory
from gazebias.sessions.cohort.payment import Pay, pay_for
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import SOURCES, editing_register, read_register
from gazebias.sessions.commands import suggest
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_info
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.running import is_running

MAX_REASON_LENGTH = 500
MAX_AMOUNT = 10**12


class Payment(NamedTuple):
    session: str  # its name
    pay: Pay  # what it earned
    before: Decimal  # what had been paid for it already
    after: Decimal  # what has now been paid for it in all


def source_of(study: Inventory, participant: str, wanted: Source | None) -> Source:
    """Return the one source whose register lists this participant."""
    sources = []
    for source in [wanted] if wanted else SOURCES:
        study.require_no_rename(source, participant)
        if participant in read_register(study.root, source).people:
            sources.append(source)
        else:
            study.require_in_order(source, participant)
    return only_source(
        study, participant, sources, f"the {wanted} data" if wanted else "this study"
    )


def only_source(
    study: Inventory, participant: str, sources: Sequence[Source], searched: str
) -> Source:
    """Refuse unless the ID was found in exactly one source. `searched` says where it was sought."""
    if not sources:
        raise GazebiasError(
            f"There is no participant {participant} in {searched}. "
            f"{suggest('status', study=study.root)} lists the IDs; letter case and leading zeros "
            "count."
        )
    if len(sources) > 1:
        raise GazebiasError(
            f"There is a participant {participant} in more than one source. Add --source with "
            f"one of: {', '.join(sources)}."
        )
    return sources[0]


def record_payment(
    study: Inventory,
    source: Source,
    participant: str,
    session: str | None = None,
    amount: str | None = None,
) -> list[Payment]:
    """Mark sessions as paid in full, or one as paid `amount` in all. Repeating adds nothing."""
    if session is None:
        study.require_in_order(source, participant)
    if amount is None and (dispute := study.paid_elsewhere.get((source, participant))):
        raise GazebiasError(dispute)
    entries = [entry for entry in study.of(source, participant) if not entry.is_spare]
    names = _sessions_to_pay([entry.name for entry in entries], participant, session, amount)
    with editing_register(study.root, source) as register:
        person, payments = register.people[participant], []
        for entry in (entry for entry in entries if entry.name in names):
            if is_running(entry.folder):
                raise GazebiasError(
                    f"{entry.name} of participant {participant} is running, so its pay is not "
                    "known yet. Let it end, or name another with --session."
                )
            if amount is None or entry.problem:
                pay = pay_for(study.read(entry, all_files=False))
            else:
                # A stated amount needs no journal, so a damaged session can be paid too.
                pay = Pay(read_info(entry.folder).study.payment, 0)
            before = person.paid.get(entry.name, Decimal(0))
            after = max(before, pay.total) if amount is None else _parse_amount(amount, pay)
            if after != before or amount is not None:
                person.paid[entry.name] = after
                person.note_change(f"paid.{entry.name}")
            payments.append(Payment(entry.name, pay, before, after))
    return payments


def exclude(study_folder: Path, source: Source, participant: str, reason: str) -> Person:
    """Leave a person out of analyses. Their data stay, and their place goes to a newcomer."""
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON_LENGTH or not reason.isprintable():
        raise GazebiasError(
            f"Give --reason in 1 to {MAX_REASON_LENGTH} printable characters, without names."
        )
    with editing_register(study_folder, source) as register:
        person = register.people[participant]
        person.excluded = reason
        person.note_change("excluded")
    return person


def undo_exclusion(study_folder: Path, source: Source, participant: str) -> list[str]:
    """Include a person again. Return those who inherited their place, and now share it."""
    with editing_register(study_folder, source) as register:
        person = register.people[participant]
        if person.excluded is None:
            raise GazebiasError(
                f"Participant {participant} is not excluded. Check the ID with "
                f"{suggest('status', study=study_folder)}."
            )
        heirs = register.holders_of_place(person)
        person.excluded = None
        person.note_change("excluded")
    return heirs


def _sessions_to_pay(
    names: Collection[str], participant: str, session: str | None, amount: str | None
) -> Collection[str]:
    if not names:
        raise GazebiasError(f"Participant {participant} has no session yet. Run one first.")
    if session is not None and session not in names:
        raise GazebiasError(
            f"Participant {participant} has no session {session}. Give --session as one of: "
            f"{', '.join(names)}."
        )
    if session is None and amount is not None and len(names) > 1:
        raise GazebiasError(f"--amount is for one session. Add --session: {', '.join(names)}.")
    return [session] if session else names


def _parse_amount(text: str, pay: Pay) -> Decimal:
    with suppress(InvalidOperation):
        amount = Decimal(text)
        if 0 <= amount <= MAX_AMOUNT and amount == pay.rounded(amount):
            return abs(pay.rounded(amount))  # This makes "-0" plain 0.
    raise GazebiasError(
        f"--amount {text}: give a number of {pay.settings.currency}, 0 or more, with at most "
        f"{pay.settings.decimal_places} places after a decimal point, as in {pay.total}."
    )

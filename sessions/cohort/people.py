"""Changes to one participant's entry in the register: payments and exclusion."""

from collections.abc import Collection, Sequence
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import NamedTuple

from gazebias.sessions.cohort.inventory import Inventory
from gazebias.sessions.cohort.payment import Pay, pay_for
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import (
    SOURCES,
    editing_register,
    read_register,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_info
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.running import is_running

MAX_REASON_LENGTH = 500
MAX_AMOUNT = 10**12


class Payment(NamedTuple):
    session: str
    pay: Pay
    before: Decimal  # what had been paid for the session already
    after: Decimal


def source_of(study: Inventory, participant: str, wanted: Source | None) -> Source:
    """The source whose register lists this participant, or did before a rename began."""
    found = []
    for source in [wanted] if wanted else SOURCES:
        people = read_register(study.root, source).people
        if participant in people or any(p.renaming_from == participant for p in people.values()):
            found.append(source)
        else:
            study.require_in_order(source, participant)
    return only_source(participant, found, f"the {wanted} data" if wanted else "this study")


def only_source(participant: str, found: Sequence[Source], searched: str) -> Source:
    if not found:
        raise GazebiasError(
            f"There is no participant {participant} in {searched}. `gazebias status` lists the "
            "IDs; letter case and leading zeros count."
        )
    if len(found) > 1:
        raise GazebiasError(
            f"There is a participant {participant} in more than one source. Add --source with "
            f"one of: {', '.join(found)}."
        )
    return found[0]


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
    entries = [entry for entry in study.of(source, participant) if not entry.is_spare]
    names = _sessions_to_pay([entry.name for entry in entries], participant, session, amount)
    with editing_register(study.root, source) as register:
        person, payments = register.person(participant, source), []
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
            after = max(before, pay.total) if amount is None else _amount(amount, pay)
            person.paid[entry.name] = after
            payments.append(Payment(entry.name, pay, before, after))
    return payments


def exclude(study_folder: Path, source: Source, participant: str, reason: str) -> Person:
    """Their data stay, and their place goes to the next newcomer."""
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON_LENGTH or not reason.isprintable():
        raise GazebiasError(
            f"Give --reason in 1 to {MAX_REASON_LENGTH} printable characters, without names."
        )
    with editing_register(study_folder, source) as register:
        person = register.person(participant, source)
        person.excluded = reason
    return person


def undo_exclusion(study_folder: Path, source: Source, participant: str) -> list[str]:
    """Returns those who have inherited the place meanwhile, and now share it."""
    with editing_register(study_folder, source) as register:
        person = register.person(participant, source)
        if person.excluded is None:
            raise GazebiasError(
                f"Participant {participant} is not excluded. Check the ID with `gazebias status`."
            )
        included = {code: p for code, p in register.people.items() if p.excluded is None}
        person.excluded = None
    return [code for code, p in included.items() if p.place is not None and p.place == person.place]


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


def _amount(text: str, pay: Pay) -> Decimal:
    try:
        amount = Decimal(text)
        if 0 <= amount <= MAX_AMOUNT and amount == pay.rounded(amount):
            return abs(pay.rounded(amount))
    except InvalidOperation:
        pass
    raise GazebiasError(
        f"--amount {text}: give a number of {pay.settings.currency}, 0 or more, with at most "
        f"{pay.settings.decimal_places} places after a decimal point, as in {pay.total}."
    )

"""Changes to one participant's entry in the register: payments and exclusion."""

from collections.abc import Collection, Sequence
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import NamedTuple

from gazebias.sessions.cohort.payment import Pay, pay_for
from gazebias.sessions.cohort.register import (
    SOURCES,
    Person,
    Register,
    editing_register,
    read_register,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.storage.layout import participant_folder, session_folders
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.running import is_running

MAX_REASON_LENGTH = 500
MAX_AMOUNT = 10**12


class Payment(NamedTuple):
    session: str
    pay: Pay
    before: Decimal  # what had been paid for the session already
    after: Decimal


def source_of(study_folder: Path, participant: str, wanted: Source | None) -> Source:
    """The source whose register lists this participant."""
    sources = [wanted] if wanted else SOURCES
    found = [s for s in sources if participant in read_register(study_folder, s).people]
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
    study_folder: Path,
    source: Source,
    participant: str,
    session: str | None = None,
    amount: str | None = None,
) -> list[Payment]:
    """Mark sessions as paid in full, or one as paid `amount` in all. Repeating adds nothing."""
    with editing_register(study_folder, source) as register:
        person = _person(register, participant, source)
        folders = session_folders(participant_folder(study_folder, source, participant))
        names = _sessions_to_pay([f.name for f in folders], participant, session, amount)
        payments = []
        for folder in (folder for folder in folders if folder.name in names):
            if is_running(folder):
                raise GazebiasError(
                    f"{folder.name} of participant {participant} is running, so its pay is not "
                    "known yet. Let it end, or name another with --session."
                )
            pay, before = pay_for(read_session(folder)), person.paid.get(folder.name, Decimal(0))
            after = max(before, pay.total) if amount is None else _amount(amount, pay)
            person.paid[folder.name] = after
            payments.append(Payment(folder.name, pay, before, after))
    return payments


def exclude(study_folder: Path, source: Source, participant: str, reason: str) -> Person:
    """Their data stay, and their place goes to the next newcomer."""
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON_LENGTH or not reason.isprintable():
        raise GazebiasError(
            f"Give --reason in 1 to {MAX_REASON_LENGTH} printable characters, without names."
        )
    with editing_register(study_folder, source) as register:
        person = _person(register, participant, source)
        person.excluded = reason
    return person


def undo_exclusion(study_folder: Path, source: Source, participant: str) -> list[str]:
    """Returns those who have inherited the place meanwhile, and now share it."""
    with editing_register(study_folder, source) as register:
        person = _person(register, participant, source)
        if person.excluded is None:
            raise GazebiasError(
                f"Participant {participant} is not excluded. Check the ID with `gazebias status`."
            )
        included = {code: p for code, p in register.people.items() if p.excluded is None}
        person.excluded = None
    return [code for code, p in included.items() if p.place is not None and p.place == person.place]


def _person(register: Register, participant: str, source: Source) -> Person:
    only_source(participant, [source] * (participant in register.people), f"the {source} data")
    return register.people[participant]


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

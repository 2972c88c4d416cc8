"""The commands that look after a study's participants: `status`, `pay`, `exclude` and `withdraw`.

They only parse options and print. The work is done in sessions/cohort/, which they import only
when they run, so that `gazebias --help` stays quick.
"""

from pathlib import Path
from typing import Annotated

import typer

from gazebias.cli.changing import WhichSource, Yes, changing_study, confirm
from gazebias.cli.console import progress_bars
from gazebias.cli.options import HERE, Participant, StudyFolder
from gazebias.sessions.errors import GazebiasError


def status(
    study: StudyFolder = HERE,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check every checksum and backup; fail on damage.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the ledger as CSV.")
    ] = None,
) -> None:
    """Show who is done, partial, excluded, paid and backed up."""
    from gazebias.cli.status_text import status_lines
    from gazebias.sessions.cohort.audit import audit_study
    from gazebias.sessions.cohort.ledger import write_ledger

    with progress_bars() as progress:
        audit = audit_study(study, verify, progress)
    print("\n".join(status_lines(audit)))
    if out:
        write_ledger(out, study, audit.ledgers)
        print(f"Wrote {out}")
    if verify and audit.problems:
        raise GazebiasError("The study did not verify. Each problem above names its remedy.")
    if verify:
        print(f"{audit.verified_files} files match their checksums.")


def pay(
    participant: Participant,
    session: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this one, as in bandit-1.")
    ] = None,
    amount: Annotated[
        str | None,
        typer.Option(metavar="NUMBER", help="All that was paid for it, if not what it earned."),
    ] = None,
    source: WhichSource = None,
    study: StudyFolder = HERE,
) -> None:
    """Record that a participant was paid what they are owed."""
    from gazebias.sessions.cohort.people import record_payment, source_of

    with changing_study(study) as inventory:
        source = source_of(inventory, participant, source)
        payments = record_payment(inventory, source, participant, session, amount)
        for payment in payments:
            name, before, after = payment.session, payment.before, payment.after
            words = payment.pay.in_words
            if after == before:
                print(f"{name}: {words(after)} was recorded already; nothing was added.")
            elif after < before:
                print(f"{name}: corrected from {words(before)} to {words(after)}.")
            else:
                print(f"{name}: {words(after - before)} paid now, {words(after)} in all.")


def exclude(
    participant: Participant,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. No names.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take an exclusion back.")] = False,
    source: WhichSource = None,
    study: StudyFolder = HERE,
) -> None:
    """Leave a participant out of analyses, and free their place."""
    from gazebias.sessions.cohort import people

    if undo == (reason is not None):
        raise GazebiasError("Give either --reason TEXT to exclude, or --undo to take it back.")
    with changing_study(study) as inventory:
        source = people.source_of(inventory, participant, source)
        if reason is not None:
            place = people.exclude(study, source, participant, reason).place
            print(f"Participant {participant} is excluded. Their data are kept.")
            if place is not None:
                print(f"Their place ({place}) goes to a newcomer.")
            return
        heirs = people.undo_exclusion(study, source, participant)
        print(f"Participant {participant} is included again.")
        if heirs:
            print(f"They now share their place with {', '.join(heirs)}, which tips the balance.")


def withdraw(
    participant: Participant,
    yes: Yes = False,
    source: WhichSource = None,
    study: StudyFolder = HERE,
) -> None:
    """Delete a participant's data from the study and its backup."""
    from gazebias.sessions.cohort import withdrawal
    from gazebias.sessions.settings.files import load_settings

    backup_folder = load_settings(study)[1].backup_folder
    plan = withdrawal.plan_withdrawal(study, backup_folder, participant, source)
    source = plan.leaver.source
    print(f"This deletes {source} participant {participant} for good, with their payments:")
    for item in (*plan.folders, "their entry in the register"):
        print(f"  {item}")
    # Said first, since the journals that name these files are about to go.
    print("It cannot reach these, so delete or remake them yourself:")
    print("  reports, exports, saved ledgers, and any other copies of the study")
    for other in plan.other_studies:
        print(f"  the copy in {other}, which still has their ID")
    for backup in plan.others_backups:
        print(f"  the copy of the study that writes to {backup}: withdraw them there too")
    if plan.host_files:
        print(f"  on the tracker's host: {', '.join(plan.host_files)}")
    if plan.namesakes:
        print("These have the same ID but are not known to be theirs, so they are left alone:")
        print("\n".join(f"  {folder}" for folder in plan.namesakes))
    confirm(yes, participant, "deleted")
    if left := withdrawal.withdraw(plan):
        raise GazebiasError(
            f"Participant {participant} is gone from the study, but the withdrawal is not "
            f"complete. {' '.join(left)} Connect or repair the backup, then run the same command "
            "again. If a backup no longer exists, take it off the list in data/backup.json."
        )
    print(f"Participant {participant} is withdrawn. Only their conditions stay, without the ID.")

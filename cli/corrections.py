"""The commands for what labs would otherwise do to folders by hand: `discard`, `rename`, `merge`.

Each makes a plan with sessions/cohort/, prints it, asks, and then carries it out. They import that
code only when they run, so that `gazebias --help` stays quick.
"""

from pathlib import Path
from typing import Annotated

import typer

from gazebias.cli.changing import WhichSource, Yes, changing_study, confirm
from gazebias.cli.console import progress_bars, say
from gazebias.cli.options import HERE, Participant, StudyFolder, TaskName
from gazebias.sessions.commands import suggest
from gazebias.sessions.errors import GazebiasError


def discard(
    task: TaskName,
    participant: Participant,
    visit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Needed if they have several.")
    ] = None,
    yes: Yes = False,
    source: WhichSource = None,
    study: StudyFolder = HERE,
) -> None:
    """Set a false start aside, so that it can be run again."""
    from gazebias.sessions.cohort import discarding
    from gazebias.sessions.cohort.ledger import read_line
    from gazebias.sessions.cohort.people import source_of

    with changing_study(study) as inventory:
        source = source_of(inventory, participant, source)
        plan = discarding.plan_discard(inventory, source, participant, task, visit)
        if plan.entry is None and plan.name not in plan.person.sessions:
            print(f"{plan.name} of participant {participant} was set aside already.")
            discarding.discard(plan)
            return
        state = "its folder is gone, or was set aside already"
        if plan.entry:
            line = read_line(inventory, plan.entry, problems=[])
            state = f"{line.state}, {line.valid_trials} valid trials" if line.info else line.state
        print(f"This sets aside {plan.name} of {source} participant {participant} ({state}).")
        if paid := plan.person.paid.get(plan.name):
            print(f"The {paid} paid for it will count towards the session that replaces it.")
        confirm(yes, "yes", "changed")
        if folder := discarding.discard(plan):
            print(f"It now lies in {folder}, and is not analysed or exported.")
        print(f"They keep their place, and {plan.name} can be run again.")


def rename(
    participant: Participant,
    to: Annotated[str | None, typer.Option(metavar="ID", help="The right ID.")] = None,
    group: Annotated[str | None, typer.Option(metavar="NAME", help="The right group.")] = None,
    same_person: Annotated[
        bool,
        typer.Option("--same-person", help="They were also run under the right ID: join both."),
    ] = False,
    yes: Yes = False,
    source: WhichSource = None,
    study: StudyFolder = HERE,
) -> None:
    """Correct a participant's ID or group, in the study and its backup."""
    from gazebias.experiments.visit.housekeeping import write_derived_files
    from gazebias.sessions.cohort import renaming
    from gazebias.sessions.cohort.people import source_of
    from gazebias.sessions.cohort.register import named_group
    from gazebias.sessions.settings.files import load_settings

    if to is None and not group:
        raise GazebiasError("Say what is right, with --to for the ID or --group for the group.")
    to = participant if to is None else to
    group = named_group(load_settings(study)[0], group) if group else None
    with changing_study(study) as inventory:
        begun_in = renaming.unfinished_rename(inventory, participant, to)
        source = begun_in or source_of(inventory, participant, source)
        plan = renaming.plan_rename(inventory, source, participant, to, same_person, group)
        names = ", ".join(entry.name for entry in plan.sessions) or "no session yet"
        if to != participant:
            print(f"This renames {source} participant {participant} to {to} ({names}).")
        if group:
            print(f"This puts {source} participant {to} in the group {group} ({names}).")
        confirm(yes, "yes", "changed")
        for problem in renaming.rename(plan, write_derived_files):
            say(f"{problem} Then {suggest('status', '--verify', study=study)} says what is left.")
        now = f"{to}, in the group {group}" if group else to
        print(f"They are now {now}, with their sessions, exclusion and payments.")
        print("Reports, exports and saved ledgers stay as they are until you make them again.")


def merge(
    other: Annotated[
        Path, typer.Argument(metavar="OTHER_STUDY", help="Its folder, which is only read.")
    ],
    same_person: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Both studies entered this one person. Repeatable."),
    ] = None,
    yes: Yes = False,
    study: StudyFolder = HERE,
) -> None:
    """Take in the participants of a second testing computer."""
    from gazebias.sessions.cohort import merging
    from gazebias.sessions.cohort.inventory import take_inventory

    # What only a backup knows must not stand in the way, since a merge is how it is taken in.
    with changing_study(study, heed_backups=False) as inventory:
        theirs = take_inventory(other, heed_backups=False)
        plan = merging.plan_merge(inventory, theirs, same_person or ())
        print(f"This copies {len(plan.sessions)} sessions, and the exclusions and payments there.")
        for session in plan.sessions.values():
            print(f"  {session.source} {session.label}")
        for note in plan.notes:
            print(f"  {note}")
        confirm(yes, "yes", "changed")
        with progress_bars() as progress:
            merging.merge(plan, progress)
    if plan.left_behind:
        lines = ["All was merged but these. Put them right, then merge again.", *plan.left_behind]
        raise GazebiasError("\n".join(dict.fromkeys(lines)))
    print("Merged.")

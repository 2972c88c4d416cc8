"""The commands that play a session: `run`, and `replay`, which checks a recorded one.

They only parse options and print. The work is done in experiments/visit/, which they import only
when they run, so that `gazebias --help` stays quick.
"""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gazebias.cli.console import progress_bars, say
from gazebias.cli.options import (
    HERE,
    Headless,
    Overrides,
    Participant,
    Seed,
    StudyFolder,
    TaskName,
    TrackerName,
)
from gazebias.sessions.commands import resume_command, suggest
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import tracked

STOPPED_EXIT_CODE = 3


def run(
    participant: Participant,
    task: Annotated[
        TaskName | None, typer.Argument(help="Left out: what the allocation says is next.")
    ] = None,
    tracker: TrackerName = None,
    headless: Headless = False,
    resume: Annotated[bool, typer.Option("--resume", help="Continue a stopped session.")] = False,
    visit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: 1.")] = None,
    group: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of the study's groups, for a newcomer.")
    ] = None,
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="One of the study's own fields. Repeatable."),
    ] = None,
    pilot: Annotated[
        bool, typer.Option("--pilot", help="A real eye, but kept apart from the study's data.")
    ] = False,
    note: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A note for the journal. No names.")
    ] = None,
    accept_protocol_change: Annotated[
        bool, typer.Option("--accept-protocol-change", help="Run though study.yaml has changed.")
    ] = False,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Run one visit of one participant."""
    from gazebias.cli.terminal import operator_console
    from gazebias.experiments.console.feed import console_feed
    from gazebias.experiments.engine.listeners import Listener
    from gazebias.experiments.visit.equipment import Equipment
    from gazebias.experiments.visit.planning import VisitRequest
    from gazebias.experiments.visit.run import run_visit
    from gazebias.sessions.cohort.payment import pay_for

    request = VisitRequest(
        study_folder=study,
        participant=participant,
        task=task,
        visit=visit,
        group=group,
        fields=field or (),
        tracker=tracker,
        headless=headless,
        pilot=pilot,
        resume=resume,
        accept_protocol_change=accept_protocol_change,
        overrides=overrides or (),
        seed=seed,
    )
    with operator_console(listens=not headless) as console, ExitStack() as on_exit:
        console.notes.extend(note or ())
        listeners: list[Listener] = []
        # On the virtual display, a session is over before anyone could watch it.
        if not headless:
            listeners.append(on_exit.enter_context(console_feed(study, console)))
        try:
            session = run_visit(request, console, partial(Equipment, listeners=listeners))
        except KeyboardInterrupt:
            raise GazebiasError(
                "Stopped at once. To go on, or to complete the files and the backup, add --resume "
                "to this command."
            ) from None
    pay = pay_for(session)
    heading = "Pay" if session.is_finished else "Pay so far"
    print(f"{heading}: {pay.in_words(pay.total)}")
    print(f"Saved in {session.folder}")
    for text in console.notes:
        command = resume_command(session.info, study, f"--note={text}")
        say(f"This note came too late. To save it, run `{command}`.")
    if session.unfetched_host_names():
        fetch = suggest("fetch-edf", "--participant", participant, study=study)
        say(f"The EDF file is still on the tracker's host. Get it with {fetch}.")
    if not session.is_finished:
        command = resume_command(session.info, study)
        say(f"Stopped early; every finished trial is saved. To go on, run `{command}`.")
        raise typer.Exit(STOPPED_EXIT_CODE)


def replay(
    path: Annotated[
        Path | None, typer.Argument(metavar="[PATH]", help="A session. Default: the whole study.")
    ] = None,
    participant: Annotated[str | None, typer.Option(metavar="ID", help="Only this person.")] = None,
    study: StudyFolder = HERE,
) -> None:
    """Confirm that recorded gaze and keys give the same decisions."""
    from gazebias.experiments.visit.replay import replay_session
    from gazebias.sessions.cohort.inventory import take_inventory
    from gazebias.sessions.storage.verify import damage_and_remedy

    inventory = take_inventory(path or study)
    entries = [entry for entry in inventory.sessions if participant in (None, entry.participant)]
    if not entries:
        raise GazebiasError(f"{path or study} holds no such session. Name a session or a study.")
    lines, differences, problems = [], 0, []
    with progress_bars() as progress:
        for entry in tracked(entries, "Replaying", progress):
            try:
                session = inventory.read(entry)
            except GazebiasError as error:
                problems.append(str(error))
                continue
            if damaged := sorted(session.damaged):
                copies = inventory.copies_of(entry)
                problems.append(damage_and_remedy(entry.folder, damaged, copies))
            result = replay_session(session)
            differences += len(result.differences)
            lines.append(
                f"{session.label}: {result.confirmed} episodes the same, {len(result.differences)} "
                f"different, {result.skipped} interrupted or without samples"
            )
            if result.triggers_as_recorded:
                lines.append(
                    f"  In {result.triggers_as_recorded} trials an earlier release's trigger "
                    "decided. Its decisions were taken from the record, and not checked."
                )
            lines += [f"  {difference}" for difference in result.differences]
    print("\n".join(lines))
    if differences:
        problems.append(
            "The replay differs from the record. Use the gazebias version named in session.json."
        )
    if problems:
        raise GazebiasError("\n".join(dict.fromkeys(problems)))

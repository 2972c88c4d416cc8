"""The commands that work with the rig outside a session: `check` and `fetch-edf`."""

import textwrap
from collections import Counter
from typing import Annotated

import typer

from gazebias.cli.console import say
from gazebias.cli.options import HERE, Overrides, Seed, StudyFolder, TaskName, TrackerName
from gazebias.sessions.errors import GazebiasError

LINE_WIDTH = 100
STATUS_WIDTH, NAME_WIDTH = 17, 16


def check(
    tracker: Annotated[TrackerName | None, typer.Option(help="Default: as in rig.yaml.")] = None,
    headless: Annotated[
        bool, typer.Option("--headless", help="A virtual display, for the synthetic tracker.")
    ] = False,
    photodiode: Annotated[
        bool, typer.Option("--photodiode", help="Also flash a patch, to measure screen.lag_ms.")
    ] = False,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Test the screen, keys, sound, disk and tracker."""
    from gazebias.analysis.bandit.precompile import compiling_ahead, wait_for_kernels
    from gazebias.experiments.check.findings import Status
    from gazebias.experiments.check.run import CheckRequest, check_rig
    from gazebias.sessions.settings.files import RIG_FILE, load_settings

    settings, rig = load_settings(study, overrides, seed, required=study != HERE)
    if not (study / RIG_FILE).is_file():
        say(f"There is no {RIG_FILE} here, so the defaults are checked. Name a study with --study.")
    kind = tracker or ("synthetic" if headless else rig.tracker.kind)
    counts: Counter[str] = Counter()
    for finding in check_rig(CheckRequest(study, settings, rig, kind, headless, photodiode)):
        counts[finding.status] += 1
        start = f"{finding.status.upper():{STATUS_WIDTH}}{finding.name:{NAME_WIDTH}}"
        lines = textwrap.wrap(
            finding.text, LINE_WIDTH - len(start), break_long_words=False, break_on_hyphens=False
        )
        print(start + f"\n{' ' * len(start)}".join(lines), flush=True)
    print("\n" + ", ".join(f"{status}: {counts[status]}" for status in Status))
    if counts[Status.FAIL]:
        raise GazebiasError("The rig is not ready. Put right what failed, then check again.")
    # Done after the timing tests, so that the first participant's report need not wait for it.
    say("Preparing the analysis.")
    with compiling_ahead():
        wait_for_kernels()


def fetch_edf(
    task: Annotated[TaskName | None, typer.Argument(help="Left out: either task.")] = None,
    participant: Annotated[
        str | None, typer.Option(metavar="ID", help="Default: everyone who lacks a file.")
    ] = None,
    visit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: any.")] = None,
    study: StudyFolder = HERE,
) -> None:
    """Copy EDF files that are still on the tracker's host."""
    from gazebias.experiments.visit.fetch import fetch_missing_files

    count = 0
    for path in fetch_missing_files(study, participant, task, visit):
        count += 1
        print(f"Fetched and verified {path}", flush=True)
    if not count:
        print("No session lacks its EDF file.")

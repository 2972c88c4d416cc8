"""The commands that work with the lab's equipment outside a session: `check` and `fetch-edf`.

They only read options and print. The work is in `experiments/check/` and
`experiments/visit/fetch.py`, which are imported late so that `gazebias --help` stays quick.
"""

import textwrap
import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from gazebias.cli.console import MAX_SILENCE_S, progress_bars, say
from gazebias.cli.options import (
    HERE,
    Headless,
    Overrides,
    Seed,
    StudyFolder,
    TaskName,
    TrackerName,
    settings_or_defaults,
)
from gazebias.hardware.trackers import chosen_tracker
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, in_words

LINE_WIDTH = 100
STATUS_WIDTH, NAME_WIDTH = 17, 16


def check(
    tracker: TrackerName = None,
    headless: Headless = False,
    photodiode: Annotated[
        bool, typer.Option("--photodiode", help="Also flash a patch, to measure screen.lag_ms.")
    ] = False,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Test the screen, keys, sound, disk and tracker."""
    from gazebias.experiments.check.findings import Grade
    from gazebias.experiments.check.run import CheckRequest, check_rig
    from gazebias.sessions.settings.files import RIG_FILE

    settings, rig = settings_or_defaults(study, overrides, seed)
    if not (study / RIG_FILE).is_file():
        say(f"There is no {RIG_FILE} here, so the defaults are checked. Name a study with --study.")
    kind = chosen_tracker(tracker, headless, rig)
    counts: Counter[str] = Counter()
    request = CheckRequest(study, settings, rig, kind, headless, photodiode, _occasional_lines())
    for finding in check_rig(request):
        counts[finding.status] += 1
        start = f"{finding.status.upper():{STATUS_WIDTH}}{finding.name:{NAME_WIDTH}}"
        lines = textwrap.wrap(
            finding.text, LINE_WIDTH - len(start), break_long_words=False, break_on_hyphens=False
        )
        print(start + f"\n{' ' * len(start)}".join(lines), flush=True)
    print("\n" + ", ".join(f"{status}: {counts[status]}" for status in Grade))
    if counts[Grade.FAIL]:
        raise GazebiasError("The rig is not ready. Put right what failed, then check again.")


def _occasional_lines() -> Progress:
    """Report progress by a line now and then.

    Progress bars are redrawn by a thread, which would disturb the timing that is being measured.
    """
    said_at = time.monotonic()

    def report(label: str, done: int, total: int) -> None:
        nonlocal said_at
        if time.monotonic() - said_at >= MAX_SILENCE_S:
            say(in_words(label, done, total))
            said_at = time.monotonic()

    return report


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

    paths: list[Path] = []
    try:
        with progress_bars() as progress:
            paths.extend(fetch_missing_files(study, participant, task, visit, progress))
    finally:
        for path in paths:
            print(f"Fetched and verified {path}")
    if not paths:
        print("No session lacks its EDF file.")

"""`gazebias demo`: show the whole path with no hardware and no display.

It makes a study, plays a synthetic cohort through each of its tasks, and writes the report.
"""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from gazebias.experiments.visit.cohort import simulate_cohort
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.template import create_study

PARTICIPANTS = 10


def run_demo(
    out: Path, overrides: Sequence[str] = (), seed: int | None = None, progress: Progress = silent
) -> Path:
    """Write the study and its report in `out`, and return the report's path."""
    # A second demo in the same folder gets a study of its own, so that nothing is overwritten.
    names = ("study" if number == 1 else f"study-{number}" for number in count(1))
    folder = next(out / name for name in names if not (out / name).exists())
    study, rig = load_settings(folder, overrides, seed, required=False)
    create_study(folder, study, rig)
    for task in study.tasks:
        simulate_cohort(folder, task, PARTICIPANTS, progress=progress)

    # The analysis is slow to import, so that waits until the user has seen some progress.
    from gazebias.analysis.study.analyze import analyze

    return analyze([folder], out, study, progress=progress)

"""The whole path without hardware: a study, synthetic cohorts through both tasks, a report."""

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
    """Returns the report's path. A second demo in the same folder gets a study of its own."""
    names = ("study" if number == 1 else f"study-{number}" for number in count(1))
    folder = next(out / name for name in names if not (out / name).exists())
    study, rig = load_settings(folder, overrides, seed, required=False)
    create_study(folder, study, rig)
    for task in study.tasks:
        simulate_cohort(folder, task, PARTICIPANTS, progress=progress)

    from gazebias.analysis.study.analyze import analyze

    return analyze([folder], out, study, progress=progress)

"""The commands that make a study: `init`, `simulate` and `demo`.

Each function is a command, whose docstring is its help. Like all commands, they import the code
that does the work only when they run, so that `gazebias --help` stays quick.
"""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from gazebias.cli.console import progress_bars
from gazebias.cli.options import (
    HERE,
    FollowedModel,
    ModelFiles,
    Out,
    Overrides,
    Seed,
    StudyFolder,
    TaskName,
    following,
    own_models,
)

DEMO_FOLDER = Path("gazebias-demo")
MAX_SIMULATED_PARTICIPANTS = 2000


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new study's folder.")],
    design: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="bias-or-habit (recommended for a new study of the bias), paper (to replicate), "
            "partial-feedback, forced-choice, gains-losses, look-to-reveal, timed-reveal, retest, "
            "pupil, eeg, scanner, saccade-prior, or a settings file of your own.",
        ),
    ] = "paper",
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Default: drawn at random.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Make a study folder with the papers' settings, or another design."""
    from gazebias.sessions.commands import command_line
    from gazebias.sessions.design.promises import require_true_promises
    from gazebias.sessions.settings.files import load_settings
    from gazebias.sessions.settings.template import create_study, design_file

    # Two studies with one seed would give a person the same schedule. A given seed comes later.
    changes = [f"seed={secrets.randbelow(10**9)}", *(overrides or ())]
    file = design_file(design)
    study, rig = load_settings(folder, changes, seed, required=False, design=file)
    require_true_promises(study, study.tasks, may_have_begun=False)
    create_study(folder, study, rig, file)
    print(f"Wrote {folder / 'study.yaml'} and {folder / 'rig.yaml'}. For a dry run:")
    dry_run = ("run", study.tasks[0], "--participant", "test", "--tracker", "mouse")
    print(f"  {command_line(*dry_run, study=folder)}")
    if file is None and "bandit" in study.tasks:
        print(
            "The paper's bandit suits a replication, but can hardly tell a confirmation bias from "
            "a habit. For a new study, we recommend --design bias-or-habit, which gives about "
            "twice the information in the same time."
        )


def simulate(
    task: TaskName,
    participants: Annotated[int, typer.Option(min=1, max=MAX_SIMULATED_PARTICIPANTS, metavar="N")],
    visits: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Default: all of the bandit's; of the saccade task's, one for each condition.",
        ),
    ] = None,
    model: FollowedModel = None,
    model_files: ModelFiles = None,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Play synthetic participants through a task."""
    from gazebias.experiments.visit.cohort import scores_file, simulate_cohort

    models = own_models(model_files, task)
    with progress_bars() as progress:
        folders = simulate_cohort(
            study,
            task,
            participants,
            visits=visits,
            overrides=[*following(task, model, models), *(overrides or ())],
            models=models,
            seed=seed,
            progress=progress,
        )
    print(f"Saved {len(folders)} synthetic sessions in {folders[0].parents[1]}")
    if (scores := scores_file(study, task)).exists():
        print(f"The people's scores are in {scores}. Give it to analyze with --participants.")


def demo(out: Out = DEMO_FOLDER, seed: Seed = None, overrides: Overrides = None) -> None:
    """Simulate a small study of both tasks, and write its report."""
    from gazebias.experiments.visit.demo import run_demo

    with progress_bars() as progress:
        report = run_demo(out, overrides or (), seed, progress)
    print(f"Open {report}")

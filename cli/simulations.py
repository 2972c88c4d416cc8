"""The commands `gazebias recover` and `gazebias power`, for either task.

They only read their options. The work is done in analysis/planning/.
"""

from typing import TYPE_CHECKING, Annotated, get_args

import typer

from gazebias.cli.options import (
    HERE,
    FollowedModel,
    ModelFiles,
    Out,
    Overrides,
    References,
    Seed,
    StudyFolder,
    TaskName,
    following,
    model_names,
    own_models,
    reference_levels,
    require_models,
    settings_or_defaults,
)
from gazebias.cli.simulation_report import report_on
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress

if TYPE_CHECKING:
    from gazebias.analysis.report.blocks import Section

MAX_PARTICIPANTS = 1000
MAX_TRIALS = 5000

Task = Annotated[
    TaskName, typer.Argument(metavar="TASK", help=f"{' or '.join(get_args(TaskName))}.")
]
Replicates = Annotated[
    int | None,
    typer.Option(min=1, max=10_000, metavar="N", help="Simulated studies in each condition."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=60, metavar="N", help="Jobs at once. Default: one a core.")
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler's workers."),
]


def recover(
    task: Task,
    out: Out,
    participants: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_PARTICIPANTS, metavar="N", help="People in each study."),
    ] = None,
    replicates: Replicates = None,
    models: Annotated[
        str | None,
        typer.Option(metavar="m1,m5", help="Learning models to tell apart. Default: m1,m5,m6,m1p."),
    ] = None,
    model_files: ModelFiles = None,
    workers: Workers = None,
    cluster: Cluster = None,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Check that the analysis recovers known parameters and models. Run it again to continue."""
    if models is not None:
        require_models(task, "--models")
    settings, _ = settings_or_defaults(study, overrides, seed)
    users_models = own_models(model_files, task)

    def simulate(progress: Progress) -> "Section":
        from gazebias.analysis.planning.jobs import on_cluster
        from gazebias.analysis.planning.recovery import recovery_section

        with on_cluster(cluster):
            return recovery_section(
                task,
                settings,
                out,
                participants=participants,
                replicates=replicates,
                models=model_names(models) or (),
                own_models=users_models,
                workers=workers,
                progress=progress,
            )

    report_on(simulate, f"{task}-recovery", out, "Recovery study")


def power(
    task: Task,
    out: Out,
    participants: Annotated[
        str | None,
        typer.Option(
            metavar="10,20,30",
            help="Sizes to try, of all groups together. Default: search for the size.",
        ),
    ] = None,
    trials: Annotated[
        str | None,
        typer.Option(metavar="120,240", help="The numbers of trials to try. Default: the study's."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="The contrast to find, or 'group * condition' for an interaction. Default: the "
            "design's.",
        ),
    ] = None,
    reference: References = None,
    effect: Annotated[
        str | None,
        typer.Option(
            metavar="LEVEL=BIAS,...",
            help="The true bias: a difference of learning rates, or a share of saccades. Give one "
            "number, control=0.10,patient=0.05, control:gain=0.10,... for every cell of an "
            "interaction, or mean=0.1,per_sd=0.03 for a score.",
        ),
    ] = None,
    minutes: Annotated[
        float,
        typer.Option(
            min=0.01,
            max=100_000,
            metavar="N",
            help="The most time to take, as two cores would. More gives a smaller size.",
        ),
    ] = 10,
    replicates: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10_000,
            metavar="N",
            help="Simulate exactly this many studies of each size, and do not search.",
        ),
    ] = None,
    model: FollowedModel = None,
    model_files: ModelFiles = None,
    workers: Workers = None,
    cluster: Cluster = None,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Find how many participants a study needs. Run it again to continue."""
    users_models = own_models(model_files, task)
    changes = [*following(task, model, users_models), *(overrides or ())]
    settings, _ = settings_or_defaults(study, changes, seed)
    sizes = _counts("--participants", participants, MAX_PARTICIPANTS)
    lengths = _counts("--trials", trials, MAX_TRIALS)
    biases, references = _effect(effect), reference_levels(reference)

    def simulate(progress: Progress) -> "Section":
        from gazebias.analysis.planning.jobs import on_cluster
        from gazebias.analysis.planning.power import power_section

        with on_cluster(cluster):
            return power_section(
                task,
                settings,
                out,
                participants=sizes,
                trials=lengths,
                by=[text for text in by or () if text],
                references=references,
                minutes=minutes,
                effect=biases,
                replicates=replicates,
                own_models=users_models,
                workers=workers,
                progress=progress,
            )

    report_on(simulate, f"{task}-power", out, "Power study")


def _counts(option: str, text: str | None, most: int) -> list[int]:
    """Read a list such as "10,20,30". An option that was left out gives an empty one."""
    if not text:
        return []
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() and 1 <= int(part) <= most for part in parts):
        raise GazebiasError(
            f"{option} {text!r} is not a list of numbers from 1 to {most}. Write it like 10,20,30."
        )
    return [int(part) for part in parts]


def _effect(text: str | None) -> dict[str, float]:
    """Read --effect, such as "control=0.10,patient=0.05". A plain number is the mean."""
    if not text:
        return {}
    mistake = GazebiasError(
        f"--effect {text!r}: write one number, or one for each level, like "
        "control=0.10,patient=0.05."
    )
    effect: dict[str, float] = {}
    for part in text.split(","):
        name, _, number = part.rpartition("=")
        level = ":".join(level.strip() for level in name.split(":")) or "mean"
        try:
            bias = float(number)
        except ValueError:
            raise mistake from None
        if level in effect or not -1 <= bias <= 1:
            raise mistake
        effect[level] = bias
    return effect

"""gazebias agents, recover and power"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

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
    model_names,
    own_models,
    require_models,
    settings_or_defaults,
)
from gazebias.cli.simulation_report import report_on
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress

if TYPE_CHECKING:
    from gazebias.analysis.report.blocks import Section
    from gazebias.sessions.settings.study import Study

MAX_PARTICIPANTS = 1000
MAX_TRIALS = 5000
PACKAGES = {"bandit": "bandit.planning", "saccade": "saccade.planning"}

Task = Annotated[TaskName, typer.Argument(metavar="TASK", help="bandit or saccade.")]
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


def agents(
    out: Out,
    fitted: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Use this analysis's learning rates, not the paper's."),
    ] = None,
    experiments: Annotated[
        int, typer.Option(min=100, max=10_000_000, metavar="N", help="Experiments in each cell.")
    ] = 100_000,
    workers: Workers = None,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Simulate what biased and unbiased learners earn in the bandit task."""
    settings, _ = settings_or_defaults(study, overrides, seed)
    if fitted and out.resolve() == (fitted if fitted.is_dir() else fitted.parent).resolve():
        raise GazebiasError(
            f"{out} holds the analysis, whose report would be replaced. Give --out another folder."
        )

    def simulate(progress: Progress) -> "Section":
        from gazebias.analysis.bandit.agents.section import agents_section
        from gazebias.analysis.bandit.agents.strategies import PAPER, fitted_population

        population = fitted_population(fitted) if fitted else PAPER
        task = settings.bandit
        return agents_section(
            population, task, settings.seed, experiments, workers=workers, progress=progress
        )

    report_on(simulate, "agents", out, "Agents in the bandit task")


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
        typer.Option(metavar="m1,m5", help="Bandit models to tell apart. Default: m1,m5,m6,m1p."),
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
    names = model_names(models)
    options: dict[str, Any] = {
        "participants": participants,
        "replicates": replicates,
        "models": names,
    }
    options["own"] = own_models(model_files, task)
    _run_study("recovery", task, settings, out, cluster, workers=workers, **options)


def power(
    task: Task,
    out: Out,
    participants: Annotated[
        str | None, typer.Option(metavar="10,20,30", help="The sample sizes to try.")
    ] = None,
    trials: Annotated[
        str | None,
        typer.Option(metavar="120,240", help="The numbers of trials to try. Default: the study's."),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The contrast to find. Default: the design's."),
    ] = None,
    effect: Annotated[
        str | None,
        typer.Option(
            metavar="LEVEL=BIAS,...",
            help="The true bias: a difference of learning rates, or a share of saccades. Give one "
            "number, control=0.10,patient=0.05, or mean=0.1,per_sd=0.03 for a score.",
        ),
    ] = None,
    replicates: Replicates = None,
    model: FollowedModel = None,
    model_files: ModelFiles = None,
    workers: Workers = None,
    cluster: Cluster = None,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Estimate power against participants and trials. Run it again to continue."""
    own = own_models(model_files, task)
    settings, _ = settings_or_defaults(
        study, [*following(task, model, own), *(overrides or ())], seed
    )
    options = {
        "sizes": participants and _counts("--participants", participants, MAX_PARTICIPANTS),
        "trials": trials and _counts("--trials", trials, MAX_TRIALS),
        "by": by,
        "effect": effect and _effect(effect),
        "replicates": replicates,
        "own": own,
    }
    _run_study("power", task, settings, out, cluster, workers=workers, **options)


def _run_study(
    kind: str, task: str, study: "Study", out: Path, cluster: str | None, **options: Any
) -> None:
    """Only the task that was asked for is imported. An option that is empty keeps its default."""

    def simulate(progress: Progress) -> "Section":
        from gazebias.analysis.replicates import on_cluster

        module = import_module(f"gazebias.analysis.{PACKAGES[task]}.{kind}")
        chosen = {name: value for name, value in options.items() if value}
        with on_cluster(cluster):
            return getattr(module, f"{kind}_section")(study, out, **chosen, progress=progress)

    report_on(simulate, f"{task}-{kind}", out, f"{kind.capitalize()} study")


def _counts(option: str, text: str, most: int) -> list[int]:
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() and 1 <= int(part) <= most for part in parts):
        raise GazebiasError(
            f"{option} {text!r} is not a list of numbers from 1 to {most}. Write it like 10,20,30."
        )
    return sorted(set(map(int, parts)))


def _effect(text: str) -> dict[str, float]:
    pairs = (part.rpartition("=") for part in text.split(","))
    mistake = GazebiasError(
        f"--effect {text!r}: write one number, or one for each level, like "
        "control=0.10,patient=0.05."
    )
    try:
        effect = {level.strip() or "mean": float(bias) for level, _, bias in pairs}
    except ValueError:
        raise mistake from None
    if len(effect) != text.count(",") + 1 or not all(abs(bias) <= 1 for bias in effect.values()):
        raise mistake
    return effect

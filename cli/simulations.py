"""gazebias agents, recover and power"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gazebias.cli.options import (
    HERE,
    FollowedModel,
    ModelFiles,
    Out,
    Overrides,
    Seed,
    StudyFolder,
    following,
    model_names,
    own_models,
    settings_or_defaults,
)
from gazebias.cli.simulation_report import report_on
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress

if TYPE_CHECKING:
    from gazebias.analysis.report.blocks import Section
    from gazebias.sessions.settings.study import Study

MAX_PARTICIPANTS = 1000
PACKAGES = {"bandit": "bandit.planning", "saccade": "saccade"}

Task = Annotated[
    Literal["bandit", "saccade"], typer.Argument(metavar="TASK", help="bandit or saccade.")
]
Replicates = Annotated[
    int | None,
    typer.Option(min=1, max=10_000, metavar="N", help="Simulated studies in each condition."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=60, metavar="N", help="Jobs at once. Default: one a core.")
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
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Check that the analysis recovers known parameters and models. Run it again to continue."""
    if models is not None and task != "bandit":
        raise GazebiasError("--models names bandit models. Leave it out for the saccade task.")
    settings, _ = settings_or_defaults(study, overrides, seed)
    names = model_names(models)
    options: dict[str, Any] = {
        "participants": participants,
        "replicates": replicates,
        "models": names,
    }
    options["own"] = own_models(model_files, task) or None
    _run_study("recovery", task, settings, out, workers=workers, **options)


def power(
    task: Task,
    out: Out,
    participants: Annotated[
        str | None, typer.Option(metavar="10,20,30", help="The sample sizes to try.")
    ] = None,
    replicates: Replicates = None,
    model: FollowedModel = None,
    model_files: ModelFiles = None,
    workers: Workers = None,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Estimate power against the number of participants. Run it again to continue."""
    sizes = None if participants is None else _sizes(participants)
    own = own_models(model_files, task)
    settings, _ = settings_or_defaults(
        study, [*following(task, model, own), *(overrides or ())], seed
    )
    options = {"sizes": sizes, "replicates": replicates, "own": own or None}
    _run_study("power", task, settings, out, workers=workers, **options)


def _run_study(kind: str, task: str, study: "Study", out: Path, **options: Any) -> None:
    """Only the task that was asked for is imported. An option that is None keeps its default."""

    def simulate(progress: Progress) -> "Section":
        module = import_module(f"gazebias.analysis.{PACKAGES[task]}.{kind}")
        groups = (getattr(group, task) for group in (study.synthetic, study, study.analysis))
        chosen = {name: value for name, value in options.items() if value is not None}
        make = getattr(module, f"{kind}_section")
        return make(*groups, study.seed, out, **chosen, progress=progress)

    report_on(simulate, f"{task}-{kind}", out, f"{kind.capitalize()} study")


def _sizes(text: str) -> list[int]:
    mistake = GazebiasError(
        f"--participants {text!r} is not a list of sample sizes from 1 to {MAX_PARTICIPANTS}. "
        "Write it like 10,20,30."
    )
    try:
        sizes = sorted({int(size) for size in text.split(",")})
    except ValueError as error:
        raise mistake from error
    if sizes[0] < 1 or sizes[-1] > MAX_PARTICIPANTS:
        raise mistake
    return sizes

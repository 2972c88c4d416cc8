"""gazebias agents, recover and power"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gazebias.cli.console import progress_bars
from gazebias.cli.options import HERE, Out, Overrides, Seed, StudyFolder
from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from gazebias.analysis.report.blocks import Section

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
    from gazebias.analysis.bandit.agents.section import agents_section
    from gazebias.analysis.bandit.agents.strategies import PAPER, fitted_population
    from gazebias.sessions.settings.files import load_settings

    settings, _ = load_settings(study, overrides, seed, required=False)
    if fitted and out.resolve() == (fitted if fitted.is_dir() else fitted.parent).resolve():
        raise GazebiasError(
            f"{out} holds the analysis, whose report would be replaced. Give --out another folder."
        )
    population = fitted_population(fitted) if fitted else PAPER
    given = (population, settings.bandit, settings.seed, experiments)
    _report(out, "Agents in the bandit task", agents_section, *given, workers=workers)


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
    workers: Workers = None,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Check that the analysis recovers known parameters and models. Run it again to continue."""
    if models is not None and task != "bandit":
        raise GazebiasError("--models names bandit models. Leave it out for the saccade task.")
    given = _study(task, study, overrides, seed)
    _report(
        out,
        "Recovery study",
        _module(task, "recovery").recovery_section,
        *given,
        out,
        participants=participants,
        replicates=replicates,
        models=None if models is None else [name.strip() for name in models.split(",")],
        workers=workers,
    )


def power(
    task: Task,
    out: Out,
    participants: Annotated[
        str | None, typer.Option(metavar="10,20,30", help="The sample sizes to try.")
    ] = None,
    replicates: Replicates = None,
    workers: Workers = None,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Estimate power against the number of participants. Run it again to continue."""
    sizes = None if participants is None else _sizes(participants)
    given = _study(task, study, overrides, seed)
    options = {"sizes": sizes, "replicates": replicates, "workers": workers}
    _report(out, "Power study", _module(task, "power").power_section, *given, out, **options)


def _module(task: str, name: str) -> ModuleType:
    """Only the task that was asked for is imported."""
    return import_module(f"gazebias.analysis.{PACKAGES[task]}.{name}")


def _study(task: str, folder: Path, overrides: list[str] | None, seed: int | None) -> tuple:
    """A task's synthetic cohort, protocol and analysis settings, and the seed."""
    from gazebias.sessions.settings.files import load_settings

    study, _ = load_settings(folder, overrides, seed, required=False)
    return *(getattr(group, task) for group in (study.synthetic, study, study.analysis)), study.seed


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


def _report(
    out: Path, title: str, make: Callable[..., "Section"], *given: Any, **options: Any
) -> None:
    """An option that is None keeps the default of `make`."""
    from gazebias.analysis.report.write import write_report

    # A folder that cannot be made should fail now, not after the simulation.
    out.mkdir(parents=True, exist_ok=True)
    chosen = {name: value for name, value in options.items() if value is not None}
    with progress_bars() as progress:
        section = make(*given, **chosen, progress=progress)
        page = write_report(out, title, [section], progress=progress)
    print(*section.headlines, f"Report: {page}", sep="\n")

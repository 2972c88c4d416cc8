"""The command `gazebias agents`, which repeats the bandit paper's simulations of learners."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazebias.cli.options import HERE, Out, Overrides, Seed, StudyFolder, settings_or_defaults
from gazebias.cli.simulation_report import report_on
from gazebias.cli.simulations import Workers
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress

if TYPE_CHECKING:
    from gazebias.analysis.report.blocks import Section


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

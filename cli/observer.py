"""The command `gazebias observer`, which maps the saccade task's simulated observer.

It needs no data. Of a study's settings it uses only the match probability and the seed. The work
is done in analysis/saccade/observer_map/, which is imported late to keep `--help` quick.
"""

from typing import TYPE_CHECKING, Annotated

import typer

from gazebias.cli.options import HERE, Out, Overrides, Seed, StudyFolder, settings_or_defaults
from gazebias.cli.simulation_report import report_on
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress

if TYPE_CHECKING:
    from gazebias.analysis.report.blocks import Section

# About a hundred times the default map.
MAX_SIMULATED_TRIALS = 5_000_000_000


def observer(
    out: Out,
    size: Annotated[
        int, typer.Option(min=2, max=100, metavar="N", help="Values along each axis of the map.")
    ] = 21,
    trials: Annotated[
        int, typer.Option(min=100, max=10_000_000, metavar="N", help="Trials in each cell.")
    ] = 100_000,
    n_sensory: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Sensory samples in the map.")
    ] = 100,
    sigma_fovea: Annotated[
        float, typer.Option(min=0.01, max=5, metavar="SD", help="Noise of a foveal reading.")
    ] = 0.1,
    study: StudyFolder = HERE,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Map the saccade observer's accuracy and bias over peripheral noise and sample counts."""
    if size**2 * trials > MAX_SIMULATED_TRIALS:
        raise GazebiasError(
            f"A map of {size} x {size} cells at {trials:,} trials each is over the limit of "
            f"{MAX_SIMULATED_TRIALS:,} trials. Lower --size or --trials."
        )
    settings, _ = settings_or_defaults(study, overrides, seed)

    def simulate(progress: Progress) -> "Section":
        from gazebias.analysis.saccade.columns import TrialDesign
        from gazebias.analysis.saccade.observer_map.grid import MapSettings
        from gazebias.analysis.saccade.observer_map.section import observer_section

        design = TrialDesign.of(settings.saccade)
        map_settings = MapSettings(
            trials,
            settings.seed,
            design.match_probability,
            sigma_fovea,
            design.saccades,
            design.prior_validity,
        )
        return observer_section(size, n_sensory, map_settings, progress=progress)

    report_on(simulate, "observer", out, "The saccade task's observer")

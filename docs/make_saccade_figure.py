"""Draw the figure of saccade-analysis.md, and print the numbers of its worked example.

Three studies are simulated with a fixed seed, and analysed as real ones would be. Run it from the
project's folder, as `python docs/make_saccade_figure.py`.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from gazebias.analysis.report.style import BLACK, ORANGE, SKY, legend_above, panels
from gazebias.analysis.saccade.findings import Findings, analyse_trials
from gazebias.analysis.saccade.report.drawing import CONFIRMATORY, reference_line
from gazebias.analysis.saccade.simulation.cohort import MakeObserver, simulate_cohort
from gazebias.analysis.saccade.simulation.observer import HabitObserver, Observer
from gazebias.sessions.settings.saccade_analysis import SaccadeAnalysisSettings, SaccadeCohort

SEED, PEOPLE, TRIALS, MATCH_PROBABILITY = 0, 10, 250, 0.7
COHORT = SaccadeCohort(sigma_periphery=1.0, n_cognitive=1, n_cognitive_log_sd=0)
PLAYERS: dict[str, MakeObserver] = {
    "Exact observers": lambda parameters, match_probability, rng: Observer(
        replace(parameters, n_sensory=None, n_cognitive=None), match_probability, rng
    ),
    "Habit of repeating": partial(HabitObserver, repeat=1.0),
    "One cognitive sample": Observer,
}


def simulate_studies() -> dict[str, Findings]:
    """Simulate and analyse a study of each kind of player."""
    studies = {}
    for name, player in PLAYERS.items():
        rng = np.random.default_rng(SEED)
        trials = simulate_cohort(COHORT, PEOPLE, TRIALS, MATCH_PROBABILITY, rng, player)
        studies[name] = analyse_trials(trials, SaccadeAnalysisSettings())
    return studies


def table_rows(studies: dict[str, Findings]) -> list[str]:
    """Write each study's result as a row of the page's table."""
    rows = []
    for name, study in studies.items():
        overall = study.overall
        cells = [
            f"{estimate.mean:z.2f} ({estimate.low:z.2f} to {estimate.high:z.2f})"
            for estimate in (overall.share, overall.belief, overall.excess)
        ]
        rows.append(f"| {name} | {' | '.join(cells)} | `{overall.verdict}` |")
    return rows


def worked_person(study: Findings) -> list[str]:
    """Write the steps from the first person's saccades to their excess, as the page shows them."""
    person = study.people[0]
    share, belief, excess = person.confirmatory, person.coefficients["belief"], person.excess
    information, noise = belief.standard_error**-2, person.fit.intervals["sigma_periphery"]
    return [
        f"{share.hits} / {share.count} = {share.share:.2f}",
        f"{belief.value * information:.2f} / {information:.2f} = {belief.value:.2f}",
        f"1 / √{information:.2f} = {belief.standard_error:.2f}",
        f"{noise.low:.2f} to {noise.high:.2f}",
        f"{belief.value:.2f} - {belief.value - excess.value:.2f} = {excess.estimate.in_words(2)}",
    ]


def draw(studies: dict[str, Findings]) -> Figure:
    """Draw the paper's measure beside the verdict's, for every person and each group."""
    figure, (share_panel, belief_panel) = panels(1, 2)
    figure.set_figheight(3.1)
    for place, study in enumerate(studies.values()):
        overall, swarm = study.overall, place - np.linspace(0.1, 0.3, PEOPLE)
        shares = [person.confirmatory.share for person in study.people]
        beliefs = [person.coefficients["belief"].value for person in study.people]
        for panel, people, group in (
            (share_panel, shares, overall.share),
            (belief_panel, beliefs, overall.belief),
        ):
            panel.plot(swarm, people, "o", color=SKY, ms=3.5, label="person")
            panel.vlines(place, group.low, group.high, color=BLACK)
            panel.plot(place, group.mean, "o", color=BLACK, ms=5, label="group, 95% interval")
        ceiling = overall.belief.mean - overall.excess.mean
        label = "most in an exact observer"
        belief_panel.hlines(ceiling, place - 0.12, place + 0.3, color=ORANGE, lw=2, label=label)
    names = [name.replace(" ", "\n", 1) for name in studies]
    verdicts = [
        f"{name}\n({study.overall.verdict})"
        for name, study in zip(names, studies.values(), strict=True)
    ]
    share_panel.set(xticks=range(len(studies)), xticklabels=names, ylabel=CONFIRMATORY)
    belief_panel.set(
        xticks=range(len(studies)), xticklabels=verdicts, ylabel="Belief's coefficient (log odds)"
    )
    reference_line(share_panel, 0.5, "no preference")
    reference_line(belief_panel, 0, "no preference")
    for panel in (share_panel, belief_panel):
        panel.set_xlim(-0.5, len(studies) - 0.5)
    legend_above(figure)
    return figure


if __name__ == "__main__":
    simulated = simulate_studies()
    print(*table_rows(simulated), *worked_person(simulated["One cognitive sample"]), sep="\n")
    draw(simulated).savefig(Path(__file__).parent / "images" / "saccade-verdict.png", dpi=130)

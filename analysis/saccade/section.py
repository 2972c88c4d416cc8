"""Put together the saccade task's section of the report.

`saccade_section` chooses the trials to analyse, has findings.py run the statistics, and sets the
parts from report/ in order: accuracy and bias, comparisons, choice weights, latencies, confidence,
the fitted observer, and lost trials.
"""

from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.contrasts.blocks import summary_figure
from gazebias.analysis.report.blocks import Block, Paragraph, Section
from gazebias.analysis.report.trials import analysed_trials
from gazebias.analysis.report.wording import listed
from gazebias.analysis.saccade.columns import PAPERS_MATCH_PROBABILITY
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.fitting.predictions import summarise_fits
from gazebias.analysis.saccade.report.bias import bias_blocks
from gazebias.analysis.saccade.report.comparisons import MEASURE, comparisons_part
from gazebias.analysis.saccade.report.confidence import confidence_part
from gazebias.analysis.saccade.report.latencies import latencies_part
from gazebias.analysis.saccade.report.lost_trials import lost_trials_part
from gazebias.analysis.saccade.report.observer_fits import observer_blocks
from gazebias.analysis.saccade.report.verdict import (
    caution_headlines,
    verdict_headlines,
    verdict_results,
)
from gazebias.analysis.saccade.report.weights import weights_part
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings
from gazebias.sessions.tables import analysed_rows

PAPER = "Chattoraj et al. (2021)"
DRAWING = "Drawing the saccade figures"


def saccade_section(
    trials: pd.DataFrame,
    settings: SaccadeAnalysisSettings,
    *,
    by: Sequence[str] = (),
    match_probability: float = PAPERS_MATCH_PROBABILITY,
    progress: Progress = silent,
) -> Section:
    """Analyse a checked trial table, which still has its practice and aborted rows.

    `by` names the columns to compare by. `match_probability` is for trials without their own.
    """
    probabilities = _optional_column(trials, "match_probability").fillna(match_probability)
    completed = analysed_rows(trials.assign(match_probability=probabilities))
    late_changes = _optional_column(completed, "late_changes")
    analysed = completed[~(late_changes > 0)] if settings.exclude_late_changes else completed
    findings = analyse_trials(analysed, settings, by, progress)
    fits = summarise_fits(findings.people, findings.likelihoods)

    blocks: list[Block] = []
    absent = sorted(set(trials["participant"]) - set(analysed["participant"]))
    if absent:
        text = f"There is no completed main trial to analyse for {listed(absent)}."
        blocks.append(Paragraph(text, is_caution=True))
    progress(DRAWING, 0, 2)
    comparisons, weights = comparisons_part(findings.comparisons), weights_part(findings)
    blocks += [*bias_blocks(findings, fits, settings.alpha), *comparisons.blocks, *weights.blocks]
    latencies = latencies_part(findings.members, by)
    confidence = confidence_part(findings.members, by)
    blocks += [*latencies.blocks, *confidence.blocks]
    progress(DRAWING, 1, 2)
    blocks += observer_blocks(fits, findings.accounts, findings.likelihoods, settings.n_sensory)
    progress(DRAWING, 2, 2)
    lost = lost_trials_part(trials[trials["practice"] == 0], late_changes.dropna(), settings)
    blocks += lost.blocks
    if len(analysed):
        blocks.append(analysed_trials("saccade", analysed))

    headlines = [
        *comparisons.headlines,
        *verdict_headlines(findings, fits),
        *caution_headlines(findings),
        *lost.headlines,
    ]
    results = verdict_results(findings, fits) | weights.results | comparisons.results | lost.results
    results |= latencies.results | confidence.results
    section = Section(
        "Saccade task",
        blocks=blocks,
        headlines=headlines,
        paper=PAPER,
        results={"saccade": results},
    )
    if findings.members:
        shares = pd.DataFrame(
            {"participant": person.name, "bias": person.confirmatory.share}
            for person in findings.members
        )
        contrasts = [comparison.share for comparison in findings.comparisons.by_column]
        interactions = [pair.share for pair in findings.comparisons.by_pair]
        section.picture = summary_figure(
            MEASURE, findings.overall.share, shares, contrasts, interactions
        )
    return section


def _optional_column(trials: pd.DataFrame, name: str) -> pd.Series:
    """Return a column, or NaN for every trial if the table has none of that name."""
    return trials.reindex(columns=[name])[name]

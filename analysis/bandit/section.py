"""The bandit task's section of the report."""

from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.bandit.behaviour.choice_blocks import inclusion_part, performance_part
from gazebias.analysis.bandit.behaviour.gaze_blocks import gaze_part
from gazebias.analysis.bandit.behaviour.inclusion import included_rows, inclusion_log
from gazebias.analysis.bandit.behaviour.summary import Bootstrap
from gazebias.analysis.bandit.choices import answered
from gazebias.analysis.bandit.language.model import Model
from gazebias.analysis.bandit.models import find_models
from gazebias.analysis.bandit.report.findings import model_findings
from gazebias.analysis.contrasts.factors import columns_to_compare
from gazebias.analysis.report.blocks import Paragraph, Section
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings
from gazebias.sessions.tables import analysed_rows

TITLE = "Bandit task"
AGENTS_NOTE = (
    "To see what these learning rates earn (the paper's Figures 6 to 8), run gazebias agents "
    "with --fitted and this report's folder."
)


def bandit_section(
    trials: pd.DataFrame,
    settings: BanditAnalysisSettings,
    seed: int,
    *,
    looks: pd.DataFrame | None = None,
    feedback_ms: float = 3000.0,
    models: Sequence[str | Model] | None = None,
    by: Sequence[str] | None = None,
    progress: Progress = silent,
) -> Section:
    """Every analysis of a checked table, which may still hold its practice rows.

    `by` are the columns to compare by; by default, whichever of group, condition and visit vary.
    """
    find_models(models)
    everyone = analysed_rows(trials)
    if everyone["choice"].isna().all():
        note = "No main trial has a choice, so there is nothing to analyse."
        results = {"bandit": {"verdict": "undecided", "models": {}}}
        return Section(TITLE, [Paragraph(note, is_caution=True)], [note], results)

    log = inclusion_log(everyone, settings)
    included = included_rows(everyone, log)
    by = columns_to_compare(everyone) if by is None else by
    constant = [name for name in by if name in included and answered(included)[name].nunique() < 2]
    findings = model_findings(
        included, settings, seed, models, progress, [n for n in by if n not in constant]
    )
    findings.headlines += [
        f"Nothing is compared by {name}, as only one of its levels is left among those included."
        for name in constant
    ]
    bootstrap = Bootstrap(settings.bootstrap_draws, seed)
    parts = [
        Section("Models", findings.blocks, findings.headlines, findings.results),
        performance_part(included, bootstrap),
        gaze_part(included, looks, findings.trialwise, feedback_ms, bootstrap),
        inclusion_part(everyone, log, settings, feedback_ms, bootstrap),
    ]
    section = Section(TITLE, results={"bandit": {"initial_value": settings.initial_value}})
    for part in parts:
        section.blocks += part.blocks
        section.headlines += part.headlines
        section.results["bandit"] |= part.results
    if findings.cell_rates is not None:
        section.blocks.append(Paragraph(AGENTS_NOTE))
    return section

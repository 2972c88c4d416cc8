"""Build the bandit task's section of the report, from a table of trials.

This is the way into analysis/bandit/. It decides who is included, and then joins the parts: choices
and gaze (behaviour/), and the learning models with their verdict (report/findings.py).
"""

from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.bandit.behaviour.attention_blocks import attention_part
from gazebias.analysis.bandit.behaviour.choice_blocks import inclusion_part, performance_part
from gazebias.analysis.bandit.behaviour.deciding_blocks import deciding_part
from gazebias.analysis.bandit.behaviour.gaze_blocks import gaze_part
from gazebias.analysis.bandit.behaviour.inclusion import included_rows, inclusion_log
from gazebias.analysis.bandit.behaviour.summary import Bootstrap
from gazebias.analysis.bandit.choices import answered, has_gaze
from gazebias.analysis.bandit.dealt_durations import has_dealt_durations
from gazebias.analysis.bandit.models import find_models
from gazebias.analysis.bandit.pupil.blocks import pupil_part
from gazebias.analysis.bandit.report.findings import model_findings
from gazebias.analysis.contrasts.compared_by import ComparedBy
from gazebias.analysis.contrasts.factors import columns_to_compare, factor_of
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.report.blocks import Paragraph, Section
from gazebias.analysis.report.trials import analysed_trials
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.tables import analysed_rows

TITLE = "Bandit task"
PAPER = "Tarantola et al. (2021)"


def bandit_section(
    trials: pd.DataFrame,
    settings: BanditAnalysisSettings,
    seed: int,
    *,
    looks: pd.DataFrame | None = None,
    fixations: pd.DataFrame | None = None,
    pupil_epochs: pd.DataFrame | None = None,
    feedback_ms: float = 3000.0,
    models: Sequence[str | Model] | None = None,
    by: Sequence[str] | None = None,
    progress: Progress = silent,
) -> Section:
    """Run every analysis of a trial table, as `read_trials` gives it or with its practice rows.

    `looks` has the fixations on the outcomes and `fixations` all of them, where the sessions'
    samples are at hand. `feedback_ms` is how long outcomes were shown. `models` replaces the
    default models. `by` names the columns to compare by, which by default are whichever of group,
    condition and visit vary.
    """
    # A misspelt model is refused even if there turns out to be nothing to fit.
    find_models(models)
    everyone = analysed_rows(trials)
    if everyone["choice"].isna().all():
        note = "No main trial has a choice, so there is nothing to analyse."
        results = {"bandit": {"verdict": "undecided", "models": {}}}
        return Section(TITLE, [Paragraph(note, is_caution=True)], [note], results, PAPER)

    log = inclusion_log(everyone, settings)
    included = included_rows(everyone, log)
    by = columns_to_compare(everyone) if by is None else by
    # Leaving people out can take away all but one level of a column.
    answers = answered(included)
    constant = [name for name in by if name in answers and answers[name].nunique() < 2]
    by = ComparedBy.of(by).with_columns(name for name in by if name not in constant)
    findings = model_findings(included, settings, seed, models, progress, by)
    findings.headlines += [
        f"Nothing is compared by {name}, as only one of its levels is left among those included."
        for name in constant
    ]
    bootstrap = Bootstrap(settings.bootstrap_draws, seed)
    # Behaviour is split by categories, but not by `forced`: forced trials have no performance, and
    # their looks are kept apart in any case.
    categories = [name for name in by if name != "forced" and factor_of(answers, name).levels]
    choices = performance_part(included, bootstrap, categories)
    looking = gaze_part(included, looks, findings.trialwise, feedback_ms, bootstrap, categories)
    pupil = pupil_part(pupil_epochs, included, findings.trialwise, settings, seed)
    split_by = by.with_columns(categories)
    attention = attention_part(included, looks, feedback_ms, seed, split_by)
    deciding = deciding_part(included, findings.trialwise, fixations, split_by)
    inclusion = inclusion_part(everyone, log, settings, feedback_ms, bootstrap)
    # Without gaze, the length of feedback may be no more than our default, so it is not saved.
    needs_period = has_gaze(included) or has_dealt_durations(answers)
    used = included if needs_period else included.drop(columns="feedback_ms", errors="ignore")
    gaze_results = looking.results | attention.results | deciding.results
    model_results = {"initial_value": settings.initial_value} | findings.results
    return Section(
        TITLE,
        [
            *choices.blocks,
            *looking.blocks,
            *attention.blocks,
            *deciding.blocks,
            *findings.blocks,
            *pupil.blocks,
            *inclusion.blocks,
            analysed_trials("bandit", used),
        ],
        [
            *findings.headlines,
            *looking.headlines,
            *pupil.headlines,
            *choices.headlines,
            *inclusion.headlines,
        ],
        {
            "bandit": model_results
            | choices.results
            | gaze_results
            | pupil.results
            | inclusion.results
        },
        PAPER,
        findings.picture,
    )

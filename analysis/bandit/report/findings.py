"""Everything that the report says about the learning models."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from gazebias.analysis.bandit.choices import answered
from gazebias.analysis.bandit.model_analysis import (
    KINDS,
    ModelAnalysis,
    PapersRates,
    analyse_models,
    checks_passed,
)
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.report import model_figures as figures
from gazebias.analysis.bandit.report.notes import data_notes, lost_gaze_count
from gazebias.analysis.bandit.report.results import model_results
from gazebias.analysis.bandit.report.verdict import verdict_part
from gazebias.analysis.bandit.verdict.judgement import Verdict
from gazebias.analysis.modelling.fitting import comparison
from gazebias.analysis.modelling.fitting.loo import MAX_PARETO_K
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.report.blocks import Block, Chains, Figure, Heading, Paragraph, Table
from gazebias.analysis.report.vocabulary import in_words
from gazebias.analysis.report.wording import columns_in_words, listed
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.progress import Progress, silent

AGENTS_NOTE = (
    "To see what these learning rates earn (the paper's Figures 6 to 8), run gazebias agents "
    "with --fitted and this report's folder."
)


@dataclass
class ModelFindings:
    """`results` belongs under "bandit" in results.json.

    `trialwise` has a row for each answered trial and side: participant, visit, trial, side, symbol,
    chosen, rewarded, value, prediction_error, learning_rate. `cell_rates` has a row for each
    person: participant and the four CELLS. Both are None without a sound fit of Model 6 or 5.
    """

    verdict: Verdict
    headlines: list[str]
    blocks: list[Block] = field(default_factory=list)
    results: dict[str, Any] = field(default_factory=dict)
    picture: Figure | None = None
    trialwise: pd.DataFrame | None = None
    cell_rates: pd.DataFrame | None = None


def model_findings(
    trials: pd.DataFrame,
    settings: BanditAnalysisSettings,
    seed: int,
    models: Sequence[str | Model] | None = None,
    progress: Progress = silent,
    by: Sequence[str] = (),
) -> ModelFindings:
    """From the analysed rows of the included people. See analyse_models."""
    if not (answered(trials)["forced"] == 0).any():
        headline = "Undecided: there are no free choices to which a model could be fitted."
        return ModelFindings("undecided", [headline], [], {"verdict": "undecided", "models": {}})
    found = analyse_models(trials, settings, seed, models, progress, by)
    part, rates = verdict_part(found.judgement), found.rates
    verdict = part.results["verdict"]
    blocks = [
        Heading("The verdict"),
        *(Paragraph(note, is_caution=True) for note in data_notes(trials, found.skipped)),
        *_failures(found),
        *part.blocks,
        *(_rate_blocks(rates, verdict) if rates else ()),
        *(_comparison_blocks(found) + _parameter_blocks(found) if found.sound else ()),
        *_check_blocks(found),
        *_sampling_blocks(found),
    ]
    if not part.blocks:
        blocks.insert(1, Paragraph(part.headlines[0]))
    filled = lost_gaze_count(trials) if found.has_gaze else 0
    results = part.results | model_results(found) | {"filled_gaze_trials": filled}
    findings = ModelFindings(verdict, part.headlines, blocks, results, part.picture)
    if rates:
        findings.trialwise = rates.fit.trialwise
        findings.cell_rates = rates.people[["participant", *CELLS]]
    return findings


def _failures(found: ModelAnalysis) -> list[Block]:
    return [
        Paragraph(
            f"{in_words(name)} is left out of every result: its fit could not be trusted even "
            f"after re-tuning and further sampling ({', '.join(fit.problems)}).",
            is_caution=True,
        )
        for name, fit in found.fits.items()
        if not fit.is_reliable
    ]


def _rate_blocks(rates: PapersRates, verdict: Verdict) -> list[Block]:
    fit, group = rates.fit, rates.group
    blocks: list[Block] = [
        Heading("Learning rates in the paper's model"),
        Paragraph(_papers_bias(rates, verdict)),
        Paragraph(_rates_text(rates)),
    ]
    if fit.design.factors:
        pooled = columns_in_words(fit.design.factors)
        text = f"The mean rates and their figure pool all levels of {pooled}."
        blocks.append(Paragraph(text, is_caution=True))
    blocks.append(figures.rates_figure(fit.model, rates.people, group))
    title = "Mean learning rates, with bootstrapped errors"
    if rates.by_level is not None:
        blocks.append(Table("bandit_rates_by_level", f"{title}, at each level", rates.by_level))
    return [
        *blocks,
        Table("bandit_group_rates", title, group.reset_index(), rates.by_level is None),
        Heading("Each person's learning", folded=True),
        Table(
            "bandit_person_rates",
            "Each person's learning rates, with the 95% interval of the difference",
            rates.people,
        ),
        figures.values_figure(fit, fit.trialwise),
        Table(
            "bandit_trialwise",
            "Everyone's trial-wise values, prediction errors and learning rates",
            fit.trialwise,
            shown=False,
        ),
        Paragraph(AGENTS_NOTE),
    ]


def _papers_bias(rates: PapersRates, verdict: Verdict) -> str:
    bias, interaction = rates.estimates["bias",], rates.fit.group.loc["interaction"]
    text = (
        f"The paper's own {in_words(rates.fit.model)} allows for no habit, and gives a bias of "
        f"{bias.in_words()}. Its choice-by-reward interaction is {interaction['mean']:z.2f} "
        f"({interaction['low']:z.2f} to {interaction['high']:z.2f})."
    )
    if bias.sign > 0 and verdict == "undecided":
        text += " That alone is no evidence of bias, since habits can produce it."
    return text


def _rates_text(rates: PapersRates) -> str:
    people = rates.people
    text = "An outcome is confirmatory when the chosen symbol is rewarded or the other one is not."
    if compared := people["difference"].count():
        confirmatory, disconfirmatory = rates.group.loc[KINDS, "mean"]
        text += (
            f" The mean confirmatory rate is {confirmatory:.3f} and the disconfirmatory one "
            f"{disconfirmatory:.3f}. The first is higher for {(people['difference'] > 0).sum()} of "
            f"{compared}, and the 95% interval of the difference lies above 0 for "
            f"{(people['low'] > 0).sum()}. Each person's estimate is drawn towards the group's, "
            "so these counts are not separate tests, and the bootstrapped errors understate how "
            "uncertain the mean rates are. Test with the verdict's interval."
        )
    return text


def _comparison_blocks(found: ModelAnalysis) -> list[Block]:
    ranking = found.ranking
    title = "Expected log predictive density (ELPD), with errors over people"
    blocks: list[Block] = [
        Heading("Model comparison", folded=len(ranking) < 2),
        *([figures.comparison_figure(ranking)] if len(ranking) > 1 else []),
        Table("bandit_models", title, ranking, shown=len(ranking) < 2),
        Table("bandit_model_pairs", "ELPD difference of every pair of models", found.pairs, False),
    ]
    if most := ranking["high_k_trials"].max():
        note = (
            f"Pareto k is above {MAX_PARETO_K} in up to {most} of {len(found.main[0].loo.elpd)} "
            "trials for a model. The predictive fit of those trials is uncertain and may be "
            "overstated."
        )
        blocks.append(Paragraph(note))
    return blocks


def _parameter_blocks(found: ModelAnalysis) -> list[Block]:
    groups = {name: fit.group.reset_index() for name, fit in found.sound.items()}
    shown = comparison.stacked({fit.model: groups[fit.model] for fit in found.main})
    people = comparison.stacked({name: fit.people for name, fit in found.sound.items()})
    title = "Group means (posterior mean, SD, 95% interval) and the SD between people (scale)"
    return [
        Heading("Model parameters", folded=True),
        figures.parameters_figure(found.main),
        Table("bandit_main_terms", title, shown),
        Table("bandit_group_terms", "Every model's group means", comparison.stacked(groups), False),
        Table("bandit_person_terms", "Each person's parameters in every model", people, False),
        *(
            Table(
                f"bandit_trialwise_{fit.model}",
                f"Trial-wise values of {fit.model}",
                fit.trialwise,
                shown=False,
            )
            for fit in found.named
        ),
    ]


def _check_blocks(found: ModelAnalysis) -> list[Block]:
    if not found.checks:
        return []
    counts = listed(
        f"{passed} of {of} for {in_words(model)}"
        for model, passed, of in checks_passed(found.checks).itertuples()
    )
    return [
        Heading("Posterior predictive checks", folded=True),
        figures.checks_figure(found.checks),
        Paragraph(f"Observed means inside a model's 95% interval: {counts}."),
    ]


def _sampling_blocks(found: ModelAnalysis) -> list[Block]:
    if not (fits := list(found.fits.values())):
        return []
    return [
        Heading("Convergence", folded=True),
        Table("bandit_sampling", "Convergence of each fit", comparison.sampling_table(fits)),
        *(Chains(f"bandit_{fit.model}", fit.to_arviz()) for fit in fits),
    ]

"""Assemble everything that the report says about the bandit's learning models.

The numbers come from model_analysis.py. In the order of the page there are cautions about the
data, the verdict (verdict.py), the learning rates in the model of the paper (Tarantola et al.,
2021), the comparison of models, their parameters, predictive checks and convergence. section.py
sets all this among the analyses of behaviour.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from gazebias.analysis.bandit.choices import (
    DWELLS,
    GRADED_REASON,
    answered,
    by_side,
    has_gaze,
    outcome_notes,
)
from gazebias.analysis.bandit.model_analysis import (
    ModelAnalysis,
    PapersRates,
    analyse_models,
    checks_passed,
)
from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.bandit.report import model_figures as figures
from gazebias.analysis.bandit.report.looking import durations_cautions, looking_basis
from gazebias.analysis.bandit.report.papers_analysis import papers_analysis_part
from gazebias.analysis.bandit.report.response_times import response_times_part
from gazebias.analysis.bandit.report.results import model_results
from gazebias.analysis.bandit.report.verdict import NOT_ASKED, no_verdict_part, verdict_part
from gazebias.analysis.bandit.verdict.judgement import Verdict
from gazebias.analysis.bandit.verdict.measures import BIAS, LOGIT_GAP
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.modelling.fitting import comparison
from gazebias.analysis.modelling.fitting.loo import MAX_PARETO_K
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.report.blocks import Block, Chains, Figure, Heading, Paragraph, Table
from gazebias.analysis.report.vocabulary import in_words
from gazebias.analysis.report.wording import columns_in_words, listed
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.progress import Progress, silent

# Below these numbers the report cautions that estimates lean on the priors.
FEW_PEOPLE = 5
FEW_TRIALS = 40
AGENTS_NOTE = (
    "To see what these learning rates earn (the paper's Figures 6 to 8), run gazebias agents "
    "with --fitted and this report's folder."
)


@dataclass
class ModelFindings:
    """The models' part of the report. `results` belongs under "bandit" in results.json.

    `picture` stands beside the verdict at the top of the page. `trialwise` is for the analyses of
    gaze, and has a row for each answered trial and side, with the value, prediction_error and
    learning_rate in the paper's model. It is None without a reliable fit of that model.
    """

    verdict: Verdict
    headlines: list[str]
    blocks: list[Block] = field(default_factory=list)
    results: dict[str, object] = field(default_factory=dict)
    picture: Figure | None = None
    trialwise: pd.DataFrame | None = None


def model_findings(
    trials: pd.DataFrame,
    settings: BanditAnalysisSettings,
    seed: int,
    models: Sequence[str | Model] | None = None,
    progress: Progress = silent,
    by: Sequence[str] = (),
) -> ModelFindings:
    """Fit the models to the included people's main trials, and report on them.

    `models` replaces the default ones, and every model's parameters depend on the columns in `by`.
    """
    if not (answered(trials)["forced"] == 0).any():
        headline = "Undecided: there are no free choices to which a model could be fitted."
        return ModelFindings("undecided", [headline], [], {"verdict": "undecided", "models": {}})
    analysis = analyse_models(trials, settings, seed, models, progress, by)
    papers_analysis = papers_analysis_part(analysis)
    if analysis.judgement is not None:
        part = verdict_part(analysis.judgement, papers_analysis.headlines)
    else:
        reason = GRADED_REASON if analysis.is_graded else NOT_ASKED
        part = no_verdict_part(reason, papers_analysis.headlines)
    verdict: Verdict = part.results["verdict"]

    blocks: list[Block] = [Heading("The verdict")]
    if not part.blocks:
        # With no estimate to show, the reason stands under the heading too.
        blocks.append(Paragraph(part.headlines[0]))
    cautions = [*_data_cautions(trials), *_model_cautions(analysis.skipped)]
    cautions += [*_gaze_cautions(trials), *durations_cautions(trials)]
    cautions += [*_unreliable_fit_cautions(analysis)]
    blocks += [Paragraph(caution, is_caution=True) for caution in cautions]
    blocks += [*part.blocks, *papers_analysis.blocks]
    if analysis.rates is not None:
        blocks += _rate_blocks(analysis.rates, verdict)
    missed_trials = len(trials) - len(answered(trials))
    times = response_times_part(analysis.extra_fits, missed_trials, seed)
    blocks += times.blocks
    if analysis.reliable_fits:
        blocks += _comparison_blocks(analysis) + _parameter_blocks(analysis)
    blocks += _check_blocks(analysis) + _convergence_blocks(analysis)

    results = part.results | papers_analysis.results | times.results | model_results(analysis)
    results["filled_gaze_trials"] = _lost_gaze_count(trials) if analysis.has_gaze else 0
    trialwise = analysis.rates.fit.trialwise if analysis.rates is not None else None
    return ModelFindings(verdict, part.headlines, blocks, results, part.picture, trialwise)


def _data_cautions(trials: pd.DataFrame) -> Iterator[str]:
    """Say what a reader must know about the choices before trusting the models."""
    choices = answered(trials)
    people = choices.groupby("participant")
    if missed := len(trials) - len(choices):
        yield f"Missed trials, from which the models learn nothing: {missed}."
    if people.ngroups < FEW_PEOPLE:
        yield (
            f"With fewer than {FEW_PEOPLE} participants, group means and scales lean heavily on "
            "the priors, and a bias must be large to be found."
        )
    if names := _names_where(people.size() < FEW_TRIALS):
        yield (
            f"These participants made fewer than {FEW_TRIALS} choices, so their estimates mostly "
            f"reflect the group and the priors: {names}."
        )
    if names := _names_where(people["choice"].nunique() == 1):
        yield f"These participants always pressed the same key: {names}."
    yield from outcome_notes(trials)


def _model_cautions(skipped: Mapping[str, str]) -> Iterator[str]:
    """Give each reason for skipping models once, with the names of those models."""
    for reason in dict.fromkeys(skipped.values()):
        names = [name for name in skipped if skipped[name] == reason]
        yield f"{reason}: {', '.join(names)}."


def _gaze_cautions(trials: pd.DataFrame) -> Iterator[str]:
    """Say where lost gaze was filled in for the models that use it."""
    if not has_gaze(trials):
        return
    choices = answered(trials)
    if lost := _lost_gaze_count(choices):
        yield (
            f"Gaze was lost in {lost} of {len(choices)} trials. For the gaze models, each missing "
            "dwell is that person's mean for the same choice and reward."
        )
    lacks_gaze = choices[DWELLS].isna().all(axis="columns")
    if names := _names_where(lacks_gaze.groupby(choices["participant"]).all()):
        yield f"These participants have no gaze at all, and were given the group's means: {names}."


def _unreliable_fit_cautions(analysis: ModelAnalysis) -> Iterator[str]:
    for name, fit in analysis.fits.items():
        if not fit.is_reliable:
            yield (
                f"{in_words(name)} is left out of every result: its fit could not be trusted even "
                f"after re-tuning and further sampling ({', '.join(fit.problems)})."
            )


def _lost_gaze_count(trials: pd.DataFrame) -> int:
    """Count the answered trials in which the dwell on a shown outcome is missing."""
    choices = answered(trials)
    is_lost = pd.isna(by_side(choices, "_dwell")) & pd.notna(by_side(choices, "_reward"))
    return int(is_lost.any(axis=1).sum())


def _names_where(applies: pd.Series) -> str:
    """List the participants for whom a series of truth values, indexed by them, is true."""
    return ", ".join(applies.index[applies])


def _rate_blocks(rates: PapersRates, verdict: Verdict) -> list[Block]:
    """Report the learning rates in the paper's model, for the group and then for each person."""
    fit, model = rates.fit, in_words(rates.fit.model)
    blocks: list[Block] = [
        Heading("Learning rates in the paper's model"),
        Paragraph(_papers_bias_text(rates, verdict)),
        Paragraph(_rates_text(rates)),
    ]
    if fit.design.factors:
        columns = columns_in_words(fit.design.factors)
        text = f"The mean rates and their figure pool all levels of {columns}."
        blocks.append(Paragraph(text, is_caution=True))
    blocks.append(figures.rates_figure(fit.model, rates.people, rates.group))
    title = f"Mean learning rates in {model}, with their posterior SD (SE) and 95% interval"
    if rates.by_level is not None:
        blocks.append(Table("bandit_rates_by_level", f"{title}, at each level", rates.by_level))
    return [
        *blocks,
        Table("bandit_group_rates", title, rates.group.reset_index(), shown=rates.by_level is None),
        Heading(f"Each person's learning in the paper's {model}", folded=True),
        Paragraph(
            f"{model} allows for no habit, so a person's difference here is not their bias in the "
            "wide model, which gives the verdict. Their card, under Participants, has both."
        ),
        Table(
            "bandit_person_rates",
            f"Each person's learning rates in {model}, with the 95% interval of the difference",
            rates.people,
        ),
        figures.values_figure(fit),
        Table(
            "bandit_trialwise",
            "Everyone's trial-wise values, prediction errors and learning rates",
            fit.trialwise,
            shown=False,
        ),
        Paragraph(AGENTS_NOTE),
    ]


def _papers_bias_text(rates: PapersRates, verdict: Verdict) -> str:
    bias, interaction = rates.estimates[BIAS], rates.fit.group.loc["interaction"]
    text = (
        f"The paper's own {in_words(rates.fit.model)} allows for no habit, and gives the typical "
        f"person a bias of {bias.in_words()}. Its choice-by-reward interaction is "
        f"{interaction['mean']:z.2f} ({interaction['low']:z.2f} to {interaction['high']:z.2f})."
    )
    if bias.sign > 0 and verdict == "undecided":
        text += " That alone is no evidence of bias, since habits can produce it."
    return text


def _rates_text(rates: PapersRates) -> str:
    people, means = rates.people, rates.group["mean"]
    text = "An outcome is confirmatory when the chosen symbol is rewarded or the other one is not."
    # Someone who never met one kind of outcome has no difference.
    with_difference = people["difference"].count()
    if with_difference == 0:
        return text
    return (
        f"{text} Averaged over people, the confirmatory rate is {means['confirmatory']:.3f} and "
        f"the disconfirmatory one {means['disconfirmatory']:.3f}. These are means over the "
        "outcomes that each person saw, so their difference need not be the typical person's bias "
        f"above. The first is higher for {(people['difference'] > 0).sum()} of {with_difference}, "
        "and the 95% interval of the difference lies above 0 for "
        f"{(people['low'] > 0).sum() or 'nobody'}. Each person's estimate is drawn towards the "
        "group's, so these counts are not separate tests. Test with the verdict's interval."
    )


def _comparison_blocks(analysis: ModelAnalysis) -> list[Block]:
    """Report how well each model predicts left-out choices. A lone model gets only a table."""
    (predicted, ranking), *other_rankings = analysis.rankings.items()
    is_alone = len(ranking) == 1
    blocks: list[Block] = [Heading("Model comparison", folded=is_alone and not other_rankings)]
    if not is_alone:
        blocks.append(figures.comparison_figure(ranking))
    ranking_title = "Expected log predictive density (ELPD), with errors over people"
    pairs_title = "ELPD difference of every pair of models"
    blocks += [
        Table("bandit_models", ranking_title, ranking, shown=is_alone),
        Table("bandit_model_pairs", pairs_title, analysis.pairs, shown=False),
    ]
    if other_rankings:
        text = (
            f"The models above predict {listed(predicted)}. Those below predict other things, so "
            "their ELPD is on another scale, and they are ranked only among themselves."
        )
        blocks.append(Paragraph(text))
    for number, (predicted, other) in enumerate(other_rankings, start=2):
        blocks.append(Table(f"bandit_models_{number}", f"ELPD of {listed(predicted)}", other))
    # A high Pareto k marks a trial for which the shortcut to leaving it out is unreliable.
    if doubtful_trials := pd.concat(analysis.rankings.values())["high_k_trials"].max():
        all_trials = len(analysis.main_fits[0].loo.elpd)
        note = (
            f"Pareto k is above {MAX_PARETO_K} in up to {doubtful_trials} of {all_trials} trials "
            "for a model. The predictive fit of those trials is uncertain and may be overstated."
        )
        blocks.append(Paragraph(note))
    return blocks


def _parameter_blocks(analysis: ModelAnalysis) -> list[Block]:
    """Show the main models' parameters, and save those of every model."""
    fits = analysis.reliable_fits
    groups = {name: fit.group.reset_index() for name, fit in fits.items()}
    main_groups = {fit.model: groups[fit.model] for fit in analysis.main_fits}
    people = comparison.stacked({name: fit.people for name, fit in fits.items()})
    title = "Group means as fitted, with SD and 95% interval, and the SD between people (scale)"
    return [
        Heading("Model parameters", folded=True),
        figures.parameters_figure(analysis.main_fits),
        *map(Paragraph, _wide_parameter_notes(analysis)),
        Table("bandit_main_terms", title, comparison.stacked(main_groups)),
        Table(
            "bandit_group_terms",
            "Every model's group means",
            comparison.stacked(groups),
            shown=False,
        ),
        Table(
            "bandit_person_terms", "Each person's parameters in every model", people, shown=False
        ),
        *(
            Table(
                f"bandit_trialwise_{fit.model}",
                f"Trial-wise values of {fit.model}",
                fit.trialwise,
                shown=False,
            )
            for fit in analysis.extra_fits
        ),
    ]


def _wide_parameter_notes(analysis: ModelAnalysis) -> Iterator[str]:
    """Keep a reader from taking the wide model's parameters, as fitted, for the verdict."""
    judgement = analysis.judgement
    if judgement is None or WIDE not in analysis.reliable_fits:
        return
    fitted_gap, gap = Estimate.of(judgement.fitted[LOGIT_GAP]), judgement.estimates[LOGIT_GAP]
    term = "its effect of reward" if judgement.is_positivity else "half of its interaction"
    text = (
        f"In the wide model, the gap between the two rates' log odds is {term}: "
        f"{fitted_gap.in_words(2)} as fitted"
    )
    if judgement.twins:
        text += f", and {gap.in_words(2)} after the correction by simulation"
    yield (
        f"{text}. A claim needs both that and the bias, which is {judgement.bias.in_words()}, to "
        f"be clear of 0 on one side. So the verdict is: {judgement.verdict}."
    )
    if looking_basis(judgement) == "assigned":
        yield "The wide model's term for dwell is here the dealt duration, and not gaze."


def _check_blocks(analysis: ModelAnalysis) -> list[Block]:
    if analysis.checks is None:
        return []
    counts = listed(
        f"{passed} of {total} for {in_words(model)}"
        for model, passed, total in checks_passed(analysis.checks).itertuples()
    )
    return [
        Heading("Posterior predictive checks", folded=True),
        figures.checks_figure(analysis.checks),
        Paragraph(f"Observed means inside a model's 95% interval: {counts}."),
    ]


def _convergence_blocks(analysis: ModelAnalysis) -> list[Block]:
    """Show every fit's diagnostics and save its chains, whether or not it is reliable."""
    fits = list(analysis.fits.values())
    if not fits:
        return []
    return [
        Heading("Convergence", folded=True),
        Table("bandit_sampling", "Convergence of each fit", comparison.sampling_table(fits)),
        *(Chains(f"bandit_{fit.model}", fit.to_arviz()) for fit in fits),
    ]

"""Everything that the report says about the learning models."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from gazebias.analysis.bandit.choices import answered, arrange, has_gaze
from gazebias.analysis.bandit.fitting import comparison
from gazebias.analysis.bandit.fitting.design import varying
from gazebias.analysis.bandit.fitting.fit import Fit, fit_model
from gazebias.analysis.bandit.fitting.loo import MAX_PARETO_K
from gazebias.analysis.bandit.fitting.rates import person_rates
from gazebias.analysis.bandit.language.model import Model
from gazebias.analysis.bandit.models import (
    CELLS,
    DEFAULT_MODELS,
    find_models,
    paper_model,
)
from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.bandit.report import model_figures as figures
from gazebias.analysis.bandit.report.notes import data_notes, lost_gaze_count, skipped_models
from gazebias.analysis.bandit.report.verdict import verdict_part
from gazebias.analysis.bandit.simulation.predictive import predictive_checks
from gazebias.analysis.bandit.verdict.judgement import Verdict, judge
from gazebias.analysis.report.blocks import Block, Chains, Heading, Paragraph, Table
from gazebias.analysis.resampling import bootstrap_mean
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings

# Whoever names one of these is asking whether there is a bias beyond habits.
ASKING_FOR_VERDICT = {WIDE, "m5p", "m6p"}
KINDS = ["confirmatory", "disconfirmatory"]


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
    """Fit the named models, or the default ones, to the analysed rows of the included people.

    Every model's parameters depend on the columns in `by`.
    """
    wanted, gaze = find_models(models, settings), has_gaze(trials)
    if not (answered(trials)["forced"] == 0).any():
        headline = "Undecided: there are no free choices to which a model could be fitted."
        return ModelFindings("undecided", [headline], [], {"verdict": "undecided", "models": {}})
    choices, names = arrange(trials), [model.name for model in wanted]
    skipped = dict(skipped_models([model for model in wanted if model.name != WIDE], choices))
    possible = [model for model in wanted if model.name not in (WIDE, *skipped)]
    fits, pending, judgement = {}, {}, None
    # The sampler needs no interpreter, which meanwhile works out the last model's LOO.
    with ThreadPoolExecutor(1) as background:
        for model in tracked(possible, "Fitting learning models", progress):
            fits[model.name] = fit = fit_model(
                choices, model, settings, seed, varying(model, choices, by)
            )
            pending[model.name] = background.submit(_model_results, fit)
        if by or set(names) & ASKING_FOR_VERDICT:
            judgement = judge(choices, settings, seed, by, progress)
            if WIDE in names:
                fits[WIDE] = judgement.fit
                pending[WIDE] = background.submit(_model_results, judgement.fit)

    sound = {name: fit for name, fit in fits.items() if fit.is_reliable}
    papers = next(iter(_present(sound, paper_model(gaze), paper_model(has_gaze=False))), None)
    part = verdict_part(judgement, papers)
    findings = ModelFindings(part.results["verdict"], part.headlines, part.blocks, part.results)
    findings.results |= {
        "models": {name: results.result() for name, results in pending.items()},
        "filled_gaze_trials": lost_gaze_count(trials) if gaze else 0,
    }
    findings.blocks += [Paragraph(note, is_caution=True) for note in data_notes(trials, skipped)]
    named = [name for name in sound if name not in [model.name for model in DEFAULT_MODELS]]
    if checked := _present(sound, paper_model(gaze), WIDE, "m1", *named):
        _add_checks(findings, checked, seed)
    if sound:
        _add_comparison(findings, list(sound.values()))
        _add_terms(findings, sound, gaze)
    if papers:
        _add_rates(findings, papers, settings.bootstrap_draws, seed)
    for fit in _present(sound, *named):
        title = f"Trial-wise values of {fit.model}"
        findings.blocks.append(Table(f"bandit_trialwise_{fit.model}", title, fit.trialwise, False))
    if fits:
        _add_sampling(findings, list(fits.values()))
    return findings


def _present(fits: Mapping[str, Fit], *names: str) -> list[Fit]:
    return [fits[name] for name in names if name in fits]


def _model_results(fit: Fit) -> dict[str, Any]:
    """A poor fit keeps its diagnostics, and its estimates become null."""
    group = fit.group if fit.is_reliable else fit.group * float("nan")
    model = fit.design.model
    return {
        "description": model.description,
        "priors": {name: [p.mean, p.sd, p.scale] for name, p in model.parameters.items()},
        "uses_gaze": model.needs_gaze,
        **group.to_dict(),
        "elpd": fit.elpd if fit.is_reliable else None,
        "elpd_se": fit.elpd_se if fit.is_reliable else None,
        **asdict(fit.diagnostics),
        "sampling_s": fit.sampling_s,
        "reliable": fit.is_reliable,
        "problems": list(fit.problems),
    }


def _add_checks(findings: ModelFindings, fits: list[Fit], seed: int) -> None:
    checks = predictive_checks(fits, random_stream(seed, "predictive checks"))
    if checks.group.empty:
        return
    covered = checks.group.groupby("model", sort=False)["is_covered"].agg(passed="sum", of="size")
    counts = ", ".join(f"{model} {passed} of {of}" for model, passed, of in covered.itertuples())
    findings.results["predictive_checks"] = covered.to_dict("index")
    findings.blocks += [
        Heading("Posterior predictive checks"),
        figures.checks_figure(checks),
        Paragraph(f"Observed means inside a model's 95% interval: {counts}."),
    ]


def _add_comparison(findings: ModelFindings, fits: list[Fit]) -> None:
    ranking, pairs = comparison.ranking(fits), comparison.pairwise(fits)
    for row in ranking.to_dict("records"):
        results = findings.results["models"][row["model"]]
        results |= {key: row[key] for key in ("max_pareto_k", "high_k_trials")}
    findings.results["elpd_differences"] = pairs.to_dict("records")
    findings.blocks += [
        Heading("Model comparison"),
        *([figures.comparison_figure(ranking)] if len(fits) > 1 else []),
        Table(
            "bandit_models",
            "Expected log predictive density (ELPD), with errors over people",
            ranking,
        ),
        Table("bandit_model_pairs", "ELPD difference of every pair of models", pairs, shown=False),
    ]
    if most := ranking["high_k_trials"].max():
        note = (
            f"Pareto k is above {MAX_PARETO_K} in up to {most} of {len(fits[0].loo.elpd)} trials "
            "for a model. The predictive fit of those trials is uncertain and may be overstated."
        )
        findings.blocks.append(Paragraph(note))


def _add_terms(findings: ModelFindings, fits: Mapping[str, Fit], gaze: bool) -> None:
    main = _present(fits, paper_model(gaze), WIDE) or list(fits.values())[-1:]
    groups = {name: fit.group.reset_index() for name, fit in fits.items()}
    shown = comparison.stacked({fit.model: groups[fit.model] for fit in main})
    people = comparison.stacked({name: fit.people for name, fit in fits.items()})
    findings.blocks += [
        Heading("Model terms"),
        figures.terms_figure(main),
        Table(
            "bandit_main_terms", "Group means (posterior mean, SD, 95% interval) and scales", shown
        ),
        Table("bandit_group_terms", "The same for every model", comparison.stacked(groups), False),
        Table("bandit_person_terms", "Each person's terms in every model", people, shown=False),
    ]


def _add_rates(findings: ModelFindings, fit: Fit, bootstrap_draws: int, seed: int) -> None:
    people, findings.trialwise = person_rates(fit), fit.trialwise
    kinds = pd.Index([*CELLS, *KINDS], name="outcome")
    estimate = bootstrap_mean(people[kinds], bootstrap_draws, random_stream(seed, "learning rates"))
    group = pd.DataFrame(estimate._asdict(), index=kinds)
    findings.cell_rates = people[["participant", *CELLS]]
    findings.results |= {
        "learning_rates_model": fit.model,
        "learning_rates": group.loc[list(CELLS), "mean"].to_dict(),
        "learning_rates_se": group.loc[list(CELLS), "se"].to_dict(),
        "person_learning_rates": people.set_index("participant").to_dict("index"),
    }
    findings.blocks += [
        Heading("Learning rates"),
        Paragraph(_rates_text(fit.model, people, group)),
        figures.rates_figure(fit.model, people, group),
        Table(
            "bandit_group_rates",
            "Mean learning rates, with bootstrapped errors",
            group.reset_index(),
        ),
        Table(
            "bandit_person_rates",
            "Each person's learning rates (low and high: 95% interval of the difference)",
            people,
        ),
        figures.values_figure(fit, findings.trialwise),
        Table(
            "bandit_trialwise",
            "Trial-wise values, prediction errors and learning rates",
            findings.trialwise,
            shown=False,
        ),
    ]


def _rates_text(model: str, people: pd.DataFrame, group: pd.DataFrame) -> str:
    text = (
        "An outcome is confirmatory when the chosen symbol is rewarded or the other one is not. "
        f"These rates come from {model}, as in the paper. It allows for no look-alike, so "
        "habits widen the gap between them: only the verdict allows for that."
    )
    if compared := people["difference"].count():
        confirmatory, disconfirmatory = group.loc[KINDS, "mean"]
        text += (
            f" The mean confirmatory rate is {confirmatory:.3f} and the disconfirmatory one "
            f"{disconfirmatory:.3f}. The first is higher for {(people['difference'] > 0).sum()} of "
            f"{compared}, and the 95% interval of the difference lies above 0 for "
            f"{(people['low'] > 0).sum()}. Each person's estimate is drawn towards the group's, "
            "so these counts are not separate tests, and the bootstrapped errors understate how "
            "uncertain the mean rates are. Test with the verdict's interval."
        )
    return text


def _add_sampling(findings: ModelFindings, fits: list[Fit]) -> None:
    findings.blocks.append(Heading("Sampling"))
    for fit in fits:
        if not fit.is_reliable:
            note = (
                f"Model {fit.model} is left out of every result: its fit could not be trusted "
                f"even after re-tuning and further sampling ({', '.join(fit.problems)})."
            )
            findings.blocks.append(Paragraph(note, is_caution=True))
    table = comparison.sampling_table(fits)
    findings.blocks.append(Table("bandit_sampling", "Convergence of each fit", table))
    findings.blocks += [Chains(f"bandit_{fit.model}", fit.to_arviz()) for fit in fits]

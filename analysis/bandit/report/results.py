"""The learning models' numbers in results.json, which docs/bandit-models.md lists key by key.

The verdict's own keys come from verdict.py. ELPD is the expected log predictive density of
left-out choices, by which models are compared.
"""

import math
from dataclasses import asdict

import pandas as pd

from gazebias.analysis.bandit.model_analysis import ModelAnalysis, PapersRates, checks_passed
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.verdict.measures import BIAS
from gazebias.analysis.modelling.fitting.fit import Fit


def model_results(analysis: ModelAnalysis) -> dict[str, object]:
    """Give the results of every fit and comparison. The caller puts them under "bandit"."""
    models = {name: _fit_results(fit) for name, fit in analysis.fits.items()}
    results: dict[str, object] = {"models": models}
    if analysis.checks is not None:
        results["predictive_checks"] = checks_passed(analysis.checks).to_dict("index")
    if analysis.reliable_fits:
        for row in pd.concat(analysis.rankings.values()).itertuples():
            models[row.model]["max_pareto_k"] = row.max_pareto_k
            models[row.model]["high_k_trials"] = row.high_k_trials
        results["elpd_differences"] = analysis.pairs.to_dict("records")
    if analysis.rates is not None:
        results |= _rate_results(analysis.rates)
    return results


def _fit_results(fit: Fit) -> dict[str, object]:
    """Describe one fit. An unreliable one keeps its diagnostics, and its estimates become null."""
    model = fit.design.model
    group = fit.group if fit.is_reliable else fit.group * math.nan
    return {
        "description": model.description,
        "priors": {
            name: [prior.mean, prior.sd, prior.scale] for name, prior in model.parameters.items()
        },
        "predicts": list(fit.predicts),
        "uses_gaze": model.needs_gaze,
        **group.to_dict(),
        "elpd": fit.elpd if fit.is_reliable else None,
        "elpd_se": fit.elpd_se if fit.is_reliable else None,
        **asdict(fit.diagnostics),
        "sampling_s": fit.sampling_s,
        "reliable": fit.is_reliable,
        "problems": list(fit.problems),
    }


def _rate_results(rates: PapersRates) -> dict[str, object]:
    """Give the bias and the four learning rates as the paper's own model has them."""
    by_factor: dict[str, dict[str, object]] = {}
    for quantity, estimate in rates.estimates.items():
        if quantity.factor is not None and estimate.is_known:
            by_factor.setdefault(quantity.factor, {})[quantity.name] = estimate.as_dict()
    bias = rates.estimates[BIAS].as_dict()
    return {
        "papers_model": {"model": rates.fit.model, "bias": bias, "by": by_factor},
        "learning_rates_model": rates.fit.model,
        "learning_rates": rates.group.loc[list(CELLS), "mean"].to_dict(),
        "learning_rates_se": rates.group.loc[list(CELLS), "se"].to_dict(),
        "learning_rates_interval": rates.group.loc[list(CELLS), ["low", "high"]].to_dict("index"),
        "learning_rates_pool": list(rates.fit.design.factors),
        "person_learning_rates": rates.people.set_index("participant").to_dict("index"),
    }

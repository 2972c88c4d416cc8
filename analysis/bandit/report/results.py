"""The learning models' part of results.json."""

from dataclasses import asdict
from typing import Any

from gazebias.analysis.bandit.model_analysis import ModelAnalysis, PapersRates, checks_passed
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.modelling.fitting.fit import Fit


def model_results(found: ModelAnalysis) -> dict[str, Any]:
    """It belongs under "bandit"."""
    models = {name: _of_fit(fit) for name, fit in found.fits.items()}
    results: dict[str, Any] = {"models": models}
    if found.checks:
        results["predictive_checks"] = checks_passed(found.checks).to_dict("index")
    if found.sound:
        for row in found.ranking.to_dict("records"):
            models[row["model"]] |= {key: row[key] for key in ("max_pareto_k", "high_k_trials")}
        results["elpd_differences"] = found.pairs.to_dict("records")
    return results | (_of_rates(found.rates) if found.rates else {})


def _of_fit(fit: Fit) -> dict[str, Any]:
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


def _of_rates(rates: PapersRates) -> dict[str, Any]:
    by: dict[str, dict[str, Any]] = {}
    for (column, *level), each in rates.estimates.items():
        if level and each.is_known:
            by.setdefault(column, {})[level[0]] = each._asdict()
    bias = rates.estimates["bias",]._asdict()
    return {
        "papers_model": {"model": rates.fit.model, "bias": bias, "by": by},
        "learning_rates_model": rates.fit.model,
        "learning_rates": rates.group.loc[list(CELLS), "mean"].to_dict(),
        "learning_rates_se": rates.group.loc[list(CELLS), "se"].to_dict(),
        "learning_rates_pool": list(rates.fit.design.factors),
        "person_learning_rates": rates.people.set_index("participant").to_dict("index"),
    }

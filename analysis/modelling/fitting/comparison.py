"""Tables that set several models' fits of the same trials side by side.

Models are ranked by their ELPD, the log chance that they give to each choice when it is left out
(see loo.py). Higher is better, and a difference means little below about two standard errors.
The ELPD of a model that also predicts times or ratings is on another scale, and is never compared.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import combinations

import numpy as np
import pandas as pd

from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.modelling.fitting.loo import MAX_PARETO_K, standard_error_of_sum
from gazebias.sessions.errors import GazebiasError

DIFFERENCE = ["difference", "difference_se", "difference_se_by_trial"]


def ranking(fits: Sequence[Fit]) -> pd.DataFrame:
    """Return a row for each fit, from the best to the worst, with its difference from the best."""
    ranked, names = _best_first(fits), [fit.model for fit in fits]
    # Fits that share a name, such as one model with and without `by`, are told apart by number.
    labels = {
        id(fit): f"{name} ({names[:place].count(name)})" if names.count(name) > 1 else name
        for place, (name, fit) in enumerate(zip(names, fits, strict=True), start=1)
    }
    return pd.DataFrame(
        {
            "model": labels[id(fit)],
            "description": fit.design.model.description,
            "elpd": fit.elpd,
            "elpd_se": fit.elpd_se,
            **_difference(fit, ranked[0]),
            "max_pareto_k": pd.Series(fit.loo.pareto_k).max(),
            "high_k_trials": int(np.sum(fit.loo.pareto_k > MAX_PARETO_K)),
        }
        for fit in ranked
    )


def pairwise(fits: Sequence[Fit]) -> pd.DataFrame:
    """Return a row for each pair of fits, with the better one's lead."""
    rows = [
        {"better": better.model, "worse": worse.model, **_difference(better, worse)}
        for better, worse in combinations(_best_first(fits), 2)
    ]
    return pd.DataFrame(rows, columns=["better", "worse", *DIFFERENCE])


def sampling_table(fits: Sequence[Fit]) -> pd.DataFrame:
    """Return a row for each fit, with its diagnostics."""
    return pd.DataFrame(
        {"model": fit.model, "reliable": fit.is_reliable, **asdict(fit.diagnostics)} for fit in fits
    )


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Join each model's table into one, under a first column that names the model."""
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)


def by_prediction(fits: Iterable[Fit]) -> dict[tuple[str, ...], list[Fit]]:
    """Group the fits by what they predict. Only those in one group can be ranked."""
    groups: dict[tuple[str, ...], list[Fit]] = {}
    for fit in fits:
        groups.setdefault(fit.predicts, []).append(fit)
    return groups


def _best_first(fits: Sequence[Fit]) -> list[Fit]:
    groups = by_prediction(fits)
    if len(groups) > 1:
        kinds = [
            f"{alike[0].model} predicts {' and '.join(what)}" for what, alike in groups.items()
        ]
        raise GazebiasError(
            f"These models predict different things, so they cannot be ranked: {'; '.join(kinds)}. "
            "Compare only models that predict the same."
        )
    return sorted(fits, key=lambda fit: -fit.elpd)


def _difference(first: Fit, second: Fit) -> dict[str, float]:
    """Return the first fit's ELPD less the second's, with two standard errors.

    Ours takes people to be the independent units. That of Tarantola et al. (2021) takes trials.
    """
    by_person = first.person_elpd - second.person_elpd
    by_trial = first.loo.elpd - second.loo.elpd
    values = by_trial.sum(), standard_error_of_sum(by_person), standard_error_of_sum(by_trial)
    return dict(zip(DIFFERENCE, values, strict=True))

"""Put a fit's chains into ArviZ's form, for `Fit.to_arviz` and for the report's chains/ folder."""

import warnings
from typing import TYPE_CHECKING

import numpy as np

from gazebias.analysis.bandit.choices import Floats
from gazebias.analysis.modelling.fitting.draws import Draws, pooled
from gazebias.analysis.modelling.fitting.posterior import Posterior

if TYPE_CHECKING:
    from arviz import InferenceData


def inference_data(posterior: Posterior, draws: Draws, *, log_likelihood: bool) -> "InferenceData":
    """Return the groups posterior, sample_stats and people, and log_likelihood if it is wanted."""
    import arviz

    design = posterior.design
    group = {
        _storable(name): draws.coefficients[..., index]
        for index, name in enumerate(design.coefficients)
    }
    people, dims = {}, {}
    for index, effect in enumerate(design.effects):
        name, rows = _storable(effect.name), draws.people[:, :, effect.rows].astype(np.float32)
        group[f"{name}_scale"] = draws.scales[..., index]
        if effect.prior.per_symbol:
            people[name], dims[name] = rows, ["symbol", "participant"]
        else:
            people[name], dims[name] = rows[:, :, 0], ["participant"]
    statistics = {"diverging": draws.diverging, "energy": draws.energy}
    coords = {"participant": list(design.choices.people)}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The group people is not defined")
        data = arviz.from_dict(group, sample_stats=statistics)
        data.add_groups(people=arviz.dict_to_dataset(people, coords=coords, dims=dims))
    if log_likelihood:
        by_choice = {"choice": _log_likelihood_by_choice(posterior, draws)}
        data.add_groups(log_likelihood=arviz.dict_to_dataset(by_choice))
    return data


def _storable(name: str) -> str:
    """A file of chains cannot have a slash in a name."""
    return name.replace("/", "|")


def _log_likelihood_by_choice(posterior: Posterior, draws: Draws) -> Floats:
    """Return (chain, thinned draw, predicted trial), with one person's after another's."""
    is_counted = posterior.design.is_counted.T
    parts = []
    for part, by_trial in posterior.log_densities(pooled(draws.people)):
        _, trials, _ = by_trial.shape
        parts.append(by_trial.mT[:, is_counted[part, :trials]])
    chains, length, *_ = draws.people.shape
    return np.concatenate(parts, axis=1).reshape(chains, length, -1).astype(float)

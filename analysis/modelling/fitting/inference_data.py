"""A fit's chains in ArviZ's form."""

import warnings
from typing import Any

import numpy as np
from scipy.special import log_expit

from gazebias.analysis.modelling.fitting.draws import Draws, pooled
from gazebias.analysis.modelling.fitting.posterior import Posterior


def inference_data(posterior: Posterior, draws: Draws, *, log_likelihood: bool) -> Any:
    import arviz

    design = posterior.design
    # A file of chains cannot have a slash in a name.
    coefficients = [name.replace("/", "|") for name in design.coefficients]
    effects = [each.name.replace("/", "|") for each in design.effects]
    group = dict(zip(coefficients, np.moveaxis(draws.coefficients, -1, 0), strict=True))
    group |= {f"{name}_scale": draws.scales[..., index] for index, name in enumerate(effects)}
    people, dims = {}, {}
    for name, each in zip(effects, design.effects, strict=True):
        rows = draws.people[:, :, each.rows].astype(np.float32)
        people[name] = rows if each.prior.per_symbol else rows[:, :, 0]
        dims[name] = [*["symbol"] * each.prior.per_symbol, "participant"]
    coords = {"participant": list(design.choices.people)}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The group people is not defined")
        data = arviz.from_dict(group, sample_stats={"diverging": draws.diverging})
        data.add_groups(people=arviz.dict_to_dataset(people, coords=coords, dims=dims))
    if log_likelihood:
        predicted = design.choices.facts["predicted"].T > 0
        parts = [
            log_expit(logits.mT[:, predicted[part, : logits.shape[1]]])
            for part, logits in posterior.choice_logits(pooled(draws.people))
        ]
        choices = np.concatenate(parts, axis=1).reshape(*draws.people.shape[:2], -1).astype(float)
        data.add_groups(log_likelihood=arviz.dict_to_dataset({"choice": choices}))
    return data

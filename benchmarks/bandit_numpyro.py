"""Model 6 in NumPyro, as the baseline for bandit_fit.py.

It is non-centred, in float64, with default NUTS, two parallel chains and the product's priors.
People are vectorised, and only the value update is left inside the scan. Import this module
before anything else that starts JAX.
"""

import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from arviz_stats.base import array_stats
from numpyro.infer import MCMC, NUTS

from gazebias.analysis.bandit.models import MODELS
from gazebias.sessions.settings.bandit_analysis import BanditPriors

CHAINS = 2
TERMS = MODELS["m6"].parameters

numpyro.set_host_device_count(CHAINS)
numpyro.enable_x64()


def fit(
    trials: pd.DataFrame, warmup: int, draws: int, seed: int, *, times_warmup: bool
) -> dict[str, Any]:
    """Fit a cohort in which everyone has the same number of trials and none is missed."""
    data = _arrays(trials)
    sampler = MCMC(
        NUTS(_model), num_warmup=warmup, num_samples=draws, num_chains=CHAINS, progress_bar=False
    )
    key = jax.random.key(seed)
    if not times_warmup:
        sampler.warmup(key, *data)
        key = jax.block_until_ready(sampler.post_warmup_state.rng_key)
    start = time.perf_counter()
    sampler.run(key, *data)
    samples = jax.block_until_ready(sampler.get_samples(group_by_chain=True))
    seconds = time.perf_counter() - start
    group = np.stack([samples["mean"], samples["scale"]], axis=2)
    return {
        "seconds": seconds,
        "min_ess": float(array_stats.ess(group, chain_axis=0, draw_axis=1).min()),
        "mean": group[:, :, 0].mean(axis=(0, 1)),
    }


def _arrays(trials: pd.DataFrame) -> tuple[jax.Array, ...]:
    """Shown symbols as one-hot masks; choices, rewards and dwells as (trial, side, person)."""
    people = trials["participant"].nunique()

    def paired(values: Any) -> np.ndarray:
        return np.asarray(values).reshape(people, -1, 2).transpose(1, 2, 0)

    codes, symbols = pd.factorize(trials[["left", "right"]].to_numpy().ravel())
    arrays = (
        paired(codes)[:, :, None] == np.arange(len(symbols))[:, None],
        paired(trials["choice"].to_numpy()[:, None] == np.array(["left", "right"])),
        paired(trials[["left_reward", "right_reward"]]),
        paired(trials[["left_dwell", "right_dwell"]]),
    )
    return tuple(jnp.asarray(array, dtype=float) for array in arrays)


def _model(shown: jax.Array, chosen: jax.Array, reward: jax.Array, dwell: jax.Array) -> None:
    priors, people = BanditPriors(), shown.shape[-1]
    centre, width = (
        jnp.array([getattr(group, term) for term in TERMS], dtype=float)
        for group in (priors.mean, priors.sd)
    )
    mean = numpyro.sample("mean", dist.Normal(centre, width))
    scale = numpyro.sample("scale", dist.HalfNormal(priors.scale_sd).expand([len(TERMS)]))
    offset = numpyro.sample("offset", dist.Normal().expand([len(TERMS), people]))
    intercept, rewarded, picked, both, fixation, log_tau = mean[:, None] + scale[:, None] * offset
    rate = jax.nn.sigmoid(
        intercept + rewarded * reward + picked * chosen + both * reward * chosen + fixation * dwell
    )

    def step(values: jax.Array, trial: tuple[jax.Array, ...]) -> tuple[jax.Array, jax.Array]:
        mask, rates, rewards = trial
        left, right = (mask[0] * values).sum(axis=0), (mask[1] * values).sum(axis=0)
        values += mask[0] * (rates[0] * (rewards[0] - left))
        values += mask[1] * (rates[1] * (rewards[1] - right))
        return values, left - right

    _, gaps = jax.lax.scan(step, jnp.zeros(shown.shape[2:]), (shown, rate, reward))
    numpyro.sample("left", dist.Bernoulli(logits=jnp.exp(log_tau) * gaps), obs=chosen[:, 0])

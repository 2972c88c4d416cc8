"""Learning models in NumPyro, written by hand as baselines.

Each is non-centred, in float64, with default NUTS, two parallel chains and the product's priors.
People are vectorised, and only what depends on the state is left inside the scan. Import this
module before anything else that starts JAX.
"""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from arviz_stats.base import array_stats
from jax.nn import sigmoid
from numpyro.infer import MCMC, NUTS

from gazebias import Model

CHAINS = 2
Parameters = dict[str, jax.Array]

numpyro.set_host_device_count(CHAINS)
numpyro.enable_x64()


class Trials(NamedTuple):
    """As (trial, side, person). `shown` is a one-hot mask, (trial, side, symbol, person)."""

    shown: jax.Array
    chosen: jax.Array
    reward: jax.Array
    dwell: jax.Array
    time_s: jax.Array
    """As (trial, person)."""


def fit(
    model: Model,
    trials: pd.DataFrame,
    warmup: int,
    draws: int,
    seed: int,
) -> dict[str, Any]:
    """Fit a cohort in which everyone has the same number of trials and none is missed."""
    data = _arrays(trials)
    sampler = MCMC(
        NUTS(lambda own: _hierarchy(model, own)),
        num_warmup=warmup,
        num_samples=draws,
        num_chains=CHAINS,
        progress_bar=False,
    )
    start = time.perf_counter()
    sampler.warmup(jax.random.key(seed), data)
    key = jax.block_until_ready(sampler.post_warmup_state.rng_key)
    warm = time.perf_counter()
    sampler.run(key, data)
    samples = jax.block_until_ready(sampler.get_samples(group_by_chain=True))
    group = np.stack([samples["mean"], samples["scale"]], axis=2)
    return {
        "warmup_s": warm - start,
        "sampling_s": time.perf_counter() - warm,
        "min_ess": float(array_stats.ess(group, chain_axis=0, draw_axis=1).min()),
        "mean": group[:, :, 0].mean(axis=(0, 1)),
    }


def _arrays(trials: pd.DataFrame) -> Trials:
    people = trials["participant"].nunique()

    def paired(values: Any) -> np.ndarray:
        return np.asarray(values).reshape(people, -1, 2).transpose(1, 2, 0)

    codes, symbols = pd.factorize(trials[["left", "right"]].to_numpy().ravel())
    arrays = (
        paired(codes)[:, :, None] == np.arange(len(symbols))[:, None],
        paired(trials["choice"].to_numpy()[:, None] == np.array(["left", "right"])),
        paired(trials[["left_reward", "right_reward"]]),
        paired(trials[["left_dwell", "right_dwell"]]),
        trials.reindex(columns=["rt_ms"]).to_numpy(float).reshape(people, -1).T / 1000,
    )
    return Trials(*(jnp.asarray(array, dtype=float) for array in arrays))


def _hierarchy(model: Model, trials: Trials) -> None:
    priors = jnp.array([(p.mean, p.sd, p.scale) for p in model.parameters.values()], dtype=float).T
    mean = numpyro.sample("mean", dist.Normal(priors[0], priors[1]))
    scale = numpyro.sample("scale", dist.HalfNormal(priors[2]))
    offset = numpyro.sample("offset", dist.Normal().expand([len(mean), trials.shown.shape[-1]]))
    p = dict(zip(model.parameters, mean[:, None] + scale[:, None] * offset, strict=True))
    logits = jnp.exp(p["log_tau"]) * VALUE_GAPS[model.name](p, trials)
    if model.name == "diffusion":
        numpyro.factor("responses", _wiener_log_density(p, logits, trials).sum())
    else:
        numpyro.sample("left", dist.Bernoulli(logits=logits), obs=trials.chosen[:, 0])


def _wiener_log_density(p: Parameters, drift: jax.Array, trials: Trials) -> jax.Array:
    """Navarro and Fuss (2009) for a central start, with as few terms as reach our accuracy."""
    separation = jnp.exp(p["log_separation"])
    decision_s = trials.time_s - sigmoid(p["non_decision"]) * trials.time_s.min(axis=0)
    u = decision_s / separation**2
    short_u, long_u = jnp.minimum(u, 0.25), jnp.maximum(u, 0.25)
    short_sum = 0.5 - 1.5 * jnp.exp(-1 / short_u) + 2.5 * jnp.exp(-3 / short_u)
    short = jnp.log(short_sum / jnp.sqrt(2 * jnp.pi * short_u**3)) - 0.125 / short_u
    long = jnp.log(jnp.pi * (1 - 3 * jnp.exp(-4 * jnp.pi**2 * long_u))) - jnp.pi**2 * long_u / 2
    towards = (2 * trials.chosen[:, 0] - 1) * drift
    of_drift = towards * separation / 2 - drift**2 * decision_s / 2
    return of_drift - 2 * p["log_separation"] + jnp.where(u < 0.25, short, long)


def _scan(
    change: Callable[..., tuple], firsts: tuple, trials: Trials, *by_trial: jax.Array
) -> jax.Array:
    """`change` takes both arms' states and the trial's arrays, and returns the states' changes."""

    def step(states: tuple, trial: tuple) -> tuple[tuple, jax.Array]:
        mask, *rest = trial
        held = [[(mask[side] * state).sum(axis=0) for side in (0, 1)] for state in states]
        changes = [change(held, side, *(each[side] for each in rest)) for side in (0, 1)]
        moved = (s + mask[0] * a + mask[1] * b for s, a, b in zip(states, *changes, strict=True))
        return tuple(moved), held[0][0] - held[0][1]

    states = tuple(jnp.zeros(trials.shown.shape[2:]) + first for first in firsts)
    return jax.lax.scan(step, states, (trials.shown, trials.reward, *by_trial))[1]


def _m6(p: Parameters, trials: Trials) -> jax.Array:
    _, chosen, reward, dwell, _ = trials
    effects = p["rewarded"] * reward + p["chosen"] * chosen + p["interaction"] * reward * chosen
    rates = sigmoid(p["intercept"] + effects + p["fixation"] * dwell)
    return _scan(lambda held, side, r, rate: (rate * (r - held[0][side]),), (0,), trials, rates)


def _context(p: Parameters, trials: Trials) -> jax.Array:
    rate, weight = sigmoid(p["rate"]), sigmoid(p["weight"])

    def change(held: list, side: int, reward: jax.Array) -> tuple:
        context = weight * (sum(held[0]) / 2 - 0.5)
        return (rate * (reward - context - held[0][side]),)

    return _scan(change, (0.5,), trials)


def _delta_rule(p: Parameters, trials: Trials) -> jax.Array:
    rate = sigmoid(p["rate"])
    return _scan(lambda held, side, reward: (rate * (reward - held[0][side]),), (0.5,), trials)


def _pearce_hall(p: Parameters, trials: Trials) -> jax.Array:
    rate, following = sigmoid(p["first_rate"]), sigmoid(p["associability_rate"])

    def change(held: list, side: int, reward: jax.Array) -> tuple:
        error, associability = reward - held[0][side], held[1][side]
        return rate * associability * error, following * (abs(error) - associability)

    return _scan(change, (0.5, 1), trials)


def _kalman(p: Parameters, trials: Trials) -> jax.Array:
    drift = jnp.exp(p["log_drift"])

    def change(held: list, side: int, reward: jax.Array) -> tuple:
        gain = held[1][side] / (held[1][side] + 1)
        return gain * (reward - held[0][side]), drift - gain * held[1][side]

    return _scan(change, (0.5, jnp.exp(p["log_variance"])), trials)


VALUE_GAPS = {
    "m6": _m6,
    "context": _context,
    "pearce_hall": _pearce_hall,
    "kalman": _kalman,
    "diffusion": _delta_rule,
}

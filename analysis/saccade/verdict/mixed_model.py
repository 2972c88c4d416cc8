"""A linear mixed model of estimates with known errors, several to a person.

Coefficients and people's own effects are normal given the SDs of those effects, so only the few
SDs have to be integrated over. That is done by quadrature, as for one estimate a person.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from scipy.stats import qmc

DRAWS = 8000
CELL_DRAWS = 1000
# Each pass puts so many nodes where the last one found the posterior's mass.
NODES_BY_PASS = (64, 64, 256)
NEGLIGIBLE_LOG_MASS = 8
# In units of the scale of the SDs' prior.
LARGEST_SD = 6
COEFFICIENT_PRIOR_SD = 20
JITTER = 1e-12


class _Node(NamedTuple):
    """The model at one value of the SDs."""

    log_mass: float
    mean: np.ndarray
    covariance: np.ndarray


@dataclass(frozen=True)
class MixedModel:
    """Arrays are (person, cell, ...). A person with fewer cells has no precision in the others."""

    estimates: np.ndarray
    precisions: np.ndarray
    design: np.ndarray
    # (effect, person, cell, cell): the covariance that each random effect adds at an SD of 1.
    kernels: np.ndarray
    # The person and the cell of each row that was given.
    places: tuple[np.ndarray, np.ndarray]
    scale: float

    @classmethod
    def of(
        cls, rows: pd.DataFrame, design: np.ndarray, effects: Sequence[np.ndarray], scale: float
    ) -> "MixedModel":
        """`rows` has participant, estimate and error. A row with no estimate counts for nothing.

        Each of `effects` is a design matrix whose coefficients differ between people with one SD.
        `scale` is that of the SDs' half-normal prior.
        """
        person = pd.factorize(rows["participant"])[0]
        places = person, rows.groupby(person).cumcount().to_numpy()
        shape = tuple(each.max() + 1 for each in places)

        def by_person(values: np.ndarray) -> np.ndarray:
            padded = np.zeros(shape + values.shape[1:])
            padded[places] = np.nan_to_num(values)
            return padded

        kernels = np.array([each @ each.mT for each in map(by_person, effects)])
        return cls(
            by_person(rows["estimate"].to_numpy()),
            by_person(rows["error"].to_numpy() ** -2.0),
            by_person(design),
            kernels.reshape(len(effects), *shape, shape[1]),
            places,
            scale,
        )

    def posterior(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Independent draws of the coefficients, and fewer of each row's true value."""
        sds, nodes = self._nodes(rng)
        mass = special.softmax([node.log_mass for node in nodes])

        def draws(total: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for sd, node, count in zip(sds, nodes, rng.multinomial(total, mass), strict=True):
                if count:
                    noise = rng.standard_normal((count, len(node.mean)))
                    yield sd, node.mean + noise @ np.linalg.cholesky(node.covariance).T

        return (
            np.concatenate([coefficients for _, coefficients in draws(DRAWS)]),
            np.concatenate([self._true_values(*each, rng) for each in draws(CELL_DRAWS)]),
        )

    def _nodes(self, rng: np.random.Generator) -> tuple[np.ndarray, list[_Node]]:
        size = len(self.kernels)
        if not size:
            return np.zeros((1, 0)), [self._node(np.zeros(0))]
        # Nodes are even in the root of each SD, which makes them finer near zero.
        low, high = np.zeros(size), np.full(size, LARGEST_SD**0.5)
        for count in NODES_BY_PASS:
            roots = qmc.scale(qmc.Sobol(size, rng=rng).random(count), low, high)
            sds = roots**2 * self.scale
            nodes = [self._node(each) for each in sds]
            log_mass = np.array([node.log_mass for node in nodes])
            held = roots[log_mass > log_mass.max() - NEGLIGIBLE_LOG_MASS]
            step = (high - low) * count ** (-1 / size)
            low, high = (held.min(axis=0) - step).clip(low), (held.max(axis=0) + step).clip(0, high)
        return sds, nodes

    def _covariances(self, sds: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Of a person's true values; the inverse of their estimates'; and its log determinant."""
        true = np.tensordot(sds**2, self.kernels, axes=1)
        root = np.sqrt(self.precisions[:, :, None] * self.precisions[:, None, :])
        scaled = np.eye(true.shape[-1]) + root * true
        return true, root * np.linalg.inv(scaled), np.linalg.slogdet(scaled).logabsdet.sum()

    def _node(self, sds: np.ndarray) -> _Node:
        _, inverse, log_determinant = self._covariances(sds)
        both = np.dstack([self.design, self.estimates])
        products = (both.mT @ inverse @ both).sum(axis=0)
        prior = np.eye(len(products) - 1) / (COEFFICIENT_PRIOR_SD * self.scale) ** 2
        covariance = np.linalg.inv(products[:-1, :-1] + prior)
        mean = covariance @ products[:-1, -1]
        misfit = products[-1, -1] - mean @ products[:-1, -1]
        misfit += log_determinant - np.linalg.slogdet(covariance).logabsdet
        log_prior = np.log(sds) - (sds / self.scale) ** 2
        return _Node((log_prior.sum() - misfit) / 2, mean, covariance)

    def _true_values(
        self, sds: np.ndarray, coefficients: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """(draw, row)"""
        true, inverse, _ = self._covariances(sds)
        expected, gain = self.design @ coefficients.T, true @ inverse
        spread = np.linalg.cholesky(true - gain @ true + JITTER * np.eye(true.shape[-1]))
        own = gain @ (self.estimates[..., None] - expected)
        return (expected + own + spread @ rng.standard_normal(expected.shape))[self.places].T

"""A Bayesian linear mixed model of estimates with known errors, several from each person.

comparisons.py uses it to compare the bias between groups, conditions and visits. Each person gives
an estimate for each *cell* of the design that they took part in. For one person's vector of them:

    estimates   ~ Normal(true values, D),  D = diag(standard errors^2)
    true values ~ Normal(X b, T),          T = sum over random effects e of sd_e^2 * Z_e Z_e'
    b ~ Normal(0, (20 * scale)^2),         sd_e ~ HalfNormal(scale)

X is the design matrix, b its coefficients, and Z_e the design matrix of one way in which people
differ. Given the SDs, everything else is normal and has a closed form. So only those few SDs are
integrated over, by quasi-random quadrature, and the draws are independent: there is no Markov
chain whose convergence would need checking.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from scipy.stats import qmc

COEFFICIENT_DRAWS = 8000
TRUE_VALUE_DRAWS = 1000
# A node is one setting of the SDs. Each pass puts so many where the last one found the posterior.
NODES_BY_PASS = (64, 64, 256)
# A node whose log posterior lies this far below the best one's is outside the next pass.
NEGLIGIBLE_LOG_MASS = 8
# These two are in units of `scale`.
LARGEST_SD = 6
COEFFICIENT_PRIOR_SD = 20
# Added to a covariance's diagonal, so that rounding cannot make it indefinite.
JITTER = 1e-12


class MixedDraws(NamedTuple):
    """Independent draws from the model's posterior."""

    # (draw, coefficient)
    coefficients: np.ndarray
    # (draw, row): the true value behind each estimate that was given. These draws are fewer.
    true_values: np.ndarray


class _Covariances(NamedTuple):
    """What one setting of the SDs implies. The arrays have the axes (person, cell, cell)."""

    # T, the covariance of a person's true values.
    of_true_values: np.ndarray
    # (T + D)^-1, the precision of their estimates.
    precision: np.ndarray
    # The sum over people of log det(T + D), less the constant log det(D).
    log_determinant: float


class _Node(NamedTuple):
    """One setting of the SDs, its weight, and the coefficients' normal posterior there."""

    sds: np.ndarray
    log_mass: float
    mean: np.ndarray
    covariance: np.ndarray

    def draw_coefficients(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return draws with the axes (draw, coefficient)."""
        noise = rng.standard_normal((count, len(self.mean)))
        return self.mean + noise @ np.linalg.cholesky(self.covariance).T


@dataclass(frozen=True)
class MixedModel:
    """The model's data, arranged by person. Make one with `of`, and then ask for its `posterior`.

    A person with fewer cells than others is padded with cells of zero precision, which count for
    nothing.
    """

    # (person, cell): the estimates, and 1 / standard error^2.
    estimates: np.ndarray
    precisions: np.ndarray
    # (person, cell, coefficient): X.
    design: np.ndarray
    # (random effect, person, cell, cell): Z Z', the covariance that each adds at an SD of 1.
    unit_covariances: np.ndarray
    # Where each row that was given lies in those arrays.
    person_of_row: np.ndarray
    cell_of_row: np.ndarray
    scale: float

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        design: np.ndarray,
        random_effects: Sequence[np.ndarray],
        scale: float,
    ) -> "MixedModel":
        """Arrange a table with the columns participant, estimate and error (a standard error).

        `design` and each of the `random_effects` have the axes (row, coefficient). The coefficients
        of one random effect differ between people with one SD, and `scale` is that of the SDs'
        prior, in the estimates' unit. A row whose estimate and error are NaN counts for nothing.
        """
        person, _ = pd.factorize(rows["participant"])
        cell = rows.groupby(person).cumcount().to_numpy()
        people, cells = person.max() + 1, cell.max() + 1

        def by_person(values: np.ndarray) -> np.ndarray:
            padded = np.zeros((people, cells, *values.shape[1:]))
            padded[person, cell] = np.nan_to_num(values)
            return padded

        unit_covariances = np.array([z @ z.mT for z in map(by_person, random_effects)])
        return cls(
            estimates=by_person(rows["estimate"].to_numpy()),
            precisions=by_person(rows["error"].to_numpy() ** -2.0),
            design=by_person(design),
            unit_covariances=unit_covariances.reshape(len(random_effects), people, cells, cells),
            person_of_row=person,
            cell_of_row=cell,
            scale=scale,
        )

    def posterior(self, rng: np.random.Generator) -> MixedDraws:
        """Draw from the posterior: a node by its weight, and then from that node's normals."""
        nodes = self._nodes(rng)
        mass = special.softmax([node.log_mass for node in nodes])

        def shared_out(draws: int) -> Iterator[tuple[_Node, int]]:
            counts = rng.multinomial(draws, mass)
            return ((node, count) for node, count in zip(nodes, counts, strict=True) if count > 0)

        coefficients = [
            node.draw_coefficients(count, rng) for node, count in shared_out(COEFFICIENT_DRAWS)
        ]
        true_values = [
            self._draw_true_values(node, count, rng) for node, count in shared_out(TRUE_VALUE_DRAWS)
        ]
        return MixedDraws(np.concatenate(coefficients), np.concatenate(true_values))

    def _nodes(self, rng: np.random.Generator) -> list[_Node]:
        """Spread Sobol points over a box of SDs, which each pass shrinks around the posterior."""
        dimensions = len(self.unit_covariances)
        if dimensions == 0:
            return [self._node(np.zeros(0))]
        # The points are even in the square root of each SD, which makes them finer near zero.
        low, high = np.zeros(dimensions), np.full(dimensions, LARGEST_SD**0.5)
        for count in NODES_BY_PASS:
            roots = qmc.scale(qmc.Sobol(dimensions, rng=rng).random(count), low, high)
            nodes = [self._node(sds) for sds in roots**2 * self.scale]
            log_mass = np.array([node.log_mass for node in nodes])
            likely = roots[log_mass > log_mass.max() - NEGLIGIBLE_LOG_MASS]
            spacing = (high - low) * count ** (-1 / dimensions)
            low = np.maximum(likely.min(axis=0) - spacing, low)
            high = np.minimum(likely.max(axis=0) + spacing, high)
        return nodes

    def _covariances(self, sds: np.ndarray) -> _Covariances:
        """With R = D^(-1/2), (T + D)^-1 = R (I + R T R)^-1 R, which holds for padded cells too."""
        of_true_values = np.tensordot(sds**2, self.unit_covariances, axes=1)
        # Multiplying by this, element by element, applies R on both sides.
        both_roots = np.sqrt(self.precisions[:, :, None] * self.precisions[:, None, :])
        scaled = np.eye(of_true_values.shape[-1]) + both_roots * of_true_values
        return _Covariances(
            of_true_values,
            precision=both_roots * np.linalg.inv(scaled),
            log_determinant=np.linalg.slogdet(scaled).logabsdet.sum(),
        )

    def _node(self, sds: np.ndarray) -> _Node:
        """Fit the coefficients at these SDs by generalised least squares, and weigh the node.

        With y the estimates, P = (T + D)^-1, and sums over people:

            covariance = (sum(X' P X) + prior precision)^-1
            mean       = covariance * sum(X' P y)
            -2 log marginal likelihood = sum(y' P y) - mean' sum(X' P y)
                                         + sum(log det(T + D)) - log det(covariance) + a constant
        """
        covariances = self._covariances(sds)
        # With y as a last column beside X, one product gives all three sums.
        x_and_y = np.dstack([self.design, self.estimates])
        products = (x_and_y.mT @ covariances.precision @ x_and_y).sum(axis=0)
        xpx, xpy, ypy = products[:-1, :-1], products[:-1, -1], products[-1, -1]

        prior_precision = np.eye(len(xpx)) / (COEFFICIENT_PRIOR_SD * self.scale) ** 2
        covariance = np.linalg.inv(xpx + prior_precision)
        mean = covariance @ xpy
        deviance = ypy - mean @ xpy
        deviance += covariances.log_determinant - np.linalg.slogdet(covariance).logabsdet
        # The half-normal prior, times sqrt(sd) because the nodes are even in that root.
        twice_log_prior = np.log(sds) - (sds / self.scale) ** 2
        return _Node(sds, (twice_log_prior.sum() - deviance) / 2, mean, covariance)

    def _draw_true_values(self, node: _Node, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw each row's true value at one node, with the axes (draw, row).

        Given b, and with the gain G = T P, a person's true values are normal with the mean
        X b + G (y - X b) and the covariance T - G T.
        """
        expected = self.design @ node.draw_coefficients(count, rng).T  # (person, cell, draw)
        covariances = self._covariances(node.sds)
        prior = covariances.of_true_values
        gain = prior @ covariances.precision
        mean = expected + gain @ (self.estimates[..., None] - expected)
        root = np.linalg.cholesky(prior - gain @ prior + JITTER * np.eye(prior.shape[-1]))
        true_values = mean + root @ rng.standard_normal(expected.shape)
        return true_values[self.person_of_row, self.cell_of_row].T

"""Log densities as quadratics in a model's terms. The guide is made of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gazebias.analysis.bandit.fitting.choices import Person
from gazebias.analysis.bandit.fitting.likelihood import choice_logits
from gazebias.analysis.bandit.kernels.knots import PERSON_KNOTS
from gazebias.analysis.bandit.models import Model

Floats = NDArray[np.float64]

# Large enough to stand out from single precision's rounding.
NUDGE = 4e-3
# Places among the free terms of a model with a trace.
STICKINESS, TRACE_RATE = -2, -1
# With no weight on values and a stickiness of 1, a logit is the gap between two traces.
TRACE_MODEL = Model("", "", (), has_trace=True)
TRACES_ALONE = np.array([[0, -np.inf, 1, trace_rate] for trace_rate in PERSON_KNOTS])


class Quadratic(NamedTuple):
    """`pull @ terms - terms @ information @ terms / 2`. Leading axes hold several."""

    information: Floats
    pull: Floats

    @classmethod
    def stacked(cls, several: Sequence["Quadratic"]) -> "Quadratic":
        return cls._make(map(np.array, zip(*several, strict=True)))

    @property
    def rows(self) -> Floats:
        """As the kernels read it: the rows of the information, and the pull."""
        return np.concatenate([self.information, self.pull[..., None, :]], axis=-2)

    def about_means(self, scales: Floats) -> "Quadratic":
        """What it says about the terms' means, once offsets of these scales are integrated out."""
        blur = np.eye(scales.shape[-1]) + self.information * scales[..., None, :] ** 2
        columns = np.linalg.solve(blur, self.rows.mT)
        return Quadratic._make((columns[..., :-1], columns[..., -1]))

    def weighted(self, weights: Floats) -> "Quadratic":
        """Sums over (person, knot), one for each of the `weights`."""
        return Quadratic._make(np.tensordot(weights, part) for part in self)


def near_draws(
    person: Person, model: Model, draws: Floats, initial_value: float
) -> tuple[Quadratic, ...]:
    """A person's log likelihood, from the draws' mean Fisher information and mean slope.

    A model with a trace has a second result: the same in the other terms, at each of PERSON_KNOTS.
    """
    draw_count, term_count = draws.shape
    nudged = draws + NUDGE * np.eye(term_count + 1, term_count, k=-1)[:, None]
    logits = choice_logits(person, model, nudged.reshape(-1, term_count), initial_value)
    logits = logits.reshape(term_count + 1, draw_count, -1)
    # A logit's derivatives, as (term, draw, trial), and the log likelihood's along the logit.
    changes, slopes = (logits[1:] - logits[0]) / NUDGE, expit(-logits[0])
    curvatures = slopes * (1 - slopes)
    mean, flat = draws.mean(axis=0), changes.reshape(term_count, -1)
    information = (flat * curvatures.ravel()) @ flat.T / draw_count
    overall = Quadratic(information, flat @ slopes.ravel() / draw_count + mean @ information)
    if not model.has_trace:
        return (overall,)

    # A logit is linear in stickiness, so the traces' share of it can be taken out and put back
    # with the traces of another rate.
    gaps = choice_logits(person, TRACE_MODEL, TRACES_ALONE, initial_value)
    share = draws[:, STICKINESS] @ changes[STICKINESS] / draw_count
    learning, curvature = slice(STICKINESS), curvatures.mean(axis=0)
    coupling = (changes[learning] * curvatures).mean(axis=1)
    given = Quadratic(
        np.tile(information[:TRACE_RATE, :TRACE_RATE], (len(gaps), 1, 1)),
        np.tile(overall.pull[:TRACE_RATE], (len(gaps), 1)),
    )
    given.information[:, -1, :-1] = given.information[:, :-1, -1] = gaps @ coupling.T
    given.information[:, -1, -1] = gaps**2 @ curvature
    given.pull[:, :-1] += coupling @ share - information[learning, STICKINESS:] @ mean[STICKINESS:]
    given.pull[:, -1] = gaps @ (slopes.mean(axis=0) + mean[learning] @ coupling + share * curvature)
    return overall, given

"""Whether people learn more from outcomes that confirm their choices."""

from typing import Literal

from gazebias.analysis.bandit.fitting.fit import Fit

Verdict = Literal["confirmation", "reverse", "undecided"]


def verdict_of(fit: Fit) -> Verdict:
    """What the 95% interval of this fit's group interaction says. A poor fit says nothing."""
    low, high = fit.group.loc["interaction", ["low", "high"]]
    if not fit.is_reliable or low <= 0 <= high:
        return "undecided"
    return "confirmation" if low > 0 else "reverse"

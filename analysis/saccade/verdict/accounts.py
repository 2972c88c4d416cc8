"""Compare the accounts of the saccades (fitting/posterior.py) over a whole group.

One person's data seldom tell the paper's sampling observer from an exact one who overrates the
match probability, since both are drawn by their belief. People are independent, so their log Bayes
factors add up. But one person whom no account describes can outweigh everyone else in that sum. So
the sum also gets an interval from how much people differ, and an account is ruled out only if both
agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.saccade.fitting.posterior import (
    ACCOUNTS,
    CANNOT_TELL,
    DECISIVE_BAYES_FACTOR,
    PersonFit,
)


@dataclass(frozen=True)
class GroupAccounts:
    """The evidence for each account, if the same one holds for all of these people."""

    fits: Sequence[PersonFit]

    def log10_bayes_factor(self, account: str, rival: str) -> Estimate:
        """Sum people's log10 Bayes factors for an account against a rival.

        The 95% interval is Student's, over people. With one person it is NaN.
        """
        factors = [fit.log_evidence[account] - fit.log_evidence[rival] for fit in self.fits]
        people, total = len(factors), float(np.sum(factors) / np.log(10))
        if people < 2:
            return Estimate(total, np.nan, np.nan)
        standard_error = np.std(factors, ddof=1) * np.sqrt(people) / np.log(10)
        half_width = float(stats.t.ppf(0.975, people - 1) * standard_error)
        return Estimate(total, total - half_width, total + half_width)

    def rules_out(self, account: str, rival: str) -> bool:
        """Say whether the Bayes factor against the rival is decisive, and holds over people."""
        factor = self.log10_bayes_factor(account, rival)
        holds_over_people = len(self.fits) == 1 or factor.low > 0
        return bool(factor.mean >= np.log10(DECISIVE_BAYES_FACTOR) and holds_over_people)

    @property
    def plausible(self) -> list[str]:
        """The accounts that no other rules out."""
        return [
            rival
            for rival in ACCOUNTS
            if not any(self.rules_out(account, rival) for account in ACCOUNTS)
        ]

    @property
    def account(self) -> str:
        """The one account that the data leave standing, or CANNOT_TELL if they leave several."""
        first, *others = self.plausible
        return CANNOT_TELL if others else first

    @property
    def sampling_or_misjudging(self) -> str:
        """The one of these two that rules out the other, or CANNOT_TELL."""
        if self.rules_out("sampling", "misjudging"):
            return "sampling"
        return "misjudging" if self.rules_out("misjudging", "sampling") else CANNOT_TELL

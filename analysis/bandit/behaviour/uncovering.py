"""Which outcomes people chose to see, in trials where an outcome shows only while it is looked at.

An outcome is *on offer* if a look would have uncovered it, which under partial feedback is only the
chosen one. What lies under a cover cannot draw the eye, so the share that was uncovered is divided
by whether the symbol was chosen, and not by its reward.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.behaviour.summary import Bootstrap, by_name
from gazebias.analysis.report.blocks import Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.sessions.bandit.outcomes import SIDES, both_sides, chosen_first
from gazebias.sessions.bandit.reveal import is_revealed_by

# The two measures, with the words for whose outcome each is about.
SHARES = {"uncovered_chosen": "the chosen symbol's", "uncovered_unchosen": "the other symbol's"}


def uncovered_outcomes(trials: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Score each answered look-to-reveal trial that had an outcome on offer.

    Beside participant and `by`, each of SHARES is 1 if that outcome was uncovered, 0 if it was
    not, and NaN if it was not on offer. Trials with lost gaze are left out, since a cover then
    stays on whatever the person does.
    """
    trials = trials[is_revealed_by(trials, "gaze") & trials["choice"].notna()]
    is_lost = np.isnan(both_sides(trials, "_dwell")).all(axis=1)
    # A table may have no dwells at all, which says nothing about the tracker.
    if not is_lost.all():
        trials = trials[~is_lost]
    feedback = trials.reindex(columns=["feedback"])["feedback"]
    # These are (trial, chosen then unchosen).
    is_uncovered = ~np.isnan(chosen_first(both_sides(trials, "_reward"), trials))
    is_on_offer = np.column_stack([~feedback.isin(["none"]), ~feedback.isin(["none", "partial"])])
    is_on_offer[:, 1] &= trials[list(SIDES)].notna().all(axis=1).to_numpy()
    scores = pd.DataFrame(np.where(is_on_offer, is_uncovered, np.nan), trials.index, list(SHARES))
    return trials[["participant", *by]].join(scores)[is_on_offer.any(axis=1)]


def uncovering_part(trials: pd.DataFrame, bootstrap: Bootstrap, by: Sequence[str] = ()) -> Section:
    """Report the shares uncovered, overall and by the columns `by`. Other designs get nothing."""
    scores = uncovered_outcomes(trials, by)
    if scores.empty:
        return Section("Uncovering")
    people = scores.groupby("participant", as_index=False)[list(SHARES)].mean()
    group = bootstrap.summarise(people, SHARES)
    shares = " and ".join(
        f"{row.mean:.0%} of {SHARES[row.measure]} outcomes" for row in group.itertuples()
    )
    headline = f"Where outcomes had to be looked at to show, people uncovered {shares}."
    counts = f"That is in {counted(len(scores), 'trial')}, without those in which gaze was lost."
    part = Section("Uncovering", headlines=[headline])
    part.results |= by_name(group, "measure")
    if dividing := [name for name in by if scores[name].nunique() > 1]:
        people = scores.groupby(["participant", *dividing], as_index=False)[list(SHARES)].mean()
        group = bootstrap.summarise(people, SHARES, dividing)
    part.blocks = [
        Paragraph(f"{headline} {counts}"),
        Table("bandit_uncovered", "The share of outcomes that were uncovered", group),
        Table("bandit_uncovered_people", "Each person's shares", people, shown=False),
    ]
    return part

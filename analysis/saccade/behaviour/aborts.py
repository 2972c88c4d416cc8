"""Whether aborted trials depend on the stimuli. If they do, the completed ones are a biased set."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.behaviour.stratified import stratified_effect
from gazebias.analysis.saccade.behaviour.weights import TERMS, belief_log_odds
from gazebias.analysis.saccade.columns import FOVEATED, PATCHES, SACCADES, SKIPPED

# The test's normal approximation needs some aborts.
MIN_ABORTS = 10
COLUMNS = ["stimulus", "abort_share_if_so", "abort_share_if_not", "odds_ratio", "p_value"]
# The belief here is the tally of the foveated patches, which needs no fit to the survivors.
TALLY = np.isin(TERMS, FOVEATED).astype(float)


def abort_counts(attempts: pd.DataFrame) -> pd.DataFrame:
    """A row for each person, with a column for each recorded reason."""
    counts = attempts.groupby("participant")["aborted"].agg(
        attempts="size", aborted="sum", share="mean"
    )
    if "abort_reason" in attempts:
        aborted = attempts[attempts["aborted"] == 1]
        reasons = pd.crosstab(aborted["participant"], aborted["abort_reason"])
        counts = counts.join(reasons.reindex(counts.index, fill_value=0).add_prefix("reason_"))
    return counts.reset_index()


def abort_tests(attempts: pd.DataFrame) -> pd.DataFrame:
    """A test within people for each feature of the stimuli that the table lets us compare.

    The p-values are multiplied by their number (Bonferroni), so any small one is a finding.
    """
    rows = []
    for feature, cases in _features(attempts):
        cases = cases.dropna()
        strata = [cases["participant"], cases["saccade"]]
        enough = cases["aborted"].sum() >= MIN_ABORTS
        if enough and (effect := stratified_effect(cases["holds"], cases["aborted"], strata)):
            shares = cases.groupby("holds")["aborted"].mean()
            rows.append((feature, shares[1], shares[0], np.exp(effect.estimate), effect.p_value))
    tests = pd.DataFrame(rows, columns=COLUMNS)
    return tests.assign(p_value=np.minimum(tests["p_value"] * len(tests), 1))


def _features(attempts: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each feature, and whether it holds (0, 1 or unknown) for each trial or saccade at risk."""
    trials = attempts[["participant", "aborted"]].assign(saccade=0)
    yield "the category is clockwise", trials.assign(holds=(attempts["category"] + 1) / 2)
    yield "the first patch is clockwise", trials.assign(holds=(attempts["fovea_1"] + 1) / 2)
    if attempts[PATCHES].notna().all(axis=None):
        mixed = attempts[PATCHES].sum(axis=1).abs() <= 3
        yield "at most six of the nine patches agree", trials.assign(holds=mixed.astype(float))
    yield from _offer_features(attempts)


def _offer_features(attempts: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The features of each pair on offer, in the trials that got as far as showing it."""
    ending = attempts.reindex(columns=["saccades_made", "pending_a", "pending_b"])
    # Every patch of a trial may be on file, whether or not it was ever shown.
    if ending["saccades_made"].isna().all() and attempts[PATCHES].isna().any(axis=None):
        return
    aborted = attempts["aborted"] == 1
    tallies = np.sign(belief_log_odds(attempts.fillna(dict.fromkeys(SKIPPED, 0)), TALLY))
    offers = []
    for done in range(SACCADES):
        ends_here = aborted & (ending["saccades_made"] == done)
        unplaced = aborted & ending["saccades_made"].isna()
        pair = attempts[FOVEATED[done + 1]] + attempts[SKIPPED[done]]
        pair = pair.mask(ends_here, ending["pending_a"] + ending["pending_b"])
        offer = attempts[["participant"]].assign(
            saccade=done + 1,
            aborted=(ends_here | unplaced).astype(int),
            pair=pair,
            backing=pair * tallies[:, done],
        )
        offers.append(offer[~aborted | unplaced | (ending["saccades_made"] >= done)])
    every = pd.concat(offers).dropna()
    yield "the two targets differ", every.assign(holds=(every["pair"] == 0).astype(float))
    alike = every[every["backing"] != 0]
    against = (alike["backing"] < 0).astype(float)
    yield "both targets oppose the patches seen, not back them", alike.assign(holds=against)

"""Test whether aborted trials depend on the stimuli. If so, the completed ones are a biased set.

A trial is aborted when gaze is lost or strays, or no saccade comes in time. Suppose that people
break off more often when both targets oppose their belief: the trials that remain would then show
a bias that no saccade had. *Attempts* here are all main trials, completed or not. An aborted row
may say how far it got, in `saccades_made`, and which two targets were then on offer, in `pending_a`
and `pending_b`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.behaviour.stratified import stratified_effect
from gazebias.sessions.saccade.columns import (
    foveated_columns,
    patch_columns,
    saccades_in,
    skipped_columns,
)

# The test's normal approximation needs some aborts.
MIN_ABORTS = 10
TEST_COLUMNS = ["stimulus", "abort_share_if_so", "abort_share_if_not", "odds_ratio", "p_value"]


class _Feature(NamedTuple):
    """Something that may be true of the stimuli, and the cases in which an abort could follow.

    A case is a trial, or one pair on offer. `cases` has the columns participant, saccade (0 for a
    whole trial), aborted, and holds, which is 1 if the feature is true, 0 if not, or NaN.
    """

    description: str
    cases: pd.DataFrame


def abort_counts(attempts: pd.DataFrame) -> pd.DataFrame:
    """Count each person's attempts and aborts, with a column for each recorded reason."""
    counts = attempts.groupby("participant")["aborted"].agg(
        attempts="size", aborted="sum", share="mean"
    )
    if "abort_reason" in attempts:
        aborted = attempts[attempts["aborted"] == 1]
        reasons = pd.crosstab(aborted["participant"], aborted["abort_reason"])
        counts = counts.join(reasons.reindex(counts.index, fill_value=0).add_prefix("reason_"))
    return counts.reset_index()


def abort_tests(attempts: pd.DataFrame) -> pd.DataFrame:
    """Test each feature of the stimuli that the table allows, and return a row for each test.

    Each is a Cochran-Mantel-Haenszel test within people and saccade numbers. The p values are
    multiplied by the number of tests (Bonferroni), so any small one is a finding.
    """
    # A table in which every trial was aborted early may lack the later patches.
    patches = patch_columns(saccades_in(attempts))
    attempts = attempts.reindex(columns=attempts.columns.union(patches))
    rows = []
    for feature in [*_trial_features(attempts), *_offer_features(attempts)]:
        cases = feature.cases.dropna()
        if cases["aborted"].sum() < MIN_ABORTS:
            continue
        strata = [cases["participant"], cases["saccade"]]
        effect = stratified_effect(cases["holds"], cases["aborted"], strata)
        if effect is not None:
            abort_share = cases.groupby("holds")["aborted"].mean()
            rows.append(
                {
                    "stimulus": feature.description,
                    "abort_share_if_so": abort_share.loc[1],
                    "abort_share_if_not": abort_share.loc[0],
                    "odds_ratio": np.exp(effect.value),
                    "p_value": effect.p_value,
                }
            )
    tests = pd.DataFrame(rows, columns=TEST_COLUMNS)
    return tests.assign(p_value=np.minimum(tests["p_value"] * len(tests), 1))


def _trial_features(attempts: pd.DataFrame) -> Iterator[_Feature]:
    """Yield the features of a trial as a whole."""
    trials = attempts[["participant", "aborted"]].assign(saccade=0)
    for name, column in (("the category", "category"), ("the first patch", "fovea_1")):
        yield _Feature(f"{name} is clockwise", trials.assign(holds=(attempts[column] + 1) / 2))
    cue = attempts.get("prior")
    if cue is not None:
        agrees = (cue * attempts["fovea_1"] + 1) / 2
        yield _Feature("the first patch agrees with the cue", trials.assign(holds=agrees))
    patches = attempts[patch_columns(saccades_in(attempts))]
    if patches.notna().all(axis=None):
        count = patches.shape[1]
        most = count * 2 // 3
        agreeing = (count + patches.sum(axis=1).abs()) / 2
        cases = trials.assign(holds=(agreeing <= most).astype(float))
        yield _Feature(f"at most {most} of the {count} patches agree", cases)


def _offer_features(attempts: pd.DataFrame) -> Iterator[_Feature]:
    """Yield the features of a pair on offer, in the trials that got as far as showing it."""
    saccades = saccades_in(attempts)
    foveated, skipped = foveated_columns(saccades), skipped_columns(saccades)
    ending = attempts.reindex(columns=["saccades_made", "pending_a", "pending_b"])
    # Without saccades_made, a pair can be tested only if every patch is on file, shown or not.
    # Otherwise a patch that is missing because of an abort would seem to have caused it.
    if ending["saccades_made"].isna().all() and attempts[patch_columns(saccades)].isna().any(
        axis=None
    ):
        return
    aborted = attempts["aborted"] == 1
    # An abort whose place in the trial is unknown counts against every pair of that trial.
    unplaced = aborted & ending["saccades_made"].isna()
    # The belief is a plain tally of the foveated patches. Fitted weights would come from the
    # completed trials, whose fairness is the thing in question.
    tallies = attempts[foveated].to_numpy(float).cumsum(axis=1)
    offers_by_saccade = []
    for saccades_before in range(saccades):
        ends_here = aborted & (ending["saccades_made"] == saccades_before)
        was_reached = ~aborted | unplaced | (ending["saccades_made"] >= saccades_before)
        # The two targets sum to 0 if they differ, and to +2 or -2 if they are alike.
        pair_sum = attempts[foveated[saccades_before + 1]] + attempts[skipped[saccades_before]]
        pair_sum = pair_sum.mask(ends_here, ending["pending_a"] + ending["pending_b"])
        offer = attempts[["participant"]].assign(
            saccade=saccades_before + 1,
            aborted=(ends_here | unplaced).astype(int),
            pair_sum=pair_sum,
            backing=pair_sum * np.sign(tallies[:, saccades_before]),
        )
        offers_by_saccade.append(offer[was_reached])
    offers = pd.concat(offers_by_saccade).dropna()
    differ = (offers["pair_sum"] == 0).astype(float)
    yield _Feature("the two targets differ", offers.assign(holds=differ))
    one_sided = offers[offers["backing"] != 0]
    oppose = (one_sided["backing"] < 0).astype(float)
    yield _Feature(
        "both targets oppose the patches seen, not back them", one_sided.assign(holds=oppose)
    )

"""The saccade verdict as the report's headlines, and as its keys of results.json.

Nothing is decided here: verdict/judgement.py has the rule, and defines the belief's coefficient and
the excess. The sentences say "ideal observer" for what the code and the tables call the exact one.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.saccade.behaviour.stratified import LogOdds
from gazebias.analysis.saccade.behaviour.weights import weight_rows
from gazebias.analysis.saccade.findings import Findings, Overall
from gazebias.analysis.saccade.fitting.posterior import ACCOUNTS, CANNOT_TELL
from gazebias.analysis.saccade.fitting.predictions import FitSummary, mean_exact_shares
from gazebias.analysis.saccade.verdict.accounts import GroupAccounts
from gazebias.analysis.saccade.verdict.coefficients import PREDICTORS
from gazebias.analysis.saccade.verdict.excess import BELIEF, EXCESS_NAMES, PRIOR, SIGNATURE
from gazebias.analysis.saccade.verdict.judgement import (
    CONFIRMATION,
    MIXED,
    REVERSE,
    UNDECIDED,
    JudgedGroup,
    JudgedPerson,
)
from gazebias.analysis.saccade.verdict.pooling import Pooled
from gazebias.sessions.commands import suggest

VERDICTS = {
    CONFIRMATION: "Saccades show a confirmation bias",
    REVERSE: "Saccades favour the patch that opposes the belief",
    UNDECIDED: "Saccades show no clear bias beyond that of an ideal observer",
}
ALLOWED_FOR = (
    "This allows for repeating the orientation just foveated, and a lasting or passing liking for "
    "one orientation; other mechanisms remain possible."
)
# By the side of a half that the share's interval is on.
PAPERS_TEST = {
    1: "The paper's test, which is against 50%, finds a bias.",
    -1: "The paper's test, which is against 50%, finds the reverse of a bias.",
    0: "The paper's test, which is against 50%, finds no bias.",
}
WHY_NOT_THE_SHARE = (
    "The share differs from the ideal observer's too, but cannot decide: habits move it, and the "
    "ideal observer's depends on peripheral vision, which these data leave uncertain."
)
NEXT_STEP = (
    "What would decide: more people, or more trials of each. To find how many a small bias of 55% "
    "needs, run this in the study's folder. "
    + suggest("power", "saccade", "--effect", "0.55", "--out", "saccade-power")
)
ONE_SACCADE = (
    "With one saccade and no cue, the belief is just the orientation that the eye leaves, so no "
    "number of people would decide. Use two or more saccades, or set saccade.prior_validity."
)
# What is said of the two accounts that both let the belief draw saccades, by the one that is left.
SAMPLING_OR_MISJUDGING = {
    "sampling": "the data favour the paper's sampling observer over {rival}",
    "misjudging": "the data favour {rival} over the paper's sampling observer, so this is no "
    "evidence of sampling",
    CANNOT_TELL: "the data cannot tell the paper's sampling observer from {rival}",
}
MOST_PEOPLE_NAMED = 12
# The result of the paper's test in results.json, by the side of a half that the share is on.
AGAINST_HALF = {1: "above", -1: "below", 0: "undecided"}


def verdict_headlines(findings: Findings, fits: Sequence[FitSummary]) -> list[str]:
    """Give the verdict with the confirmatory share, and then what the verdict rests on."""
    overall, people = findings.overall, len(findings.members)
    if people == 0:
        return ["Saccade bias could not be measured, because no one's belief could be estimated."]
    who = counted(people, "person") if people > 1 else "one person, so no group estimate"
    if overall.verdict == MIXED:
        columns = " and ".join(contrast.factor.name for contrast in findings.comparisons.differing)
        return [
            f"No single verdict: the share of confirmatory saccades differs by {columns or 'level'}"
            f" ({who}). Those go to the patch that agrees with the person's belief about the "
            "trial. Read each level, and not the pooled figures."
        ]
    belief, excess, share = overall.belief, overall.excess, overall.share
    if belief is None or excess is None:
        reason = f"too few of them can tell belief from habit ({who})."
        is_hopeless = all(
            design.saccades == 1 and not design.is_cued for design in findings.likelihoods
        )
        return [f"{VERDICTS[UNDECIDED]}: {reason}", ONE_SACCADE if is_hopeless else NEXT_STEP]
    ideal_share = mean_exact_shares(fits).baseline
    shares = (
        "offered two patches that differed, the eye went to the one that agreed with the belief so "
        f"far in {share.mean:.1%} of saccades (95% interval {share.low:.1%} to {share.high:.1%}; "
        f"{who}). An ideal observer, who reasons exactly from what it sees, would score "
        f"{ideal_share:.1%}."
    )
    grounds = (
        f"habits aside, a belief of typical strength adds {belief.in_words(2)} to the log odds of "
        f"a look at the patch that agrees with it, and at most {belief.mean - excess.mean:z.2f} in "
        f"an ideal observer. {_excesses_in_words(overall)}"
    )
    papers_test = PAPERS_TEST[overall.side_of_half]
    if overall.verdict != UNDECIDED:
        headlines = [
            f"{VERDICTS[overall.verdict]}: {shares} {papers_test}",
            f"What the verdict rests on: {grounds} {ALLOWED_FOR}",
            *_cue_headlines(overall),
        ]
        if overall.verdict == CONFIRMATION:
            headlines.append(_cause_headline(findings))
        return headlines
    # An undecided verdict leads with the number that decides, since the share may seem to disagree.
    if share.side_of(ideal_share) != 0:
        papers_test += f" {WHY_NOT_THE_SHARE}"
    return [
        f"{VERDICTS[UNDECIDED]} ({who}): {grounds} If this model is right, the data rule out a "
        f"belief that alone would send over {expit(belief.high):.0%}, or under "
        f"{expit(belief.low):.0%}, of saccades to that patch.",
        f"The paper's own analysis: {shares} {papers_test}",
        *_cue_headlines(overall),
        NEXT_STEP,
    ]


def _excesses_in_words(overall: Overall) -> str:
    """Give the one or two numbers that can decide for confirmation."""
    excess = overall.excesses[BELIEF].in_words(2)
    if SIGNATURE not in overall.excesses:
        return f"The excess, which decides, is {excess}."
    return (
        f"The excess is {excess}. A high match probability hides the paper's observer from it, so "
        "the excess of that observer's own pattern of saccades (its signature) decides too, and is "
        f"{overall.excesses[SIGNATURE].in_words(2)}."
    )


def _cue_headlines(overall: Overall) -> list[str]:
    """Say what a belief that was set by design did to the saccades, if any trial had a cue."""
    if PRIOR not in overall.excesses:
        return []
    pull, excess = overall.coefficients[PRIOR], overall.excesses[PRIOR]
    return [
        f"The cue, which sets the belief by design, adds {pull.in_words(2)} to the log odds of a "
        f"look at the orientation that it named, and at most {pull.mean - excess.mean:z.2f} in an "
        f"ideal observer. That excess is {excess.in_words(2)}."
    ]


def _cause_headline(findings: Findings) -> str:
    """Say whether a bias is the paper's, or that of someone who misjudges the match probability."""
    accounts = findings.accounts
    rival = "an ideal observer who misjudges the match probability"
    finding = SAMPLING_OR_MISJUDGING[accounts.sampling_or_misjudging].format(rival=rival)
    factor = accounts.log10_bayes_factor("sampling", "misjudging")
    size = factor.in_words(1) if len(accounts.fits) > 1 else f"{factor.mean:z.1f}"
    text = (
        f"Why the belief draws saccades: {finding}. The log10 Bayes factor for sampling is {size}."
    )
    if accounts.sampling_or_misjudging == "sampling":
        return text
    if all(np.all(person.trials.get("match_stated", 0) == 1) for person in findings.members):
        return f"{text} Everyone was told that probability."
    return (
        f"{text} A study can tell people that probability, with saccade.states_match_probability."
    )


def caution_headlines(findings: Findings) -> list[str]:
    """Point out what a group's verdict hides: people who change, and overriding habits."""
    if findings.group is None:
        return []
    headlines = []
    # People may change in opposite ways, which leaves the mean difference at zero.
    if findings.varying:
        factors = [comparison.share.factor for comparison in findings.comparisons.by_column]
        columns = " or ".join(factor.name for factor in factors if factor.is_within)
        headlines.append(
            f"The share changes with {columns} by more than chance for "
            f"{listed(findings.varying, MOST_PEOPLE_NAMED)}; tables/saccade_cells.csv has each "
            "level."
        )
    belief = findings.overall.belief
    if belief is None:
        return headlines
    largest_belief = max(belief.high, -belief.low)
    for name in ("repeat", "clockwise"):
        habit = findings.group.coefficients[name].estimate
        if habit.low > largest_belief or habit.high < -largest_belief:
            headlines.append(
                f"A habit outweighs the belief: the coefficient of the {PREDICTORS[name]} is "
                f"{habit.mean:.2f} in log odds, and that of the belief only {belief.mean:z.2f}."
            )
    return headlines


def verdict_results(findings: Findings, fits: Sequence[FitSummary]) -> dict[str, object]:
    """Give the verdict, the group and each person, for under `saccade` in results.json."""
    overall, exact = findings.overall, mean_exact_shares(fits)
    fit_by_name = {summary.person.name: summary for summary in fits}
    return {
        "verdict": overall.verdict,
        "belief": overall.belief.as_dict() if overall.belief else None,
        **_excess_results(overall.excesses),
        "accounts": _accounts_results(findings.accounts) if fits else None,
        "against_half": {"result": AGAINST_HALF[overall.side_of_half], **overall.share.as_dict()},
        "exact_baseline": exact.baseline,
        "exact_ceiling": exact.ceiling,
        "exceeds_exact": overall.share.low > exact.ceiling if fits else None,
        "group": _group_results(findings.group) if findings.group else None,
        "participants": {
            person.name: _person_results(person, fit_by_name.get(person.name))
            for person in findings.people
        },
    }


def _excess_results(excesses: Mapping[str, Estimate | LogOdds | Pooled]) -> dict[str, object]:
    return {
        name: excesses[basis].as_dict() if basis in excesses else None
        for basis, name in EXCESS_NAMES.items()
    }


def _accounts_results(accounts: GroupAccounts) -> dict[str, object]:
    return {
        "account": accounts.account,
        "plausible": accounts.plausible,
        "sampling_or_misjudging": accounts.sampling_or_misjudging,
        "log10_bayes_factors": {
            rival: accounts.log10_bayes_factor("sampling", rival).as_dict()
            for rival in ACCOUNTS
            if rival != "sampling"
        },
    }


def _group_results(group: JudgedGroup) -> dict[str, object]:
    return {
        "confirmatory": group.confirmatory.as_dict(),
        **_excess_results(group.excesses),
        "verdict": group.verdict,
        "pulls": {name: pooled.as_dict() for name, pooled in group.coefficients.items()},
    }


def _person_results(person: JudgedPerson, summary: FitSummary | None) -> dict[str, object]:
    confirmatory = person.confirmatory
    return {
        "trials": len(person.trials),
        "accuracy": person.accuracy.share,
        "confirmatory": confirmatory.share,
        "informative": confirmatory.count,
        "p_value": confirmatory.p_value,
        "low": confirmatory.estimate.low,
        "high": confirmatory.estimate.high,
        "verdict": person.verdict,
        "weights": weight_rows(person.weights).set_index("term").to_dict("index"),
        "pulls": {name: effect.as_dict() for name, effect in person.coefficients.items()},
        **_excess_results(person.excesses),
        "exact_baseline": summary.exact.baseline if summary else None,
        "exact_ceiling": summary.exact.ceiling if summary else None,
        "exceeds_exact": summary.exceeds_exact if summary else None,
        "fit": _fit_results(summary) if summary else None,
    }


def _fit_results(summary: FitSummary) -> dict[str, object]:
    fit = summary.fit
    return {
        **{name: fitted.as_dict("median") for name, fitted in fit.intervals.items()},
        "log_evidence": fit.log_evidence,
        "log_bayes_factor_1_vs_100": fit.log_bayes_factor_1_vs_100,
        "misjudgement": fit.misjudgement,
        "account": fit.account,
        "plausible_accounts": fit.plausible_accounts,
        "predicted_accuracy": summary.predicted_accuracy,
        "predicted_confirmatory": summary.predicted_confirmatory,
        "misfits": summary.misfits,
    }

"""The saccade analysis's findings in plain words."""

from collections import Counter

import pandas as pd
from scipy.special import expit

from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.saccade.findings import Findings
from gazebias.analysis.saccade.fitting.posterior import CANNOT_TELL, DECISIVE_BAYES_FACTOR
from gazebias.analysis.saccade.fitting.summary import FitSummary, exact_scores
from gazebias.analysis.saccade.verdict.coefficients import PREDICTORS
from gazebias.analysis.saccade.verdict.judgement import CONFIRMATION, MIXED, REVERSE, UNDECIDED
from gazebias.analysis.saccade.verdict.people import MIN_TRIALS, Group

VERDICTS = {
    CONFIRMATION: "Saccades show a confirmation bias",
    REVERSE: "Saccades favour the patch that opposes the belief",
    UNDECIDED: "Saccades show no clear bias beyond that of an ideal observer",
}
ALLOWED_FOR = (
    "This allows for repeating the orientation just foveated, and a lasting or passing liking for "
    "one orientation; other mechanisms remain possible, such as overrating what one patch says."
)
MOST_NAMED = 12
AGAINST_HALF = {1: "above", -1: "below", 0: "not clearly different from"}
ACCOUNT_NAMES = {
    "sampling": "the sampling observer",
    "exact": "the ideal observer",
    "random": "random saccades",
    "habit": "a habit",
}
BIAS_METHOD = (
    "A saccade is informative when its two targets differ, and confirmatory when it goes to the "
    "one that agrees with the person's belief. The belief is their choice weights applied to the "
    "patches before that pair. Repeating the orientation just foveated, or liking one "
    "orientation, also lifts the share above a half. So the verdict rests on the belief's "
    "coefficient among saccades that start from the same orientation after the same earlier "
    "choices. That of an ideal observer (called exact in the tables) is a little above zero, so "
    "a bias is claimed only when the whole interval lies above the most that it would show with a "
    "periphery that fits."
)
FIT_METHOD = (
    "Four accounts of each person's saccades are compared: the paper's sampling observer, the "
    "ideal observer, random saccades, and a habit that depends only on the foveated orientation. "
    f"An account is ruled out when another makes the data {DECISIVE_BAYES_FACTOR} times as likely. "
    "With many cognitive samples or a poor periphery they all behave nearly alike."
)


def bias_headlines(found: Findings, fits: list[FitSummary]) -> list[str]:
    """The verdict with the share, and then what the verdict rests on."""
    overall, count = found.overall, len(found.members)
    if not count:
        return ["Saccade bias could not be measured, because no one's belief could be estimated."]
    who = counted(count, "person") if count > 1 else "one person, so no group estimate"
    if overall.verdict == MIXED:
        columns = " and ".join(each.factor.name for each in found.comparisons.differing)
        return [
            f"No single verdict: the share of confirmatory saccades differs by {columns or 'level'}"
            f" ({who}). Those go to the patch that agrees with the person's belief about the "
            "trial. Read each level, and not the pooled figures."
        ]
    belief, excess, share = overall.belief, overall.excess, overall.share
    if not belief or not excess:
        return [f"{VERDICTS[UNDECIDED]}: too few of them can tell belief from habit ({who})."]
    claim = (
        f"{VERDICTS[overall.verdict]}: offered two patches that differed, the eye went to the one "
        f"that agreed with the belief so far in {share.mean:.1%} of saccades (95% interval "
        f"{share.low:.1%} to {share.high:.1%}; {who}). An ideal observer, who reasons exactly from "
        f"what it sees, would score {exact_scores(fits)[0]:.1%}."
    )
    grounds = (
        f"Habits aside, a belief of typical strength adds {belief.in_words(2)} to the log odds of "
        f"such a look, and at most {belief.mean - excess.mean:z.2f} in an ideal observer."
    )
    if overall.verdict != UNDECIDED:
        return [claim, f"{grounds} {ALLOWED_FOR}"]
    return [
        claim,
        f"{grounds} The data rule out a belief that alone would send over "
        f"{expit(belief.high):.0%}, or under {expit(belief.low):.0%}, of saccades to that patch.",
    ]


def varying_headlines(found: Findings) -> list[str]:
    """People may change in opposite ways, which a mean difference hides."""
    if not found.varying or not found.group:
        return []
    factors = [each.share.factor for each in found.comparisons.by_column]
    columns = " or ".join(each.name for each in factors if each.is_within)
    return [
        f"The share changes with {columns} by more than chance for "
        f"{listed(found.varying, MOST_NAMED)}; tables/saccade_cells.csv has each level."
    ]


def stronger_habit_headlines(group: Group | None) -> list[str]:
    """A habit can make up most of the share, whatever the belief does."""
    if not group or "belief" not in group.coefficients:
        return []
    belief = group.coefficients["belief"]
    most = max(belief.high, -belief.low)
    return [
        f"A habit outweighs the belief: the coefficient of the {PREDICTORS[name]} is "
        f"{habit.estimate:.2f} in log odds, and that of the belief only {belief.estimate:z.2f}."
        for name in ("repeat", "clockwise")
        if (habit := group.coefficients[name]).low > most or habit.high < -most
    ]


def papers_test_finding(found: Findings, fits: list[FitSummary], alpha: float) -> str:
    share, (baseline, _) = found.overall.share, exact_scores(fits)
    text = (
        "By the paper's test, which does not allow for habits, the confirmatory share is "
        f"{AGAINST_HALF[found.overall.side_of_half]} a half: {share.mean:.1%} (95% interval "
        f"{share.low:.1%} to {share.high:.1%}), where an ideal observer would score {baseline:.1%}."
    )
    if not found.group:
        return text
    shares = [person.confirmatory for person in found.members]
    above = sum(each.p_value < alpha and each.share > 0.5 for each in shares)
    biased = sum(person.verdict == CONFIRMATION for person in found.members)
    return (
        f"{text} It is significantly above a half in {above} of {counted(len(fits), 'person')}, "
        f"and {biased or 'none'} would get the verdict alone."
    )


def fit_finding(fits: list[FitSummary]) -> str:
    counts = Counter(each.fit.account for each in fits)
    unclear = counts.pop(CANNOT_TELL, 0)
    found = [f"{ACCOUNT_NAMES[name]} for {count}" for name, count in counts.most_common()]
    if not found:
        return "The fits cannot tell the observers apart for anyone."
    favoured = f"{' and '.join(found)} of {counted(len(fits), 'person')}"
    text = f"Of the accounts compared, the data favour {favoured}"
    return f"{text}; for {unclear} they cannot tell the observers apart." if unclear else f"{text}."


def unknown_belief_note(names: list[str]) -> str:
    return (
        f"No belief could be estimated for {listed(names)}: there are fewer than {MIN_TRIALS} "
        "completed trials, no pairs that differ, or answers that do not follow the foveated "
        "patches (check the response keys). Their raw shares are listed, but mean little and are "
        "left out of the group, the fits and the verdicts."
    )


def no_trials_note(names: list[str]) -> str:
    return f"There is no completed main trial to analyse for {listed(names)}."


def misfit_note(names: list[str]) -> str:
    return (
        f"The fitted observer does not reproduce the accuracy or the bias of {listed(names)}, "
        "so read their parameters as the nearest observer, not as a description."
    )


def abort_finding(attempts: pd.DataFrame, tests: pd.DataFrame, dependent: list[str]) -> str:
    aborted = int(attempts["aborted"].sum())
    if not aborted:
        return "The table holds no aborted trials."
    text = f"{aborted} of {len(attempts)} trials were aborted ({aborted / len(attempts):.1%})."
    if tests.empty:
        return f"{text} Too few have their stimuli on record to test whether these mattered."
    if not dependent:
        return f"{text} There is no sign that this depended on the stimuli."
    return (
        f"{text} It depended on whether {', and on whether '.join(dependent)}, so the completed "
        "trials are not a fair sample and the bias may be distorted."
    )


def late_change_finding(in_flight: float, late_trials: int, excluded: bool) -> str:
    text = f"{in_flight:.1%} of display changes in completed trials came before the eye landed."
    if not late_trials:
        return text
    fate = "were left out" if excluded else "were kept (see exclude_late_changes)"
    return f"{text} Trials with a late change ({late_trials}) {fate}."

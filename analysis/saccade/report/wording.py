"""The saccade analysis's findings in plain words."""

from collections import Counter

import pandas as pd

from gazebias.analysis.report.wording import counted
from gazebias.analysis.saccade.fitting.posterior import CANNOT_TELL, DECISIVE_BAYES_FACTOR
from gazebias.analysis.saccade.fitting.summary import FitSummary
from gazebias.analysis.saccade.people import (
    CONFIRMATION,
    MIN_TRIALS,
    NOT_SEPARATED,
    REVERSE,
    UNDECIDED,
    Finding,
    Group,
    Person,
)
from gazebias.analysis.saccade.pulls import PULLS

VERDICTS = {
    CONFIRMATION: "Saccades show a confirmation bias",
    REVERSE: "Saccades favour the patch that opposes the belief",
    NOT_SEPARATED: "Saccades are not even-handed, but these data cannot rule out a habit",
    UNDECIDED: "Saccades show no clear bias",
}
ACCOUNT_NAMES = {
    "sampling": "the sampling observer",
    "exact": "the exact observer",
    "random": "random saccades",
    "habit": "a habit",
}
BIAS_METHOD = (
    "A saccade is informative when its two targets differ, and confirmatory when it goes to the "
    "one that agrees with the person's belief. The belief is their choice weights applied to the "
    "patches before that pair. Repeating the orientation just foveated, or liking one "
    "orientation, also lifts the share above a half. So the verdict is confirmation only when "
    "earlier patches also sway saccades of the same number made from the same orientation."
)
FIT_METHOD = (
    "Four accounts of each person's saccades are compared: the paper's sampling observer, the "
    "exact observer, random saccades, and a habit that depends only on the foveated orientation. "
    f"An account is ruled out when another makes the data {DECISIVE_BAYES_FACTOR} times as likely. "
    "With many cognitive samples or a poor periphery they all behave nearly alike."
)


def bias_headline(found: Finding, baseline: float) -> str:
    if not found.people:
        return "Saccade bias could not be measured, because no one's belief could be estimated."
    who = (
        counted(found.people, "person") if found.people > 1 else "one person, so no group estimate"
    )
    text = (
        f"{VERDICTS[found.verdict]}: {found.share:.1%} of those between two different patches went "
        f"to the one that agreed with the belief (95% interval {found.low:.1%} to "
        f"{found.high:.1%}; {who}). An exact observer would score {baseline:.1%}"
    )
    if found.verdict == CONFIRMATION and found.low <= baseline:
        return f"{text}, so this is no clear sign of the paper's sampling observer."
    if found.verdict == NOT_SEPARATED:
        return (
            f"{text}. The belief had no clear pull beyond what repeating the orientation just "
            "foveated, or liking one orientation, would give."
        )
    return f"{text}."


def stronger_habit_headlines(group: Group) -> list[str]:
    """A belief can have some pull while a habit makes up most of the share."""
    if group.verdict != CONFIRMATION:
        return []
    belief = group.pulls["belief"].estimate
    return [
        f"Much of that share is habit: the pull of the {PULLS[name]} is {pull.estimate:.2f} in log "
        f"odds, and that of the belief only {belief:.2f}."
        for name in ("repeat", "clockwise")
        if (pull := group.pulls[name]).low > belief or pull.high < -belief
    ]


def people_headline(members: list[Person], alpha: float) -> str:
    above = sum(
        person.confirmatory.p_value < alpha and person.confirmatory.share > 0.5
        for person in members
    )
    driven = sum(person.verdict == CONFIRMATION for person in members)
    text = (
        f"The share is significantly above a half in {above} of {counted(len(members), 'person')}"
    )
    return (
        f"{text}, and in {driven or 'none'} of them it is told apart from habit."
        if above
        else f"{text}."
    )


def fit_headline(fits: list[FitSummary]) -> str:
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
        f"No belief could be estimated for {_listed(names)}: there are fewer than {MIN_TRIALS} "
        "completed trials, no pairs that differ, or answers that do not follow the foveated "
        "patches (check the response keys). Their raw shares are listed, but mean little and are "
        "left out of the group, the fits and the verdicts."
    )


def no_trials_note(names: list[str]) -> str:
    return f"There is no completed main trial to analyse for {_listed(names)}."


def misfit_note(names: list[str]) -> str:
    return (
        f"The fitted observer does not reproduce the accuracy or the bias of {_listed(names)}, "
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


def _listed(names: list[str], at_most: int = 12) -> str:
    more = f" and {len(names) - at_most} more" if len(names) > at_most else ""
    return ", ".join(names[:at_most]) + more

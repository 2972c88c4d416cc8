"""The saccade analysis's findings in plain words."""

from collections import Counter

import pandas as pd

from gazebias.analysis.report.wording import counted
from gazebias.analysis.saccade.fitting.posterior import CANNOT_TELL, DECISIVE_BAYES_FACTOR
from gazebias.analysis.saccade.fitting.summary import FitSummary, exact_scores, exceeds_exact
from gazebias.analysis.saccade.people import (
    CONFIRMATION,
    MIN_TRIALS,
    NOT_SEPARATED,
    REVERSE,
    UNDECIDED,
    Finding,
    Group,
)
from gazebias.analysis.saccade.pulls import PULLS

VERDICTS = {
    CONFIRMATION: "Saccades show a confirmation bias",
    REVERSE: "Saccades favour the patch that opposes the belief",
    NOT_SEPARATED: "Saccades are not even-handed, but these data cannot rule out a habit",
    UNDECIDED: "Saccades show no clear bias",
}
LIKE_EXACT = "Saccades show no clear bias beyond that of an ideal observer"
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
    "earlier patches also sway saccades of the same number made from the same orientation. "
    "An ideal (exact) observer also scores a little above a half, and can earn that verdict. So "
    "the summary speaks of a bias only when the whole interval lies above the most that it "
    "would score with a periphery that fits."
)
FIT_METHOD = (
    "Four accounts of each person's saccades are compared: the paper's sampling observer, the "
    "exact observer, random saccades, and a habit that depends only on the foveated orientation. "
    f"An account is ruled out when another makes the data {DECISIVE_BAYES_FACTOR} times as likely. "
    "With many cognitive samples or a poor periphery they all behave nearly alike."
)


def bias_headline(found: Finding, fits: list[FitSummary]) -> str:
    if not found.people:
        return "Saccade bias could not be measured, because no one's belief could be estimated."
    who = (
        counted(found.people, "person") if found.people > 1 else "one person, so no group estimate"
    )
    baseline, ceiling = exact_scores(fits)
    like_exact = found.verdict != UNDECIDED and found.share > 0.5 and not exceeds_exact(found, fits)
    text = (
        f"{LIKE_EXACT if like_exact else VERDICTS[found.verdict]}: {found.share:.1%} of those "
        "between two different patches went to the one that agreed with the belief (95% interval "
        f"{found.low:.1%} to {found.high:.1%}; {who}). An exact observer would score "
        f"{baseline:.1%}, and at most about {ceiling:.1%}."
    )
    if like_exact:
        return f"{text} The share is above a half, but not clearly above that."
    if found.verdict == NOT_SEPARATED:
        return (
            f"{text} The belief had no clear pull beyond what repeating the orientation just "
            "foveated, or liking one orientation, would give."
        )
    return text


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


def people_headline(fits: list[FitSummary], alpha: float) -> str:
    shares = [each.person.confirmatory for each in fits]
    above = sum(share.p_value < alpha and share.share > 0.5 for share in shares)
    text = f"The share is significantly above a half in {above} of {counted(len(fits), 'person')}"
    if not above:
        return f"{text}."
    biased = sum(each.person.verdict == CONFIRMATION and each.exceeds_exact for each in fits)
    return (
        f"{text}, and in {biased or 'none'} of them it is told apart from both habit and an exact "
        "observer."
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

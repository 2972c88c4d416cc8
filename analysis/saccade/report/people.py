"""Each person's saccade results, for their card in the report and their row of participants.csv."""

import pandas as pd

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report.blocks import Results, Section
from gazebias.analysis.task_entry import ANALYSED, PersonResult

# `confirmatory` is the share of saccades that went to the patch agreeing with the person's belief,
# and `low` and `high` are the ends of its interval.
COLUMNS = ("trials", "accuracy", "confirmatory", "low", "high", "verdict")


def person_results(_trials: pd.DataFrame, section: Section) -> dict[str, PersonResult]:
    """Collect, by participant, what this task's finished section of the report says of them."""
    people = {}
    for participant, person in section.results["saccade"].get("participants", {}).items():
        # Nobody is fitted whose answers do not show what they believed during a trial.
        status = ANALYSED if person["fit"] else "belief unknown"
        brief, sentences = status, []
        if status == ANALYSED and pd.notna(person["confirmatory"]):
            brief = f"{person['confirmatory']:.0%} confirmatory"
            sentences = [
                f"Answered {person['accuracy']:.0%} of {person['trials']:.0f} trials correctly.",
                f"{person['confirmatory']:.1%} of saccades were confirmatory (95% interval "
                f"{person['low']:.1%} to {person['high']:.1%}).",
                _verdict_in_words(person),
            ]
        columns = {name: person[name] for name in COLUMNS}
        people[participant] = PersonResult(status, columns, brief, sentences)
    return people


def _verdict_in_words(person: Results) -> str:
    """Give the person's own verdict with the numbers that decide it."""
    verdict = f"The verdict on this person alone: {person['verdict']}."
    if not person["excess"]:
        return f"{verdict} Too few of their saccades can tell belief from habit."
    text = (
        f"{verdict} With habits set aside, their belief adds "
        f"{_log_odds_in_words(person['pulls']['belief'])} to the log odds of a look at the patch "
        "that agrees with it. Less the most that an ideal observer would show, that leaves an "
        f"excess of {_log_odds_in_words(person['excess'])}."
    )
    if person["signature_excess"]:
        in_words = _log_odds_in_words(person["signature_excess"])
        text += f" The one-sample signature has an excess of {in_words}."
    return (
        f"{text} The verdict is confirmation if an excess is significantly above 0. It is reverse, "
        "a preference for the patch that opposes the belief, if the first figure is significantly "
        "below 0."
    )


def _log_odds_in_words(stored: Results) -> str:
    return Estimate(stored["estimate"], stored["low"], stored["high"]).in_words(2)

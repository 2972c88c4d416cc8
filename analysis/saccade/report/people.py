"""Each person's saccade results, for their card in the report and their row of participants.csv."""

import pandas as pd

from gazebias.analysis.report.blocks import Section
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
                f"{person['low']:.1%} to {person['high']:.1%}). The verdict alone: "
                f"{person['verdict']}.",
            ]
        columns = {name: person[name] for name in COLUMNS}
        people[participant] = PersonResult(status, columns, brief, sentences)
    return people

"""Each person's bandit results, for their card in the report and their row of participants.csv."""

import pandas as pd

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report.blocks import Section
from gazebias.analysis.task_entry import ANALYSED, PersonResult
from gazebias.sessions.bandit.outcomes import has_graded_outcomes

NOTE = (
    "A bandit bias is the difference of learning rates. It is drawn towards the group's, and has "
    "the same correction by simulation."
)
PERFORMANCE_COLUMNS = ["choices", "better_option", "reward"]


def person_results(trials: pd.DataFrame, section: Section) -> dict[str, PersonResult]:
    """Collect, by participant, what the bandit's finished section of the report says of them."""
    results = section.results["bandit"]
    performance: dict[str, dict[str, float]] = {}
    for table in section.tables:
        if table.name == "bandit_performance":
            performance = table.rows.set_index("participant")[PERFORMANCE_COLUMNS].to_dict("index")
    is_graded = bool(performance) and has_graded_outcomes(trials)

    people = {}
    for participant, inclusion in results.get("inclusion", {}).items():
        status = ANALYSED
        if not inclusion["included"]:
            status = "no sign of learning the task" if inclusion["choices"] else inclusion["reason"]
        columns: dict[str, object] = {}
        brief, sentences = status, []
        if participant in performance:
            columns |= performance[participant]
            sentences.append(_performance_in_words(performance[participant], is_graded))
        if stored := results.get("person_bias", {}).get(participant):
            bias = Estimate(stored["mean"], stored["low"], stored["high"])
            columns |= bias.as_dict("bias")
            if bias.is_known:
                brief = f"bias {bias.mean:z.2f}"
                sentences.append(f"The bias is {bias.in_words()}.")
        people[participant] = PersonResult(status, columns, brief, sentences)
    return people


def _performance_in_words(performance: dict[str, float], is_graded: bool) -> str:
    """`is_graded` says that there are over two outcomes, so that `reward` is a scaled mean."""
    text = f"Made {performance['choices']:.0f} free choices"
    if pd.notna(better_share := performance["better_option"]):
        text += f", chose the better symbol in {better_share:.0%}"
    if pd.notna(reward_share := performance["reward"]):
        if is_graded:
            text += f", with a mean outcome {reward_share:.0%} of the way from worst to best"
        else:
            text += f", got the better outcome in {reward_share:.0%}"
    return f"{text}."

"""Each person's bandit results, for their card in the report and their row of participants.csv."""

import pandas as pd

from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report.blocks import Results, Section
from gazebias.analysis.report.vocabulary import in_words
from gazebias.analysis.task_entry import ANALYSED, PersonResult
from gazebias.sessions.bandit.outcomes import has_graded_outcomes

NOTE = (
    "A bandit bias is the difference of learning rates in the wide model, which gives the verdict. "
    "It is drawn towards the group's, and has the same correction by simulation. The paper's model "
    "allows for no habit, so its difference is often larger."
)
NO_CONFIRMATION_BIAS = (
    "They never saw an unchosen outcome, so no confirmation bias can be measured. Their positivity "
    "bias is in the table of people under Comparisons."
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
                brief = f"bias {bias.mean:z.3f} in the wide model"
                rates = results["person_verdict_rates"][participant]
                sentences.append(_wide_model_in_words(bias, rates, results["measure"]))
            else:
                sentences.append(NO_CONFIRMATION_BIAS)
        if rates := results.get("person_learning_rates", {}).get(participant):
            sentences.append(_papers_model_in_words(rates, results["learning_rates_model"]))
        people[participant] = PersonResult(status, columns, brief, sentences)
    return people


def _wide_model_in_words(bias: Estimate, rates: Results, measure: str) -> str:
    confirming, opposing = "confirmatory", "disconfirmatory"
    if measure == "positivity":
        confirming, opposing = "good", "bad"
    return (
        f"In the wide model, the learning rate is {rates['confirmatory']:z.3f} for {confirming} "
        f"outcomes and {rates['disconfirmatory']:z.3f} for {opposing} ones, so the bias is "
        f"{bias.in_words()}."
    )


def _papers_model_in_words(rates: Results, model: str) -> str:
    """Give the four rates, but for any kind of outcome that the person never saw."""
    seen = [cell for cell in CELLS if pd.notna(rates[cell])]
    four = "; ".join(f"{in_words(cell).lower()} {rates[cell]:.3f}" for cell in seen)
    text = f"In the paper's {in_words(model)}, which allows for no habit, the rates are: {four}."
    difference = Estimate(rates["difference"], rates["low"], rates["high"])
    if difference.is_known:
        text += f" There, confirmatory minus disconfirmatory is {difference.in_words()}."
    return text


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

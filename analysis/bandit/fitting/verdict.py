"""Whether people learn more from outcomes that confirm their choices."""

from collections.abc import Mapping
from typing import Literal

from gazebias.analysis.bandit.fitting.fit import Fit
from gazebias.analysis.bandit.models import paper_model, verdict_model

Verdict = Literal["confirmation", "reverse", "undecided"]

MEANINGS: dict[Verdict, str] = {
    "confirmation": (
        "Confirmation bias: more was learned from outcomes that confirmed a choice than from "
        "outcomes that went against it, even allowing for a habit of repeating choices."
    ),
    "reverse": (
        "The reverse of confirmation bias: more was learned from outcomes that went against a "
        "choice than from outcomes that confirmed it, even allowing for a habit of repeating "
        "choices."
    ),
    "undecided": (
        "Undecided: allowing for a habit of repeating choices, these data show neither "
        "confirmation bias nor its reverse. That is no proof that there is none."
    ),
}


def verdict_of(fit: Fit) -> Verdict:
    """What the 95% interval of this fit's group interaction says. A poor fit says nothing.

    Only the answer of models.verdict_model is safe from perseveration.
    """
    low, high = fit.group.loc["interaction", ["low", "high"]]
    if not fit.is_reliable or low <= 0 <= high:
        return "undecided"
    return "confirmation" if low > 0 else "reverse"


def judge(fits: Mapping[str, Fit], has_gaze: bool) -> tuple[Verdict, list[str]]:
    """The verdict and its sentences, the first of which stands alone."""
    name = verdict_model(has_gaze)
    deciding, papers = fits.get(name), fits.get(paper_model(has_gaze))
    verdict: Verdict = "undecided"
    if deciding is None:
        sentences = [
            f"Undecided: the verdict needs model {name}, which tells confirmation bias from a "
            f"habit of repeating choices, and it was not fitted. Add {name} to --models."
        ]
    elif not deciding.is_reliable:
        sentences = [
            f"Undecided: the verdict needs model {name}, and its fit could not be trusted even "
            f"after re-tuning and further sampling ({', '.join(deciding.problems)})."
        ]
    else:
        verdict = verdict_of(deciding)
        sentences = [f"{MEANINGS[verdict]} In model {name}, {_interaction(deciding)}."]
    if papers is not None and papers.is_reliable:
        sentence = (
            f"In the paper's own model, {papers.model}, which does not allow for that habit, "
            f"{_interaction(papers)}."
        )
        if verdict_of(papers) == "confirmation" != verdict:
            sentence += " That alone is no evidence of bias, since the habit can produce it."
        sentences.append(sentence)
    return verdict, sentences


def _interaction(fit: Fit) -> str:
    mean, low, high = fit.group.loc["interaction", ["mean", "low", "high"]]
    return f"the choice-by-reward interaction is {mean:.2f} (95% interval {low:.2f} to {high:.2f})"

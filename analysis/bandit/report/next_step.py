"""What a lab can do after the bandit's verdict, with commands that work when pasted.

After "undecided" that is how many people would decide. After any verdict on a design without
choices that get no feedback, it is also the design `bias-or-habit`, which has them. "The paper" is
Tarantola et al. (2021). A report names no local path, so the commands use only names that they
create themselves.
"""

import math
from statistics import NormalDist

from gazebias.analysis.bandit.verdict.judgement import Judgement
from gazebias.analysis.estimate import Z_95, Estimate
from gazebias.sessions.commands import suggest

# A difference of learning rates that is worth finding. It is about half of the paper's.
MODEST_BIAS = 0.05
# A true bias this many SDs from 0 gives an interval clear of 0 in four studies of five.
SDS_FOR_POWER = Z_95 + NormalDist().inv_cdf(0.8)
# With fewer people the interval is mostly the prior's, and says nothing of a larger study.
FEWEST_TO_EXTRAPOLATE = 5
FOLLOW_UP = "follow-up"
START_FOLLOW_UP = suggest("init", FOLLOW_UP, "--design", "bias-or-habit")
ONLY_OVERALL = (
    "That is for the overall bias. A comparison needs a plan of its own, from power with --by."
)


def next_step_headlines(judgement: Judgement) -> list[str]:
    """Give the next step, or nothing after a finding on a design that parts bias from habit."""
    has_best_design = judgement.has_choices_without_feedback
    if judgement.verdict != "undecided":
        if has_best_design:
            return []
        return [
            "Next step: on this design only the model tells a bias from a habit. To confirm the "
            f"finding, add choices that get no feedback, which only a habit can use. "
            f"{START_FOLLOW_UP}"
        ]
    size = bias_to_look_for(judgement.bias) if judgement.fit.is_reliable else MODEST_BIAS
    more_people = f"What would decide: {_more_people(judgement, size)}"
    if judgement.contrasts:
        more_people += f" {ONLY_OVERALL}"
    power = "power", "bandit", "--effect", f"{size:g}"
    if has_best_design:
        command = suggest(*power, "--out", "bandit-power")
        return [f"{more_people} To simulate that, run this in the study's folder. {command}"]
    command = suggest(*power, "--study", FOLLOW_UP, "--out", f"{FOLLOW_UP}-power")
    return [
        f"{more_people} A design in which some choices get no feedback tells bias from habit with "
        f"fewer. These commands set it up and simulate how many it needs, if they learn like the "
        f"paper's participants. {START_FOLLOW_UP} {command}"
    ]


def bias_to_look_for(bias: Estimate) -> float:
    """Return MODEST_BIAS, or if the interval already excludes that, half of what it leaves open."""
    largest_open = max(bias.high, -bias.low)
    return MODEST_BIAS if largest_open > MODEST_BIAS else float(f"{largest_open / 2:.1g}")


def people_needed(bias: Estimate, people: int, true_bias: float) -> int:
    """Estimate how many such people would find this true bias in 80% of studies, to two digits.

    The interval's SD shrinks as 1 / sqrt(n), so n = people * (2.8 * SD / true bias)^2.
    """
    sd = (bias.high - bias.low) / (2 * Z_95)
    return math.ceil(float(f"{people * (SDS_FOR_POWER * sd / true_bias) ** 2:.2g}"))


def _more_people(judgement: Judgement, size: float) -> str:
    """Say how many people this same design would need, where its interval can tell."""
    people = len(judgement.fit.design.choices.people)
    if not judgement.fit.is_reliable or people < FEWEST_TO_EXTRAPOLATE or judgement.bias.sign != 0:
        return "more people, or more trials of each."
    bias = judgement.bias
    text = (
        f"going by this interval, about {people_needed(bias, people, size):,} people on this "
        f"design would find a bias of {size:g} four times in five"
    )
    if abs(bias.mean) > size:
        needed = people_needed(bias, people, bias.mean)
        text += f", and about {needed:,} would find one of the size estimated here"
    return f"{text}."

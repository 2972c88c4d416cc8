"""The bandit's part of the code book (engine/marker_codes.py), with the numbers from 10 to 89.

A feedback display's code says which side was chosen, and what each symbol's box shows:

    code = base + 3 * chosen + unchosen

where a box counts 0 if its outcome is hidden, 1 if it shows the worse and 2 if the better. The base
is 50 after a choice of left and 60 after right. If the display changes within the feedback period,
as when gaze uncovers an outcome, the bases are 70 and 80.
"""

from itertools import product
from typing import NamedTuple

from gazebias.experiments.bandit.scenes import SIDES
from gazebias.experiments.engine.marker_codes import CONFIDENCE_BY_LEVEL, RATING, TaskMarkers
from gazebias.experiments.engine.steps import Fact, Facts
from gazebias.sessions.storage.records import MarkerCode
from gazebias.stimuli.scene import Phase

OFFER_BY_FORCED_SIDE: dict[Fact, MarkerCode] = {
    None: MarkerCode(10, "offer/free", "The symbols appeared, for a free choice"),
    "left": MarkerCode(11, "offer/forced_left", "The symbols appeared, and left must be taken"),
    "right": MarkerCode(12, "offer/forced_right", "The symbols appeared, and right must be taken"),
}
CHOICE_BY_SIDE: dict[Fact, MarkerCode] = {
    "left": MarkerCode(20, "choice/left", "The left symbol was chosen"),
    "right": MarkerCode(21, "choice/right", "The right symbol was chosen"),
}
CODE_BY_PHASE = {
    Phase.HINT: MarkerCode(22, "too_slow", "The deadline passed, and the screen says so"),
    Phase.HOLD: MarkerCode(23, "hold", "The circle to look at appeared"),
    Phase.RATING: RATING,
}
FEEDBACK_BASES = {
    (Phase.OUTCOMES, "left"): 50,
    (Phase.OUTCOMES, "right"): 60,
    (Phase.REVEAL, "left"): 70,
    (Phase.REVEAL, "right"): 80,
}
# What a box shows, by its reward as the facts give it, in the order in which the codes count.
BOX_WORDS = {None: "hidden", 0: "worse", 1: "better"}


class _Feedback(NamedTuple):
    """What a feedback display shows. A reward is None while it is hidden."""

    phase: Phase
    choice: Fact
    left_reward: Fact
    right_reward: Fact


def _feedback_codes() -> dict[_Feedback, MarkerCode]:
    codes = {}
    for (phase, choice), base in FEEDBACK_BASES.items():
        change = "began" if phase == Phase.OUTCOMES else "changed"
        for step, (chosen, unchosen) in enumerate(product(BOX_WORDS, repeat=2)):
            left, right = (chosen, unchosen) if choice == SIDES[0] else (unchosen, chosen)
            codes[_Feedback(phase, choice, left, right)] = MarkerCode(
                base + step,
                f"{phase}/chose_{choice}/chosen_{BOX_WORDS[chosen]}/unchosen_{BOX_WORDS[unchosen]}",
                f"Feedback {change} after a choice of {choice}. Left outcome: {BOX_WORDS[left]}. "
                f"Right outcome: {BOX_WORDS[right]}",
            )
    return codes


CODE_BY_FEEDBACK = _feedback_codes()


def _of_flip(phase: Phase, facts: Facts) -> MarkerCode | None:
    if phase == Phase.CHOICE:
        return OFFER_BY_FORCED_SIDE[facts["forced"]]
    if phase in (Phase.OUTCOMES, Phase.REVEAL):
        shown = _Feedback(phase, facts["choice"], facts["left_reward"], facts["right_reward"])
        return CODE_BY_FEEDBACK[shown]
    return CODE_BY_PHASE.get(phase)


def _of_response(facts: Facts) -> MarkerCode:
    if "confidence" in facts:
        return CONFIDENCE_BY_LEVEL[facts["confidence"]]
    return CHOICE_BY_SIDE[facts["choice"]]


BANDIT_MARKERS = TaskMarkers(
    codes=(
        *OFFER_BY_FORCED_SIDE.values(),
        *CHOICE_BY_SIDE.values(),
        *CODE_BY_PHASE.values(),
        *CONFIDENCE_BY_LEVEL.values(),
        *CODE_BY_FEEDBACK.values(),
    ),
    of_flip=_of_flip,
    of_response=_of_response,
)

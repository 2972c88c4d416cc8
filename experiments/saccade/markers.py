"""The saccade task's part of the code book (engine/marker_codes.py), with the numbers from 90.

A confidence rating has the same codes as in the bandit.
"""

from gazebias.experiments.engine.marker_codes import CONFIDENCE_BY_LEVEL, RATING, TaskMarkers
from gazebias.experiments.engine.steps import Fact, Facts
from gazebias.experiments.saccade.eye_steps import Reason
from gazebias.sessions.saccade.columns import MAX_SACCADES
from gazebias.sessions.storage.records import MarkerCode
from gazebias.stimuli.scene import Phase

CODE_BY_PHASE = {
    Phase.FIXATION: MarkerCode(90, "cross", "The fixation cross appeared"),
    Phase.ANSWER: MarkerCode(91, "question", "The question mark appeared"),
    Phase.FEEDBACK: MarkerCode(92, "feedback", "The word for right or wrong appeared"),
    Phase.RATING: RATING,
}
CODE_BY_PRIOR: dict[Fact, MarkerCode] = {
    -1: MarkerCode(93, "prior/anticlockwise", "A cue named anticlockwise as the category"),
    1: MarkerCode(94, "prior/clockwise", "A cue named clockwise as the category"),
    None: MarkerCode(99, "prior/none", "Words appeared before the trial, but named no category"),
}
# By the tilt that was answered (+1 is clockwise), and by whether that was correct.
CODE_BY_ANSWER: dict[tuple[Fact, Fact], MarkerCode] = {
    (-1, 0): MarkerCode(95, "answer/anticlockwise/wrong", "Anticlockwise was answered, wrongly"),
    (-1, 1): MarkerCode(96, "answer/anticlockwise/correct", "Anticlockwise was answered, rightly"),
    (1, 0): MarkerCode(97, "answer/clockwise/wrong", "Clockwise was answered, wrongly"),
    (1, 1): MarkerCode(98, "answer/clockwise/correct", "Clockwise was answered, rightly"),
}
# The tests of vision show one patch, and count no fixations.
PATCHES_BY_FIXATION: dict[Fact, MarkerCode] = {
    None: MarkerCode(100, "patches/single", "The one patch of a test of vision appeared"),
    **{
        number: MarkerCode(
            100 + number, f"patches/{number}", f"Fixation {number}'s patches appeared"
        )
        for number in range(1, MAX_SACCADES + 2)
    },
}
CUE_BY_FIXATION: dict[Fact, MarkerCode] = {
    number: MarkerCode(110 + number, f"cue/{number}", f"The patch went, to cue saccade {number}")
    for number in range(1, MAX_SACCADES + 1)
}
# A new reason goes at the end of `Reason`, so that the others keep their numbers.
ABORT_BY_REASON: dict[Fact, MarkerCode] = {
    reason.value: MarkerCode(code, f"aborted/{reason}", f"The hint for {reason} appeared")
    for code, reason in enumerate(Reason, start=120)
}


def _of_flip(phase: Phase, facts: Facts) -> MarkerCode | None:
    match phase:
        case Phase.PRIOR:
            return CODE_BY_PRIOR[facts["prior"]]
        case Phase.PATCHES:
            return PATCHES_BY_FIXATION[facts.get("fixation")]
        case Phase.CUE:
            return CUE_BY_FIXATION[facts["fixation"]]
        case Phase.HINT:
            return ABORT_BY_REASON[facts["abort_reason"]]
    return CODE_BY_PHASE.get(phase)


def _of_response(facts: Facts) -> MarkerCode:
    if "confidence" in facts:
        return CONFIDENCE_BY_LEVEL[facts["confidence"]]
    return CODE_BY_ANSWER[facts["choice"], facts["correct"]]


SACCADE_MARKERS = TaskMarkers(
    codes=(
        *CODE_BY_PHASE.values(),
        *CODE_BY_PRIOR.values(),
        *CODE_BY_ANSWER.values(),
        *CONFIDENCE_BY_LEVEL.values(),
        *PATCHES_BY_FIXATION.values(),
        *CUE_BY_FIXATION.values(),
        *ABORT_BY_REASON.values(),
    ),
    of_flip=_of_flip,
    of_response=_of_response,
)

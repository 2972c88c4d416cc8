"""The code book: which number is sent to the amplifier for which event.

The codes below 10 are those of any task. Each task adds its own in `markers.py` of its folder.
Labs write these numbers into their analysis scripts, so a released code never changes its meaning.
All are below 128, as some amplifiers read only seven lines. The parts of a name are separated by
slashes, by which MNE selects epochs, as in epochs["chosen_better"].
"""

from collections.abc import Callable
from typing import NamedTuple

from gazebias.experiments.engine.steps import Fact, Facts
from gazebias.sessions.settings.base import MAX_CONFIDENCE_LEVELS
from gazebias.sessions.storage.records import MarkerCode
from gazebias.stimuli.scene import Phase

TRIAL_START = MarkerCode(1, "trial_start", "The first display of a trial")
PRACTICE_START = MarkerCode(2, "practice_start", "The same, in a practice or a test of vision")
TRIAL_END = MarkerCode(3, "trial_end", "A trial of any kind has been played and saved")
INTERRUPTED = MarkerCode(4, "interrupted", "A pause cut the trial short")
BLANK = MarkerCode(5, "blank", "The screen was cleared")
GAZE_DOT = MarkerCode(6, "gaze_dot", "A dot of a gaze check appeared")
PAGE = MarkerCode(7, "page", "A page of text appeared, as in the instructions or a break")
PAUSE = MarkerCode(8, "pause", "The operator's pause screen appeared")
OTHER = MarkerCode(9, "other", "A change of the display that has no code of its own")
SHARED_CODES = (
    *(TRIAL_START, PRACTICE_START, TRIAL_END, INTERRUPTED),
    *(BLANK, GAZE_DOT, PAGE, PAUSE, OTHER),
)
SHARED_CODE_OF_PHASE = {
    Phase.BLANK: BLANK,
    Phase.TARGET: GAZE_DOT,
    Phase.PAGE: PAGE,
    Phase.QUESTION: PAGE,
    Phase.CORRECTION: PAGE,
    Phase.SCANNER: PAGE,
    Phase.MENU: PAUSE,
}

# Both tasks list these among their own, since either can ask for a confidence rating.
RATING = MarkerCode(24, "rating", "The confidence scale appeared, or its mark moved")
CONFIDENCE_BY_LEVEL: dict[Fact, MarkerCode] = {
    level: MarkerCode(30 + level, f"confidence/{level}", f"Confidence was rated {level}")
    for level in range(1, MAX_CONFIDENCE_LEVELS + 1)
}


class TaskMarkers(NamedTuple):
    """One task's part of the code book. `Facts` are what its trials say of a flip or a response."""

    codes: tuple[MarkerCode, ...]
    # Gives None for a phase that is not the task's own.
    of_flip: Callable[[Phase, Facts], MarkerCode | None]
    of_response: Callable[[Facts], MarkerCode]

    @property
    def code_book(self) -> tuple[MarkerCode, ...]:
        """Every code that a session of this task can send, in the order of their numbers."""
        return tuple(sorted((*SHARED_CODES, *self.codes)))

    def code_of_flip(self, phase: Phase, facts: Facts) -> MarkerCode:
        return self.of_flip(phase, facts) or SHARED_CODE_OF_PHASE.get(phase, OTHER)

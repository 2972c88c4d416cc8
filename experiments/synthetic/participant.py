"""What a synthetic participant does in any task: turn pages, answer questions and follow dots.

A synthetic participant stands in for a person in simulations and tests. It is shown each scene as
it appears, and answers by planning eye movements and key presses for later times. devices.py hands
those to the runner as a tracker and a keyboard would. Each task adds its own trials in a subclass.
"""

from collections import deque
from typing import Any

import numpy as np

from gazebias.experiments.engine.menu import GO_ON_KEY
from gazebias.experiments.synthetic.eye import SyntheticEye
from gazebias.experiments.synthetic.pupil import SyntheticPupil
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import KeyPress, SegmentStart
from gazebias.stimuli.geometry import Point, Screen
from gazebias.stimuli.scene import Box, Phase, Scene

READING_MS = 900
RATING_MS = 250
LATENCY_MS = 170
AIM_SD_DEG = 0.12


def scale_of(scene: Scene) -> list[Box]:
    """Return the squares of a confidence scale, from its lowest step up."""
    return [item.stimulus for item in scene.items if isinstance(item.stimulus, Box)]


class SyntheticParticipant:
    """Subclasses play a task by extending `react`."""

    # The true parameters, which a session keeps so that a recovery can be checked.
    traits: dict[str, Any]

    def __init__(self, session: Session) -> None:
        info = session.info
        self.study = info.study
        self.screen = Screen.of(info.rig.screen)
        # The person is the same at every visit; their luck differs in every segment.
        self.traits_rng = random_stream(info.study.seed, "synthetic", info.task, info.participant)
        self.rng = random_stream(info.seed, "synthetic", len(session.all(SegmentStart)))
        self.eye = SyntheticEye(self.screen, info.study.synthetic.gaze_noise_deg, self.rng)
        pupil_rng = random_stream(info.seed, "pupil", len(session.all(SegmentStart)))
        self.pupil = SyntheticPupil(info, self.eye, pupil_rng)
        # The presses that are planned and have not happened yet, in order of time.
        self.presses: deque[KeyPress] = deque()
        # It answers each comprehension question with the left key, until that is corrected.
        self._question: Scene | None = None
        self._answers: dict[Scene | None, str] = {}

    def see(self, scene: Scene, at_ms: float) -> None:
        """Take in a scene that appeared at `at_ms`. It ends whatever was planned for the last."""
        self.presses.clear()
        self.eye.drop_plans(at_ms)
        self.react(scene, at_ms)

    def react(self, scene: Scene, at_ms: float) -> None:
        """Plan the looks and the key presses that this scene calls for."""
        keys = self.study.keys
        match scene.phase:
            case Phase.QUESTION:
                self._question = scene
                self.press(self._answers.setdefault(scene, keys.left), at_ms + READING_MS)
            case Phase.CORRECTION:
                self._answers[self._question] = keys.right
                self.press(keys.go_on, at_ms + READING_MS)
            case Phase.PAGE:
                self.press(keys.go_on, at_ms + READING_MS)
            case Phase.MENU:
                self.press(GO_ON_KEY, at_ms + READING_MS)
            case Phase.TARGET | Phase.FIXATION:
                self.look_at(scene.items[0].centre, at_ms + self.around(LATENCY_MS))

    def rate(self, scene: Scene, rating: int, at_ms: float) -> None:
        """Move the scale's mark one step toward a rating, from 1, or accept it if it is there."""
        # The mark is the square with the thickest line.
        marked = 1 + int(np.argmax([square.line_px for square in scale_of(scene)]))
        keys = self.study.keys
        if rating > marked:
            key = keys.right
        elif rating < marked:
            key = keys.left
        else:
            key = keys.go_on
        self.press(key, at_ms + self.around(RATING_MS))

    def press(self, key: str, at_ms: float) -> None:
        self.presses.append(KeyPress(key, at_ms))

    def look_at(self, point: Point, start_ms: float) -> float:
        """Aim a saccade, not quite exactly, and return when it will land."""
        miss_px = self.rng.normal(0, AIM_SD_DEG * self.screen.px_per_deg, 2)
        return self.eye.look_at(point.moved(*miss_px), start_ms)

    def around(self, typical_ms: float, spread: float = 0.1) -> float:
        """Draw a duration that varies as reaction times do.

        It is log-normal with the median `typical_ms`. Its log has the SD `spread`, and is clipped
        at two and a half of those.
        """
        return float(typical_ms * np.exp(spread * np.clip(self.rng.standard_normal(), -2.5, 2.5)))

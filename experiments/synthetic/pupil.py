"""A simulated pupil as a tracker would report it, for synthetic participants.

The true diameter is a resting one times 1 plus the sum of a slow wander, a light reflex to each
change of the display, and the responses that a task's player asks for. The reported area is its
square, with the three faults of a real measurement:

- Position. The camera sees the area times the cosine between gaze and itself (Hayes and Petrov,
  2016).
- Blinks. The lid covers part of the pupil just before the eye is lost, and just after.
- Noise in every sample.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gazebias.experiments.synthetic.eye import PUPIL_AREA, SyntheticEye
from gazebias.sessions.luminance import relative_luminance
from gazebias.sessions.storage.records import SessionInfo
from gazebias.stimuli.scene import Box, Disc, Scene, Symbol

Floats = NDArray[np.float64]

# Whatever an event does to the pupil has settled this long after it. Time is in whole ms.
SETTLED_MS = 4000
AFTER_EVENT_MS = np.arange(SETTLED_MS, dtype=float)
# Hoeks and Levelt's (1993) response, scaled to peak at 1.
RESPONSE_SHAPE, RESPONSE_PEAK_MS = 10.1, 930
RESPONSE = (
    AFTER_EVENT_MS / RESPONSE_PEAK_MS * np.exp(1 - AFTER_EVENT_MS / RESPONSE_PEAK_MS)
) ** RESPONSE_SHAPE
# After its latency, the light reflex goes exponentially from 0 to 1.
REFLEX_LATENCY_MS, REFLEX_TIME_CONSTANT_MS = 250, 350
REFLEX = 1 - np.exp(-(AFTER_EVENT_MS - REFLEX_LATENCY_MS).clip(0) / REFLEX_TIME_CONSTANT_MS)
# The reflex answers to the mean luminance of a field of this size, which holds all stimuli.
FIELD_SQUARE_DEG = 150
# About this much of a symbol's or a disc's square is black.
INKED_SHARE = 0.35
# The wander runs straight between random points. Each part is (time between them in ms, SD).
WANDER_PARTS = ((900, 0.012), (9000, 0.04))
NOISE_SD = 0.001
# Wander and noise repeat after this long, which makes them a function of time alone.
REPEAT_MS = 180_000
LID_CLOSING_MS, LID_OPENING_MS = 30, 70
# The share of the area that the lid covers when the tracker loses the eye, or finds it again.
LID_COVER = 0.6
# A tracker may still ask for samples from this long before the latest event.
REMEMBERED_MS = 1000


class SyntheticPupil:
    """Events must come in order of time."""

    def __init__(self, info: SessionInfo, eye: SyntheticEye, rng: np.random.Generator) -> None:
        self._settings, self._screen, self._eye = info.study.synthetic.pupil, info.rig.screen, eye
        self._background = info.study.saccade.patch.mean_level / 255
        self._luminance = self._background
        # The sum of all events' effects at each ms from its start on. The last value then holds.
        self._course = np.zeros(1)
        self._course_start_ms = 0

        self._wander = rng.normal(0, NOISE_SD, REPEAT_MS)
        for step_ms, sd in WANDER_PARTS:
            points = rng.normal(0, sd, REPEAT_MS // step_ms)
            knots_ms = np.arange(0, REPEAT_MS + 1, step_ms)
            self._wander += np.interp(np.arange(REPEAT_MS), knots_ms, np.append(points, points[0]))

    def see(self, scene: Scene, at_ms: float) -> None:
        """Start the light reflex to a scene that appeared at `at_ms`."""
        luminance = self._mean_luminance(scene)
        if luminance != self._luminance:
            doublings = math.log2(luminance / self._luminance)
            self._add(-doublings * self._settings.light_reflex_percent / 100 * REFLEX, at_ms)
            self._luminance = luminance

    def respond(self, peak_percent: float, at_ms: float) -> None:
        """Start a dilation, or a constriction if its peak is below 0."""
        self._add(peak_percent / 100 * RESPONSE, at_ms)

    def area(self, times_ms: Floats, gaze_px: NDArray[np.complex128]) -> Floats:
        """Return what a tracker would report at these times. It is NaN wherever gaze is."""
        whole_ms = times_ms.astype(np.int64)
        diameter = 1 + self._course_at(whole_ms) + self._wander[whole_ms % REPEAT_MS]
        area = PUPIL_AREA * diameter**2 * self._foreshortening(gaze_px)
        for start_ms, end_ms in self._eye.blinks:
            closing = 1 + (times_ms - start_ms) / LID_CLOSING_MS
            opening = 1 - (times_ms - end_ms) / LID_OPENING_MS
            area *= 1 - LID_COVER * np.minimum(closing, opening).clip(0, 1) ** 2
        return area

    def _course_at(self, times_ms: NDArray[np.int64]) -> Floats:
        return self._course.take(times_ms - self._course_start_ms, mode="clip")

    def _add(self, effect: Floats, at_ms: float) -> None:
        start_ms = round(at_ms) - REMEMBERED_MS
        self._course = self._course_at(start_ms + np.arange(REMEMBERED_MS + SETTLED_MS))
        self._course_start_ms = start_ms
        self._course[REMEMBERED_MS:] += effect

    def _foreshortening(self, gaze_px: NDArray[np.complex128]) -> Floats:
        """Return the cosine between gaze and camera, relative to that at the screen's centre."""
        screen = self._screen
        from_centre_px = gaze_px - complex(screen.width_px, screen.height_px) / 2
        # Gaze is the vector (slope.real, slope.imag, 1), pointing right, down and ahead.
        slope = from_centre_px * (screen.width_cm / screen.width_px / screen.distance_cm)
        right_cm, below_cm, ahead_cm = self._settings.camera_cm
        along_camera = 1 + (slope.real * right_cm + slope.imag * below_cm) / ahead_cm
        return along_camera / np.hypot(1, np.abs(slope))

    def _mean_luminance(self, scene: Scene) -> float:
        """Return the mean over the field. A patch is as bright as the background, and text thin."""
        field_px = FIELD_SQUARE_DEG * self._screen.px_per_deg**2
        luminance = self._background
        for stimulus, _ in scene.items:
            width_px, height_px = stimulus.width_px, stimulus.height_px
            if isinstance(stimulus, Box):
                lines_px = 2 * stimulus.line_px
                hole_px = max(0, width_px - lines_px) * max(0, height_px - lines_px)
                of_frame = relative_luminance(stimulus.colour, self._screen.gamma)
                luminance += (
                    (of_frame - self._background) * (width_px * height_px - hole_px) / field_px
                )
            elif isinstance(stimulus, Symbol | Disc):
                luminance -= self._background * INKED_SHARE * width_px * height_px / field_px
        # Stimuli can be larger than the field, and a black display still gives some light.
        return max(luminance, self._background / 4)

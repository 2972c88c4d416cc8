"""The two things that every trial is made from: a `Script` and a `Context`.

An *episode* is one stretch of recording, such as a trial or a gaze check. Its script holds what is
particular to it, and is stored in the journal as its plan. The context holds what the whole session
shares: the settings, the screen and the display's timing. From these two and the stored gaze and
keys, a replay can play the episode again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from gazebias.analysis.measures import RecordedTrial, Values
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.experiments.engine.gaze_steps import GazeWindow
from gazebias.experiments.engine.steps import Inputs, Steps
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.record_base import Stored
from gazebias.sessions.storage.records import Episode, SessionInfo
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Rectangle, Screen
from gazebias.stimuli.scene import Placed, Ring, Text

# Text is laid out in shares of the screen, so that it suits any resolution.
LETTER_HEIGHT_SHARE = 0.032
LINE_WIDTH_SHARE = 0.7


@dataclass(frozen=True)
class Context:
    """What every episode of a session knows, as it is in one condition."""

    info: SessionInfo
    frame_ms: float  # from one refresh of the screen to the next
    has_sound: bool
    condition: str | None = None  # None for the study's settings with nothing overridden

    @cached_property
    def study(self) -> Study:
        """The study's settings, with those that the condition overrides."""
        return self.info.study.under(self.info.task, self.condition)

    def under(self, condition: str | None) -> Self:
        """Return the same context in another condition."""
        return replace(self, condition=condition)

    @cached_property
    def screen(self) -> Screen:
        return Screen.of(self.info.rig.screen)

    def measures_of(self, episode: Episode, samples: Samples) -> Values:
        """Derive the measures of a trial that has just ended. Other episodes have none."""
        if episode.kind != self.info.task or episode.result is None:
            return {}
        trial = RecordedTrial(self.info, episode, self.frame_ms, lambda: samples)
        return ANALYSED_TASKS[self.info.task].measures.derive(trial)

    def text(
        self,
        words: str,
        across: float = 0.5,
        down: float = 0.5,
        *,
        width: float = LINE_WIDTH_SHARE,
        size: float = 1.0,
        for_operator: bool = False,
    ) -> Placed:
        """Place centred text on the screen.

        `across`, `down` and `width` are shares of the screen, from its top left corner. `size` is
        relative to the usual height of letters. Text for the operator is in English.
        """
        width_px, height_px = self.screen.place(width, size * LETTER_HEIGHT_SHARE)
        stimulus = Text(round(width_px), round(height_px), words, for_operator)
        return Placed(stimulus, self.screen.place(across, down))

    def outlines(self, *windows: GazeWindow) -> tuple[Placed, ...]:
        """Make rings that show where gaze must be, in a mouse run that asks for them."""
        if self.info.tracker != "mouse" or not self.study.mouse.show_gaze_windows:
            return ()
        rings = []
        for window in windows:
            diameter_px = round(2 * window.radius_px)
            rings.append(Placed(Ring(diameter_px, diameter_px), window.centre))
        return tuple(rings)


def square_around(window: GazeWindow) -> Rectangle:
    """Return the smallest square that holds a gaze window."""
    side_px = round(2 * window.radius_px)
    return Rectangle.around(window.centre, side_px, side_px)


class Script(Stored):
    """All that one episode needs. It is stored as the episode's plan, and replayed from that."""

    # The name under which the journal stores episodes of this class.
    kind: ClassVar[str]
    # Whether it must wait for the window to have the focus, as a late frame would spoil its timing.
    needs_focus: ClassVar[bool] = False
    # Whether the operator may let it go on without the fixation that it waits for.
    may_waive_fixation: ClassVar[bool] = False

    # Each method is given the context as it is in this condition.
    condition: str | None = None

    def steps(self, context: Context, inputs: Inputs, /) -> Steps[dict[str, Any]]:
        """Return the steps that play this episode, and whose result is stored with it."""
        raise NotImplementedError

    def title(self) -> str:
        """Name the episode for the operator, by its kind and any block and trial numbers."""
        numbers = self.model_dump(include={"block", "trial"})
        places = (f"{name} {numbers[name]}" for name in ("block", "trial") if name in numbers)
        return ", ".join((self.kind.replace("_", " ").capitalize(), *places))

    def gaze_areas(self, _context: Context, /) -> Sequence[Rectangle]:
        """List the places where gaze may have to go, for the operator to see."""
        return ()

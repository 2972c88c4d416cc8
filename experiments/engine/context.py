"""What every trial of a session knows, and what a kind of episode must provide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from gazebias.analysis.measures import RecordedTrial, Values
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.experiments.engine.gaze_steps import GazeWindow
from gazebias.experiments.engine.steps import Inputs, Steps
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Episode, SessionInfo, Stored
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Rectangle, Screen
from gazebias.stimuli.scene import Placed, Ring, Text

# Text is laid out in shares of the screen, so that it suits any resolution.
LETTER_HEIGHT_SHARE = 0.032
LINE_WIDTH_SHARE = 0.7


@dataclass(frozen=True)
class Context:
    info: SessionInfo
    frame_ms: float
    has_sound: bool
    condition: str | None = None

    @cached_property
    def study(self) -> Study:
        """With the task's settings as they are in the condition."""
        return self.info.study.under(self.info.task, self.condition)

    def under(self, condition: str | None) -> Self:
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
        width_px, height_px = self.screen.place(width, size * LETTER_HEIGHT_SHARE)
        stimulus = Text(round(width_px), round(height_px), words, for_operator)
        return Placed(stimulus, self.screen.place(across, down))

    def outlines(self, *windows: GazeWindow) -> tuple[Placed, ...]:
        """Rings that show where gaze must be, in a mouse run that asks for them."""
        if self.info.tracker != "mouse" or not self.study.mouse.show_gaze_windows:
            return ()
        sizes_px = [round(2 * window.radius_px) for window in windows]
        return tuple(
            Placed(Ring(size_px, size_px), window.centre)
            for size_px, window in zip(sizes_px, windows, strict=True)
        )


def square_around(window: GazeWindow) -> Rectangle:
    return Rectangle.around(window.centre, *[round(2 * window.radius_px)] * 2)


class Script(Stored):
    """All that one episode needs. It is stored as the episode's plan, and replayed from that."""

    kind: ClassVar[str]
    # For episodes whose timing a late frame would spoil.
    needs_focus: ClassVar[bool] = False
    # Whether the operator may let it go on without the fixation that it waits for.
    may_waive_fixation: ClassVar[bool] = False

    # Each method is given the context as it is in this condition.
    condition: str | None = None

    def steps(self, context: Context, inputs: Inputs, /) -> Steps[dict[str, Any]]:
        raise NotImplementedError

    def title(self) -> str:
        """For the tracker's own screen."""
        numbers = self.model_dump(include={"block", "trial"})
        places = (f"{name} {numbers[name]}" for name in ("block", "trial") if name in numbers)
        return ", ".join((self.kind.replace("_", " ").capitalize(), *places))

    def gaze_areas(self, _context: Context, /) -> Sequence[Rectangle]:
        """Where gaze may have to go, for the tracker's own screen."""
        return ()

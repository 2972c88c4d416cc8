"""Choose and open the display and the tracker that a session runs on.

Real sessions, dry runs and simulations play the same trials, and differ only in these two. A visit
(run.py) first opens the display, then creates the session, and then attaches the tracker.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.listeners import Listener
from gazebias.experiments.engine.operator_console import Tell
from gazebias.experiments.engine.rehearsal import RehearsalTracker
from gazebias.experiments.synthetic.devices import SyntheticTracker, WatchedDisplay
from gazebias.experiments.synthetic.participant import SyntheticParticipant
from gazebias.experiments.tasks import TASKS
from gazebias.experiments.visit.planning import VisitPlan
from gazebias.hardware.display import Display
from gazebias.hardware.markers.patch import PatchedDisplay
from gazebias.hardware.mouse import MouseTracker
from gazebias.hardware.open_window import open_window
from gazebias.hardware.speaker import Speaker
from gazebias.hardware.tracker import Tracker, wall_clock_ms
from gazebias.hardware.trackers import real_tracker, require_visible
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.storage.layout import symbol_path
from gazebias.stimuli.painter import Painter

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Model
    from gazebias.hardware.window import Window


@dataclass
class Equipment:
    """The devices of one visit. Tests subclass it to put fakes in their place."""

    plan: VisitPlan
    headless: bool
    tell: Tell
    # A user's own learning models, for synthetic participants to follow.
    models: "Sequence[Model]" = ()
    # Whatever is to hear the session besides the tracker. It is read after `attach_tracker`.
    listeners: list[Listener] = field(default_factory=list)
    # False for a simulated cohort, whose people play side by side and cannot share a port.
    sends_markers: bool = True

    def open_display(self) -> Display:
        """Open the window, or the virtual display. Refuse a screen that is unfit for real data.

        This comes before the session is created, so that a refusal uses up no participant's ID.
        """
        plan = self.plan
        require_visible(plan.tracker, self.headless)
        if self.headless:
            return VirtualDisplay(plan.rig.screen.refresh_hz)
        if not plan.is_dry_run:
            # It raises for what it lacks, before a window covers the message.
            real_tracker(plan.tracker, plan.rig, wall_clock_ms, None).probe()
        names = TASKS[plan.task].image_files(plan.study)
        symbol_files = {name: symbol_path(plan.folder, name) for name in names}
        window = open_window(
            plan.rig.screen,
            Painter(plan.rig.screen.gamma, plan.study.saccade.patch, symbol_files),
            plan.study.instructions,
            speaker=self._speaker(),
            shows_cursor=plan.tracker == "mouse",
        )
        if not plan.is_dry_run and (problems := window.size_problems() + window.refresh_problems()):
            window.close()
            raise GazebiasError("\n".join(problems))
        if window.scale != 1:
            self.tell(f"This dry run is scaled to {window.scale:.0%} to fit this screen.")
        if plan.rig.markers.photodiode != "none":
            return cast(Display, PatchedDisplay(window, plan.rig))
        return window

    def attach_tracker(self, display: Display, session: Session) -> tuple[Display, Tracker]:
        """Return the display to play on, and the tracker.

        For a synthetic participant the display is wrapped, so that they see it and press its keys.
        """
        if self.plan.tracker == "synthetic":
            player = synthetic_participant(session, self.models)
            tracker = SyntheticTracker(player.eye, display.now_ms, player.traits, player.pupil)
            return WatchedDisplay(display, player), tracker
        window = cast("Window", display)
        if self.plan.tracker == "mouse" and self.plan.study.mouse.rehearsal:
            context = Context(session.info, window.frame_ms, window.has_sound)
            return window, RehearsalTracker(context, window, window.pointer)
        if self.plan.tracker == "mouse":
            return window, MouseTracker(window.now_ms, window.pointer)
        return window, real_tracker(self.plan.tracker, self.plan.rig, window.now_ms, window)

    def _speaker(self) -> Speaker | None:
        """Open the loudspeaker if the task needs one. Only a dry run may go on without."""
        if not (TASKS[self.plan.task].tones(self.plan.study) and self.plan.rig.room.sound):
            return None
        try:
            return Speaker()
        except GazebiasError:
            if not self.plan.is_dry_run:
                raise
            self.tell("No sound output works, so this dry run gives feedback as a word.")
            return None


def synthetic_participant(session: Session, models: "Sequence[Model]" = ()) -> SyntheticParticipant:
    return TASKS[session.info.task].player(session, models)

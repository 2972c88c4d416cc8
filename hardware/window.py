"""The participant's screen, keyboard and loudspeaker, as a full-screen PsychoPy window.

`Window` is the real `Display`, and display.py says what each of its methods must do. Every
stimulus, text included, becomes a texture in `prepare`, so that `show` has only to place textures
and *flip*, which puts the drawn picture on the screen at the next refresh.

Importing this module needs a display, so windows are opened through `open_window`.
"""

import sys
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager

import numpy as np
import pyglet
from PIL import ImageOps
from psychopy import core, logging, visual

from gazebias.hardware.display import DRAWING_MS, screens_in_words
from gazebias.hardware.keyboard import Keyboard
from gazebias.hardware.pointer import Pointer
from gazebias.hardware.priority import raised_priority
from gazebias.hardware.speaker import Speaker
from gazebias.hardware.window_state import WindowState
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.instructions import Instructions
from gazebias.sessions.settings.rig import ScreenSettings
from gazebias.sessions.storage.records import KeyPress
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.painter import Painter
from gazebias.stimuli.scene import BLANK, Patch, Placed, Scene, Stimulus, Text
from gazebias.stimuli.tones import Tone
from gazebias.stimuli.typesetting import Typesetter

MARGIN_PX = 2
# The share by which the measured refresh rate may differ from rig.yaml's.
REFRESH_TOLERANCE = 0.02
# The refresh is timed over this many flips, after the first ones, which are slow.
TIMED_FLIPS = 40
WARM_UP_FLIPS = 10
# Without vertical sync, flips come unevenly, or faster than any monitor refreshes.
MAX_FLIP_SPREAD = 0.1
FASTEST_REFRESH_HZ = 500
DISPLAY_SETTINGS = {
    "win32": "Settings > System > Display",
    "darwin": "System Settings > Displays",
}.get(sys.platform, "the desktop's display settings")


class Window:
    """A display on a real screen.

    Scenes are in the pixels of rig.yaml's screen. If the real one differs, which only a dry run
    allows, they are drawn `scale` times as large.
    """

    def __init__(
        self,
        screen: ScreenSettings,
        painter: Painter,
        instructions: Instructions,
        *,
        speaker: Speaker | None = None,
        shows_cursor: bool = False,
    ) -> None:
        self._screen, self._painter = screen, painter
        self._typesetter = Typesetter(instructions)
        self._speaker = speaker
        self.has_sound = speaker is not None
        self.screen_sizes_px = [
            (monitor.width, monitor.height) for monitor in pyglet.canvas.get_display().get_screens()
        ]
        self.psychopy_window = _open(
            screen.number, self.screen_sizes_px, painter.background_level, shows_cursor
        )
        self.size_px = tuple(int(size) for size in self.psychopy_window.clientSize)
        width_px, height_px = self.size_px
        self.scale = min(width_px / screen.width_px, height_px / screen.height_px)
        self._keyboard = Keyboard()
        self._pointer = Pointer(self.now_ms)
        self.psychopy_window.winHandle.push_handlers(self._pointer)
        self._state = WindowState(self.psychopy_window.winHandle)
        self._drawables: dict[Stimulus, visual.ImageStim] = {}
        self._spare_images: list[visual.ImageStim] = []

        intervals_ms = self._flip_intervals_ms(WARM_UP_FLIPS + TIMED_FLIPS)[WARM_UP_FLIPS:]
        low_ms, middle_ms, high_ms = np.percentile(intervals_ms, [25, 50, 75])
        self.measured_frame_ms = float(middle_ms)
        is_regular = high_ms - low_ms < MAX_FLIP_SPREAD * middle_ms
        # Whether a flip waits for the screen's refresh, as it does with vertical sync.
        self.is_synced = bool(is_regular and 1000 / middle_ms < FASTEST_REFRESH_HZ)
        self.frame_ms = self.measured_frame_ms if self.is_synced else 1000 / screen.refresh_hz
        self.lead_ms = DRAWING_MS + (self.frame_ms / 2 if self.is_synced else 0)

    @property
    def has_focus(self) -> bool:
        return self._state.has_focus

    @property
    def is_visible(self) -> bool:
        return self._state.is_visible

    @property
    def is_closed(self) -> bool:
        return self._state.is_closed

    def take_focus(self) -> None:
        self._state.take_focus()

    def raised_priority(self) -> AbstractContextManager[None]:
        return raised_priority()

    def now_ms(self) -> float:
        return float(core.getTime()) * 1000

    def prepare(self, stimuli: Iterable[Stimulus]) -> None:
        if self._state.is_destroyed:
            return
        wanted = set(stimuli)
        # Patches are never shown again, so their textures are reused and memory stays flat.
        for unwanted in self._drawables.keys() - wanted:
            if isinstance(unwanted, Patch):
                self._spare_images.append(self._drawables.pop(unwanted))
        for stimulus in wanted - self._drawables.keys():
            self._drawables[stimulus] = (
                self._text(stimulus) if isinstance(stimulus, Text) else self._image(stimulus)
            )
            # The first draw is far slower than later ones.
            self._drawables[stimulus].draw()
        self.psychopy_window.clearBuffer()

    def show(self, scene: Scene) -> float:
        if self._state.is_destroyed:
            return self.now_ms()
        for item in scene.items:
            drawable = self._drawables[item.stimulus]
            position = self._position(item)
            if tuple(drawable.pos) != position:
                drawable.pos = position
            drawable.draw()
        return float(self.psychopy_window.flip()) * 1000

    def idle(self, until_ms: float, eager: bool) -> None:
        # A sleep may overrun by a millisecond or two, so the last ones are spent awake.
        if not eager and until_ms - self.now_ms() > 3:
            time.sleep(0.001)
        self._state.update()

    def presses(self) -> list[KeyPress]:
        return self._keyboard.presses()

    def reclaim_keyboard(self) -> None:
        """Undo what a tracker's calibration screen has changed about the keyboard."""
        self._keyboard.reclaim()

    def play(self, tone: Tone) -> float:
        return self._speaker.play(tone) if self._speaker else 0.0

    def pointer(self) -> Point | None:
        """Return where the mouse is, in the scene's pixels, or None if it gives no position."""
        position = self._pointer.position
        if position is None:
            return None
        width_px, height_px = self.size_px
        column, row_from_bottom = position
        row = height_px - 1 - row_from_bottom
        return Point(
            self._screen.width_px / 2 + (column - width_px / 2) / self.scale,
            self._screen.height_px / 2 + (row - height_px / 2) / self.scale,
        )

    def _flip_intervals_ms(self, count: int) -> list[float]:
        return np.diff([self.show(BLANK) for _ in range(count + 1)]).tolist()

    def size_problems(self) -> list[str]:
        """Return how the screen's size differs from rig.yaml's. A real run allows no difference."""
        screen = self._screen
        framebuffer_px = tuple(int(size) for size in self.psychopy_window.frameBufferSize)
        width_px, height_px = self.size_px
        if framebuffer_px != self.size_px:
            return [
                f"The system scales this screen: its {width_px} x {height_px} points "
                f"have {framebuffer_px[0]} x {framebuffer_px[1]} px. Choose a mode without "
                f"scaling in {DISPLAY_SETTINGS}."
            ]
        if (screen.width_px, screen.height_px) != self.size_px:
            return [
                f"rig.yaml says {screen.width_px} x {screen.height_px} px for screen "
                f"{screen.number}, but the window has {width_px} x {height_px}. "
                f"{screens_in_words(self.screen_sizes_px)} Correct screen.number, or choose the "
                f"monitor's native resolution in {DISPLAY_SETTINGS} and enter that as "
                "screen.width_px and height_px."
            ]
        return []

    def refresh_problems(self) -> list[str]:
        """Return how the refresh rate differs from rig.yaml's. A real run allows no difference."""
        stated_hz, measured_hz = self._screen.refresh_hz, 1000 / self.measured_frame_ms
        if abs(measured_hz / stated_hz - 1) > REFRESH_TOLERANCE:
            return [
                f"rig.yaml says {stated_hz:g} Hz, but flips come at {measured_hz:.1f} Hz. Turn "
                "vertical sync on in the graphics driver, set the screen's refresh rate in "
                f"{DISPLAY_SETTINGS}, or correct screen.refresh_hz."
            ]
        return []

    def describe(self) -> dict[str, object]:
        return {
            "kind": "window",
            "is_synced": self.is_synced,
            "size_px": self.size_px,
            "scale": self.scale,
            "font": self._typesetter.font_in_use,
            "screen_sizes_px": self.screen_sizes_px,
        }

    def close(self) -> None:
        self._drawables.clear()
        self._spare_images.clear()
        self.psychopy_window.close()

    def _position(self, item: Placed) -> tuple[float, float]:
        """Convert an item's place to PsychoPy's pixels, which count from the centre with y up."""
        left, top, right, bottom = item.area
        x_px = (left + right - self._screen.width_px) / 2 * self.scale
        y_px = (self._screen.height_px - top - bottom) / 2 * self.scale
        if isinstance(item.stimulus, Text):
            # Between two pixels, its letters would lose or double a row.
            return round(x_px), round(y_px)
        return x_px, y_px

    def _image(self, stimulus: Stimulus) -> visual.ImageStim:
        """Return any other stimulus as a texture, in a spare one if there is any."""
        # A PIL image keeps row 0 at the top. An array would be drawn upside down.
        # The clear margin keeps a scaled image's edge from blending with black.
        clear = (*[self._painter.background_level] * 3, 0)
        image = ImageOps.expand(self._painter.paint(stimulus), MARGIN_PX, fill=clear)
        size = image.width * self.scale, image.height * self.scale
        if not self._spare_images:
            return visual.ImageStim(
                self.psychopy_window, image, size=size, units="pix", interpolate=self.scale != 1
            )
        drawable = self._spare_images.pop()
        drawable.image, drawable.size = image, size
        return drawable

    def _text(self, text: Text) -> visual.ImageStim:
        """Return a text as a texture that is set at the real screen's size, and so stays sharp."""
        image = self._typesetter.paint(text, self.scale)
        return visual.ImageStim(self.psychopy_window, image, size=image.size, units="pix")


def _open(
    screen_number: int, sizes_px: list[tuple[int, int]], background_level: int, shows_cursor: bool
) -> visual.Window:
    """Open a grey window that fills one of this computer's screens."""
    if screen_number >= len(sizes_px):
        raise GazebiasError(
            f"rig.yaml asks for screen {screen_number}. {screens_in_words(sizes_px)} Connect the "
            "screen and extend the desktop to it, or correct screen.number."
        )
    logging.console.setLevel(logging.ERROR)
    window = visual.Window(
        sizes_px[screen_number],
        screen=screen_number,
        fullscr=True,
        units="pix",
        color=[background_level] * 3,
        colorSpace="rgb255",
        allowGUI=shows_cursor,
        checkTiming=False,
        autoLog=False,
    )
    window.mouseVisible = shows_cursor
    return window

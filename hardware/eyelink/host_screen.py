"""What the operator sees on the Host PC, behind the gaze cursor. A refusal harms no data."""

from collections.abc import Iterable

from gazebias.hardware.eyelink.link import Link
from gazebias.hardware.eyelink.messages import word
from gazebias.sessions.settings.rig import ScreenSettings
from gazebias.stimuli.geometry import Rectangle

# In the host's palette.
BLACK, GREEN = 0, 10
MAX_TITLE_CHARACTERS = 78


def show_title(link: Link, title: str) -> None:
    """It finds a pulled cable in half a second, so it comes before calls that would wait longer."""
    text = " ".join(map(word, title.split()))[:MAX_TITLE_CHARACTERS]
    link.refusal("sendCommand", f"record_status_message '{text}'")


def draw_areas(link: Link, areas: Iterable[Rectangle], screen: ScreenSettings) -> None:
    """The host takes drawings only between recordings."""
    if link.refusal("sendCommand", f"clear_screen {BLACK}"):
        return
    for left, top, right, bottom in dict.fromkeys(areas):
        first = f"{max(left, 0)} {max(top, 0)}"
        last = f"{min(right, screen.width_px) - 1} {min(bottom, screen.height_px) - 1}"
        link.refusal("sendCommand", f"draw_box {first} {last} {GREEN}")

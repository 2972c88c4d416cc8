"""What the operator sees on the EyeLink's own computer, the *host*, behind the gaze cursor.

`EyeLinkTracker` shows a title and the places that matter before each recording. A host may refuse
these commands, which harms no data.
"""

from collections.abc import Iterable

from gazebias.hardware.eyelink.link import HostLink
from gazebias.hardware.eyelink.messages import word
from gazebias.sessions.settings.rig import ScreenSettings
from gazebias.stimuli.geometry import Rectangle

# In the host's palette.
BLACK, GREEN = 0, 10
MAX_TITLE_CHARACTERS = 78


def show_title(link: HostLink, title: str) -> None:
    """Show a line of text on the host's screen.

    This finds a pulled cable in half a second, so it is also sent ahead of calls that would wait
    much longer for an answer.
    """
    text = " ".join(map(word, title.split()))[:MAX_TITLE_CHARACTERS]
    link.refusal("sendCommand", f"record_status_message '{text}'")


def draw_areas(link: HostLink, areas: Iterable[Rectangle], screen: ScreenSettings) -> None:
    """Outline these areas on a cleared screen. The host allows this only between recordings."""
    if link.refusal("sendCommand", f"clear_screen {BLACK}"):
        return
    for left, top, right, bottom in dict.fromkeys(areas):
        top_left = f"{max(left, 0)} {max(top, 0)}"
        bottom_right = f"{min(right, screen.width_px) - 1} {min(bottom, screen.height_px) - 1}"
        link.refusal("sendCommand", f"draw_box {top_left} {bottom_right} {GREEN}")

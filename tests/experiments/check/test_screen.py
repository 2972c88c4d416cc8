import pytest

from gazebias.experiments.check.context import CheckContext
from gazebias.experiments.check.screen import check_screen
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import KeyPress

TWINS_PX = [(1920, 1080), (1920, 1080)]


@pytest.mark.parametrize(
    ("sizes_px", "key", "has_focus", "status", "words"),
    [
        (TWINS_PX, "right", True, "pass", "Screen 0 is the participant's"),
        (TWINS_PX, "right", False, "warn", "did not have the focus"),
        (TWINS_PX, "left", True, "fail", "Set screen.number to 1 in"),
        (TWINS_PX[:1], "left", True, "pass", "one screen"),
    ],
)
def test_a_person_says_which_screen_is_the_participants(sizes_px, key, has_focus, status, words):
    display = VirtualDisplay(120)
    display.has_focus = has_focus
    display.presses = lambda: [KeyPress(key, display.now_ms())]
    finding = check_screen(CheckContext(Study(), Rig(), display), sizes_px)
    assert finding.status == status
    assert words in finding.text

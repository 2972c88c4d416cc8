"""The vendor's graphics in a real PsychoPy window, with real key presses and a fake link."""

import json
import sys
from pathlib import Path

import pytest

import support
from support.xvfb import x_screen

pytestmark = pytest.mark.slow


def test_the_set_up_shows_and_leaves_screen_and_keyboard_as_they_were(tmp_path):
    command = [sys.executable, "-m", "support.fake_pylink_window"]
    folder = Path(support.__file__).parents[1]
    with x_screen(tmp_path, 960, 540) as screen, screen.running(command, cwd=folder) as process:
        output = process.communicate(timeout=180)[0]
    assert process.returncode == 0, output
    rounds = json.loads(next(line for line in output.splitlines() if line.startswith("[{")))
    assert len(rounds) == 2
    for seen in rounds:
        assert seen.pop("help_pixels") > 500
        assert seen.pop("target_px") == pytest.approx([200, 400], abs=1)
        # A change of brightness would change the pupil, and with it the calibration.
        assert seen.pop("levels_after") == [seen.pop("setup_background")]
        assert seen == {"attempts": 2, "is_muted": False, "keys": ["left", "escape"]}

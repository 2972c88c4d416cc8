"""What the operator can do about a gaze check that failed."""

import pytest

from gazebias.analysis.study.quality.accuracy import accuracy_checks
from gazebias.cli.terminal import take_line
from gazebias.experiments.engine.operator_console import OperatorConsole
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.storage.records import Calibration, Pause
from gazebias.stimuli.scene import Phase
from support.visits import visit

SHORT = ("bandit.practice_trials=0", "bandit.main_trials=2", "bandit.break_every_trials=1")


def play_with_a_lapse(folder, missed_dot, answer):
    """The participant looks beside one dot, counted from 1. The operator gives one answer."""
    console, dots = OperatorConsole(), []

    def on_scene(scene, person, at_ms):
        if scene.phase == Phase.TARGET:
            dots.append(scene)
            if len(dots) == missed_dot:
                person.eye.look_at(scene.items[0].centre.moved(400, 0), at_ms + 300)
        if scene.phase == Phase.MENU:
            person.presses.clear()
            if answer == "repeat":
                take_line(console, answer)
            else:
                person.press(answer, at_ms + 500)

    return visit(folder, "bandit", *SHORT, console=console, on_scene=on_scene)


@pytest.mark.parametrize(
    ("missed_dot", "answer", "purposes", "calibrations"),
    [
        (2, "r", ["before", "before", "drift", "after"], 1),
        (6, "repeat", ["before", "drift", "drift", "after"], 1),
        (6, "c", ["before", "drift", "before", "after"], 2),
        (2, "return", ["before", "drift", "after"], 1),
    ],
)
def test_a_failed_check_can_be_repeated_without_calibrating(
    tmp_path, missed_dot, answer, purposes, calibrations
):
    session = play_with_a_lapse(tmp_path, missed_dot, answer)
    (pause,) = session.all(Pause)
    assert "Repeat the check" in pause.cause
    assert [check.plan["purpose"] for check in session.episodes("gaze_check")] == purposes
    assert len(session.all(Calibration)) == calibrations
    assert replay_session(session).differences == []


@pytest.mark.parametrize(("answer", "stands"), [("r", False), ("return", True)])
def test_a_check_that_was_repeated_does_not_count_against_the_session(tmp_path, answer, stands):
    checks = accuracy_checks(play_with_a_lapse(tmp_path, 2, answer))
    failed = next(check for check in checks if check.kind == "before")
    assert failed.stands == stands
    assert all(check.stands for check in checks if check is not failed)

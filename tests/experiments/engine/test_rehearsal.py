"""A rehearsal with the mouse, played by a synthetic hand."""

from collections import deque

import numpy as np
import pytest

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.synthetic.devices import WatchedDisplay
from gazebias.experiments.visit.equipment import Equipment, synthetic_participant
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.replay import replay_session
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Calibration, Episode, Pause
from gazebias.stimuli.geometry import Point

WHOLE_SETUP = ("c", "space", "return", "v", "space", "return", "escape")
SETUP_WORDS = ("stand-in for the EyeLink", "follow the dots", "Enter accepts")


class Desktop(VirtualDisplay):
    def idle(self, until_ms, eager):
        super().idle(min(until_ms, self.now_ms() + 20), eager)


def rehearse(folder, task, keys, console=None, miss_px=lambda _keys_left: 0, *, who="1", more=()):
    """The keys answer the set-up's screens in turn. Then a stop, or a closed window."""
    keys = deque(keys)

    class Room(Equipment):
        def open_display(self):
            return Desktop(120)

        def attach_tracker(self, display, session):
            player = synthetic_participant(session)
            react, watched = player.react, WatchedDisplay(display, player)

            def operate(scene, at_ms):
                words = getattr(scene.items[-1].stimulus, "words", "") if scene.items else ""
                if not any(part in words for part in SETUP_WORDS):
                    react(scene, at_ms)
                elif keys:
                    player.press(keys.popleft(), at_ms + 500)
                elif console:
                    console.ask_for(Request.QUIT)
                else:
                    display.is_closed = True

            def pointer():
                (gaze,) = player.eye.gaze_px(np.array([display.now_ms()]))
                return None if np.isnan(gaze) else Point(gaze.real + miss_px(len(keys)), gaze.imag)

            player.react, watched.pointer = operate, pointer
            return super().attach_tracker(watched, session)

    if not (folder / "study.yaml").exists():
        create_study(folder)
    changes = ("mouse.rehearsal=true", "saccade.fovea_test.trials=0", "bandit.feedback_ms=300")
    request = VisitRequest(folder, who, task, tracker="mouse", overrides=(*changes, *more))
    session = run_visit(request, console, Room)
    assert not keys
    return session


@pytest.mark.slow
@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_it_has_a_calibration_gaze_checks_and_a_break(tmp_path, task):
    session = rehearse(tmp_path, task, WHOLE_SETUP)
    assert session.is_finished and session.info.source == "mouse" and not session.all(Pause)
    calibration, validation = session.all(Calibration)
    assert calibration.succeeded and 0 < validation.mean_error_deg < 0.5
    checks = [episode.plan["purpose"] for episode in session.episodes("gaze_check")]
    # One drift check follows the practice, and the other the break.
    assert checks == ["before", "drift", "drift", "after"]
    assert replay_session(session).differences == []


def test_a_poor_validation_is_offered_again_and_escape_rejects_a_result(tmp_path):
    console = OperatorConsole()
    console.tell = lambda words: "Paused" in words and console.ask_for(Request.CALIBRATE)
    second = ("v", "space", "escape", *WHOLE_SETUP[3:])
    miss_px = lambda keys_left: 115 * (keys_left > len(second))  # noqa: E731
    session = rehearse(tmp_path, "bandit", WHOLE_SETUP + second, console, miss_px)
    attempts = session.all(Calibration)
    assert [attempt.succeeded for attempt in attempts] == [True, True, False, True]
    assert attempts[1].mean_error_deg == pytest.approx(2, abs=0.3)
    assert [pause.action for pause in session.all(Pause)] == ["calibrate"]


@pytest.mark.parametrize("by_console", [True, False])
def test_a_stop_or_a_closed_window_ends_the_set_up(tmp_path, by_console):
    session = rehearse(tmp_path, "bandit", ["c"], OperatorConsole() if by_console else None)
    assert not session.is_finished and not session.all(Episode)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_a_rehearsal_is_analysed_with_the_dry_runs_but_another_design_is_not(tmp_path, task):
    dry_run = ["mouse.rehearsal=false"]
    rehearse(tmp_path, task, WHOLE_SETUP)
    rehearse(tmp_path, task, [], who="2", more=dry_run)
    data = gather([tmp_path], Selection())
    assert data.trials[task].groupby("protocol")["participant"].nunique().tolist() == [1, 1]
    assert any("pooled with their rehearsals" in note for note in data.notes)

    rehearse(tmp_path, task, [], who="3", more=[*dry_run, f"{task}.between_trials_ms=900"])
    with pytest.raises(GazebiasError, match="different protocols"):
        gather([tmp_path], Selection())

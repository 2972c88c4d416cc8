"""Both tasks in a real PsychoPy window, played by real pointer moves and key taps."""

import json
import subprocess
import time
from contextlib import nullcontext

import numpy as np
import pytest

from gazebias.experiments.bandit import scenes
from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.menu import NO_FOCUS
from gazebias.experiments.engine.runner import WINDOW_CLOSED, WINDOW_HIDDEN
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.session import read_sessions
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Pause
from gazebias.stimuli.noise import radii
from support.hand import name_of_screen, play, white_marks
from support.spectra import lean, peak_cycles_per_deg, rice_mode
from support.visits import trials_csv
from support.xvfb import GAZEBIAS, x_screen

pytestmark = pytest.mark.slow

BRIEF = (
    *(
        f"instructions.{task}.{part}=[]"
        for task in ("bandit", "saccade")
        for part in ("pages", "questions")
    ),
    *("bandit.practice_trials=0", "bandit.main_trials=2"),
    *("saccade.training_trials=0", "saccade.trials_per_block=3", "room.sound=false"),
    *("saccade.fovea_test.trials=0", "mouse.clear_patches=false"),
)
# Inside the left box, 3 px from its top left corner; and 3 px above the right box.
JUST_INSIDE, JUST_OUTSIDE = (323, 379), (1500, 373)


def dry_run(folder, task, react, size=(1920, 1080), changes=(), tracker="mouse", managed=False):
    create_study(folder)
    command = [*GAZEBIAS, "run", task, "--participant", "007", "--tracker", tracker]
    command += ["--study", folder, *(f"--set={change}" for change in BRIEF + changes)]
    with (
        x_screen(folder, *size) as screen,
        screen.window_manager() if managed else nullcontext(),
        screen.running(command) as process,
    ):
        output = play(screen, process, lambda name, pixels: react(screen, name, pixels))
    assert "Traceback" not in output
    (session,) = read_sessions(folder)
    return session, output


def follow(screen, name, pixels):
    """Turn pages, and look at the mark or at one of the two targets."""
    if name in ("page", "text"):
        screen.tap("space")
    elif name in ("mark", "cue"):
        screen.move(*white_marks(pixels)[-1])


def analyzed(session, out):
    command = [*GAZEBIAS, "analyze", session.folder, "--out", out, "--models", "m1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "the mouse stood in for gaze" in (out / "report.html").read_text(encoding="utf-8")
    return json.loads((out / "results.json").read_text(encoding="utf-8"))


def test_the_bandit_by_hand(tmp_path):
    keys, looks, outcome_screens = ["Right", "Left"], [JUST_OUTSIDE, JUST_INSIDE], []

    def react(screen, name, pixels):
        if name == "symbols":
            screen.tap(keys.pop())
        elif name == "outcomes":
            outcome_screens.append(pixels)
            screen.move(*looks.pop())
        follow(screen, name, pixels)

    session, _ = dry_run(tmp_path, "bandit", react)
    trials = trials_csv(session)
    assert trials.choice.tolist() == ["left", "right"]
    assert trials.rt_ms.between(0, 5000).all()
    assert trials.left_dwell[0] > 0.4
    assert (trials.right_dwell[0], trials.left_dwell[1], trials.right_dwell[1]) == (0, 0, 0)
    last = session.samples(session.episodes("bandit")[0])[-1]
    assert (last["x_px"], last["y_px"]) == JUST_INSIDE

    context = Context(session.info, 1000 / 120, has_sound=False)
    for plan, pixels in zip(session.info.schedule, outcome_screens, strict=True):
        symbols = scenes.symbol_scene(context, plan.symbols)
        scene = scenes.Outcomes(context, symbols, plan.rewards).scene(["left", "right"])
        for (label, area), box in zip(scene.interest_areas, scene.items[2:], strict=True):
            painted = (pixels == list(bytes.fromhex(box.stimulus.colour[1:]))).all(axis=2)
            painted[:, slice(960, None) if label == "left" else slice(960)] = False
            rows, columns = np.nonzero(painted)
            assert (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) == area
            assert (np.ptp(columns) + 1, np.ptp(rows) + 1) == (400, 329)
    assert replay_session(session).differences == []
    assert "bandit" in analyzed(session, tmp_path / "report")


def test_the_saccade_task_by_hand(tmp_path):
    views, blinks = [], [3]

    def react(screen, name, pixels):
        if name == "patches":
            views.append(pixels[..., 0])
        if name == "cue" and blinks:
            screen.xdotool("click", blinks.pop())
        elif name == "question mark":
            screen.tap("Right")
        else:
            follow(screen, name, pixels)

    session, _ = dry_run(tmp_path, "saccade", react, changes=("saccade.viewing_ms=1200",))
    trials = trials_csv(session)
    assert trials.abort_reason[0] == "blink"
    assert trials.query("aborted == 0").choice.tolist() == [1, 1, 1]

    drawn = [
        flip.drawn
        for e in session.episodes("saccade")
        for flip in e.flips
        if flip.phase == "patches"
    ]
    patches, leans = [], []
    for pixels in views:
        crosses = {
            (round(x + 0.5), round(y + 0.5)) for x, y in white_marks(np.dstack([pixels] * 3))
        }
        while {(item.x_px, item.y_px) for item in drawn[0]} != crosses:
            drawn.pop(0)
        for item in (item for item in drawn.pop(0) if item.kind == "patch"):
            x, y = int(item.x_px), int(item.y_px)
            luminance = 255 * (pixels[y - 60 : y + 60, x - 60 : x + 60] / 255) ** 2.2
            patches.append(np.where(radii(120) < 0.15, 127, luminance))
            leans.append((int(item.value), lean(patches[-1])))
    assert len(patches) >= 24
    assert set(leans) == {(1, 1), (-1, -1)}
    assert peak_cycles_per_deg(patches, 57.7) == pytest.approx(rice_mode(6.9, 3.45), abs=0.4)
    assert np.abs(np.array(patches) - 127).max(axis=(1, 2)) == pytest.approx(22, abs=1)
    assert replay_session(session).differences == []
    assert analyzed(session, tmp_path / "report")["saccade"]["participants"]["007"][
        "accuracy"
    ] == pytest.approx((trials.query("aborted == 0").category == 1).mean())


def test_a_laptop_is_scaled_and_escape_loses_nothing(tmp_path):
    outcomes = []

    def react(screen, name, pixels):
        if name == "symbols":
            screen.tap("Left")
        elif name == "outcomes":
            outcomes.append(name)
            # The screen is 2/3 of the rig's width, with 40 px to spare above and below.
            screen.move(1200, 100)
            screen.tap("Escape")
        elif name == "text" and outcomes:
            screen.tap("q")
        else:
            follow(screen, name, pixels)

    session, output = dry_run(tmp_path, "bandit", react, size=(1280, 800))
    assert "scaled to 67%" in output
    assert "--resume" in output
    assert trials_csv(session)[["choice", "interrupted"]].values.tolist() == [["left", 0]]
    last = session.samples(session.episodes("bandit")[0])[-1]
    assert (last["x_px"], last["y_px"]) == pytest.approx((1800, 90))


def test_a_letter_that_goes_to_another_window_is_no_choice(tmp_path):
    task_windows = []

    def react(screen, name, pixels):
        if name == "symbols" and not task_windows:
            task_windows.append(screen.xdotool("getwindowfocus", "-f"))
            screen.xdotool("windowfocus", screen.xdotool("search", "--maxdepth", 0, ""))
            screen.tap("f")
        elif name == "symbols":
            screen.tap("j")
        elif name == "text" and task_windows:
            screen.xdotool("windowfocus", task_windows[0])
            screen.tap("Return")
        else:
            follow(screen, name, pixels)

    changes = ("keys.left=f", "keys.right=j", "bandit.main_trials=1")
    session, output = dry_run(tmp_path, "bandit", react, (960, 540), changes)
    assert output.count("was not counted") == 1
    assert trials_csv(session).choice.tolist() == ["right"]


@pytest.mark.parametrize("how", ["closed", "destroyed"])
def test_a_window_that_goes_stops_the_session_and_takes_no_further_choice(tmp_path, how):
    keys = ["Left"]

    def react(screen, name, pixels):
        if name == "symbols" and keys:
            screen.tap(keys.pop())
        elif name == "symbols":
            if how == "closed":
                screen.tap("alt+F4")
            else:
                screen.xdotool("windowclose", screen.task_window())
            time.sleep(0.2)
            screen.tap("Right")
        else:
            follow(screen, name, pixels)

    session, output = dry_run(tmp_path, "bandit", react, (960, 540), managed=how == "closed")
    assert trials_csv(session).choice.tolist() == ["left"]
    assert [(pause.cause, pause.action) for pause in session.all(Pause)] == [
        (WINDOW_CLOSED, "quit")
    ]
    assert session.records[-1].finished is False
    assert session.episodes("bandit")[0].had_focus
    assert "--resume" in output


def test_a_minimised_window_pauses_and_takes_no_choice(tmp_path):
    keys = ["Left"]

    def react(screen, name, pixels):
        if name == "symbols" and keys:
            window = screen.task_window()
            screen.xdotool("windowminimize", "--sync", window, "sleep", 0.2)
            screen.tap(keys.pop())
            screen.xdotool("sleep", 0.2, "windowactivate", "--sync", window, "sleep", 0.5)
            screen.tap("Return")
        elif name == "symbols":
            screen.tap("Right")
        else:
            follow(screen, name, pixels)

    changes = ("bandit.main_trials=1",)
    session, _ = dry_run(tmp_path, "bandit", react, (960, 540), changes, managed=True)
    assert trials_csv(session).choice.tolist() == ["right"]
    assert [pause.cause for pause in session.all(Pause)] == [WINDOW_HIDDEN]


def test_a_saccade_trial_waits_for_the_focus(tmp_path):
    windows, screens_without_focus = [], []

    def react(screen, name, pixels):
        if name == "question mark" and not windows:
            windows.append(screen.task_window())
            screen.xdotool("windowfocus", screen.xdotool("search", "--maxdepth", 0, ""))
            screen.tap("Right")
        elif name == "text" and windows and not screens_without_focus:
            time.sleep(1)
            screens_without_focus.append(name_of_screen(screen.screenshot()))
            screen.xdotool("windowfocus", windows[0])
        elif name == "question mark":
            screen.tap("Right")
        else:
            follow(screen, name, pixels)

    changes = ("saccade.blocks=1", "saccade.trials_per_block=2")
    session, output = dry_run(tmp_path, "saccade", react, changes=changes)
    assert NO_FOCUS in output
    assert screens_without_focus == ["text"]
    answered = [episode for episode in session.episodes("saccade") if "choice" in episode.result]
    assert [episode.had_focus for episode in answered] == [False, True]


def test_the_synthetic_participant_plays_on_screen(tmp_path):
    seen = set()
    changes = ("saccade.blocks=1", "saccade.trials_per_block=1")
    session, _ = dry_run(
        tmp_path, "saccade", lambda _, name, __: seen.add(name), (960, 540), changes, "synthetic"
    )
    assert session.is_finished
    assert {"page", "mark"} <= seen
    assert replay_session(session).differences == []


def test_without_a_display_the_message_says_what_to_do(tmp_path, monkeypatch):
    create_study(tmp_path)
    monkeypatch.setenv("DISPLAY", "")
    monkeypatch.setenv("HOME", str(tmp_path))
    command = [*GAZEBIAS, "run", "bandit", "--participant", "1", "--tracker", "mouse"]
    with x_screen(tmp_path):  # only where windows are X11's
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "No window could be opened" in done.stderr
    assert not (tmp_path / "data").exists()

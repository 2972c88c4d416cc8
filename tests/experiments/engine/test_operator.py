"""What an operator types, presses or closes, at the right moment and at the wrong one."""

import errno
import io
import signal
import subprocess
import sys
import time
from itertools import pairwise

import pytest

from gazebias.cli.terminal import operator_console, take_line
from gazebias.experiments.engine import controller
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.synthetic.devices import WatchedDisplay
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.replay import replay_session
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_sessions
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Calibration, Note, Pause
from gazebias.sessions.storage.writer import locked
from gazebias.stimuli.scene import Phase
from support.fake_pylink_host import Host
from support.fake_pylink_session import play_eyelink_session
from support.visits import visit
from support.xvfb import GAZEBIAS

TINY = ("bandit.practice_trials=0", "bandit.main_trials=2")
POSIX_ONLY = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send signals")


def play(folder, console, **acts):
    """Each act is done once, when its phase first shows. Gives the session and every scene."""
    shown = []

    def on_scene(scene, person, at_ms):
        shown.append((scene, at_ms))
        acts.pop(scene.phase.name.lower(), lambda *_: None)(person, at_ms)

    session = visit(folder, "bandit", *TINY, console=console, on_scene=on_scene)
    assert not acts
    return session, shown


def typing(*keys):
    """The keys come 200 ms apart. Three seconds later, whoever sits there does as they meant to."""

    def act(person, at_ms):
        meant = person.presses.pop().name
        for index, key in enumerate(keys, start=1):
            person.press(key, at_ms + 200 * index)
        person.press(meant, at_ms + 200 * len(keys) + 3000)

    return act


def stopping_console():
    console = OperatorConsole()
    console.show_status = lambda _: console.ask_for(Request.QUIT)
    return console


def line(console, text):
    return lambda *_: take_line(console, text)


@pytest.mark.slow
@pytest.mark.parametrize("word", ["go", "g"])
def test_an_answer_typed_outside_a_pause_disturbs_no_trial(tmp_path, word):
    told = []
    console = OperatorConsole(told.append)
    session, _ = play(tmp_path, console, hold=line(console, word))
    assert not session.all(Pause)
    assert f"{word} does nothing at the moment. The session is not paused." in told


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second", "action"),
    [
        ("pause", "continue", "go on"),
        (" Pause! ", "GO  ON", "go on"),
        ("wait", "resume", "go on"),
        ("pause", "stop", "quit"),
        ("p", "recalibrate", "calibrate"),
        ("Stop.", None, "quit"),
        ("calibrate", None, "calibrate"),
    ],
)
def test_plain_words_work(tmp_path, first, second, action):
    told = []
    console = OperatorConsole(told.append)

    def answer(person, _):
        person.presses.clear()
        take_line(console, second)

    session, _ = play(
        tmp_path, console, hold=line(console, first), **{"menu": answer} if second else {}
    )
    assert [pause.action for pause in session.all(Pause)] == [action]
    assert session.is_finished == (action != "quit")
    assert not session.all(Note)
    assert any("next safe moment" in words for words in told)


def test_a_note_that_holds_a_command_says_that_the_session_runs_on():
    told = []
    console = OperatorConsole(told.append)
    take_line(console, "stop for a moment")
    take_line(console, "help")
    assert (console.request, list(console.notes)) == (None, ["stop for a moment"])
    assert "runs on" in told[0] and "pause, continue, calibrate or stop" in told[1]


def test_a_word_typed_slowly_in_the_terminal_is_not_taken_letter_by_letter(tmp_path, monkeypatch):
    console = OperatorConsole(takes_notes=True)

    def type_slowly(person, at_ms):
        monkeypatch.setattr(WatchedDisplay, "has_focus", False)
        person.presses.clear()
        for index, key in enumerate((*"continue", "return"), start=1):
            person.press(key, at_ms + 1000 * index)

    session, _ = play(tmp_path, console, hold=line(console, "pause"), menu=type_slowly)
    (pause,) = session.all(Pause)
    assert pause.action == "go on" and pause.duration_s > 9


def test_the_enter_after_a_word_that_does_nothing_ends_no_pause(tmp_path, monkeypatch):
    console, idle = OperatorConsole(takes_notes=True), WatchedDisplay.idle

    def enter_a_line(person, at_ms):
        def idle_and_type(display, until_ms, eager):
            if display.now_ms() >= at_ms + 1000 and console.lines_typed == 1:
                take_line(console, "pause")
            idle(display, until_ms, eager)

        monkeypatch.setattr(WatchedDisplay, "idle", idle_and_type)
        person.press("return", at_ms + 5000)

    session, _ = play(tmp_path, console, hold=line(console, "pause"), menu=enter_a_line)
    assert session.all(Pause)[0].duration_s > 5


def test_a_stop_stands_and_arrow_keys_do_not_hide_it():
    console = OperatorConsole()
    for text in ("\x1b[D\x1b[Cq\n", "p\n", "\x1b\n"):
        take_line(console, text)
    assert console.request == Request.QUIT
    assert not console.notes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "action"),
    [
        ((*"quiet", "return"), "go on"),
        ((*"coughs", "space", *"a", "return"), "go on"),
        (("n", *["left"] * 5, "q", *["left"] * 5, "return"), "go on"),
        (("c",), "calibrate"),
        (("left", "q", "right"), "quit"),
    ],
)
def test_the_letters_of_a_note_do_not_answer_the_menu(tmp_path, keys, action):
    console = OperatorConsole(takes_notes=True)
    session, _ = play(tmp_path, console, hold=line(console, "p"), menu=typing(*keys))
    (pause,) = session.all(Pause)
    assert pause.action == action
    assert (pause.duration_s > 3) == (action == "go on")


def test_a_space_in_a_note_turns_no_page(tmp_path):
    _, shown = play(
        tmp_path, OperatorConsole(takes_notes=True), page=typing("i", "s", "space", "o", "k")
    )
    assert shown[1][1] - shown[0][1] > 3000


LETTERS = ("keys.left=f", "keys.right=j")


def interfered_with(folder, monkeypatch, task, keys, *changes, has_focus=False):
    """Keys come 900 ms apart, or 200 with the focus, in place of the first response."""
    changes = (*TINY, "synthetic.mistake_probability=0", *changes)
    waiting, gap_ms = list(keys), 200 if has_focus else 900

    def on_scene(scene, person, at_ms):
        is_due = waiting and scene.phase in (Phase.CHOICE, Phase.ANSWER)
        monkeypatch.setattr(WatchedDisplay, "has_focus", has_focus or not is_due)
        if is_due:
            person.presses.clear()
            for index, key in enumerate(waiting):
                person.press(key, at_ms + 50 + gap_ms * index)
            waiting.clear()

    return visit(
        folder, task, *changes, console=OperatorConsole(takes_notes=True), on_scene=on_scene
    )


@pytest.mark.slow
@pytest.mark.parametrize("task", ["bandit", "saccade"])
@pytest.mark.parametrize(
    ("keys", "changes", "has_focus"),
    [
        ("fidgets", LETTERS, False),
        ("of", LETTERS, False),
        (("o", "left"), (), False),
        (("o", "space"), ("keys.left=space", "keys.go_on=up"), False),
        ("self", LETTERS, True),
    ],
    ids=["first letter", "later letter", "cursor key", "space", "into the task's window"],
)
def test_a_typed_response_key_is_not_counted_and_calls_the_operator(
    tmp_path, monkeypatch, task, keys, changes, has_focus
):
    session = interfered_with(tmp_path, monkeypatch, task, keys, *changes, has_focus=has_focus)
    (pause,) = session.all(Pause)
    assert "was not counted" in pause.cause
    first, again, *_ = session.episodes(task)
    assert (first.result, again.plan) == (None, first.plan)
    assert again.result["rt_ms"] > 200
    assert {key.name for key in first.keys} <= {"other", "f", "left", "space"}
    assert session.is_finished
    assert replay_session(session).differences == []


@pytest.mark.slow
@pytest.mark.parametrize("task", ["bandit", "saccade"])
@pytest.mark.parametrize(
    ("keys", "changes", "has_focus"),
    [
        ("f", LETTERS, True),
        ("df", LETTERS, True),
        (("left",), (), False),
        (("o", "return", "left"), (), False),
    ],
    ids=["letter", "after a slip", "arrow in the terminal", "after a note"],
)
def test_a_participants_press_counts_at_its_own_time(
    tmp_path, monkeypatch, task, keys, changes, has_focus
):
    session = interfered_with(tmp_path, monkeypatch, task, keys, *changes, has_focus=has_focus)
    assert not session.all(Pause)
    result = session.episodes(task)[0].result
    assert result["choice"] in ("left", -1)
    assert result["rt_ms"] == 50 + (len(keys) - 1) * (200 if has_focus else 900)


def test_after_a_calibration_in_mid_block_the_participant_starts_the_next_trial(tmp_path):
    console = OperatorConsole()
    session, shown = play(tmp_path, console, hold=line(console, "c"))
    after_hold = next(b for (a, _), (b, _) in pairwise(shown) if a.phase == Phase.HOLD)
    assert after_hold.items[0].stimulus.words == session.info.study.instructions.resuming


def test_a_calibration_asked_for_on_a_page_comes_at_once(tmp_path):
    console = OperatorConsole()
    session, _ = play(tmp_path, console, page=line(console, "c"), question=line(console, "q"))
    assert len(session.all(Calibration)) == 1


@pytest.mark.slow
def test_an_operator_may_try_again_as_often_as_they_like(tmp_path, monkeypatch):
    monkeypatch.setattr(VirtualDisplay, "describe", lambda _: {"kind": "window"})
    host, tries = Host(), controller.MAX_TROUBLES_IN_A_ROW + 1
    host.setups += [[("validation", 3, 4)]] * tries
    console = OperatorConsole()
    console.tell = lambda words: "Paused" in words and console.ask_for(Request.CALIBRATE)
    session = play_eyelink_session(tmp_path, overrides=TINY, host=host, console=console)
    assert session.is_finished
    assert len(session.all(Pause)) == tries


def test_a_stop_during_start_up_uses_up_no_id(tmp_path):
    with pytest.raises(GazebiasError, match="Nothing was stored"):
        visit(tmp_path, "bandit", console=OperatorConsole(request=Request.QUIT))
    assert not (tmp_path / "data").exists()


def test_a_note_can_be_added_to_a_finished_session(tmp_path):
    visit(tmp_path, "bandit", *TINY)
    console = OperatorConsole()
    console.notes.append("wore glasses")
    visit(tmp_path, "bandit", console=console, resume=True)
    assert [note.text for note in read_sessions(tmp_path)[0].all(Note)] == ["wore glasses"]


def test_a_second_command_opens_no_window_over_a_running_session(tmp_path):
    session = play_eyelink_session(tmp_path, console=stopping_console())
    with locked(session.folder):
        for request in (
            VisitRequest(tmp_path, "1", resume=True),
            VisitRequest(tmp_path, "2", "bandit", pilot=True),
        ):
            with pytest.raises(GazebiasError, match="finish"):
                run_visit(request, None, lambda *_: pytest.fail("equipment was set up"))


def test_a_suggested_command_keeps_a_pilot_out_of_the_real_data(tmp_path):
    play_eyelink_session(tmp_path, pilot=True, console=stopping_console())
    with pytest.raises(
        GazebiasError, match=r"1 --pilot --resume --study .*saccade [^`]* --pilot --study"
    ):
        play_eyelink_session(tmp_path, pilot=True)


def test_another_persons_damaged_session_stops_nobody(tmp_path):
    first, told = visit(tmp_path, "bandit", *TINY), []
    (first.folder / "session.json").write_bytes(b"{")
    assert visit(
        tmp_path, "bandit", *TINY, participant="8", console=OperatorConsole(told.append)
    ).is_finished
    assert "is damaged" in told[0]


class Gone(io.TextIOBase):
    def isatty(self):
        return True

    def write(self, _):
        raise OSError(errno.EIO, "Input/output error")


@pytest.mark.slow
@pytest.mark.parametrize("stderr", [None, Gone()], ids=["none", "gone"])
def test_a_session_outlives_its_terminal(tmp_path, monkeypatch, stderr):
    monkeypatch.setattr(sys, "stdin", None)
    monkeypatch.setattr(sys, "stderr", stderr)
    with operator_console(listens=True) as console:
        assert visit(tmp_path, "bandit", *TINY, console=console).is_finished


def test_the_first_ctrl_c_says_that_it_was_heard_and_the_second_stops_at_once(capsys):
    with operator_console(listens=False) as console:
        signal.raise_signal(signal.SIGINT)
        assert console.request == Request.QUIT
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    assert "next safe moment" in capsys.readouterr().err


@pytest.mark.slow
@POSIX_ONLY
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_closed_terminal_leaves_the_folder_in_order(tmp_path, name):
    create_study(tmp_path)
    number, folder = getattr(signal, name), tmp_path / "data/synthetic/sub-1/bandit-1"
    with subprocess.Popen(
        [*GAZEBIAS, "run", "bandit", "--participant", "1", "--headless"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (folder / "samples").exists():
            time.sleep(0.001)
        process.stderr.close()
        for _ in range(2):
            process.send_signal(number)
            time.sleep(0.05)
    assert read_sessions(tmp_path)[0].records[-1].finished is False
    assert (folder / "checksums.json").exists()

"""What listeners hear of a session, and that they cannot harm it."""

from collections import defaultdict
from functools import partial

import numpy as np
import pytest

from gazebias.experiments.engine.listeners import Listener, Listeners
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.engine.runner import Runner
from gazebias.experiments.engine.steps import Show, Wait, show_at
from gazebias.experiments.visit.equipment import Equipment
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.replay import replay_session
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.mouse import MouseTracker
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Episode, KeyPress, Pause
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.scene import BLANK, Phase
from support.visits import SHORT, durations_ms

PULSE_MS = 10


class Recorder(Listener):
    """Keeps what it hears, and starts a pulse at each flip."""

    def __init__(self):
        self.heard = defaultdict(list)
        self.episode = None

    def connect(self):
        self.heard["connect"].append(self.episode)

    def on_episode_start(self, start):
        self.episode = start.number
        self.heard["start"].append(start)

    def on_flip(self, scene, flip_ms, facts):
        self.heard["flip", self.episode].append((scene.phase, flip_ms, dict(facts)))
        self.wake_ms = min(self.wake_ms, flip_ms + PULSE_MS)
        self.due_ms = self.wake_ms

    def on_response(self, press, facts):
        self.heard["response", self.episode].append((press, dict(facts)))

    def on_key(self, press):
        self.heard["key", self.episode].append(press)

    def on_gaze(self, samples):
        assert not samples.flags.writeable
        self.heard["gaze", self.episode].extend(samples["time_ms"])

    def on_wake(self, now_ms):
        self.heard["lateness"].append(now_ms - self.due_ms)

    def on_episode_end(self, episode):
        self.episode = None
        self.heard["end"].append((episode.number, self.wake_ms))

    def on_pause(self, cause, offers):
        self.heard["pause"].append(cause)

    def on_pause_end(self, answer):
        self.heard["pause"].append(answer)

    def close(self):
        self.heard["close"].append(self.episode)


class Failing(Recorder):
    """Fails at the first flip of a phase, and then refuses to connect once."""

    def __init__(self, phase):
        super().__init__()
        self.phase, self.refuses = phase, False

    def connect(self):
        if self.refuses:
            self.refuses = False
            raise GazebiasError("The port is busy.")
        super().connect()

    def on_flip(self, scene, flip_ms, facts):
        if scene.phase == self.phase:
            self.phase, self.refuses, self.episode = None, True, None
            raise OSError("The port is gone.")
        super().on_flip(scene, flip_ms, facts)


def play(folder, task, listeners, *overrides, console=None):
    folder.mkdir(exist_ok=True)
    create_study(folder)
    request = VisitRequest(folder, "1", task, headless=True, overrides=SHORT + overrides, seed=3)
    return run_visit(request, console, partial(Equipment, listeners=listeners))


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_everything_is_heard_once_and_in_order(tmp_path, task):
    listener = Recorder()
    session = play(tmp_path, task, [listener])
    heard, episodes = listener.heard, session.all(Episode)
    assert heard["connect"] == heard["close"] == [None]
    assert [start.script.kind for start in heard["start"]] == [episode.kind for episode in episodes]
    # No pulse is left unfinished at the end of an episode.
    assert heard["end"] == [(episode.number, np.inf) for episode in episodes]
    assert 0 <= min(heard["lateness"]) == np.median(heard["lateness"])
    for episode in episodes:
        flips = [(phase, flip_ms) for phase, flip_ms, _ in heard["flip", episode.number]]
        assert flips == [(flip.phase, flip.flip_ms) for flip in episode.flips]
        assert tuple(heard["key", episode.number]) == episode.keys
        assert heard["gaze", episode.number] == list(session.samples(episode)["time_ms"])
        choices = [facts["choice"] for _, facts in heard["response", episode.number]]
        assert choices == ([episode.result["choice"]] if "choice" in episode.result else [])
    assert Phase.PAGE in {phase for phase, *_ in heard["flip", None]}
    assert replay_session(session).differences == []


@pytest.mark.parametrize(
    "setting", ["bandit.feedback=complete", "bandit.feedback=partial", "bandit.reveal=gaze"]
)
def test_the_facts_of_a_flip_say_which_outcomes_are_in_view(tmp_path, setting):
    listener = Recorder()
    for episode in play(tmp_path, "bandit", [listener], setting).episodes("bandit"):
        for flip, (*_, facts) in zip(
            episode.flips, listener.heard["flip", episode.number], strict=True
        ):
            if flip.phase in (Phase.OUTCOMES, Phase.REVEAL):
                drawn_left = {item.x_px < 960 for item in flip.drawn if item.kind == "box"}
                left, right = episode.plan["rewards"]
                assert facts == {
                    "choice": episode.result["choice"],
                    "left_reward": left if True in drawn_left else None,
                    "right_reward": right if False in drawn_left else None,
                }


@pytest.mark.parametrize("phase", [Phase.PAGE, Phase.CHOICE, Phase.OUTCOMES])
def test_a_lost_listener_is_a_pause_and_cuts_no_outcome_short(tmp_path, phase):
    failing, other = Failing(phase), Recorder()
    session = play(tmp_path, "bandit", [failing, other])
    causes = ["The port is gone.", "The port is busy."]
    assert [pause.cause for pause in session.all(Pause)] == causes
    assert other.heard["pause"] == [causes[0], Request.GO_ON, causes[1], Request.GO_ON]
    assert session.is_finished and len(failing.heard["connect"]) == 2
    shown_ms = [
        duration_ms
        for episode in session.episodes("bandit")
        for shown, duration_ms in durations_ms(episode)
        if shown == Phase.OUTCOMES
    ]
    assert shown_ms == pytest.approx([session.info.study.bandit.feedback_ms] * 8, abs=5)


def test_a_listener_that_is_not_essential_is_dropped_without_a_pause(tmp_path):
    failing, told = Failing(Phase.CHOICE), []
    failing.is_essential = False
    session = play(tmp_path, "bandit", [failing], console=OperatorConsole(told.append))
    assert session.is_finished and not session.all(Pause)
    assert told.count("The port is gone. The session runs on without it.") == 1


class PolledDisplay(VirtualDisplay):
    """It is polled every half millisecond, and a letter is typed at every poll."""

    def idle(self, until_ms, eager):
        super().idle(min(until_ms, self.now_ms() + 0.5), eager)

    def presses(self):
        return [KeyPress("x", self.now_ms())]


class Slow(Listener):
    """Each call takes a millisecond, which is twice what a listener is allowed."""

    def __init__(self, display):
        self.display, self.calls_ms, self.names = display, [], set()

    def work(self, *_):
        self.calls_ms.append(self.display.now_ms())
        VirtualDisplay.idle(self.display, self.display.now_ms() + 1, False)

    on_flip = on_gaze = work

    def on_key(self, press):
        self.names.add(press.name)
        self.work()


def slowly_heard(steps):
    display = PolledDisplay(120)
    slow, tracker = Slow(display), MouseTracker(display.now_ms, lambda: Point(0, 0))
    listeners = Listeners([slow])
    listeners.connect()
    runner = Runner(display, OperatorConsole(), lambda _: None, listeners=listeners)
    tracker.start_recording(1)
    run = runner.new_run(tracker)
    return runner.play(steps(run.inputs), run), slow


def test_a_slow_listener_delays_no_timed_flip():
    frame_ms = 1000 / 120
    # Half a frame late is the worst case, in which a flip is asked for at the last moment.
    dues_ms = [(12 * count + 0.49) * frame_ms for count in range(1, 30)]

    def steps(inputs):
        flips_ms = []
        for due_ms in dues_ms:
            flips_ms.append((yield from show_at(inputs, BLANK, due_ms)))
        return flips_ms

    flips_ms, slow = slowly_heard(steps)
    assert np.abs(np.subtract(flips_ms, dues_ms)).max() < frame_ms / 2
    assert slow.names == {"other"}


def test_no_listener_comes_between_a_sample_and_the_flip_that_answers_it():
    def steps(inputs):
        spans_ms = []
        for _ in range(50):
            for _ in range(7):
                yield Wait(np.inf, eager=True)
            spans_ms.append((inputs.now_ms, (yield Show(BLANK))))
        return spans_ms

    spans_ms, slow = slowly_heard(steps)
    assert len(slow.calls_ms) > 300
    assert not [
        ms for ms in slow.calls_ms for read_ms, flip_ms in spans_ms if read_ms <= ms < flip_ms
    ]

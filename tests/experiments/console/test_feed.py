"""A session beside the console: what it tells, what it obeys, and that nothing can hold it up."""

import json
import socket
from functools import partial
from itertools import count

import pytest

from gazebias.experiments.console import link
from gazebias.experiments.console.feed import EYE_LOST, ConsoleFeed, console_feed
from gazebias.experiments.console.recent import RecentTrial, RecentTrials
from gazebias.experiments.engine.keystrokes import MAY_BE_TYPED
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.synthetic.devices import SyntheticTracker, WatchedDisplay
from gazebias.experiments.visit.equipment import Equipment
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.tracker import TrackerError
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.bandit.records import Choice
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Episode, Pause
from gazebias.sessions.storage.samples import lost_samples
from gazebias.stimuli.scene import Phase
from support.console import eventually
from support.studies import skip_derived_files
from support.visits import SHORT, visit

GOOD = RecentTrial("left", True, 500, None, 0.0, 0.2, [1, 1, 1])
TINY = ("bandit.practice_trials=0", "bandit.main_trials=2")


@pytest.fixture(autouse=True)
def without_tables(monkeypatch):
    skip_derived_files(monkeypatch)


def play(folder, task, console=None, feed=None):
    create_study(folder)
    request = VisitRequest(folder, "007", task, headless=True, overrides=SHORT)
    return run_visit(request, console, partial(Equipment, listeners=[feed] if feed else []))


def overheard():
    """A console, its feed, and the list of all that the feed publishes."""
    console, news = OperatorConsole(), []
    feed = ConsoleFeed(console)
    feed.link.publish = lambda topic, content: news.append((topic, json.loads(json.dumps(content))))
    return console, feed, news


def of_topic(news, wanted):
    return [content for topic, content in news if topic == wanted]


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_the_page_is_told_what_the_journal_records(tmp_path, task):
    console, feed, news = overheard()
    session = play(tmp_path, task, console, feed)
    episodes = session.episodes(task)
    told = [
        trial for recent in of_topic(news, "recent") if recent for trial in recent["trials"][-1:]
    ]
    assert [trial["rt_ms"] for trial in told] == [e.result.get("rt_ms") for e in episodes]
    for trial, episode in zip(told, episodes, strict=True):
        choice, plan = episode.result.get("choice"), episode.plan
        if task == "saccade":
            expected = choice and choice == plan["category"]
        else:
            chosen, other = plan["reward_rates"][:: 1 if choice == "left" else -1]
            expected = None if chosen == other else chosen > other
        assert trial["is_correct"] == expected
    scenes = [scene["things"] for scene in of_topic(news, "scene") if scene]
    assert all(json.loads(json.dumps(flip.drawn)) in scenes for flip in episodes[-1].flips)
    assert of_topic(news, "is_calibrating") == [True, False]
    assert of_topic(news, "status")[-1]["done_trials"] == 8


def test_the_page_hears_of_a_tracker_that_cannot_be_reached(tmp_path, monkeypatch):
    attempts, connect = count(), SyntheticTracker.connect

    def fail_once(*arguments):
        if next(attempts) == 0:
            raise TrackerError("The cable is out.")
        return connect(*arguments)

    monkeypatch.setattr(SyntheticTracker, "connect", fail_once)
    console, feed, news = overheard()
    play(tmp_path, "bandit", console, feed)
    assert news[1][0] == "visit"
    assert of_topic(news, "pause")[0]["cause"].startswith("The cable is out.")


def test_a_blink_is_no_warning_but_a_long_loss_is():
    _, feed, news = overheard()

    def hear(time_ms, x_px):
        samples = lost_samples(1)
        samples["time_ms"], samples["x_px"], samples["y_px"] = time_ms, x_px, x_px
        feed.on_gaze(samples)
        return of_topic(news, "eye_warning")

    assert hear(0, 5) == hear(400, None) == []
    assert hear(2100, None) == [EYE_LOST]
    assert hear(2200, 5) == [EYE_LOST, ""]
    assert of_topic(news, "gaze")[:2] == [[0, 5, 5], [400, None, None]]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, None),
        ({"lost_share": 0.4}, "The eye was lost for 40%"),
        ({"drift_deg": 1.2}, "drifted by 1.20°"),
        ({"choice": None, "abort_reason": "broke_fixation"}, "most often: broke fixation"),
        ({"choice": "left"}, "one key"),
        ({"in_flight": [0, 0, 1]}, "Only 33%"),
    ],
)
def test_each_reason_to_step_in_is_named_alone(change, words):
    recent = RecentTrials()
    for choice in ["left", "right"] * 10:
        recent.trials.append(GOOD._replace(choice=choice)._replace(**change))
    warnings = list(recent.warnings(recent.summary(), drift_limit_deg=1))
    assert [words in warning for warning in warnings] == ([True] if words else [])


def test_a_server_that_reads_nothing_or_has_gone_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(link, "WATCH_LASTS_S", 1e6)
    console = OperatorConsole()
    with console_feed(tmp_path, console) as feed:
        address = link.running_session(tmp_path)
        stalled, killed = (link._socket_to(address, 60) for _ in range(2))
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        for watcher in (stalled, killed):
            watcher.send(link._signed(link.Order(link.WATCH), address))
        eventually(lambda: len(feed.link._watching_ports()) == 2)
        killed.close()
        watched = play(tmp_path / "watched", "saccade", console, feed)
        stalled.close()
    alone = play(tmp_path / "alone", "saccade")
    flips = [[episode.flips for episode in session.all(Episode)] for session in (watched, alone)]
    assert flips[0] == flips[1]
    assert link.running_session(tmp_path) is None


def test_only_an_order_with_the_key_is_obeyed(tmp_path):
    console = OperatorConsole()
    with console_feed(tmp_path, console):
        address = link.running_session(tmp_path)
        with link._socket_to(address, 60) as stranger:
            stranger.send(link._signed(link.Order("quit"), address._replace(key="0" * 32)))
        assert link.give_order(tmp_path, link.Order("go on")) == "That does nothing at the moment."
        assert console.request is None
        link.give_order(tmp_path, link.Order("note", "müde 😴"))
        link.give_order(tmp_path, link.Order("pause"))
    assert (console.request, list(console.notes)) == (Request.PAUSE, ["müde 😴"])
    with pytest.raises(GazebiasError, match="No session is running"):
        link.give_order(tmp_path, link.Order("pause"))


def test_two_pages_and_a_late_one_each_get_the_whole_state(tmp_path):
    end = link.SessionEnd(lambda _: "")
    with end.listening(tmp_path):
        end.publish("status", {"drift_deg": float("nan")})
        pages = [link.watch(tmp_path, 0.05) for _ in range(2)]
        for page in pages:
            news = eventually(lambda page=page: next(page).get("status"))
            assert news == {"drift_deg": None}
        end.publish("status", "later")
        for page in pages:
            assert eventually(lambda page=page: next(page).get("status")) == "later"
            page.close()


def test_news_that_was_dropped_is_sent_again(tmp_path):
    end = link.SessionEnd(lambda _: "")
    with end.listening(tmp_path):
        end.publish("pause", "first")
        page = link.watch(tmp_path, 0.05)
        assert eventually(lambda: next(page).get("pause")) == "first"
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(end, "_send", lambda *_: None)
            end.publish("pause", "second")
        assert eventually(lambda: next(page).get("pause")) == "second"
        page.close()


def test_the_menu_returns_to_the_participants_screen_when_the_page_closes(tmp_path):
    menus, console = [], OperatorConsole(is_page_open=lambda: not menus)

    def on_scene(scene, *_):
        if scene.phase == Phase.CHOICE and not menus:
            console.ask_for(Request.PAUSE)
        if scene.phase == Phase.MENU:
            menus.append([item.stimulus.words for item in scene.items])

    visit(tmp_path, "bandit", *TINY, console=console, on_scene=on_scene)
    assert menus[0] == ["Paused. Please wait for the experimenter."]
    assert "Enter: continue" in menus[1][1]


def test_keys_that_go_to_the_page_answer_neither_a_trial_nor_the_menu(tmp_path, monkeypatch):
    console, choices_shown = OperatorConsole(is_page_open=lambda: True), []
    monkeypatch.setattr(
        VirtualDisplay, "take_focus", lambda _: setattr(WatchedDisplay, "has_focus", True)
    )
    monkeypatch.setattr(WatchedDisplay, "has_focus", True)
    presses = WatchedDisplay.presses

    def click_continue_after_the_q(display):
        pressed = presses(display)
        if pressed and pressed[-1].name == "z":
            console.wants_focus_back = console.ask_for(Request.GO_ON)
        return pressed

    def on_scene(scene, person, at_ms):
        if scene.phase == Phase.CHOICE:
            choices_shown.append(at_ms)
            WatchedDisplay.has_focus &= len(choices_shown) > 1
        if scene.phase == Phase.MENU:
            person.presses.clear()
            for seconds, key in ((1, "escape"), (3, "q"), (5, "z")):
                person.press(key, at_ms + 1000 * seconds)

    monkeypatch.setattr(WatchedDisplay, "presses", click_continue_after_the_q)
    session = visit(tmp_path, "bandit", *TINY, console=console, on_scene=on_scene)
    assert [(pause.cause, pause.action) for pause in session.all(Pause)] == [
        (MAY_BE_TYPED, "go on")
    ]
    assert (len(choices_shown), len(session.all(Choice))) == (3, 2)

"""The real adapter runs whole sessions against the fake, and loses no trial when it fails."""

import re

import numpy as np
import pytest

from gazebias.analysis.recording.trial_contents import find_trials
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.visit import run
from gazebias.experiments.visit.replay import replay_session
from gazebias.hardware.recordings.read import read_recording
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.bandit.records import Choice
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_sessions
from gazebias.sessions.storage.records import Calibration, Episode, Pause, TrackerConnected
from gazebias.stimuli.scene import Phase
from support.fake_pylink import CALLS
from support.fake_pylink_host import DISPENSABLE, GOOD_SETUP, Host
from support.fake_pylink_session import PollingDisplay, play_eyelink_session

pytestmark = pytest.mark.slow

# Brief phases and a low rate, because the faults need a session each.
TINY = (
    *("bandit.main_trials=2", "saccade.trials_per_block=2", "tracker.sample_rate_hz=250"),
    *("bandit.feedback_ms=300", "bandit.between_trials_ms=100"),
)


@pytest.fixture(autouse=True)
def no_housekeeping(monkeypatch):
    monkeypatch.setattr(run, "tidy_up", lambda *_: None)


@pytest.fixture(scope="module", params=["bandit", "saccade"])
def session(request, tmp_path_factory):
    return play_eyelink_session(tmp_path_factory.mktemp("study"), request.param)


def edf_of(session):
    (connection,) = session.all(TrackerConnected)
    return session.edf_path(connection.host_name)


def finished_trials(session):
    episodes = session.episodes(session.info.task)
    return [e.plan["trial"] for e in episodes if e.result and not e.result.get("aborted")]


def test_a_session_runs_whole_and_replays(session):
    assert session.is_finished and session.info.source == "real"
    assert len(finished_trials(session)) == 6
    assert not session.all(Pause)
    replay = replay_session(session)
    assert (replay.confirmed, replay.differences) == (len(session.all(Episode)), [])


HOSTS = {
    "no errors": {"passes_messages_on": False},
    "one kind of result": {"passes_messages_on": False, "result_text": "calibration_result: 0"},
    "silent": {"passes_messages_on": False, "beeps_per_attempt": 0, "reply_ms": float("inf")},
    "refusing": {"refused_commands": DISPENSABLE},
    "refusing by code": {"refused_commands": DISPENSABLE, "refuses_by_code": True},
    "raising on Escape": {"escape_raises": True},
}


@pytest.mark.parametrize("task", ["bandit", "saccade"])
@pytest.mark.parametrize("host", HOSTS)
def test_no_kind_of_host_costs_a_pause(tmp_path, task, host):
    session = play_eyelink_session(tmp_path, task, overrides=TINY, host=Host(**HOSTS[host]))
    assert session.is_finished and len(finished_trials(session)) == 2
    assert not session.all(Pause) and edf_of(session).exists()


def kinds(session):
    return [episode.plan.get("purpose", "trial") for episode in session.all(Episode)]


@pytest.mark.parametrize(("passes_on", "check"), [(True, []), (False, ["before"])])
def test_a_recalibration_without_errors_is_measured_before_the_next_trial(
    tmp_path, passes_on, check
):
    host, console = Host(passes_messages_on=passes_on), OperatorConsole()
    console.show_status = lambda status: (
        status.done_trials == 1 and console.ask_for(Request.CALIBRATE)
    )
    session = play_eyelink_session(tmp_path, overrides=TINY, host=host, console=console)
    assert kinds(session) == ["before", "trial", "trial", *check, "trial", "after"]


@pytest.mark.parametrize(
    ("misplace", "words"),
    [
        (lambda gaze: gaze + 80, r"off by 1\.[2-5]"),
        (lambda gaze: gaze + 120 * (gaze.real < 560), "at worst"),
    ],
    ids=["everywhere", "at one dot"],
)
def test_our_own_check_enforces_the_limits_until_a_calibration_meets_them(
    tmp_path, misplace, words
):
    host, console = Host(passes_messages_on=False), OperatorConsole()
    host._as_reported = misplace
    host.setups += [GOOD_SETUP, GOOD_SETUP, [lambda: delattr(host, "_as_reported"), *GOOD_SETUP]]
    console.tell = lambda words: "Paused" in words and console.ask_for(Request.CALIBRATE)
    session = play_eyelink_session(tmp_path, overrides=TINY, host=host, console=console)
    assert kinds(session) == [*["before"] * 3, "trial", "trial", "after"]
    assert [bool(re.search(words, pause.cause)) for pause in session.all(Pause)] == [True] * 2


def test_a_stop_ends_the_set_up_and_blames_no_cable(tmp_path):
    host, console, steps = Host(), OperatorConsole(), []
    host.setups.append([lambda: console.ask_for(Request.QUIT), lambda: steps.append("went on")])
    session = play_eyelink_session(tmp_path, host=host, console=console)
    (pause,) = session.all(Pause)
    assert (pause.action, steps) == ("quit", []) and "cable" not in pause.cause
    assert edf_of(session).exists()


def test_pylink_never_holds_python_while_a_tone_plays(tmp_path, monkeypatch):
    host, tones, latency_ms = Host(), [], 250

    def note(display, tone):
        tones.append((display.now_ms(), display.now_ms() + latency_ms + tone.duration_ms))
        return latency_ms

    monkeypatch.setattr(PollingDisplay, "play", note)
    play_eyelink_session(tmp_path, "saccade", overrides=("saccade.tone_ms=400",), host=host)
    assert len(tones) == 6
    assert not [hold for hold in host.holds for a, b in tones if hold[1] < b and a < hold[2]]
    assert "pumpDelay" not in {call for call, *_ in host.holds}


@pytest.mark.parametrize("task", ["bandit", "saccade"])
@pytest.mark.parametrize("pulled_ms", range(20, 4000, 330))
def test_a_pulled_cable_gives_its_pause_within_a_second(tmp_path, monkeypatch, task, pulled_ms):
    """Counted from the first trial's end. The span covers the whole of the second."""
    host, console, menus_ms, due_ms = Host(), OperatorConsole(), [], []
    console.show_status = lambda _: due_ms.append(host.now_ms() + pulled_ms)
    idle, show = VirtualDisplay.idle, VirtualDisplay.show

    def idle_and_pull(display, until_ms, eager):
        if due_ms and due_ms[0] <= until_ms and host.calls["EyeLink"] == 1:
            idle(display, due_ms[0], eager)
            host.unplug()
        idle(display, until_ms, eager)

    def show_and_note(display, scene):
        menus_ms.extend([display.now_ms()] * (scene.phase == Phase.MENU))
        return show(display, scene)

    monkeypatch.setattr(VirtualDisplay, "idle", idle_and_pull)
    monkeypatch.setattr(VirtualDisplay, "show", show_and_note)
    longer = (
        "bandit.main_trials=4",
        "saccade.trials_per_block=4",
        "synthetic.mistake_probability=0",
    )
    session = play_eyelink_session(
        tmp_path, task, overrides=TINY + longer, host=host, console=console
    )
    assert 0 < menus_ms[0] - due_ms[0] < 1000
    assert not any(
        episode.result and episode.result.get("aborted") for episode in session.all(Episode)
    )
    assert session.is_finished and session.unfetched_host_names() == []


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_the_hosts_screen_names_the_trial_and_shows_where_gaze_may_go(tmp_path, task):
    host = Host()
    session = play_eyelink_session(tmp_path, task, host=host)
    for episode, (title, boxes) in zip(session.all(Episode), host.screens, strict=True):
        centres = np.array([[(x + right) / 2, (y + low) / 2] for x, y, right, low in boxes])
        assert len(set(boxes)) == len(boxes) <= 15
        if episode.kind == task:
            assert re.search(rf"{task}.* trial {episode.plan['trial']}\b", title, re.I)
        # The last pair of patches is shown, but never looked at.
        flips = [flip for flip in episode.flips if flip.phase != "patches"]
        for thing in (thing for flip in flips for thing in flip.drawn):
            if thing.kind in ("box", "disc", "cross"):
                assert np.abs(centres - (thing.x_px, thing.y_px)).max(axis=1).min() <= 1


def test_the_file_agrees_with_the_journal(session):
    recording = read_recording(edf_of(session))
    trials, notes, left_out = find_trials(recording)
    assert (notes, left_out, recording.notes) == ([], [], ())
    in_file = recording.samples.set_index("time_ms")
    phases = recording.messages[recording.messages["event_text"].str.startswith("PHASE")]
    flips_ms = []
    for trial, episode in zip(trials, session.all(Episode), strict=True):
        assert trial.variables["kind"] == episode.kind
        assert bool(trial.areas) == any(f.phase in ("outcomes", "patches") for f in episode.flips)
        samples = session.samples(episode)
        assert (np.diff(samples["tracker_ms"]) == 1).all()
        there = in_file.loc[samples["tracker_ms"], ["right_x", "right_y"]].to_numpy()
        np.testing.assert_allclose(there.T, [samples["x_px"], samples["y_px"]], atol=0.06)
        flips_ms += [flip.flip_ms - episode.recording.clock.offset_ms for flip in episode.flips]
    assert phases["event_ms"].tolist() == pytest.approx(flips_ms, abs=1.5)


@pytest.mark.filterwarnings("ignore")
def test_mne_and_pymovements_read_the_fakes_file(tmp_path):
    import mne
    import pymovements

    session = play_eyelink_session(tmp_path, overrides=TINY[:1])
    path = edf_of(session).rename(tmp_path / "a.asc")
    ours = read_recording(path)
    seen = ours.samples["right_x"].dropna().to_numpy()

    raw = mne.io.read_raw_eyelink(path, verbose="error")
    x_px = raw.get_data("xpos_right")[0]
    assert x_px[np.isfinite(x_px)] == pytest.approx(seen)
    assert (raw.annotations.description == "fixation").sum() == ours.counts()["fixations"]

    x_px = pymovements.gaze.from_asc(path).samples["pixel"].list.get(0).drop_nulls().drop_nans()
    assert x_px.to_numpy() == pytest.approx(seen)


@pytest.mark.parametrize(
    "changes",
    [
        ("tracker.sample_rate_hz=2000", "tracker.binocular=true", "tracker.eye=left"),
        ("tracker.sample_rate_hz=500",),
    ],
)
def test_other_rates_and_eyes_run_the_saccade_task(tmp_path, changes):
    session = play_eyelink_session(tmp_path, "saccade", overrides=changes)
    assert len(finished_trials(session)) == 6
    assert replay_session(session).differences == []
    assert len(read_recording(edf_of(session)).eyes) == 1 + session.info.rig.tracker.binocular


def test_a_poor_validation_is_stored_and_a_redo_offered(tmp_path):
    host, console = Host(), OperatorConsole()
    host.setups.append([("calibration", "GOOD"), ("validation", 0.7, 0.9)])
    console.tell = lambda words: (
        "Paused" in words and setattr(console, "request", Request.CALIBRATE)
    )
    session = play_eyelink_session(tmp_path, "saccade", overrides=TINY, host=host, console=console)
    assert [c.mean_error_deg for c in session.all(Calibration)] == [None, 0.7, None, 0.21]
    (pause,) = session.all(Pause)
    assert "0.70 degrees" in pause.cause


def test_the_validation_of_an_eye_chosen_on_the_host_counts(tmp_path):
    host = Host()
    change_eye = lambda: host.settings.update(active_eye="LEFT")  # noqa: E731
    host.setups.append([("validation", 3, 4), change_eye, ("validation", 0.2, 0.4)])
    session = play_eyelink_session(tmp_path, overrides=TINY, host=host)
    assert not session.all(Pause)
    assert {episode.recording.eye for episode in session.all(Episode)} == {"left"}


def test_a_crash_in_a_recalibration_loses_nothing_and_resumes_in_a_new_file(tmp_path):
    host, console, on_disk = Host(), OperatorConsole(), []

    def crash():
        on_disk.extend(finished_trials(read_sessions(tmp_path)[0]))
        host.unplug()
        raise SystemExit

    host.setups += [GOOD_SETUP, [crash]]
    console.show_status = lambda _: setattr(console, "request", Request.CALIBRATE)
    with pytest.raises(SystemExit):
        play_eyelink_session(tmp_path, overrides=TINY, host=host, console=console)
    assert on_disk == [1]

    session = play_eyelink_session(tmp_path, overrides=TINY, host=host, resume=True)
    assert finished_trials(session) == [1, 2]
    assert len(list((session.folder / "edf").iterdir())) == len(host.files) == 2


def test_without_a_tracker_no_trial_is_run(tmp_path):
    with pytest.raises(GazebiasError, match="No EyeLink answered"):
        play_eyelink_session(tmp_path, host=Host(is_reachable=False))
    (session,) = read_sessions(tmp_path)
    assert not session.all(Episode) and not session.is_finished


@pytest.fixture(scope="module")
def clean_calls(tmp_path_factory):
    """How often an untroubled session makes each call."""
    hosts = {"bandit": Host(), "saccade": Host()}
    for task, host in hosts.items():
        play_eyelink_session(tmp_path_factory.mktemp("study"), task, overrides=TINY, host=host)
    return {task: host.calls for task, host in hosts.items()}


def survives(folder, task, faults, host=None):
    host = host or Host()
    for fault in faults:
        host.fail(*fault)
    session = play_eyelink_session(folder, task, overrides=TINY, host=host)
    assert not host.faults
    assert session.is_finished
    trials = finished_trials(session)
    assert len(trials) == len(set(trials)) == 2
    # A choice that was made before the fault still stands, and outcomes show only once.
    choices = sorted({(choice.trial, choice.side, choice.rt_ms) for choice in session.all(Choice)})
    shown = [e for e in session.all(Episode) if any(flip.phase == "outcomes" for flip in e.flips)]
    assert choices == [(e.plan["trial"], e.result["choice"], e.result["rt_ms"]) for e in shown]
    assert len(shown) == 2 * (task == "bandit")
    assert replay_session(session).differences == []
    assert session.unfetched_host_names() == []
    for episode in session.all(Episode):
        assert (
            f"TRIALID {episode.number}\n".encode()
            in session.edf_path(episode.host_name).read_bytes()
        )
    return session


# These are called only once something else has gone wrong.
AFTER_A_FAULT = {"isRecording", "exitCalibration"}


@pytest.mark.parametrize("call", sorted(set(CALLS) - AFTER_A_FAULT))
def test_each_call_fails_in_turn_and_no_trial_is_lost(tmp_path, clean_calls, call):
    """In each way, once each as its first, middle and last use."""
    ways = ["raise", "unplug", "code" if CALLS[call] else "hang_up"]
    for turn, how in enumerate(ways):
        turn += len(call)
        task = ("bandit", "saccade")[turn % 2]
        nth = max(1, clean_calls[task][call] * (turn % 3) // 2)
        survives(tmp_path / str(turn), task, [(call, nth, how)])


@pytest.mark.parametrize("task", ["bandit", "saccade"])
@pytest.mark.parametrize("share", [0.4, 0.45, 0.5, 0.55])
def test_the_link_may_go_at_any_moment_of_a_trial(tmp_path, clean_calls, task, share):
    nth = round(share * clean_calls[task]["getNextData"])
    session = survives(tmp_path, task, [("getNextData", nth, "unplug")])
    assert "EyeLink" in session.all(Pause)[0].cause
    assert len(list((session.folder / "edf").iterdir())) == 2


def test_the_calls_that_follow_a_fault_may_fail_too(tmp_path):
    faults = [("getCalibrationMessage",), ("exitCalibration",), ("isRecording",)]
    host = Host()
    host.setups += [GOOD_SETUP, [*GOOD_SETUP, lambda: setattr(host, "is_stalled", True)]]
    host.setups += [[*GOOD_SETUP, lambda: setattr(host, "is_stalled", False)]]
    assert len(survives(tmp_path, "bandit", faults, host).all(TrackerConnected)) == 3

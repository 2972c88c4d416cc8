"""The real adapter runs whole sessions against the fake, and loses no trial when it fails."""

import numpy as np
import pytest

from gazebias.analysis.recording.trials import find_trials
from gazebias.experiments.engine.desk import Desk, Request
from gazebias.experiments.visit import run
from gazebias.experiments.visit.replay import replay_session
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_sessions
from gazebias.sessions.storage.records import Calibration, Choice, Episode, Pause, TrackerConnected
from support.fake_pylink import CALLS
from support.fake_pylink_host import GOOD_SETUP, Host
from support.fake_pylink_session import play_eyelink_session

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


def test_the_file_agrees_with_the_journal(session):
    recording = read_recording(edf_of(session))
    trials, notes = find_trials(recording)
    assert (notes, recording.notes) == ([], ())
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
    host, desk = Host(), Desk()
    host.setups.append([("calibration", "GOOD"), ("validation", 0.7, 0.9)])
    desk.tell = lambda words: "Paused" in words and setattr(desk, "request", Request.CALIBRATE)
    session = play_eyelink_session(tmp_path, "saccade", overrides=TINY, host=host, desk=desk)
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
    host, desk, on_disk = Host(), Desk(), []

    def crash():
        on_disk.extend(finished_trials(read_sessions(tmp_path)[0]))
        host.unplug()
        raise SystemExit

    host.setups += [GOOD_SETUP, [crash]]
    desk.show_status = lambda _: setattr(desk, "request", Request.CALIBRATE)
    with pytest.raises(SystemExit):
        play_eyelink_session(tmp_path, overrides=TINY, host=host, desk=desk)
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
    ways = ["raise", "unplug", "code" if CALLS[call] else "raise"]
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

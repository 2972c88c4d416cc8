"""Only a whole copy of this session's own file is kept."""

from pathlib import Path

import pytest

from gazebias.hardware.eyelink import transfer
from gazebias.hardware.eyelink.messages import identity
from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.storage.records import Pause
from support.fake_pylink_host import Host
from support.fake_pylink_session import play_eyelink_session


@pytest.fixture
def recorded(desktop):
    desktop.record()
    desktop.read_after(200)
    desktop.tracker.stop_recording({})
    return desktop


def test_the_open_file_is_closed_and_copied_to_any_path(recorded, tmp_path):
    folder = Path.cwd()
    copy = recorded.fetch(tmp_path / "Müller 实验" / "a.edf")
    assert copy.read_bytes() == recorded.host.files["GTEST001.EDF"].asc()
    assert Path.cwd() == folder
    assert recorded.window.idles > 0
    with pytest.raises(TrackerError, match="open file"):
        recorded.tracker.start_recording(2)


def swap_session(content):
    return content.replace(b"5e5510", b"0e1e5e")


def join_recordings(content):
    other = identity("0e1e5e", "GTEST001").encode()
    return content[: -len(other)] + other


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda content: content[:-1], "bytes of GTEST001.EDF arrived"),
        (lambda content: bytes(len(content)), "not this session's"),
        (swap_session, "not this session's"),
        (join_recordings, "parts of another recording"),
    ],
)
def test_a_damaged_copy_leaves_nothing_and_can_be_fetched_again(recorded, tmp_path, damage, words):
    recorded.host.damage = damage
    with pytest.raises(TrackerError, match=words):
        recorded.fetch(tmp_path / "a.edf")
    assert not list(tmp_path.iterdir())
    recorded.host.damage = bytes
    assert recorded.fetch(tmp_path / "a.edf").exists()


@pytest.mark.parametrize(("how", "words"), [("code", "cancelled"), ("raise", "not transferred")])
def test_a_failed_transfer_leaves_nothing(recorded, tmp_path, how, words):
    recorded.host.fail("receiveDataFile", how=how)
    with pytest.raises(TrackerError, match=words):
        recorded.fetch(tmp_path / "a.edf")
    assert not list(tmp_path.iterdir())


def test_a_copy_is_never_overwritten(recorded, tmp_path):
    (tmp_path / "a.edf").write_bytes(b"earlier")
    with pytest.raises(TrackerError, match="never overwritten"):
        recorded.fetch(tmp_path / "a.edf")
    assert (tmp_path / "a.edf").read_bytes() == b"earlier"


def test_a_full_disk_is_a_fault_that_can_be_retried(recorded, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(transfer, "write_bytes", full)
    with pytest.raises(TrackerError, match="Free some space"):
        recorded.fetch(tmp_path / "a.edf")


def without_trial(content):
    return content.replace(b"TRIALID 1\n", bytes(10))


def fetch_trials(desktop, path, trial_ids):
    desktop.tracker.fetch(desktop.HOST_NAME, desktop.SESSION_ID, path, trial_ids)


def test_a_copy_that_lost_a_trial_on_the_way_is_fetched_again(recorded, tmp_path):
    damages = iter([without_trial, bytes])
    recorded.host.damage = lambda content: next(damages)(content)
    fetch_trials(recorded, tmp_path / "a.edf", [1])
    assert (tmp_path / "a.edf").read_bytes() == recorded.host.files["GTEST001.EDF"].asc()


def test_copies_that_differ_and_lack_a_trial_are_not_kept(recorded, tmp_path):
    damages = iter([without_trial, lambda content: content.replace(b"TRIALID", bytes(7))])
    recorded.host.damage = lambda content: next(damages)(content)
    with pytest.raises(TrackerError, match="neither was kept"):
        fetch_trials(recorded, tmp_path / "a.edf", [1])
    assert not list(tmp_path.iterdir())


def test_trials_that_the_host_itself_lacks_are_named_and_the_copy_is_kept(recorded, tmp_path):
    with pytest.raises(TrackerError, match=r"lacks 2 of its 3 trials \(TRIALID 2, 11\)"):
        fetch_trials(recorded, tmp_path / "a.edf", [1, 2, 11])
    assert (tmp_path / "a.edf").read_bytes() == recorded.host.files["GTEST001.EDF"].asc()


def test_a_visit_tells_the_operator_of_a_trial_that_the_file_lacks(tmp_path):
    host = Host()
    host.damage = lambda content: content.replace(b"TRIALID 2\n", bytes(10))
    session = play_eyelink_session(tmp_path, overrides=["bandit.main_trials=2"], host=host)
    (pause,) = session.all(Pause)
    assert "(TRIALID 2). The copy was kept" in pause.cause
    assert session.is_finished
    assert session.unfetched_host_names() == []

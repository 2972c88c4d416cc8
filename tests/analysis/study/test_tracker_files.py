import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.quality.section import quality_section
from gazebias.analysis.study.review import review_session, with_completed_measures
from gazebias.hardware.eyelink.stream import Stream
from gazebias.hardware.eyelink.tracker import EyeLinkTracker
from gazebias.hardware.recordings.edf import SIGNATURE
from gazebias.sessions.session import read_session
from support.browser import unpacked
from support.fake_pylink_host import Host
from support.fake_pylink_session import play_eyelink_session

PROTOCOL = ("bandit.main_trials=4", "synthetic.gaze_loss_probability=0")
DWELL = ["left_dwell", "right_dwell"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return play_eyelink_session(tmp_path_factory.mktemp("whole"), overrides=PROTOCOL)


@pytest.fixture(scope="module")
def played_with_gaps(tmp_path_factory, whole):
    """The same person, whose link loses two seconds of the feedback in the trial of most dwell."""
    trial = max(whole.episodes("bandit"), key=lambda e: sum(e.measures[side] for side in DWELL))
    onset_ms = next(flip.flip_ms for flip in trial.flips if flip.phase == "outcomes")
    read = Stream.read

    def lossy(stream):
        samples = read(stream)
        return samples[np.abs(samples["time_ms"] - onset_ms - 1500) > 1000]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stream, "read", lossy)
        return play_eyelink_session(tmp_path_factory.mktemp("gaps"), overrides=PROTOCOL)


@pytest.fixture
def gappy(played_with_gaps, tmp_path):
    """Without checksums, so that a file that is spoilt here is as the tracker sent it."""
    ignored = shutil.ignore_patterns("checksums.json")
    return read_session(
        shutil.copytree(played_with_gaps.folder, tmp_path / "bandit-1", ignore=ignored)
    )


def trials_of(session):
    return gather([session.folder], Selection()).trials["bandit"]


def edf_of(session):
    return next((session.folder / "edf").iterdir())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_file_restores_the_dwell_and_looks_that_the_link_lost(whole, gappy):
    stored, before = trials_of(gappy), contents(gappy.folder)
    assert stored["left_dwell"].isna().sum() == 1
    review = review_session(gappy.folder)
    (check,) = review.file_checks
    assert (check.result, check.trials_remeasured, check.trials_recovered) == ("matches", 1, 1)
    assert check.samples_added == pytest.approx(2000, abs=2)
    restored = with_completed_measures(stored, [review])
    pd.testing.assert_frame_equal(restored[DWELL], trials_of(whole)[DWELL], atol=0.005)
    whole_looks = review_session(whole.folder).gaze_tables["looks"]
    pd.testing.assert_frame_equal(review.gaze_tables["looks"], whole_looks, atol=10)
    assert "as a result: 1, of which 1 lacked some" in quality_section([review]).headlines[-1]
    assert contents(gappy.folder) == before


def test_a_session_without_gaps_takes_nothing_from_its_file(whole, tmp_path):
    for session in (whole, play_eyelink_session(tmp_path, "saccade")):
        review = review_session(session.folder)
        (check,) = review.file_checks
        assert (check.is_whole, check.samples_added, len(review.remeasured_trials)) == (True, 0, 0)
        assert review.quality.summary["missing_share"] < 0.001


def test_a_lost_sample_file_comes_back_for_the_viewer(whole, tmp_path):
    session = read_session(shutil.copytree(whole.folder, tmp_path / "bandit-1"))
    session.samples_path(session.episodes("bandit")[0].number).unlink()
    review = review_session(session.folder)
    assert unpacked(review.viewed)["trials"][0]["gaze"]
    assert review.remeasured_trials.empty


def test_a_pulled_cable_costs_no_dwell_and_the_second_file_is_checked_too(whole, tmp_path):
    host, mark = Host(), EyeLinkTracker.mark

    def unplugging(tracker, scene, flip_ms):
        mark(tracker, scene, flip_ms)
        if scene.phase == "outcomes" and len(host.files) == 1:
            host.unplug()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(EyeLinkTracker, "mark", unplugging)
        session = play_eyelink_session(tmp_path, overrides=PROTOCOL, host=host)
    review = review_session(session.folder)
    assert [(c.result, c.trials_recovered) for c in review.file_checks] == [
        ("matches", 1),
        ("matches", 0),
    ]
    restored = with_completed_measures(trials_of(session), [review])
    pd.testing.assert_frame_equal(restored[DWELL][:1], trials_of(whole)[DWELL][:1], atol=0.005)


def test_a_file_that_lacks_its_last_blocks_is_used_with_a_note(gappy):
    content = edf_of(gappy).read_bytes()
    edf_of(gappy).write_bytes(content[: content.rindex(b"\nSTART") + 1])
    (check,) = review_session(gappy.folder).file_checks
    assert (check.result, check.is_whole, check.trials_recovered) == ("matches", False, 1)


def another_persons(path):
    other = play_eyelink_session(path.parents[2] / "other", participant="2", overrides=PROTOCOL)
    shutil.copy(edf_of(other), path)


@pytest.mark.parametrize(
    ("spoil", "result"),
    [
        (another_persons, "mismatch"),
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "mismatch"),
        (lambda path: path.write_bytes(bytes(range(256))), "unreadable"),
        (lambda path: path.write_bytes(b""), "unreadable"),
        (lambda path: path.unlink(), "not fetched"),
    ],
    ids=["wrong", "cut off", "garbage", "empty", "absent"],
)
def test_a_bad_file_is_a_note_and_the_links_data_stand(gappy, spoil, result):
    spoil(edf_of(gappy))
    review = review_session(gappy.folder)
    assert [check.result for check in review.file_checks] == [result]
    assert with_completed_measures(trials_of(gappy), [review])["left_dwell"].isna().sum() == 1
    notes = [b.text for b in quality_section([review]).blocks if getattr(b, "is_caution", False)]
    assert "The link's data stand" in notes[-1]
    assert str(gappy.folder) not in notes[-1]


def test_without_the_eyelink_extra_an_edf_is_a_note(gappy, monkeypatch):
    edf_of(gappy).write_bytes(SIGNATURE + bytes(1000))
    monkeypatch.setitem(sys.modules, "eyelinkio", None)
    (check,) = review_session(gappy.folder).file_checks
    assert check.result == "unreadable"
    assert "eyelink" in check.finding


def test_a_file_that_changed_after_it_was_fetched_is_not_used(gappy, played_with_gaps):
    shutil.copy(played_with_gaps.folder / "checksums.json", gappy.folder)
    edf_of(gappy).write_bytes(edf_of(gappy).read_bytes() + b"\n")
    (check,) = review_session(gappy.folder).file_checks
    assert (check.result, check.samples_added) == ("unreadable", 0)

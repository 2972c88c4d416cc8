import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazebias.hardware.recordings import clock
from gazebias.sessions.errors import GazebiasError
from support.asc_text import block, fixation, look, read_text, sample, still
from support.recordings import dwell_ms, measured, messages, trial

AREAS = "!V IAREA RECTANGLE 1 0 0 200 200 apple", "!V IAREA RECTANGLE 2 400 0 600 200 pear"


@pytest.mark.parametrize("gaze", [look, fixation])
@pytest.mark.parametrize("second_ms", [7_210_000, 10_100, 10_000, 50])
def test_a_jump_inside_a_block_is_neither_data_nor_loss(tmp_path, gaze, second_ms):
    body = "".join(
        gaze(ms, ms + 200, 100, 100) + gaze(ms + 200, ms + 500, 500, 100)
        for ms in (10_000, second_ms)
    )
    text = messages("9990 TRIALID 1", *(f"9990 {area}" for area in AREAS))
    text += block(10_000, body, second_ms + 500) + messages(f"{second_ms + 510} TRIAL_RESULT 0")
    measures = measured(tmp_path, text)
    assert dwell_ms(measures) == pytest.approx({"apple": 400, "pear": 600}, abs=1)
    assert measures.dwell["recorded_ms"][0] == pytest.approx(1000, abs=1)
    assert measures.dwell["lost_share"][0] == 0
    assert f"from 10499 to {second_ms} ms" in measures.notes[0]


@pytest.mark.parametrize(("start_ms", "end_ms"), [(50_000, 9e6), (1, 50_500), (50_000, 7)])
def test_a_start_or_an_end_far_from_its_data_is_a_jump(tmp_path, start_ms, end_ms):
    recording = read_text(tmp_path, block(start_ms, still(50_000, 50_500), end_ms))
    assert recording.blocks[["start_ms", "end_ms"]].iloc[0].tolist() == pytest.approx(
        [50_000, 50_500], abs=1
    )
    assert "clock jumps" in recording.notes[0]


@pytest.mark.parametrize("odd_start_ms", [1000, 2**32 - 1])
def test_an_event_with_a_wrong_start_is_no_jump(tmp_path, odd_start_ms):
    spans = [(1000, 1200), (1200, 1400), (odd_start_ms, 1600), (1600, 1800)]
    body = "".join(fixation(*span, 1, 1) for span in spans)
    assert read_text(tmp_path, block(1000, body, 1800)).notes == ()


def test_a_shorter_gap_is_missing_data(tmp_path):
    measures = measured(tmp_path, block(0, still(0, 500) + still(3500, 4000), 4000))
    assert measures.quality_by_eye["missing_share"].tolist() == [0.75]
    assert measures.recording.notes == ()


@pytest.mark.parametrize("stray_ms", [52, 9_000_000])
def test_one_damaged_time_stamp_costs_one_sample(tmp_path, stray_ms):
    body = still(5000, 5200) + sample(stray_ms, 1, 1, 9) + still(5201, 5400)
    recording = read_text(tmp_path, block(5000, body, 5400))
    assert recording.samples["time_ms"].tolist() == [*range(5000, 5200), *range(5201, 5400)]
    assert [note[:18] for note in recording.notes] == ["Samples whose time"]


@settings(max_examples=30)
@given(st.lists(st.integers(1, 40), min_size=2, max_size=4))
def test_joined_files_keep_their_trials_and_their_own_times(tmp_path_factory, starts_s):
    starts_ms = [1000 * each for each in starts_s]
    text = "".join(trial(ms, f"{ms} {AREAS[1]}") for ms in starts_ms)
    measures = measured(tmp_path_factory.getbasetemp(), text)
    blocks = measures.recording.blocks
    assert measures.dwell["dwell_ms"].tolist() == [300] * len(starts_ms)
    assert (blocks["start_ms"] - blocks["clock_shift_ms"]).tolist() == starts_ms
    samples = measures.samples()
    assert samples["time_ms"].is_monotonic_increasing
    assert (samples["trial"] == samples["block"]).all()


def test_lines_in_no_order_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "MAX_JUMPS", 5)
    with pytest.raises(GazebiasError, match="not in the order of recording"):
        read_text(tmp_path, "".join(sample(ms, 1, 1, 9) for ms in range(20, 0, -1)))

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.gaze.events import Fixations
from gazebias.analysis.gaze.sampling import Period
from gazebias.analysis.recording.export import write_samples_csv
from gazebias.analysis.recording.measures import measure_recording
from gazebias.analysis.recording.quality import quality_course, quality_table
from gazebias.analysis.recording.sections import recording_sections
from gazebias.analysis.recording.tracks import FIXATIONS_AT_ONCE, find_tracks
from gazebias.analysis.recording.trial_contents import find_trials
from gazebias.analysis.recording.trials import trial_table
from gazebias.sessions.settings.gaze import GazeSettings
from support.asc_text import HEADER, block, fixation, look, read_text, sample, still

SETTINGS = GazeSettings()
AREAS = (
    "MSG\t1000 5 !V IAREA RECTANGLE 1 0 0 200 200 left box\n"
    "MSG\t1000 !V IAREA ELLIPSE 2 400 0 600 200\n"
)
LOOKS = look(1000, 1300, 100, 100) + look(1300, 1500, 410, 10) + look(1500, 2000, 500, 100)


def dwell_in(folder, text):
    return measure_recording(read_text(folder, text), SETTINGS).dwell


def test_dwell_is_clipped_to_trials_whose_messages_carry_offsets(tmp_path):
    markers = f"MSG\t1110 10 TRIALID a b\n{AREAS}MSG\t1880 -20 TRIAL_RESULT 0\n"
    dwell = dwell_in(tmp_path, block(1000, markers + LOOKS, 2000))
    columns = ["trial_id", "area", "fixations", "dwell_ms", "dwell_share", "first_look_ms"]
    assert dwell[columns].to_numpy().tolist() == [
        ["a b", "left box", 1, 200, 0.25, 0],
        ["a b", "2", 1, 400, 0.5, 400],
    ]


def test_blocks_stand_in_for_trials_and_own_the_nearest_areas(tmp_path):
    text = block(500, look(500, 600, 1, 1), 600) + AREAS + block(1000, LOOKS, 2000)
    assert dwell_in(tmp_path, text)[["trial_id", "area", "dwell_ms"]].to_numpy().tolist() == [
        ["block 1", "(anywhere)", 100],
        ["block 2", "left box", 300],
        ["block 2", "2", 500],
    ]


def test_a_trial_without_a_result_ends_at_the_next_and_keeps_its_variables(tmp_path):
    markers = "MSG\t1000 TRIALID 1\nMSG\t1001 !V TRIAL_VAR word ice cream\nMSG\t1400 TRIALID 2\n"
    trials = trial_table(find_trials(read_text(tmp_path, block(1000, markers + LOOKS, 2000)))[0])
    assert trials["end_ms"].tolist() == [1400, 2000]
    assert trials["var_word"][0] == "ice cream"


def test_dwell_is_found_in_samples_alone_and_in_events_alone(tmp_path):
    lines = LOOKS.splitlines(keepends=True)
    for keeps_events in (True, False):
        body = "".join(line for line in lines if line.startswith("EFIX") == keeps_events)
        dwell = dwell_in(tmp_path, AREAS + block(1000, body, 2000))
        assert dwell["dwell_share"].tolist() == pytest.approx([0.3, 0.5], abs=0.005)


def test_events_without_blocks_still_give_dwell(tmp_path):
    text = f"MSG\t1000 TRIALID 1\n{AREAS}" + fixation(1000, 1300, 100, 100)
    assert dwell_in(tmp_path, text)["dwell_ms"].tolist() == pytest.approx([300, 0], abs=1)


def test_lost_gaze_leaves_dwell_empty(tmp_path):
    lost = "".join(sample(ms, None, None, 0) for ms in range(3000, 3100))
    text = AREAS + block(1000, look(1000, 1300, 100, 100), 2000) + block(3000, lost, 3100)
    dwell = dwell_in(tmp_path, text)
    assert dwell["lost_share"].tolist() == pytest.approx([0.7, 0.7, 1])
    assert dwell["dwell_share"].isna().all()
    assert math.isnan(dwell["dwell_ms"].iloc[-1])


def test_quality_uses_each_axis_scale_and_leaves_pauses_out(tmp_path):
    jitter = "".join(sample(ms, 500 + 1.2 * (ms % 2), 400 + 2 * (ms % 2), 9) for ms in range(3000))
    text = block(0, jitter, 3000) + block(9000, still(9000, 9100), 10_000)
    tracks, _ = find_tracks(read_text(tmp_path, text), SETTINGS)
    (row,) = quality_table(tracks, ["eye"]).itertuples()
    assert (row.recorded_s, row.missing_share, row.rms_deg) == pytest.approx((4, 0.225, 0.05))
    course = quality_course(tracks)[["at_s", "missing_share"]].to_numpy()
    assert course.ravel() == pytest.approx([1, 0, 3, 0.45])


def test_a_missing_resolution_is_inferred_given_or_asked_for(tmp_path):
    saccade = "ESACC L 1300\t1320\t21\t0.0\t0.0\t90.0\t120.0\t5.00\t300\n"
    with_saccade = read_text(tmp_path, block(1000, still(1000, 1300) + saccade))
    assert "30.0 pixels per degree" in find_tracks(with_saccade, SETTINGS)[1][0]
    bare = read_text(tmp_path, still(1000, 1300))
    assert "--px-per-deg" in find_tracks(bare, SETTINGS)[1][0]
    assert find_tracks(bare, SETTINGS, 35)[0][0].fixations.as_rows().tolist() == [
        pytest.approx([1000, 1300, 500, 400])
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEADER, "too few samples"),
        (sample(1000, 1, 2, 3), "too few samples"),
        (block(1000, sample(1000, None, None, 0) + sample(1001, None, None, 0)), "no END"),
        (block(1000, LOOKS, 2000) * 2, "runs backwards"),
        (block(1000, still(1000, 1300), 1300, unit="PUPIL"), "raw units"),
    ],
    ids=["header", "one sample", "no gaze", "joined files", "raw"],
)
def test_degenerate_files_get_a_note(tmp_path, text, words):
    sections = recording_sections(measure_recording(read_text(tmp_path, text), SETTINGS))
    assert any(words in getattr(part, "text", "") for s in sections for part in s.blocks)


@given(st.lists(st.tuples(st.integers(0, 2**33), st.floats(-1e8, 1e8) | st.just(math.nan))))
def test_the_samples_table_reads_back_exactly(tmp_path_factory, rows):
    table = pd.DataFrame(rows, columns=["time_ms", "x"], dtype=float) * [0.5, 1]
    path = tmp_path_factory.getbasetemp() / "samples.csv"
    write_samples_csv(path, table)
    written = pd.read_csv(path, dtype=float)
    pd.testing.assert_frame_equal(written, table, check_exact=True)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 50))), st.integers(0, 99))
def test_fixations_are_found_however_they_overlap(starts_and_lengths, from_ms):
    rows = [[start, start + length, 0, 0] for start, length in sorted(starts_and_lengths)]
    found = Fixations(*np.reshape(rows, (-1, 4)).T).during(Period(from_ms, from_ms + 5))
    expected = [row for row in rows if row[0] < from_ms + 5 and row[1] > from_ms]
    assert sorted(found.as_rows().tolist()) == sorted(expected)


def test_each_fixation_of_a_long_block_is_measured_once(tmp_path):
    starts_ms = range(1000, 1000 + 150 * (FIXATIONS_AT_ONCE + 1), 150)
    looks = "".join(look(start_ms, start_ms + 150, 100, 100) for start_ms in starts_ms)
    [track], _ = find_tracks(read_text(tmp_path, block(1000, looks)), SETTINGS, 35)
    assert track.noise.start_ms.tolist() == [start_ms + 20 for start_ms in starts_ms]

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazebias.analysis.gaze.areas import inside
from gazebias.analysis.recording import areas
from gazebias.analysis.recording.areas import parse_area
from support.recordings import dwell_ms, measured, trial

APPLE, PEAR = "RECTANGLE\t1\t0\t0\t200\t200\tapple", "ELLIPSE 2 400 0 600 200 pear"
BOTH = {"apple": 200, "pear": 300}


def from_file(folder, content, written="set.ias", stored="set.ias", sent="1000", **options):
    (folder / stored).parent.mkdir(parents=True, exist_ok=True)
    (folder / stored).write_bytes(content if isinstance(content, bytes) else content.encode())
    return measured(folder, trial(1000, f"{sent} !V IAREA FILE {written}"), **options)


@pytest.mark.parametrize(
    "definition",
    ["RECTANGLE 1 10,0 10.0 0 0 a", "ellipse 1 0 0 10 10 a", "FREEHAND 1 0,0 10, 0 5,12 a"],
)
def test_shapes_hold_their_insides(definition):
    area = parse_area(definition).area
    assert inside([area], np.array([5, 11, np.nan]), np.full(3, 5)).tolist() == [[1, 0, 0]]
    assert area.label == "a"


@pytest.mark.slow
@pytest.mark.parametrize("lead", ["", "0\t", "0 IAREA ", "0 -499 ", "0 -900 IAREA ", "!V IAREA "])
@pytest.mark.parametrize(
    ("mark", "end"), [("", "\n"), ("\N{BYTE ORDER MARK}", "\t\r\n"), ("", "\r"), ("", "\0\n")]
)
def test_a_files_lines_may_start_with_times(tmp_path, lead, mark, end):
    lines = [f"{mark}# EyeLink Interest Area Set", "", lead + APPLE, lead + PEAR, ""]
    measures = from_file(tmp_path, end.join(lines))
    assert (dwell_ms(measures), measures.notes) == (BOTH, [])


def test_times_in_a_file_count_from_its_message_with_that_offset(tmp_path):
    measures = from_file(tmp_path, f"-30 {APPLE}\n-230 -329 {PEAR}", sent="1006 -14")
    columns = ["dwell_ms", "first_look_ms", "active_ms"]
    assert measures.dwell[columns].to_numpy().tolist() == [[150, 60, 450], [100, 260, 100]]


def test_areas_that_share_a_label_keep_their_rows_and_are_summed_for_the_figure(tmp_path):
    measures = from_file(tmp_path, f"{APPLE}\n{PEAR.replace('pear', 'apple')}")
    assert measures.dwell["dwell_ms"].tolist() == [200, 300]
    assert measures.dwell_by_label["dwell_share"].tolist() == [1]


def test_a_moving_area_has_one_row_and_counts_each_fixation_once(tmp_path):
    places = [0, 0, 400, 400, 400]
    lines = [
        f"{-100 * step} {-100 * step - 99} RECTANGLE 1 {x} 0 {x + 200} 200 target\n"
        for step, x in enumerate(places)
    ]
    dwell = from_file(tmp_path, "".join(lines)).dwell
    assert dwell[["fixations", "dwell_ms", "active_ms"]].to_numpy().tolist() == [[2, 500, 500]]


@pytest.mark.slow
@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(-50, 550), st.integers(1, 300), st.booleans()), min_size=1))
def test_dwell_is_the_milliseconds_in_which_an_area_held_the_fixation(tmp_path_factory, spans):
    lines, held = [], set()
    for start, length, is_first in spans:
        left, fixated = (0, range(200)) if is_first else (400, range(200, 500))
        times = f"{-start} {1 - start - length}"
        lines.append(f"1000 !V IAREA {times} RECTANGLE 1 {left} 0 {left + 200} 200 a")
        held |= set(range(start, start + length)) & set(fixated)
    assert dwell_ms(measured(tmp_path_factory.getbasetemp(), trial(1000, *lines))) == {
        "a": len(held)
    }


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("RECTANGLE 3 300 0 300 200", "no width"),
        ("RECTANGLE 3 0 0 9", "too few"),
        ("RECTANGLE 3 0 0 nan 9", "not numbers"),
        ("FREEHAND 3 0,0 5,5", "too few"),
        ("STAR 3 0 0 9 9", "not a rectangle"),
        ("0 500 RECTANGLE 3 0 0 9 9", "ends before it starts"),
    ],
)
def test_a_bad_line_costs_only_itself(tmp_path, line, reason):
    measures = from_file(tmp_path, f"{APPLE}\n{line}\n{PEAR}\n")
    assert dwell_ms(measures) == BOTH
    (note,) = measures.notes
    assert "set.ias, line 2" in note
    assert reason in note


@pytest.mark.parametrize(
    "written",
    [r"AOI\Set 1.IAS", '"aoi/set 1.ias"', r"C:\task\AOI\set 1.ias", "aoi/../AOI/set 1.ias"],
)
def test_a_file_is_found_as_windows_would_find_it(tmp_path, written):
    assert dwell_ms(from_file(tmp_path, APPLE, written, "aoi/set 1.ias")) == {"apple": 200}


def test_a_namesake_is_taken_only_from_a_folder_that_was_named(tmp_path):
    written = "../../runtime/dataviewer/p7/aoi/set.ias"
    assert "--area-folder" in from_file(tmp_path, APPLE, written).notes[0]
    assert dwell_ms(from_file(tmp_path, APPLE, written, area_folder=tmp_path)) == {"apple": 200}


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        (APPLE.encode("utf-16"), "set.ias", "Save it as UTF-8"),
        (f"{APPLE}é".encode("cp1252"), "set.ias", "--encoding cp1252"),
        ("# nothing\n", "set.ias", "holds no areas"),
        ("x" * 1001, "set.ias", "over the limit"),
        ("private", "notes.txt", "does not end in .ias"),
    ],
    ids=range(5),
)
def test_an_odd_file_is_noted_with_its_cause(tmp_path, monkeypatch, content, name, words):
    monkeypatch.setattr(areas, "MAX_BYTES", 1000)
    (note,) = from_file(tmp_path, content, name, name).notes
    assert words in note


@pytest.mark.parametrize(
    ("sent", "whole_trial", "expected_ms", "words"),
    [
        ("1300", False, 200, "--whole-trial-areas"),
        ("1300", True, 300, ""),
        ("1495 195", False, 200, ""),
        ("1505", False, 300, "only after their trial's recording"),
    ],
)
def test_an_area_counts_from_its_message(tmp_path, sent, whole_trial, expected_ms, words):
    measures = measured(tmp_path, trial(1000, f"{sent} !V IAREA {PEAR}"), whole_trial=whole_trial)
    assert dwell_ms(measures) == {"pear": expected_ms}
    assert [words in note for note in measures.notes] == [True] * bool(words)

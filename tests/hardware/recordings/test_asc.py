import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.asc_text import HEADER, block, fixation, read_text, sample, still

BOTH = "LEFT\tRIGHT"
SACCADE = "ESACC L  5003\t5004\t2\t  500.0\t  400.0\t  620.0\t  400.0\t   3.00\t    250\n"
BODY = (
    still(5000, 5003)
    + fixation(5000, 5003, 500, 400)
    + "MSG\t5003 -4 go\n"
    + sample(5003, None, None, 0)
    + "EBLINK L 5003\t5013\t11\n"
    + sample(5004, 620.5, -4.5, 901)
    + SACCADE
)
PLAIN = HEADER + block(5000, BODY, 5005) + "MSG\t5010 TRIAL_RESULT 0\n"


def rows(table):
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


def test_reads_every_part(tmp_path):
    recording = read_text(tmp_path, PLAIN + "INPUT\t5011\t127\nBUTTON\t5012\t3\t1\n")
    assert list(recording.samples) == ["time_ms", "block", "left_x", "left_y", "left_pupil"]
    assert rows(recording.samples)[2:] == [
        [5002, 1, 500, 400, 900],
        [5003, 1, None, None, None],
        [5004, 1, 620.5, -4.5, 901],
    ]
    assert rows(recording.events) == [
        ["fixation", "left", 5000, 5002, 3, 500, 400, 900, *[None] * 6],
        ["blink", "left", 5003, 5013, 11, *[None] * 9],
        ["saccade", "left", 5003, 5004, 2, None, None, None, 500, 400, 620, 400, 3, 250],
    ]
    assert rows(recording.messages)[0] == [5003, "-4 go", 5007, "go"]
    assert rows(recording.inputs) == [[5011, "port", 127], [5012, "button 3", 1]]
    assert rows(recording.blocks) == [
        [1, 5000, 5005, "left", 1000, "px", "area", 2, 40, 50, True, True, 5, 0]
    ]
    assert recording.header == HEADER.strip()
    assert recording.notes == ()


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\r\n"),
        PLAIN.replace("\n", " \n\n"),
        PLAIN.replace("\t", " "),
        PLAIN.replace("\t...", ""),
        PLAIN.replace("0.0\t...", "0.0"),
        PLAIN.replace("\t...", "\t."),
        PLAIN.replace("   .\t", "NaN\t"),
        PLAIN.replace("   .\t", "-32768.0\t"),
        PLAIN.replace("   .\t", "0.0\t"),
        PLAIN.replace(".0", ",0").replace(".5", ",5"),
        PLAIN.replace("\t\tRATE", "\tHTARGET\tINPUT\tRATE"),
        "\ufeff" + PLAIN,
        PLAIN + "\0" * 500,
    ],
    ids=[
        *(
            "crlf",
            "cr",
            "doubled cr",
            "blank lines",
            "spaces",
            "four fields",
            "ragged",
            "pupil only",
        ),
        *(
            "nan",
            "missing code",
            "zeros",
            "decimal comma",
            "declared but absent",
            "bom",
            "zero end",
        ),
    ],
)
def test_other_spellings_give_the_same_tables(tmp_path, text):
    plain, other = read_text(tmp_path, PLAIN), read_text(tmp_path, text)
    for table in ("samples", "events", "messages", "blocks"):
        pd.testing.assert_frame_equal(getattr(other, table), getattr(plain, table))
    assert other.notes == ()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_keeps_accented_messages(tmp_path, encoding):
    recording = read_text(
        tmp_path, (PLAIN + "MSG\t5020 café … €\n").encode(encoding), encoding=encoding
    )
    assert (recording.messages["text"].iloc[-1], recording.notes) == ("café … €", ())


def test_a_message_without_a_time_is_left_out(tmp_path):
    recording = read_text(tmp_path, "MSG\t. TRIALID 1\n" + block(5000, still(5000, 5002), 5002))
    assert recording.messages.empty
    assert "left out: 1" in recording.notes[0]


def test_text_in_another_encoding_is_noted_and_not_guessed(tmp_path):
    recording = read_text(tmp_path, (PLAIN + "MSG\t5020 café\n").encode("cp1252"))
    assert recording.messages["text"].iloc[-1] == "caf\N{REPLACEMENT CHARACTER}"
    assert "--encoding cp1252" in recording.notes[0]


def test_names_velocity_resolution_input_and_head_columns(tmp_path):
    line = sample(5000, *range(1, 14), status="..... \t 4717.0\t 2908.0\t  611.2 .............")
    text = block(5000, line, 5001, eyes=BOTH, extra="VEL\tRES\tINPUT\tHTARGET")
    samples = read_text(tmp_path, text).samples
    assert list(samples)[2:] == [
        *("left_x", "left_y", "left_pupil", "right_x", "right_y", "right_pupil"),
        *("left_x_deg_s", "left_y_deg_s", "right_x_deg_s", "right_y_deg_s"),
        *("x_px_per_deg", "y_px_per_deg", "input"),
        *("head_target_x", "head_target_y", "head_distance_mm"),
    ]
    assert rows(samples) == [[5000, 1, *range(1, 14), 4717, 2908, 611.2]]


def test_follows_eyes_and_layouts_from_block_to_block(tmp_path):
    text = (
        block(1000, sample(1000, 1, 2, 3), 1001)
        + block(1500, "", 1501)
        + block(2000, sample(2000, 4, 5, 6, 127), 2001, eyes="RIGHT", extra="INPUT")
        + block(3000, sample(3000, None, None, 0, 7, 8, 9, status=".C..."), 3001, eyes=BOTH)
    )
    assert rows(read_text(tmp_path, text).samples) == [
        [1000, 1, 1, 2, 3, None, None, None, None],
        [2000, 3, None, None, None, 4, 5, 6, 127],
        [3000, 4, None, None, None, 7, 8, 9, None],
    ]


def test_href_samples_are_marked_and_href_events_give_screen_positions(tmp_path):
    body = (
        sample(5000, -3606, -1638, 829)
        + "EFIX L 5000\t5009\t10\t-3606.0\t-1638.0\t128.6\t151.2\t840\n"
        + "ESACC L 5010\t5019\t10\t-1\t-2\t-3\t-4\t2.4\t190\t131.9\t155.4\t290.4\t132.4\t2.5\t199\n"
    )
    text = block(5000, body, 5020, unit="HREF").replace("EVENTS\tGAZE", "EVENTS\tHREF")
    recording = read_text(tmp_path, text)
    assert recording.blocks["position_unit"].item() == "href"
    assert recording.samples["left_x"].item() == -3606
    assert rows(recording.events)[0][5:8] == [128.6, 151.2, 840]
    assert rows(recording.events)[1][8:] == [131.9, 155.4, 290.4, 132.4, 2.5, 199]
    assert "href units" in recording.notes[0]


@pytest.mark.parametrize(
    "stamps", [(5000, 5001, 5001, 5002, 5002), (5000.5, 5001.0, 5001.5, 5002.0, 5002.5)]
)
def test_2000_hz_samples_are_half_a_millisecond_apart(tmp_path, stamps):
    text = block(5000, "".join(sample(ms, 1, 2, 3) for ms in stamps), 5003, rate_hz=2000)
    times_ms = read_text(tmp_path, text).samples["time_ms"]
    assert times_ms.tolist() == [5000.5, 5001, 5001.5, 5002, 5002.5]


@pytest.mark.parametrize("indent", ["", "   ", "\t"])
@pytest.mark.parametrize("end_ms", [5002, None])
def test_calibration_coefficients_are_not_samples(tmp_path, indent, end_ms):
    coefficients = (
        f"{indent}776.98  129.73 -61.1 -0.07 -0.8\n{indent}20122 -11.15  758.5 -0.1  10\n"
    )
    text = (
        block(5000, still(5000, 5002), end_ms)
        + f"MSG\t6000 !CAL \n>>>>>>> CALIBRATION <<<\nMSG\t6000 !CAL Cal coeff:\n{coefficients}"
        + block(7000, "MSG\t7000 grid\n1 2 3 4\n" + still(7000, 7002), 7002)
    )
    recording = read_text(tmp_path, text)
    assert recording.samples["time_ms"].tolist() == [5000, 5001, 7000, 7001]
    assert [text.count("\n") for text in recording.messages["text"]] == [1, 2, 1]
    assert recording.blocks["end_ms"].tolist() == [end_ms or 5001, 7002]
    assert any("block 1 has no END" in note for note in recording.notes) == (end_ms is None)


def test_reads_calibration_results(tmp_path):
    lines = [
        "!CAL CALIBRATION HV9 LR RIGHT   FAILED ",
        "!CAL VALIDATION HV13 R RIGHT POOR ERROR 1.22 avg. 2.69 max OFFSET 0.09 deg. -5.6,1.9 pix.",
        "VALIDATE R 4POINT 10 RIGHT  at 960,92  OFFSET 0.31 deg.  -19.5,-1.5 pix.",
        "!CAL VALIDATION LR ABORTED",
        "DRIFTCORRECT L LEFT  at 100,200  OFFSET 0.79 deg.  10.1,48.3 pix.",
        "CALIBRATION L is the task's own message",
    ]
    recording = read_text(tmp_path, "".join(f"MSG\t90 {line}\n" for line in lines))
    assert [row[1:] for row in rows(recording.calibrations)] == [
        ["calibration", "HV9", "right", "failed", *[None] * 7],
        ["validation", "HV13", "right", "poor", 1.22, 2.69, None, None, 0.09, -5.6, 1.9],
        ["validation", None, "both", "aborted", *[None] * 7],
        ["drift check", None, "left", None, None, None, 100, 200, 0.79, 10.1, 48.3],
    ]
    assert rows(recording.validation_points) == [[90, 10, "right", 960, 92, 0.31, -19.5, -1.5]]


@pytest.mark.parametrize(
    ("line", "eyes"),
    [
        (sample(5000, 1, 2, 3), ["unknown"]),
        (sample(5000, 1, 2, 3, 4, 5, 6, 7), ["unknown"]),
        (sample(5000, None, None, 0, 4, 5, 6, status="....."), ["left", "right"]),
    ],
)
def test_samples_alone_show_how_many_eyes_they_hold(tmp_path, line, eyes):
    recording = read_text(tmp_path, line)
    assert (recording.eyes, len(recording.samples)) == (eyes, 1)


def test_events_alone(tmp_path):
    lost_start = SACCADE.replace("  500.0\t  400.0", "   .\t   .").replace("3.00", "2.3e+06")
    recording = read_text(tmp_path, block(5000, fixation(5000, 5003, 1, 2) + lost_start))
    assert list(recording.counts().values()) == [0, 1, 1, 0, 0]
    assert recording.events["amplitude_deg"].isna().all()
    assert recording.blocks["end_ms"].item() == 5004


def test_gaze_is_kept_when_pupil_size_was_not_recorded(tmp_path):
    assert rows(read_text(tmp_path, sample(5000, 1, 2, 0)).samples) == [[5000, 1, 1, 2, None]]


def test_damaged_lines_are_left_out_and_named(tmp_path):
    body = still(5000, 5002) + "5002\t 5\xff0.0\t 1.0\t 9.0\t...\n5003\t1.0\nEFIX L 5\n"
    recording = read_text(tmp_path, block(5000, body + still(5004, 5005), 5005).encode("latin-1"))
    assert recording.samples["time_ms"].tolist() == [5000, 5001, 5004]
    assert "3 in all, the first at line 9" in recording.notes[0]


@pytest.mark.slow
@given(st.integers(PLAIN.index("5001\t"), PLAIN.index("END")))
def test_a_file_cut_anywhere_gives_its_whole_lines_and_no_wrong_value(tmp_path_factory, size):
    folder = tmp_path_factory.getbasetemp()
    whole, cut = read_text(folder, PLAIN), read_text(folder, PLAIN[:size])
    lines = PLAIN[: size + 1].split("\n")[:-1]
    samples = sum(line[:1].isdigit() for line in lines)
    events = sum(line.startswith(("EFIX", "ESACC", "EBLINK")) for line in lines)
    assert rows(cut.samples) == rows(whole.samples)[:samples]
    assert rows(cut.events) == rows(whole.events)[:events]
    assert f"end at tracker time {4999 + samples} ms" in cut.notes[-1]


@pytest.mark.slow
@given(st.lists(st.tuples(*[st.integers(-9999, 99999)] * 2), min_size=1, max_size=30))
def test_positions_survive_exactly(tmp_path_factory, tenths):
    positions = np.array(tenths) / 10
    body = "".join(sample(5000 + 3 * n, x, y, 900) for n, (x, y) in enumerate(positions))
    samples = read_text(tmp_path_factory.getbasetemp(), block(5000, body, 6000)).samples
    assert np.array_equal(samples[["left_x", "left_y"]], positions)
    assert np.array_equal(samples["time_ms"], 5000 + 3 * np.arange(len(positions)))


def test_unreadable_lines_are_not_hidden_in_a_message(tmp_path):
    recording = read_text(tmp_path, "MSG\t1 go\n" + "not data\n" * 1000)
    assert "left out: 778 in all" in recording.notes[0]


def test_a_long_block_keeps_its_order(tmp_path):
    samples = read_text(tmp_path, block(5000, still(5000, 75_000), 75_000)).samples
    assert np.array_equal(samples["time_ms"], np.arange(5000, 75_000))

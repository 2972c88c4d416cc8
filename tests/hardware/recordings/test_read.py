import gzip
import io
import tracemalloc
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

from gazebias.hardware.recordings import asc_lines, asc_samples, edf, read
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.errors import GazebiasError
from support.asc_text import HEADER, block, read_text, still

pytestmark = pytest.mark.slow

TEXT = (HEADER + block(5000, still(5000, 9000), 9000)).encode()


@pytest.fixture(scope="module")
def edf_path():
    """A recording that the eyelinkio package installs."""
    return Path(find_spec("eyelinkio").origin).parent / "tests" / "data" / "test_raw.edf"


@pytest.fixture(scope="module")
def whole_edf(edf_path):
    return read_recording(edf_path)


def test_real_files_give_their_known_counts(shared):
    known = pd.read_csv(shared / "recordings" / "counts.csv", index_col="file").iloc[:, :5]
    counts = {name: read_recording(shared / "recordings" / name).counts() for name in known.index}
    assert counts == known.to_dict("index")


def test_an_edf_reads_like_its_conversion(shared):
    text, binary = (
        read_recording(shared / "recordings" / "syelink" / f"left_eye.{kind}")
        for kind in ("asc", "edf")
    )
    gaze = ["time_ms", "block", "left_x", "left_y"]
    pd.testing.assert_frame_equal(binary.samples[gaze], text.samples[gaze], check_exact=True)
    pd.testing.assert_frame_equal(binary.events.iloc[:, :-1], text.events.iloc[:, :-1])
    pd.testing.assert_frame_equal(binary.blocks, text.blocks, rtol=0.02)
    for table in ("messages", "inputs", "calibrations", "validation_points"):
        assert getattr(binary, table).to_csv() == getattr(text, table).to_csv()


@pytest.mark.parametrize("name", ["A.ASC", "a.txt", "a.edf", "größe"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_content_decides_the_format(tmp_path, name, pack):
    assert len(read_text(tmp_path, pack(TEXT), name).samples) == 4000


def test_a_cut_off_archive_gives_what_it_holds(tmp_path):
    packed = gzip.compress(TEXT)
    recording = read_text(tmp_path, packed[: len(packed) // 2])
    assert 1500 < len(recording.samples) < 2500
    assert "compressed file is cut off" in recording.notes[0]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (gzip.compress(b""), "empty"),
        (bytes(range(256)) * 9, "not an EyeLink recording"),
        (b"time,x,y,pupil\n1,2,3,4\n", "not an EyeLink recording"),
        (b"1,2,3,4\n", "not an EyeLink recording"),
        (b"ncols 4\nnrows 1\n1 2 3 4\n", "not an EyeLink recording"),
        (b"0       X X X X Startdate", "not an EyeLink recording"),
        (HEADER.encode("utf-16"), "UTF-16"),
        (b"\x1f\x8b" + bytes(50), "Check the path and the file"),
        (b"SR_RESEARCH_1000FILE\nDATE: Fri", "damaged EDF"),
    ],
    ids=range(10),
)
def test_a_wrong_file_is_refused_with_its_reason(tmp_path, content, reason):
    with pytest.raises(GazebiasError, match=rf"test\.asc.*{reason}"):
        read_text(tmp_path, content)


def test_a_folder_or_a_missing_file_is_refused(tmp_path):
    with pytest.raises(GazebiasError, match="is a folder"):
        read_recording(tmp_path)
    with pytest.raises(GazebiasError, match="Check the path"):
        read_recording(tmp_path / "none.asc")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_after_unzipping_too(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(read, "MAX_BYTES", len(TEXT) - 1)
    with pytest.raises(GazebiasError, match="more than the limit"):
        read_text(tmp_path, pack(TEXT))


def test_a_zipped_file_past_the_limit_is_refused_before_it_fills_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(read, "MAX_BYTES", 40_000_000)
    monkeypatch.setattr(read, "MAX_UNZIPPED_IN_MEMORY", 1_000_000)
    packed = gzip.compress(TEXT) + gzip.compress(b"\n" * 1_000_000) * 41
    tracemalloc.start()
    try:
        with pytest.raises(GazebiasError, match="more than the limit"):
            read_text(tmp_path, packed)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("share", [1, 0.8])
def test_a_large_zipped_file_reads_the_same_from_disk(tmp_path, monkeypatch, share):
    packed = gzip.compress(TEXT)
    packed = packed[: int(share * len(packed))]
    in_memory = read_text(tmp_path, packed)
    monkeypatch.setattr(read, "PIECE_BYTES", 1000)
    monkeypatch.setattr(read, "MAX_UNZIPPED_IN_MEMORY", read.OPENING_BYTES)
    on_disk = read_text(tmp_path, packed)
    assert on_disk.samples.equals(in_memory.samples)
    assert on_disk.notes == in_memory.notes


@pytest.mark.parametrize("encoding", ["klingon", "utf-16", "hex", "idna"])
def test_an_impossible_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(GazebiasError, match="Try utf-8 or cp1252"):
        read_text(tmp_path, TEXT, encoding=encoding)


def test_too_many_lines_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(asc_lines, "MAX_LINES", 100)
    with pytest.raises(GazebiasError, match="over 100 lines"):
        read_text(tmp_path, TEXT)


def test_an_edf_keeps_tracker_time_and_its_gap(whole_edf):
    times_ms = whole_edf.samples["time_ms"]
    assert (len(times_ms), times_ms.iloc[-1]) == (66_827, 531_011)
    assert (times_ms.diff() > 1).sum() == 1
    assert whole_edf.notes == ()


def test_an_edf_keeps_latin_1_messages_and_prints_nothing(tmp_path, edf_path, capfd):
    content = edf_path.read_bytes().replace(b"RECCFG", "größe!".encode("latin-1"))
    messages = read_text(tmp_path, content, "größe.edf", "latin-1").messages["text"]
    assert messages.str.startswith("größe! CR").sum() == 2
    assert capfd.readouterr() == ("", "")


def test_a_cut_off_edf_gives_what_came_before(tmp_path, edf_path, whole_edf):
    cut = read_text(tmp_path, edf_path.read_bytes()[:300_007])
    assert len(cut.samples) > 13_000
    pd.testing.assert_frame_equal(cut.samples, whole_edf.samples.head(len(cut.samples)))
    pd.testing.assert_frame_equal(cut.events, whole_edf.events.head(len(cut.events)))
    assert f"ends at tracker time {cut.samples['time_ms'].iloc[-1]:.0f} ms" in cut.notes[0]


def test_a_library_that_does_not_answer_is_given_up(edf_path, monkeypatch):
    monkeypatch.setattr(edf, "PATIENCE_S", 0.001)
    monkeypatch.setattr(edf, "PATIENCE_S_PER_BYTE", 0)
    with pytest.raises(GazebiasError, match="edf2asc"):
        read_recording(edf_path)


def test_a_missing_extra_names_the_install_command(edf_path, monkeypatch):
    monkeypatch.setattr(edf, "find_spec", lambda name: None)
    with pytest.raises(GazebiasError, match="uv sync --extra eyelink"):
        read_recording(edf_path)


@pytest.mark.parametrize("scan_bytes", [61, 1000])
@pytest.mark.parametrize("line_break", [b"\n", b"\r\n", b"\r"])
def test_the_pieces_in_which_a_file_is_read_leave_no_trace(
    tmp_path, monkeypatch, scan_bytes, line_break
):
    path = tmp_path / "p.asc"
    path.write_bytes(TEXT)
    whole = read_recording(path)
    path.write_bytes(b"\xef\xbb\xbf" + TEXT.replace(b"\n", line_break) + bytes(3000))
    monkeypatch.setattr(asc_lines, "SCAN_BYTES", scan_bytes)
    monkeypatch.setattr(asc_samples, "CHUNK_LINES", 7)
    pieced = read_recording(path)
    assert (pieced.header, pieced.notes) == (whole.header, whole.notes)
    for table in ("samples", "events", "messages", "blocks"):
        assert getattr(pieced, table).equals(getattr(whole, table))


def test_a_file_that_shrinks_while_it_is_read_is_refused():
    file = io.BytesIO(TEXT)
    lines = asc_lines.Lines(file)
    file.truncate(100)
    with pytest.raises(GazebiasError, match="shrank"):
        lines.samples_in(slice(0, len(lines)))

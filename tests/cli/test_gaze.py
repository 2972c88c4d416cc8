import json

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from gazebias.cli.gaze import gaze
from gazebias.sessions.errors import GazebiasError
from support.asc_text import HEADER, block, look

LABEL = "=<b>$x_$"
MESSAGES = [
    "!CAL VALIDATION HV3 L LEFT  GOOD ERROR 0.27 avg. 0.83 max  OFFSET 0.11 deg. 3.7,2.4 pix.",
    "VALIDATE L POINT 0  LEFT  at 640,512  OFFSET 0.19 deg.  7.2,1.0 pix.",
    "GAZE_COORDS 0.00 0.00 1279.00 1023.00",
    "TRIALID 1",
    f"!V IAREA RECTANGLE 1 0 0 200 200 {LABEL}",
    "!V IAREA ELLIPSE 2 300 0 400 200",
    "!V IAREA FREEHAND 3 0,300 90,300 0,390",
]


def run(*arguments):
    app = typer.Typer()
    app.command()(gaze)
    return CliRunner().invoke(app, [str(word) for word in arguments], catch_exceptions=False)


@pytest.mark.slow
def test_writes_the_report_and_its_tables(tmp_path):
    messages = "".join(f"MSG\t900 {text}\n" for text in MESSAGES)
    looks = look(1000, 1300, 100, 100) + look(1300, 6000, 500, 100)
    (tmp_path / "p.asc").write_text(HEADER + messages + block(1000, looks) + "6000\t 5", "utf-8")
    out = tmp_path / "out"
    result = run(tmp_path / "p.asc", "--out", out)

    assert "cut off in line" in result.output
    counts = {"samples": 5000, "fixations": 2, "saccades": 0, "blinks": 0, "messages": 7}
    results = json.loads((out / "results.json").read_text("utf-8"))
    assert counts.items() <= results["recording"].items()
    tables = {path.stem: pd.read_csv(path) for path in (out / "tables").iterdir()}
    lengths = [len(tables[name]) for name in ("samples", "events", "messages", "calibrations")]
    assert lengths == [5000, 2, 7, 1]
    assert tables["dwell"]["area"][0] == "'" + LABEL
    assert tables["dwell"]["dwell_ms"].tolist() == pytest.approx([300, 0, 0])
    page = (out / "report.html").read_text("utf-8")
    assert "0.27°" in page
    assert LABEL not in page
    assert len(list((out / "figures").glob("*.svg"))) == 6
    assert [set(tables[name]["trial"]) for name in ("samples", "events", "fixations")] == [{1}] * 3


def test_what_was_left_out_is_said_in_the_terminal_and_the_results(tmp_path):
    (tmp_path / "moved").mkdir()
    lines = "0 RECTANGLE 1 0 0 200 200 café\n0 RECTANGLE 2 5 5 5 9 flat\n"
    (tmp_path / "moved" / "a.ias").write_text(lines, "cp1252")
    text = "MSG\t900 TRIALID 1\n"
    text += "".join(f"MSG\t1200 !V IAREA FILE {name}\n" for name in ("../aoi/a.ias", "b.ias"))
    text += block(1000, look(1000, 1300, 100, 100), 1300)
    (tmp_path / "p.asc").write_text(text, "utf-8")
    options = "--encoding", "cp1252", "--area-folder", tmp_path / "moved", "--whole-trial-areas"
    result = run(tmp_path / "p.asc", "--out", tmp_path / "out", *options)

    told = json.loads((tmp_path / "out" / "results.json").read_text("utf-8"))["recording"]
    assert [item["where"] for item in told["left_out"]] == ["message at 1200 ms", "a.ias, line 2"]
    assert len(told["notes"]) == 2
    assert all(note in result.output for note in told["notes"])
    dwell = pd.read_csv(tmp_path / "out" / "tables" / "dwell.csv")
    assert dwell[["area", "dwell_ms"]].to_numpy().tolist() == [["café", 300]]


def test_a_wrong_file_leaves_no_output(tmp_path):
    (tmp_path / "trials.csv").write_text("participant,trial\n", "utf-8")
    with pytest.raises(GazebiasError, match="not an EyeLink recording"):
        run(tmp_path / "trials.csv", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_no_table_or_figure_of_an_earlier_recording_is_left_in_the_folder(tmp_path):
    messages = "".join(f"MSG\t900 {text}\n" for text in MESSAGES)
    gaze_text, out = block(1000, look(1000, 1300, 100, 100)), tmp_path / "out"
    for text, has_validation in ((messages + gaze_text, True), (gaze_text, False)):
        (tmp_path / "p.asc").write_text(HEADER + text, "utf-8")
        run(tmp_path / "p.asc", "--out", out)
        assert any(out.rglob("validation*")) == has_validation


@pytest.mark.parametrize("name", ["report.html", "tables/trials.csv", "tables/samples.csv"])
def test_a_file_from_elsewhere_is_never_written_over(tmp_path, name):
    (tmp_path / "p.asc").write_text(HEADER + block(1000, look(1000, 1300, 100, 100)), "utf-8")
    (tmp_path / "tables").mkdir()
    (tmp_path / name).write_text("mine", "utf-8")
    with pytest.raises(GazebiasError, match="not from gazebias"):
        run(tmp_path / "p.asc", "--out", tmp_path)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {
        tmp_path / "p.asc",
        tmp_path / name,
    }
    assert (tmp_path / name).read_text("utf-8") == "mine"

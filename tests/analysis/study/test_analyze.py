import json

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.bandit import section as bandit_section
from gazebias.analysis.study.analyze import analyze
from gazebias.analysis.study.dataset import Selection
from gazebias.experiments.synthetic.devices import WatchedDisplay
from gazebias.experiments.visit.equipment import Equipment, synthetic_participant
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.mouse import MouseTracker
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_info
from gazebias.sessions.settings.template import create_study
from gazebias.stimuli.geometry import Point
from support.trial_tables import BANDIT, frame
from support.visits import visit

pytestmark = pytest.mark.slow


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def results_in(out):
    return json.loads((out / "results.json").read_bytes())


@pytest.fixture
def practice_table(tmp_path):
    """The quickest analysis there is."""
    frame(BANDIT).assign(practice=1).to_csv(tmp_path / "trials.csv", index=False)
    return tmp_path / "trials.csv"


def test_a_study_gets_every_section_and_a_later_analysis_clears_only_its_files(
    study, practice_table, tmp_path
):
    out, before = tmp_path / "out", contents(study)
    page = analyze([study], out, models=["m1"]).read_text(encoding="utf-8")
    for title in ("Bandit task", "Saccade task", "Data quality", "Trial viewer", "Methods"):
        assert f"<h2>{title}</h2>" in page
    results = results_in(out)
    assert results["quality"]["participants"]["007"]["bandit-1"]["trials"] == 6
    assert "Model 1 (one learning rate)" in results["methods"]["bandit"]["analysis"]
    saccades = pd.read_csv(out / "tables/quality_saccades.csv").dropna()
    assert saccades["in_flight"].mean() == pytest.approx(results["quality"]["in_flight_share"])
    assert not list(out.rglob("trials.csv"))
    assert contents(study) == before

    mine = {out / "tables/mine.csv", out / "figures/mine.svg", out / "notes.txt"}
    for path in mine:
        path.touch()
    analyze([practice_table], out)
    ours = {out / name for name in ("report.html", "results.json", ".analyze-files.json")}
    ours |= {out / "tables/participants.csv", out / "tables/columns.csv"}
    assert set(contents(out)) == mine | ours
    assert "quality" not in results_in(out)


def test_a_task_that_cannot_be_analysed_leaves_the_rest_and_the_reason(
    bandit, tmp_path, monkeypatch
):
    def refuse(*args, **options):
        raise GazebiasError("The sampler cannot start.")

    monkeypatch.setattr(bandit_section, "model_findings", refuse)
    page = analyze([bandit.folder], tmp_path / "out").read_text(encoding="utf-8")
    assert "could not be made. The sampler cannot start." in page
    assert results_in(tmp_path / "out")["quality"]["sessions"] == 1


def test_a_session_that_stopped_at_its_first_choice_still_gets_a_report(bandit, tmp_path):
    journal = bandit.folder / "journal.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    first = next(index for index, line in enumerate(lines) if b'"type":"choice"' in line)
    journal.write_bytes(b"".join(lines[: first + 1]))
    for path in bandit.folder.rglob("*.*"):
        if path.name not in ("session.json", journal.name):
            path.unlink()
    page = analyze([bandit.folder], tmp_path / "out").read_text(encoding="utf-8")
    assert "No main trial has a choice" in page
    assert "The session is doubtful." in page


def test_a_mouse_session_reports_no_measure_of_an_eye(tmp_path):
    class Hand(Equipment):
        """The pointer goes where a synthetic participant looks."""

        def open_display(self):
            return VirtualDisplay(120)

        def attach_tracker(self, display, session):
            player = synthetic_participant(session)

            def pointer():
                (gaze,) = player.eye.gaze_px(np.array([display.now_ms()]))
                return Point(gaze.real, gaze.imag)

            watched = WatchedDisplay(display, player)
            idle = watched.idle
            watched.idle = lambda until_ms, eager: idle(min(until_ms, display.now_ms() + 20), eager)
            return watched, MouseTracker(display.now_ms, pointer)

    create_study(tmp_path)
    request = VisitRequest(tmp_path, "1", "saccade", tracker="mouse")
    session = run_visit(request, make_equipment=Hand)
    report = analyze([session.folder], tmp_path / "out")
    results = results_in(tmp_path / "out")
    own = results["quality"]["participants"]["1"]["saccade-1"]
    for name in ("accuracy_before_deg", "precision_rms_deg", "drift_deg", "in_flight_share"):
        assert own[name] is None
    assert own["trials"] > 0
    assert results["methods"]["saccade"]["apparatus"].startswith("[DRY RUN]")
    for page in (report, session.folder / "quality.html"):
        assert "have no meaning" in page.read_text(encoding="utf-8")


def test_mistakes_are_refused_before_anything_is_read(bandit, tmp_path):
    def refusal(path, out, **options):
        with pytest.raises(GazebiasError) as error:
            analyze([path], out, **options)
        return str(error.value)

    absent, file = tmp_path / "absent.csv", tmp_path / "results.json"
    file.write_text("{}", encoding="utf-8")
    before = contents(tmp_path)
    assert "no model named 'm7'" in refusal(absent, tmp_path / "out", models=["m7"])
    assert "is a file" in refusal(absent, file / "out")
    assert "not from gazebias" in refusal(absent, tmp_path)
    for out in (bandit.folder, bandit.folder / "samples/new"):
        assert "never changes one" in refusal(absent, out)
    assert "write over its input" in refusal(tmp_path / "out/tables/x.csv", tmp_path / "out")
    assert contents(tmp_path) == before
    assert not (tmp_path / "out").exists()


def test_a_report_can_go_beside_its_table_and_its_list_reaches_no_other_file(practice_table):
    out, before = practice_table.parent, practice_table.read_bytes()
    listed = {"files": ["trials.csv", "tables/../trials.csv", str(practice_table)]}
    (out / ".analyze-files.json").write_text(json.dumps(listed), encoding="utf-8")
    assert analyze([practice_table], out).exists()
    assert practice_table.read_bytes() == before


def test_pooled_protocols_are_analysed_with_their_own_values_and_say_so(
    own_study, tmp_path, monkeypatch
):
    def refuse(trials, *args, **options):
        raise GazebiasError(f"Given {sorted(trials['feedback_ms'].unique().tolist())}.")

    visit(
        own_study, "bandit", "bandit.feedback_ms=200", participant="1", accept_protocol_change=True
    )
    folders = sorted(own_study.rglob("bandit-1"), reverse=True)
    infos = [read_info(folder) for folder in folders]
    monkeypatch.setattr(bandit_section, "bandit_section", refuse)
    analyze(folders, tmp_path / "out", selection=Selection(protocols=[*map(protocol_hash, infos)]))
    results, usual_ms = results_in(tmp_path / "out"), infos[-1].study.bandit.feedback_ms
    assert results["bandit"]["not_analysed"] == f"Given {sorted([200.0, float(usual_ms)])}."
    assert "each is analysed by its own" in results["notes"][-1]

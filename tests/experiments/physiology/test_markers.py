"""What reaches a serial port, the tracker's file and markers.csv in whole sessions."""

import re
import sys
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import serial
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.quality.physiology import physiology_problems
from gazebias.experiments.check.markers import check_markers
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.tasks import TASKS
from gazebias.experiments.visit.replay import replay_session
from gazebias.hardware.markers.ports import MarkerError, MarkerPort, marker_port
from gazebias.hardware.markers.pulses import PulseLine
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import silent
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.markers import MarkerSettings
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Episode, Pause
from gazebias.stimuli.scene import Phase
from support.amplifier import markers_csv
from support.fake_pylink_host import Host
from support.fake_pylink_session import play_eyelink_session
from support.manual import run
from support.studies import command
from support.visits import durations_ms, trials_csv, visit


def study_with(folder, *settings):
    folder = folder / "study"
    create_study(folder, *load_settings(folder, settings, 1, required=False))
    return folder


def assert_pulses_are_apart(arrivals):
    for first, second in pairwise(arrivals):
        assert not (first.code and second.code)
        assert second.time_ms - first.time_ms >= 10 - 1e-6


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_every_flip_and_response_arrives_once_and_at_once(tmp_path, amplifier, task):
    session = visit(study_with(tmp_path, *amplifier.settings), task)
    markers = markers_csv(session)
    assert list(markers.columns[:4]) == ["time_ms", "code", "name", "trial"]
    assert markers.code.tolist() == amplifier.codes
    assert_pulses_are_apart(amplifier.arrivals)
    arrived_ms = [arrival.time_ms for arrival in amplifier.arrivals if arrival.code]
    assert np.allclose(markers.time_ms, arrived_ms, atol=0.001)
    flips_ms = [flip.flip_ms for episode in session.all(Episode) for flip in episode.flips]
    assert np.abs(np.subtract.outer(flips_ms, arrived_ms)).min(axis=1).max() < 0.001
    answered = trials_csv(session).choice.notna().sum()
    assert markers.name.str.match("choice/|answer/").sum() == answered > 0
    book = pd.read_csv(session.folder / "marker_codes.csv").set_index("code")
    assert book.name[markers.code].tolist() == markers.name.tolist()
    assert "other" not in set(markers.name)
    assert list(physiology_problems(session)) == []
    assert replay_session(session).differences == []


@pytest.mark.parametrize("design", ["forced_share=0.5", "feedback=partial", "reveal=gaze"])
def test_a_code_says_what_the_trial_table_says(tmp_path, amplifier, design):
    session = visit(study_with(tmp_path, *amplifier.settings), "bandit", f"bandit.{design}")
    markers = markers_csv(session)
    assert_pulses_are_apart(amplifier.arrivals)
    for trial in trials_csv(session).to_dict("records"):
        codes = markers.code[markers.trial == trial["trial"]].tolist()
        is_left = trial["choice"] == "left"
        offer = 10 if not trial["forced"] else 11 if is_left else 12
        assert codes[:4] == [2 if trial["practice"] else 1, offer, 20 if is_left else 21, 23]
        assert codes[-2:] == [5, 3]
        feedback = np.array(codes[4:-2])
        assert set(feedback // 10) <= ({5, 7} if is_left else {6, 8})
        shown = [np.nan_to_num(trial[f"{side}_reward"] + 1) for side in ("left", "right")]
        chosen, unchosen = divmod(feedback % 10, 3)
        assert [chosen.max(), unchosen.max()] == (shown if is_left else shown[::-1])


def test_markers_go_on_across_a_pause_and_a_resume_on_another_port(tmp_path, amplifier):
    study, console = study_with(tmp_path, *amplifier.settings), OperatorConsole()
    requests = iter([None, Request.PAUSE, None, Request.QUIT])

    def interrupt(scene, person, at_ms):
        if scene.phase == Phase.HOLD:
            console.request = next(requests)

    assert not visit(study, "bandit", console=console, on_scene=interrupt).is_finished
    amplifier.port = amplifier.port.rename(tmp_path / "renamed")
    rig = study / "rig.yaml"
    rig.write_text(rig.read_text("utf-8").replace("marker-port", "renamed"), "utf-8")
    markers = markers_csv(visit(study, "bandit", resume=True))
    assert markers.code.tolist() == amplifier.codes
    assert markers.trial[markers.name.str.startswith("outcomes")].tolist() == list(range(1, 9))
    assert markers.name.value_counts()[["interrupted", "pause"]].tolist() == [2, 1]
    assert set(markers.segment) == {1, 2}


@pytest.mark.parametrize("fault", ["missing", "busy", "lost"])
def test_a_port_in_trouble_is_a_pause_with_a_remedy(tmp_path, amplifier, fault):
    study = study_with(tmp_path, *amplifier.settings)
    rival = serial.Serial(str(amplifier.port), exclusive=True) if fault == "busy" else None
    if fault == "missing":
        amplifier.unplug()
    to_lose = [Phase.CHOICE] if fault == "lost" else []

    def meddle(scene, person, at_ms):
        if scene.phase in to_lose:
            to_lose.clear()
            amplifier.unplug()
        elif scene.phase == Phase.MENU:
            rival.close() if rival else amplifier.plug_in()

    session = visit(study, "bandit", on_scene=meddle)
    (pause,) = session.all(Pause)
    assert ("Check its cable" if fault == "lost" else "close any other program") in pause.cause
    markers = markers_csv(session)
    assert markers.code.tolist() == amplifier.codes
    assert markers.trial[markers.name.str.startswith("outcomes")].tolist() == list(range(1, 9))


def test_outcomes_that_lose_the_port_keep_their_time_and_are_named(tmp_path, amplifier):
    to_lose = [Phase.OUTCOMES]

    def meddle(scene, person, at_ms):
        if scene.phase in to_lose:
            to_lose.clear()
            amplifier.unplug()
        elif scene.phase == Phase.MENU:
            amplifier.plug_in()

    session = visit(study_with(tmp_path, *amplifier.settings), "bandit", on_scene=meddle)
    first_trial = session.episodes("bandit")[0]
    assert dict(durations_ms(first_trial))["outcomes"] == pytest.approx(3000, abs=5)
    (problem,) = physiology_problems(session)
    # Those are the outcomes, and the blank that ends them.
    assert problem.finding == "Changes of the display that have no marker: 2."


def test_a_box_that_takes_nothing_more_is_noticed(tmp_path, amplifier):
    port = marker_port(Rig(markers=MarkerSettings(kind="serial", port=str(amplifier.port))))
    port.open()
    with pytest.raises(MarkerError, match="was lost"):
        for _ in range(200_000):
            port.send(1, 0)


def test_a_box_that_resets_itself_is_sent_no_zero(tmp_path, amplifier):
    study = study_with(tmp_path, *amplifier.settings, "markers.resets_itself=true")
    markers = markers_csv(visit(study, "bandit"))
    assert [arrival.code for arrival in amplifier.arrivals] == markers.code.tolist()


def test_a_simulated_cohort_leaves_the_port_alone(tmp_path, amplifier):
    study = study_with(tmp_path, *amplifier.settings, "bandit.main_trials=2")
    command(study, "simulate", "bandit", "--participants", "1", "--set", "bandit.practice_trials=0")
    assert amplifier.codes == [] == list(study.rglob("markers.csv"))


@given(st.lists(st.tuples(st.floats(0, 30), st.booleans()), max_size=30))
def test_pulses_keep_order_and_distance_however_late_the_line_is_served(steps):
    clock, written = SimpleNamespace(now_ms=0.0), []

    class Port(MarkerPort):
        open = close = lambda self: None

        def send(self, code, age_ms):
            written.append(SimpleNamespace(time_ms=clock.now_ms, code=code))

    line = PulseLine(Port(), MarkerSettings(), lambda: clock.now_ms, lambda *_: None)
    line.open()
    wanted = []
    for code, (wait_ms, sends) in enumerate(steps, start=1):
        clock.now_ms += wait_ms
        if sends:
            wanted.append(code)
            line.send(code, clock.now_ms, None)
        else:
            line.advance()
    while line.due_ms < np.inf:
        clock.now_ms = max(clock.now_ms, line.due_ms)
        line.advance()
    assert [arrival.code for arrival in written] == [n for code in wanted for n in (code, 0)]
    assert_pulses_are_apart(written)


def test_a_parallel_port_is_driven_through_psychopy(monkeypatch):
    written, driver = [], SimpleNamespace(ParallelPort=None)
    monkeypatch.setitem(sys.modules, "psychopy", SimpleNamespace(parallel=driver))
    port = marker_port(Rig(markers=MarkerSettings(kind="parallel", port="0x378")))
    with pytest.raises(MarkerError, match=r"no driver was found.*install the InpOut"):
        port.open()
    driver.ParallelPort = lambda address: SimpleNamespace(
        setData=lambda code: written.append((address, code))
    )
    port.open()
    port.send(55, 0)
    port.end_pulse()
    assert written == [("0x378", 0), ("0x378", 55), ("0x378", 0)]


def test_codes_are_distinct_and_fit_seven_lines():
    book = {entry for task in TASKS.values() for entry in task.markers.code_book}
    assert len({entry.code for entry in book}) == len({entry.name for entry in book}) == len(book)
    assert all(1 <= entry.code <= 127 for entry in book)


def test_the_check_sends_every_code(tmp_path, amplifier):
    brief = ("markers.pulse_ms=1", "markers.gap_ms=1")
    study, rig = load_settings(study_with(tmp_path, *amplifier.settings, *brief))
    (finding,) = check_markers(study, rig, silent)
    assert finding.status == "pass" and "1 to 12, 20 to 24, 31 to 41" in finding.text
    book = {entry.code for task in TASKS.values() for entry in task.markers.code_book}
    assert amplifier.codes == sorted(book)
    amplifier.unplug()
    assert [finding.status for finding in check_markers(study, rig, silent)] == ["fail"]


def test_a_port_that_is_named_and_not_used_is_pointed_out(tmp_path):
    folder, told = study_with(tmp_path, "markers.port=COM3"), []
    (finding,) = check_markers(*load_settings(folder), silent)
    assert finding.status == "warn" and "No markers are sent to COM3" in finding.text
    visit(folder, "bandit", "bandit.main_trials=1", console=OperatorConsole(tell=told.append))
    assert finding.text in told


def test_a_study_that_needs_markers_starts_no_real_session_without(tmp_path):
    with pytest.raises(GazebiasError, match="This study needs markers"):
        play_eyelink_session(tmp_path, overrides=("physiology.needs_markers=true",))
    assert not list(tmp_path.rglob("session.json"))


@pytest.mark.slow
def test_a_continuous_eyelink_file_has_one_recording_and_every_code(tmp_path, amplifier):
    host, study = Host(), tmp_path / "study"
    settings = (*amplifier.settings, "physiology.continuous_recording=true", "bandit.main_trials=4")
    session = play_eyelink_session(study, overrides=settings, host=host)
    assert session.is_finished and not session.all(Pause)
    (file,) = host.files.values()
    assert len(file.blocks) == 1

    # This is the form that EYE-EEG looks for: the keyword straight after the time.
    in_file = np.array(re.findall(rb"MSG\s+(\d+)\s+MARKER\s+(\d+)", file.asc()), int)
    markers = markers_csv(session)
    assert in_file[:, 1].tolist() == markers.code.tolist() == amplifier.codes
    assert np.abs(host.task_ms(in_file[:, 0]) - markers.time_ms).max() <= 1

    assert replay_session(session).differences == []
    assert len(gather([study], Selection()).trials["bandit"]) == 4
    (edf,) = session.folder.glob("edf/*.edf")
    (tmp_path / "whole.asc").write_bytes(edf.read_bytes())
    run(["gaze", str(tmp_path / "whole.asc"), "--out", str(tmp_path / "gaze")])
    assert len(pd.read_csv(tmp_path / "gaze/tables/trials.csv")) == len(session.all(Episode))


@pytest.mark.slow
def test_a_continuous_recording_stops_for_a_calibration_and_survives_a_lost_link(tmp_path):
    host = Host()

    def meddle(status):
        if status.done_trials == 1:
            console.request = Request.CALIBRATE
        elif status.done_trials == 2:
            host.unplug()

    console = OperatorConsole(show_status=meddle)
    settings = ("physiology.continuous_recording=true", "bandit.main_trials=3")
    session = play_eyelink_session(tmp_path, overrides=settings, host=host, console=console)
    assert session.is_finished and len(session.all(Pause)) == 2
    assert [len(file.blocks) for file in host.files.values()] == [2, 1]
    assert replay_session(session).differences == []

"""Whole sessions in a real window, with a pause and a resume, to a serial port and to LSL."""

import sys
import threading
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from gazebias.hardware.markers.ports import MarkerError, marker_port
from gazebias.sessions.session import read_sessions
from gazebias.sessions.settings.markers import MarkerSettings
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.storage.records import Pause
from support.amplifier import Amplifier
from support.manual import run
from support.private_network import private_lsl
from support.xvfb import x_screen

pytestmark = pytest.mark.slow
SETTINGS = (
    *("tasks=[bandit]", "bandit.practice_trials=0", "bandit.main_trials=3"),
    *("bandit.feedback_ms=300", "bandit.fixation_hold_ms=200", "markers.photodiode=top_left"),
)
# `gazebias run`, with a quick reader and an operator who pauses once and stops once.
SESSION = """
import sys
from pathlib import Path

from gazebias.experiments.engine import gaze_check
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.synthetic import devices, participant
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit

participant.READING_MS, gaze_check.SETTLING_MS, gaze_check.MEASURING_MS = 30, 300, 50
show = devices.WatchedDisplay.show
requests = [Request.PAUSE, None, Request.QUIT]

def show_and_meddle(display, scene):
    if scene.phase == "hold" and requests:
        console.request = requests.pop(0)
    return show(display, scene)

devices.WatchedDisplay.show = show_and_meddle
for resume in (False, True):
    console = OperatorConsole()
    visit = VisitRequest(Path(sys.argv[1]), "1", "bandit", tracker="synthetic", resume=resume)
    run_visit(visit, console)
"""


def play_in_a_window(folder, *settings):
    """Returns markers.csv, and the grey levels that were seen in the screen's corner."""
    study, corner = folder / "study", set()
    changes = [word for setting in (*SETTINGS, *settings) for word in ("--set", setting)]
    run(["init", str(study), "--seed", "1", *changes])
    with (
        x_screen(folder, 640, 360) as screen,
        screen.running([sys.executable, "-c", SESSION, study]) as process,
    ):
        while process.poll() is None:
            if not {0, 255} <= corner and list(study.rglob("journal.jsonl")):
                corner.add(int(screen.screenshot()[8, 8, 0]))
            time.sleep(0.2)
        assert process.returncode == 0, process.stdout.read()
    (session,) = read_sessions(study)
    markers = pd.read_csv(session.folder / "markers.csv")
    assert session.is_finished and len(session.all(Pause)) >= 2
    assert markers.trial[markers.name.str.startswith("outcomes")].tolist() == [1, 2, 3]
    assert set(markers.segment) == {1, 2} and "pause" in set(markers.name)
    assert {0, 255} <= corner
    return markers


def test_a_serial_port_gets_every_marker_once_and_in_order(tmp_path):
    amplifier = Amplifier(tmp_path)
    markers = play_in_a_window(tmp_path, *amplifier.settings)
    amplifier.unplug()
    assert amplifier.codes == markers.code.tolist()
    arrived = [arrival.code for arrival in amplifier.arrivals]
    assert all(arrived[index + 1] == 0 for index in np.flatnonzero(arrived))
    assert (markers.groupby("segment").time_ms.diff().dropna() >= 20).all()


@contextmanager
def recorder(pylsl):
    """Yields a list that fills with (code, time stamp). Like LabRecorder, it reconnects."""
    received, is_over = [], threading.Event()

    def record():
        (stream,) = pylsl.resolve_byprop("name", "gazebias-markers", timeout=200)
        inlet = pylsl.StreamInlet(stream, recover=True)
        while not is_over.is_set():
            sample, stamp_s = inlet.pull_sample(timeout=0.2)
            if sample:
                received.append((sample[0], stamp_s))
        inlet.close_stream()

    thread = threading.Thread(target=record, daemon=True)
    thread.start()
    try:
        yield received
    finally:
        is_over.set()
        thread.join(5)


@pytest.mark.private_network
def test_an_lsl_recorder_gets_every_marker_with_the_time_of_its_event(tmp_path):
    with recorder(private_lsl()) as received:
        markers = play_in_a_window(tmp_path, "markers.kind=lsl")
    codes, stamps_s = np.transpose(received)
    assert codes.tolist() == markers.code.tolist()
    # Both clocks are this computer's. The system may hold the process up between reading them.
    offsets_ms = 1000 * stamps_s - markers.event_ms
    assert np.percentile(np.abs(offsets_ms - offsets_ms.median()), 80) < 0.5


@pytest.mark.private_network
def test_a_stream_that_nobody_records_is_refused_before_and_after(monkeypatch):
    pylsl, port = private_lsl(), marker_port(Rig(markers=MarkerSettings(kind="lsl")))
    with monkeypatch.context() as patch, pytest.raises(MarkerError, match="Nothing is recording"):
        patch.setattr("gazebias.hardware.markers.ports.RECORDER_PATIENCE_S", 0.05)
        port.open()
    with recorder(pylsl):
        port.open()
    with pytest.raises(MarkerError, match="start recording"):
        for _ in range(500):
            port.send(1, 0)
            time.sleep(0.01)

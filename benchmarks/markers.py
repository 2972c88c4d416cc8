"""How soon a marker leaves after its flip, and the work in a frame while markers are sent.

A synthetic participant plays sessions in a real PsychoPy window on a virtual X screen. The markers
go to a pseudo-terminal, or to an LSL inlet in another process. Their delays are those that each
session's own markers.csv gives, so a real port's driver and cable would add to them.

This needs Linux, with xvfb-run, unshare and ip: LSL must stay in a network that has only loopback.
"""

import json
import os
import subprocess
import sys
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pandas as pd
from rows import Row, judged
from runner import work_per_frame_ms

from gazebias.experiments.bandit import synthetic
from gazebias.experiments.engine import gaze_check
from gazebias.experiments.synthetic import participant
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.lsl import load_lsl
from gazebias.sessions.settings.markers import MarkerSettings
from gazebias.sessions.settings.rig import LslSettings
from gazebias.sessions.settings.study import Task
from gazebias.sessions.settings.template import create_study

# Anyone but root needs a user namespace as well, in which a session cannot raise its priority.
UNSHARE = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]
PRIVATE_NETWORK = [*UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
X_SCREEN = ["xvfb-run", "--auto-servernum", "--server-args", "-screen 0 640x360x24 -nolisten tcp"]
# Short intervals give many flips in little time.
QUICK = (
    *("bandit.practice_trials=0", "bandit.main_trials=40", "bandit.between_trials_ms=50"),
    *("bandit.fixation_hold_ms=50", "bandit.feedback_ms=150"),
    *("saccade.training_trials=0", "saccade.fovea_test.trials=0"),
    *("saccade.blocks=1", "saccade.trials_per_block=10"),
)
# The names of the markers that follow no flip.
NOT_OF_FLIPS = "choice/|answer/|trial_end|interrupted"


@contextmanager
def serial_port() -> Iterator[tuple[str, ...]]:
    """Yield the settings for a pseudo-terminal, whose buffer holds all of a short session."""
    far_end, port = os.openpty()
    tty.setraw(port)
    try:
        yield "markers.kind=serial", f"markers.port={os.ttyname(port)}"
    finally:
        os.close(port)
        os.close(far_end)


def _receive_markers() -> None:
    pylsl = load_lsl(LslSettings())
    (stream,) = pylsl.resolve_byprop("name", MarkerSettings().stream_name)
    inlet = pylsl.StreamInlet(stream)
    while True:
        inlet.pull_sample()


@contextmanager
def lsl_recorder() -> Iterator[tuple[str, ...]]:
    """Yield the settings for a stream that another process receives."""
    recorder = get_context("spawn").Process(target=_receive_markers)
    recorder.start()
    try:
        yield ("markers.kind=lsl",)
    finally:
        recorder.kill()


def flip_to_marker_ms(task: Task, seed: int, settings: tuple[str, ...]) -> list[float]:
    """Play a session in a window, with a quick participant, and return each flip's delay."""
    with (
        TemporaryDirectory() as folder,
        mock.patch.object(participant, "READING_MS", 30),
        mock.patch.object(synthetic, "DECIDING_MS", 200),
        mock.patch.multiple(gaze_check, SETTLING_MS=300, MEASURING_MS=50),
    ):
        create_study(Path(folder))
        request = VisitRequest(
            Path(folder), "1", task, tracker="synthetic", overrides=QUICK + settings, seed=seed
        )
        markers = pd.read_csv(run_visit(request).folder / "markers.csv")
    of_flips = markers[~markers["name"].str.match(NOT_OF_FLIPS)]
    return (of_flips["time_ms"] - of_flips["event_ms"]).tolist()


def _save_delays(seed: int, path: str) -> None:
    """This is run by `delays_by_case_ms`, on its screen and in its network."""
    delays_ms = {}
    with serial_port() as settings:
        delays_ms["bandit, serial"] = flip_to_marker_ms("bandit", seed, settings)
        delays_ms["saccade, serial"] = flip_to_marker_ms("saccade", seed, settings)
    with lsl_recorder() as settings:
        delays_ms["bandit, LSL"] = flip_to_marker_ms("bandit", seed, settings)
    Path(path).write_text(json.dumps(delays_ms), encoding="utf-8")


def delays_by_case_ms(seed: int) -> dict[str, list[float]]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "delays.json")
        program = f"import markers; markers._save_delays({seed}, {str(path)!r})"
        subprocess.run(
            [*PRIVATE_NETWORK, *X_SCREEN, sys.executable, "-c", program],
            cwd=Path(__file__).parent,
            # PsychoPy writes its preferences to the home folder.
            env=os.environ | {"HOME": folder},
            stdout=sys.stderr,
            check=True,
        )
        return json.loads(path.read_text(encoding="utf-8"))


def measure(seed: int) -> list[Row]:
    rows: list[Row] = []
    for case, delays_ms in delays_by_case_ms(seed).items():
        median_ms, p99_ms = np.percentile(delays_ms, [50, 99]).tolist()
        rows.append({"case": case, "measure": "flip to marker, median (ms)", "ours": median_ms})
        what = f"flip to marker, 99th percentile of {len(delays_ms)} (ms)"
        rows.append(judged(case, what, p99_ms, "< 0.5", p99_ms < 0.5))
    for task, size in (("bandit", "bandit.main_trials=40"), ("saccade", "saccade.blocks=1")):
        with serial_port() as settings:
            work_ms = work_per_frame_ms(task, seed, size, *settings)
        p99_ms = float(np.percentile(work_ms, 99))
        what = f"work per frame on the virtual display, 99th percentile of {len(work_ms)} (ms)"
        rows.append(judged(f"{task}, serial", what, p99_ms, "< 1", p99_ms < 1))
    return rows

"""Reading an hour of ASC beside MNE and pymovements, and finding events beside the tracker.

python benchmarks/recordings.py            speed, on a file made from the seed
python benchmarks/recordings.py FILE...    agreement with the events in real recordings
"""

import subprocess
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rows import Row

from gazebias.analysis.gaze.events import detect_events
from gazebias.analysis.gaze.sampling import Flags, Floats
from gazebias.analysis.recording.measures import measure_recording
from gazebias.analysis.recording.tracks import find_tracks
from gazebias.analysis.recording.trials import TrialOptions
from gazebias.analysis.recording.viewer import viewed_sessions
from gazebias.analysis.report.viewer import pack_session
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.gaze import GazeSettings

TRIALS, TRIAL_MS, FIXATION_MS, SACCADE_MS = 600, 6000, 270, 30
MATCH_MS = 10
READING_TRIALS = (20, 200)
HEADER = """** CONVERTED FROM hour.edf
** DATE: Wed Mar  8 09:25:20 2023
** TYPE: EDF_FILE BINARY EVENT SAMPLE TAGGED
** VERSION: EYELINK II 1
** SOURCE: EYELINK CL
** EYELINK II CL v5.15 Jan 24 2018
**

MSG\t900000 DISPLAY_COORDS 0 0 1919 1079
"""
TRIAL_START = """MSG\t{ms} TRIALID {trial}
MSG\t{ms} !V IAREA RECTANGLE 1 100 100 950 980 left
MSG\t{ms} !V IAREA RECTANGLE 2 970 100 1820 980 right
MSG\t{ms} RECCFG CR 1000 2 1 R
MSG\t{ms} GAZE_COORDS 0.00 0.00 1919.00 1079.00
START\t{ms} \tRIGHT\tSAMPLES\tEVENTS
PRESCALER\t1
VPRESCALER\t1
PUPIL\tAREA
EVENTS\tGAZE\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
SAMPLES\tGAZE\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
"""
TRIAL_END = "END\t{ms} \tSAMPLES\tEVENTS\tRES\t  40.00\t  40.00\nMSG\t{ms} TRIAL_RESULT 0\n"
# Each runs in a fresh interpreter, as a user's script or command would.
PROGRAMS = {
    "gazebias": "import sys, typer; from gazebias.cli.gaze import gaze; typer.run(gaze)",
    "MNE": "import sys, mne; mne.io.read_raw_eyelink(sys.argv[1])",
    "pymovements": "import sys, pymovements; pymovements.gaze.from_asc(sys.argv[1], events=True)",
}


def trial_gaze_px(random: np.random.Generator) -> Floats:
    """Rows of x and y: fixations joined by straight saccades."""
    step_ms = FIXATION_MS + SACCADE_MS
    places = random.uniform((100, 100), (1820, 980), (TRIAL_MS // step_ms + 1, 2))
    knots_ms = np.add.outer(step_ms * np.arange(len(places)), [0, FIXATION_MS]).ravel()
    path = [np.interp(np.arange(TRIAL_MS), knots_ms, axis.repeat(2)) for axis in places.T]
    return np.column_stack(path) + random.normal(0, 0.6, (TRIAL_MS, 2))


def trial_text(trial: int, random: np.random.Generator) -> str:
    start_ms = 1_000_000 + trial * (TRIAL_MS + 200)
    gaze, pupils = trial_gaze_px(random).tolist(), random.integers(900, 1100, TRIAL_MS).tolist()
    samples = [
        f"{start_ms + ms}\t{x:7.1f}\t{y:7.1f}\t{pupil:7.1f}\t...\n"
        for ms, ((x, y), pupil) in enumerate(zip(gaze, pupils, strict=True))
    ]
    lines = [TRIAL_START.format(ms=start_ms, trial=trial)]
    for first in range(0, TRIAL_MS, FIXATION_MS + SACCADE_MS):
        leaves, lands = first + FIXATION_MS, first + FIXATION_MS + SACCADE_MS
        here, there = ("{:7.1f}\t{:7.1f}".format(*gaze[ms]) for ms in (first, lands - 1))
        a, b, c = (start_ms + ms for ms in (first, leaves, lands))
        lines += [f"SFIX R   {a}\n", *samples[first:leaves]]
        lines += [f"EFIX R   {a}\t{b - 1}\t{b - a}\t{here}\t   1000\n"]
        lines += [f"SSACC R  {b}\n", *samples[leaves:lands]]
        lines += [f"ESACC R  {b}\t{c - 1}\t{c - b}\t{here}\t{there}\t  10.00\t    400\n"]
    return "".join(lines) + TRIAL_END.format(ms=start_ms + TRIAL_MS)


def write_hour(path: Path, seed: int) -> None:
    random = random_stream(seed, "recording")
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(HEADER)
        file.writelines(trial_text(trial, random) for trial in range(TRIALS))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def function_seconds(path: Path) -> dict[str, float]:
    import mne
    import pymovements

    with warnings.catch_warnings(action="ignore"):
        return {
            "gazebias": seconds(lambda: read_recording(path)),
            "MNE": seconds(lambda: mne.io.read_raw_eyelink(path, verbose="error")),
            "pymovements": seconds(lambda: pymovements.gaze.from_asc(path, events=True)),
        }


def program_seconds(name: str, path: Path) -> float:
    command = [sys.executable, "-c", PROGRAMS[name], str(path), "--out", str(path.parent / "out")]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def reading_rows(seed: int) -> list[Row]:
    """As in a reading study, every trial has its own file with an area for each letter."""
    corners = [(100 + 17 * x, 100 + 88 * y) for y in range(10) for x in range(100)]
    letters = "".join(
        f"0 RECTANGLE\t{n}\t{x}\t{y}\t{x + 17}\t{y + 88}\te\n" for n, (x, y) in enumerate(corners)
    )
    random = random_stream(seed, "reading")
    rows: list[Row] = []
    with TemporaryDirectory() as name:
        folder, texts = Path(name), []
        for trial in range(max(READING_TRIALS)):
            (folder / f"{trial}.ias").write_text(letters, "ascii")
            message = f"FILE {trial}.ias"
            texts.append(
                trial_text(trial, random).replace("RECTANGLE 1 100 100 950 980 left", message)
            )
        for count in READING_TRIALS:
            (folder / "reading.asc").write_text(HEADER + "".join(texts[:count]), "ascii")
            started = time.perf_counter()
            recording = read_recording(folder / "reading.asc")
            measures = measure_recording(recording, GazeSettings(), TrialOptions(folder))
            for session in viewed_sessions(measures):
                pack_session(session)
            case = f"{count} trials with 1,000 interest areas each"
            taken_s = time.perf_counter() - started
            rows.append({"case": case, "measure": "seconds to read and measure", "ours": taken_s})
    return rows


def measure(seed: int) -> list[Row]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "hour.asc")
        write_hour(path, seed)
        times_s = function_seconds(path)
        peer = min(("MNE", "pymovements"), key=times_s.__getitem__)
        programs_s = {name: program_seconds(name, path) for name in ("gazebias", peer)}
    rows: list[Row] = [
        {
            "case": "an hour of 1000 Hz ASC",
            "measure": name,
            "ours": taken_s["gazebias"],
            "peer": peer,
            "theirs": taken_s[peer],
            "ratio": taken_s[peer] / taken_s["gazebias"],
            "target": ">= 5",
            "met": taken_s[peer] >= 5 * taken_s["gazebias"],
        }
        for name, taken_s in (
            ("seconds to read", times_s),
            ("seconds for the whole command, against a script that only reads", programs_s),
        )
    ]
    x_deg, y_deg = trial_gaze_px(random_stream(seed, "trial")).T / 40
    time_ms, settings = np.arange(float(TRIAL_MS)), GazeSettings()
    runs_s = timeit.repeat(
        lambda: detect_events(time_ms, x_deg, y_deg, settings), number=1, repeat=200
    )
    taken_ms = 1000 * float(np.median(runs_s))
    found = {"case": "6 s at 1000 Hz", "measure": "ms to find events", "ours": taken_ms}
    return [*rows, *reading_rows(seed), found | {"target": "< 1", "met": taken_ms < 1}]


def covered(time_ms: Floats, starts_ms: Floats, ends_ms: Floats) -> Flags:
    return np.searchsorted(starts_ms, time_ms, "right") > np.searchsorted(ends_ms, time_ms, "right")


def agreement(path: Path) -> Row:
    """Sample by sample for fixations, and by onset for saccades of over a degree."""
    recording, settings = read_recording(path), GazeSettings()
    scales = recording.blocks.set_index("block")[["x_px_per_deg", "y_px_per_deg"]].dropna()
    ours, theirs, onsets_ms, found = [], [], [], []
    for track in find_tracks(recording, settings)[0]:
        if not len(track.time_ms) or not len(track.fixations) or track.block not in scales.index:
            continue
        x_scale, y_scale = scales.loc[track.block]
        events = detect_events(track.time_ms, track.x / x_scale, track.y / y_scale, settings)
        still = events.kind == "fixation"
        ours += covered(track.time_ms, events.start_ms[still], events.end_ms[still]).tolist()
        theirs += covered(track.time_ms, *track.fixations.rows[:, :2].T).tolist()
        saccades = recording.events.query("kind == 'saccade' and amplitude_deg > 1")
        saccades = saccades[saccades["eye"] == track.eye]
        starts_ms = np.append(events.start_ms[events.kind == "saccade"], np.inf)
        for start_ms, end_ms in saccades[["start_ms", "end_ms"]].to_numpy():
            gaze = track.x[slice(*np.searchsorted(track.time_ms, [start_ms, end_ms]))]
            # The tracker also calls the lid's movement around a blink a saccade.
            if len(gaze) and np.isfinite(gaze).all():
                onsets_ms.append(np.abs(starts_ms - start_ms).min())
        found.append(int(still.sum()) - len(track.fixations))
    if not ours:
        return {"case": path.name, "samples": 0}
    same = float(np.mean(np.equal(ours, theirs)))
    chance = np.mean(ours) * np.mean(theirs) + (1 - np.mean(ours)) * (1 - np.mean(theirs))
    return {
        "case": path.name,
        "samples": len(ours),
        "same label": round(same, 3),
        "kappa": round(float((same - chance) / (1 - chance)), 2),
        "fixation time, ours over theirs": round(sum(ours) / sum(theirs), 3),
        "extra fixations": sum(found),
        "saccades": len(onsets_ms),
        f"found within {MATCH_MS} ms": int(np.sum(np.array(onsets_ms) <= MATCH_MS)),
    }


if __name__ == "__main__":
    for row in [agreement(Path(name)) for name in sys.argv[1:]] or measure(seed=1):
        print(row)

"""The walk on EEG, with a made-up recording that is built from what a serial port received."""

import mne
import numpy as np
import pandas as pd
import pytest

from gazebias.experiments.tasks import TASKS
from gazebias.sessions.session import read_session
from support.amplifier import Amplifier
from support.manual import DOCS, code_blocks, commands_of, run

RATE_HZ = 1000
# Far worse than a real amplifier's, so that a short session drifts by some 30 ms.
DRIFT = 3e-4
STARTED_MS = -4321.4


def sample_at(task_ms):
    return (np.asarray(task_ms) - STARTED_MS) * (1 + DRIFT) * RATE_HZ / 1000


def made_up_eeg(arrivals, outcomes_ms, fixations_ms):
    """A trigger channel as the port drove it, and a sharp peak 100 ms after each true event."""
    samples = np.arange(sample_at(arrivals[-1].time_ms + 2000))
    changes = sample_at([arrival.time_ms for arrival in arrivals])
    trigger = np.array([0, *(arrival.code for arrival in arrivals)])[changes.searchsorted(samples)]
    channels = []
    for times_ms in (outcomes_ms, fixations_ms):
        wave = np.random.default_rng(1).normal(0, 0.01, len(samples))
        for peak in sample_at(np.asarray(times_ms) + 100):
            wave += np.exp(-np.abs(samples - peak) / 3)
        channels.append(1e-5 * wave)
    info = mne.create_info(["Cz", "Oz", "STI 014"], RATE_HZ, ["eeg", "eeg", "stim"])
    return mne.io.RawArray([*channels, trigger], info)


def peak_errors_ms(epochs, channel):
    near = epochs.copy().crop(0.06, 0.14)
    return 1000 * near.times[near.get_data(channel)[:, 0].argmax(axis=1)] - 100


@pytest.mark.slow
def test_the_eeg_is_cut_within_2_ms_at_outcomes_and_fixations(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, amplifier = DOCS / "walks/eeg.md", Amplifier(tmp_path)
    init, play = commands_of(page)
    run([word.replace("COM3", str(amplifier.port)) for word in init])
    with amplifier.on_virtual_clock():
        run([*play, "--headless"])
    amplifier.unplug()

    session = read_session(tmp_path / "eeg-study/data/synthetic/sub-001/bandit-1")
    flips = pd.read_csv(session.folder / "flips.csv").query("phase == 'outcomes'")
    fixations = pd.read_csv(session.folder / "gaze_events.csv").query("kind == 'fixation'")
    made_up_eeg(amplifier.arrivals, flips.flip_ms, fixations.start_ms).save("001_raw.fif")

    names = {}
    for code in code_blocks(page, "python"):
        exec(code, names)
    errors_ms = [
        peak_errors_ms(names["at_outcomes"], "Cz"),
        peak_errors_ms(names["at_fixations"], "Oz"),
    ]
    looks = fixations.merge(flips.query("trial > 2"), on="trial")
    is_in_box = (looks.x_px - 960).abs().between(240, 640)
    is_in_feedback = (looks.start_ms - looks.flip_ms).between(0, 3000)
    assert [len(errors) for errors in errors_ms] == [12, (is_in_box & is_in_feedback).sum()]
    assert np.abs(np.concatenate(errors_ms)).max() <= 2
    trials = pd.read_csv(session.folder / "trials.csv").query("practice == 0")
    won = np.where(trials.choice == "left", trials.left_reward, trials.right_reward)
    assert names["after_reward"].nave == won.sum()


def test_the_manual_lists_the_code_book():
    """The codes of feedback displays are given by a rule, and all others by number."""
    rows = (DOCS / "markers.md").read_text(encoding="utf-8").split("## Codes")[1].split("\n## ")[0]
    listed = {}
    for line in rows.splitlines():
        cells = [cell.strip(" `") for cell in line.split("|")]
        if len(cells) > 3 and cells[1][:1].isdigit():
            for part in cells[1].split(", "):
                first, _, last = part.partition(" to ")
                listed |= dict.fromkeys(range(int(first), int(last or first) + 1), cells[2])
    book = {entry.code: entry.name for task in TASKS.values() for entry in task.markers.code_book}
    assert listed.keys() == book.keys()
    assert all(book[code].split("/")[0] in listed[code] for code in book)

"""`gazebias gaze --from`: dwell, first looks and the pupil from a message within each trial."""

import mne
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from gazebias.analysis.recording.measures import measure_recording
from gazebias.analysis.recording.trials import TrialOptions
from gazebias.cli.main import app
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.gaze import GazeSettings
from support.asc_text import HEADER, block, fixation, read_text, sample


def trial(start_ms, *messages):
    """Gaze is in the area for 0.5 s, and again from 1.5 s on. The pupil then grows by 21%."""
    places = {0: 100, 500: 600, 1500: 100}
    text = (
        f"MSG\t{start_ms} TRIALID {start_ms}\nMSG\t{start_ms} !V IAREA RECTANGLE 1 0 0 200 200 a\n"
    )
    body = ""
    for (first, x), last in zip(places.items(), (500, 1500, 3000), strict=True):
        for ms in range(first, last, 4):
            body += sample(start_ms + ms, x, 100, np.interp(ms, [1600, 2200], [1000, 1210]))
        body += fixation(start_ms + first, start_ms + last, x, 100)
    body += "".join(f"MSG\t{start_ms + ms} {words}\n" for ms, words in messages)
    end_ms = start_ms + 3000
    return text + block(start_ms, body, end_ms, rate_hz=250) + f"MSG\t{end_ms} TRIAL_RESULT 0\n"


TEXT = (
    HEADER + trial(1000, (1000, "picture 1")) + trial(5000) + trial(9000, (1200, "200 picture 2"))
)


def measure(recording, text):
    return measure_recording(recording, GazeSettings(), TrialOptions(from_message=text))


@pytest.mark.slow
def test_the_command_counts_from_the_message_and_names_trials_without_it(tmp_path):
    (tmp_path / "p.asc").write_text(TEXT)
    arguments = ["gaze", str(tmp_path / "p.asc"), "--out", str(tmp_path / "o"), "--from", "picture"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert "1 (trial 2)" in result.output
    dwell, pupil, trials = (
        pd.read_csv(tmp_path / f"o/tables/{name}.csv") for name in ("dwell", "pupil", "trials")
    )
    columns = ["trial", "dwell_ms", "dwell_share", "first_look_ms"]
    assert dwell[columns].to_numpy().tolist() == [[1, 1500, 0.75, 500], [3, 1500, 0.75, 500]]
    assert trials.from_ms.fillna(0).tolist() == [2000, 0, 10000]
    late = pupil.query("time_ms == 1500")
    assert dict(zip(late.trial, late.change_percent, strict=True)) == pytest.approx({1: 10, 3: 10})


def test_a_diameter_is_not_taken_for_an_area(tmp_path):
    recording = read_text(tmp_path, TEXT.replace("PUPIL\tAREA", "PUPIL\tDIAMETER"))
    pupil = measure(recording, "picture").pupil.time_courses
    assert pupil.change_percent.max() == pytest.approx(21)


def test_a_file_of_events_alone_still_gives_dwell(tmp_path):
    lines = [line for line in TEXT.splitlines(keepends=True) if not line[0].isdigit()]
    measures = measure(read_text(tmp_path, "".join(lines)), "picture")
    assert measures.dwell.dwell_ms.tolist() == [1500, 1500]
    assert any("no pupil epochs" in note for note in measures.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [("Picture", "own letter case.*'picture'"), (" ", "is empty"), ("bye", "--trial-start")],
)
def test_a_message_that_cannot_serve_is_refused(tmp_path, text, message):
    with pytest.raises(GazebiasError, match=message):
        measure(read_text(tmp_path, TEXT + "MSG\t20000 bye\n"), text)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["14_B", "17_F"])
def test_real_epochs_agree_with_mnes(shared, name):
    recording = read_recording(shared / "pupil" / f"{name}.edf")
    measures = measure(recording, "pictureTrial_Onset")
    late = measures.pupil.time_courses.query("2000 <= time_ms < 3900")
    ours = late.groupby("trial").uncorrected_percent.mean()

    times_ms, blinks = recording.samples.time_ms, recording.events.query("kind == 'blink'")
    info = mne.create_info(["left"], 250, "pupil")
    raw = mne.io.RawArray(recording.samples.left_pupil.fillna(0).to_numpy(copy=True)[None], info)
    raw.info["chs"][0]["loc"][3] = -1  # This marks the left eye.
    starts_s, ends_s = np.searchsorted(times_ms.to_numpy(), blinks[["start_ms", "end_ms"]]).T / 250
    channels = [["left"]] * len(blinks)
    raw.set_annotations(
        mne.Annotations(starts_s, ends_s - starts_s, "BAD_blink", ch_names=channels)
    )
    mne.preprocessing.eyetracking.interpolate_blinks(raw, buffer=(0.05, 0.2))
    diameter = np.sqrt(raw.get_data()[0])
    onsets = times_ms.searchsorted(measures.onsets_ms)[ours.index - 1]
    theirs = [
        100 * (diameter[first + 500 : first + 975].mean() / diameter[first : first + 12].mean() - 1)
        for first in onsets
    ]
    # MNE keeps the half blinks that the tracker did not mark, so trials with one can be far apart.
    # The means of MNE and datamatrix differ by 0.7 points in one file, and by 2.2 in the other.
    differences = (ours - theirs).abs()
    assert len(ours) >= 30
    assert differences.median() < 0.7
    assert differences.quantile(1 / 3) < 0.05

import numpy as np
import pytest

from gazebias.analysis.recording.measures import measure_recording
from gazebias.analysis.recording.viewer import viewed_sessions
from gazebias.analysis.report.viewer import pack_session
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.settings.gaze import GazeSettings
from gazebias.sessions.storage.records import Episode
from support.asc_text import block, look, sample
from support.browser import unpacked
from support.fake_pylink_session import play_eyelink_session
from support.recordings import measured, messages, trial


def test_labels_name_the_values_that_follow_them(tmp_path):
    text = (
        messages("1 TRIAL_VAR_LABELS shape level")
        + trial(1000, "1505 !V TRIAL_VAR_DATA square 3", "1505 !V TRIAL_VAR rt 7")
        + trial(2000, "2505 !V TRIAL_VAR_DATA half moon\t4")
        + messages("2900 !V TRIAL_VAR_LABELS word")
        + trial(3000, "3505 !V TRIAL_VAR_DATA ice cream")
    )
    assert [each.variables for each in measured(tmp_path, text).trials] == [
        {"shape": "square", "level": "3", "rt": "7"},
        {"shape": "half moon", "level": "4"},
        {"word": "ice cream"},
    ]


@pytest.mark.parametrize(
    ("before", "within", "words"),
    [
        ("TRIAL_VAR_LABELS a b", "!V TRIAL_VAR_DATA half moon 4", "one value for each"),
        ("start", "!V TRIAL_VAR_DATA 4", "no TRIAL_VAR_LABELS"),
        ("!V TRIAL_VAR a 1", "go", "before the first trial"),
        ("!V IAREA RECTANGLE 1 0 0 9 9", "go", "before the first trial"),
        ("start", "!V TRIAL_VAR a 1\nMSG\t1506 !V TRIAL_VAR a 2", "replaces its value"),
        ("start", "!V IAREA", "not a rectangle"),
    ],
)
def test_a_message_that_cannot_be_used_is_noted(tmp_path, before, within, words):
    measures = measured(tmp_path, messages(f"1 {before}") + trial(1000, f"1505 {within}"))
    assert (len(measures.left_out), len(measures.notes)) == (1, 1)
    assert words in measures.notes[0]


def test_samples_and_fixations_know_their_trial(tmp_path):
    marks = messages("1100 TRIALID a", "1300 TRIAL_RESULT 0", "1450 TRIALID b")
    gaze = look(1000, 1050, 1, 1) + look(1050, 1400, 99, 99) + look(1400, 1600, 1, 1)
    measures = measured(tmp_path, marks + block(1000, gaze, 1600))
    expected = np.repeat([np.nan, 1, np.nan, 2], [100, 200, 150, 150])
    np.testing.assert_array_equal(measures.samples()["trial"], expected)
    for table in (measures.fixations, measures.events):
        assert table["trial"].fillna(0).tolist() == [0, 1, 2]


def validation(time_ms, result, error_deg):
    return f"{time_ms} !CAL VALIDATION HV9 L LEFT {result} ERROR {error_deg} avg. 9.0 max"


def test_only_a_validation_that_trials_relied_on_counts(tmp_path):
    calibration = "!CAL CALIBRATION HV9 L LEFT GOOD"
    text = (
        messages(f"1 {calibration}", validation(2, "POOR", 3.5))
        + messages(f"3 {calibration}", validation(4, "GOOD", 0.4), "5 !CAL CALIBRATION L ABORTED")
        + trial(1000)
        + trial(2000)
        + messages(f"2800 {calibration}")
        + trial(3000)
        + messages(validation(3800, "POOR", 2.5))
    )
    measures = measured(tmp_path, text)
    assert measures.accuracy.calibrations["trials"].tolist() == [0, 0, 2, 2, 0, 1, 0]
    assert measures.accuracy.by_trial["mean_error_deg"].fillna(-1).tolist() == [0.4, 0.4, -1]
    assert measures.notes == []
    assert measured(tmp_path, text + trial(4000)).notes == [
        "Trials recorded after a validation that the tracker called poor: 1 (trial 4)."
    ]


def test_the_viewer_has_each_trial_with_its_areas_in_time(tmp_path):
    lost = "".join(sample(ms, None, None, 0) for ms in range(90_000, 90_100))
    text = trial(1000, "1000 !V IAREA -300 -399 ELLIPSE 2 400 0 600 200 pear")
    text += messages("2000 TRIALID x") + block(90_000, lost, 90_100)
    (session,) = map(unpacked, map(pack_session, viewed_sessions(measured(tmp_path, text))))
    first, second = session["trials"]
    assert session["things"] == [["area", 500, 100, 200, 200, ["pear", "ellipse", []]]]
    assert [(ms, held) for ms, _, held in first["flips"]] == [(0, []), (310, [0]), (410, [])]
    assert first["fixations"] == [[10, 210, 100, 100], [210, 510, 500, 100]]
    assert first["gaze"][:6] == [10, 100, 100, 210, 500, 100]
    assert (first["flagged"], second["flagged"], second["duration"]) == (False, True, 2100)


def test_a_sessions_own_file_gives_the_dwell_of_its_journal(tmp_path):
    session = play_eyelink_session(tmp_path)
    episodes = [each for each in session.all(Episode) if each.kind == "bandit"]
    recording = read_recording(session.edf_path(episodes[0].host_name))
    measures = measure_recording(recording, GazeSettings())
    in_file = measures.dwell.set_index(["trial_id", "area"])["dwell_ms"]
    pairs = [
        (in_file[str(each.number), side], 3000 * each.measures[f"{side}_dwell"])
        for each in episodes
        for side in ("left", "right")
    ]
    assert measures.notes == []
    assert max(journal_ms for _, journal_ms in pairs) > 500
    # In the file, an area also holds for the 200 ms that are recorded after the feedback.
    assert all(-30 < file_ms - journal_ms < 220 for file_ms, journal_ms in pairs)

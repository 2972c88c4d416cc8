"""Trials whose start was lost, or is marked by something other than TRIALID."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.recording.measures import measure_recording
from gazebias.analysis.recording.trials import TrialOptions
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.gaze import GazeSettings
from support.asc_text import block, look
from support.recordings import measured, messages


def area(time_ms, label):
    return messages(f"{time_ms} !V IAREA RECTANGLE 1 0 0 200 200 {label}")


def dwell_by_trial(measures):
    return measures.dwell.query("dwell_ms > 0")[["trial", "area", "dwell_ms"]].to_numpy().tolist()


@given(
    is_lost=st.lists(st.booleans(), min_size=2, max_size=5).filter(lambda lost: not all(lost)),
    is_one_recording=st.booleans(),
    has_variables_after_result=st.booleans(),
    has_areas_before_recording=st.booleans(),
)
def test_losing_any_trialid_changes_no_trials_variables_or_dwell(
    tmp_path_factory,
    is_lost,
    is_one_recording,
    has_variables_after_result,
    has_areas_before_recording,
):
    text = ""
    for number, lost in enumerate(is_lost, start=1):
        start_ms = 1000 * number
        text += "" if lost else messages(f"{start_ms} TRIALID {number}")
        own_area, gaze = area(start_ms, f"a{number}"), look(start_ms, start_ms + 200, 100, 100)
        if is_one_recording:
            text += own_area + gaze
        elif has_areas_before_recording:
            text += area(start_ms - 0.5, f"a{number}") + block(start_ms, gaze, start_ms + 200)
        else:
            text += block(start_ms, own_area + gaze, start_ms + 200)
        ending = ["!V TRIAL_VAR item i" + str(number), "TRIAL_RESULT 0"]
        if has_variables_after_result:
            ending.reverse()
        text += messages(*(f"{start_ms + 300} {line}" for line in ending))
    if is_one_recording:
        text = block(1000, text, 1000 * len(is_lost) + 400)

    measures = measured(tmp_path_factory.mktemp("lost"), text)
    numbers = range(1, len(is_lost) + 1)
    assert [trial.variables for trial in measures.trials] == [{"item": f"i{n}"} for n in numbers]
    assert dwell_by_trial(measures) == [[n, f"a{n}", 200] for n in numbers]
    assert any("no TRIALID message" in note for note in measures.notes) == any(is_lost)


def test_a_repeated_result_makes_no_trial(tmp_path):
    marks = messages("1000 TRIALID a", "1300 TRIAL_RESULT 0", "1302 TRIAL_RESULT 1")
    [trial] = measured(tmp_path, block(1000, marks + look(1000, 2000, 1, 1), 2000)).trials
    assert (trial.end_ms, trial.result) == (1300, "1")


def test_a_recording_with_neither_start_nor_end_is_named_and_lends_nothing(tmp_path):
    first = messages("990 TRIALID a") + block(1000, look(1000, 1200, 100, 100), 1200)
    ending = messages("1210 !V TRIAL_VAR item i1", "1210 TRIAL_RESULT 0")
    second = block(2000, look(2000, 2200, 100, 100), 2200) + messages("2210 !V TRIAL_VAR item i2")
    measures = measured(tmp_path, first + ending + second)
    assert [trial.variables for trial in measures.trials] == [{"item": "i1"}]
    assert "The first is block 2" in measures.notes[0]
    assert [item.reason for item in measures.left_out] == ["it belongs to no trial"]


def test_opensesames_trials_have_their_ends_and_variables(tmp_path):
    body = ""
    for number in (1, 2):
        start_ms = 1000 * number
        body += messages(f"{start_ms} start_trial") + area(start_ms, "L")
        body += look(start_ms, start_ms + 200, 100, 100)
        body += messages(f"{start_ms + 200} var item i{number}", f"{start_ms + 200} stop_trial")
        body += look(start_ms + 200, start_ms + 1000, 100, 100)
    text = block(1000, body, 3000)
    assert "--trial-start start_trial" in measured(tmp_path, text).notes[0]
    measures = measured(tmp_path, text, trial_start="start_trial")
    assert dwell_by_trial(measures) == [[1, "L", 200], [2, "L", 200]]
    assert [trial.variables for trial in measures.trials] == [{"item": "i1"}, {"item": "i2"}]


@pytest.mark.parametrize("has_trialid", [True, False])
def test_areas_sent_before_the_named_message_are_that_trials(tmp_path, has_trialid):
    text = ""
    for number, onset in ((1, "onset 7"), (2, "practice"), (3, "onset 9")):
        start_ms = 1000 * number
        body = area(start_ms, f"a{number}") + messages(f"{start_ms + 50} {onset}")
        if has_trialid:
            text += messages(f"{start_ms - 5} TRIALID {number}")
        text += block(start_ms, body + look(start_ms, start_ms + 200, 100, 100), start_ms + 200)
        text += messages(f"{start_ms + 210} TRIAL_RESULT 0")
    measures = measured(tmp_path, text, trial_start="onset")
    assert [trial.name for trial in measures.trials] == ["7", "9"]
    assert dwell_by_trial(measures) == [[1, "a1", 150], [2, "a3", 150]]
    assert [item.text.split()[-1] for item in measures.left_out] == ["a2"]


def test_each_code_on_the_port_starts_a_trial_unless_it_is_only_stated_again(tmp_path):
    codes = "INPUT\t1000\t0\nINPUT\t1100\t5\nINPUT\t1110\t0\nINPUT\t1300\t5\n"
    text = block(1000, codes + look(1000, 1500, 1, 1), 1500)
    text += block(2000, "INPUT\t2000\t5\nINPUT\t2100\t7\n" + look(2000, 2500, 1, 1), 2500)
    trials = measured(tmp_path, text, trial_start="input").trials
    assert [(trial.name, trial.start_ms) for trial in trials] == [
        ("5", 1100),
        ("5", 1300),
        ("7", 2100),
    ]


@pytest.mark.parametrize(
    ("trial_start", "words"),
    [("Onset", "'onset' \\(1\\)"), ("input", "input port"), (" ", "empty")],
)
def test_a_start_that_never_comes_is_refused(tmp_path, trial_start, words):
    text = block(1000, messages("1000 onset 1") + look(1000, 1100, 1, 1), 1100)
    with pytest.raises(GazebiasError, match=words):
        measured(tmp_path, text, trial_start=trial_start)


@pytest.mark.parametrize(
    ("name", "trial_start", "sides"),
    [("last_trialid_lost", "TRIALID", "LLR"), ("own_markers_one_recording", "start_trial", "LRL")],
)
def test_the_reported_files(shared, name, trial_start, sides):
    recording = read_recording(shared / "cases" / f"{name}.asc")
    measures = measure_recording(recording, GazeSettings(), TrialOptions(trial_start=trial_start))
    assert dwell_by_trial(measures) == [[n, side, 200] for n, side in enumerate(sides, start=1)]
    assert [trial.variables["item"] for trial in measures.trials] == ["i1", "i2", "i3"]

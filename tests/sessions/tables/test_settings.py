import numpy as np
import pytest

from gazebias.analysis.saccade.simulation.cohort import simulate_person
from gazebias.analysis.saccade.simulation.observer import ObserverParameters
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study
from gazebias.sessions.tables import check_trials, with_settings
from support.trial_tables import numbered, played


def test_a_row_without_a_setting_takes_its_protocols_or_else_the_studys():
    protocols = ["p00000001", "p00000001", "p00000002"]
    raw = numbered([1, 2, 3], feedback_ms=[1500, None, None], protocol=protocols, source="real")
    trials, notes = with_settings(check_trials(raw), Study())
    assert trials["feedback_ms"].tolist() == [1500, 1500, 3000]
    assert "feedback_ms was assumed to be 3000 in 1 of 3 trials" in notes[0]
    assert "(1500, 3000)" in notes[1]


def test_nothing_is_said_of_a_setting_that_no_result_depends_on():
    assert with_settings(check_trials(played()), Study())[1] == []


def test_patches_that_contradict_the_assumed_match_probability_are_refused():
    observer = ObserverParameters(sigma_periphery=1.0, n_sensory=100, n_cognitive=3, lapse=0.05)
    played = simulate_person(observer, 300, 0.85, np.random.default_rng(1))
    raw = played.drop(columns="match_probability")
    trials = check_trials(raw.assign(participant="p", trial=range(300)))
    with pytest.raises(GazebiasError, match=r"8\d\.\d% of the table's patches .* 70% were assumed"):
        with_settings(trials, Study())
    told = Study.model_validate({"saccade": {"match_probability": 0.85}})
    assert "assumed to be 0.85 in 300 of 300" in with_settings(trials, told)[1][0]

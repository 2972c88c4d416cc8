"""Cohorts played through the real tasks, with 1000 Hz gaze, give back what generated them."""

import pandas as pd
import pytest

from gazebias.analysis.modelling.fitting import fit_model
from gazebias.analysis.saccade.section import saccade_section
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort as simulate_trials
from gazebias.analysis.study.dataset import Selection, gather
from gazebias.experiments.visit.cohort import simulate_cohort
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.session import read_sessions
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import TrackerConnected
from gazebias.sessions.tables import analysed_rows

pytestmark = pytest.mark.slow


def played(folder, task, people, *overrides):
    study, rig = load_settings(folder, overrides, required=False)
    create_study(folder, study, rig)
    simulate_cohort(folder, task, people)
    return study, gather([folder], Selection()).trials[task]


def test_bandit_parameters_come_back_with_the_fixation_effect(tmp_path):
    study, trials = played(tmp_path, "bandit", 8, "synthetic.bandit.mean.fixation=3")
    facts = [session.all(TrackerConnected)[0].facts for session in read_sessions(tmp_path)]
    truth = pd.DataFrame([fact["true_parameters"] for fact in facts]).mean()
    group = fit_model(analysed_rows(trials), "m6", study.analysis.bandit, seed=1).group
    assert (abs(group["mean"] - truth[group.index]) < 2.5 * group["sd"]).all()
    assert (group["mean"] > 3 * group["sd"])[["fixation", "interaction"]].all()


def test_the_saccade_bias_is_that_of_the_trial_level_simulation(tmp_path):
    alike = [
        f"synthetic.saccade.{spread}_log_sd=0" for spread in ("sigma_periphery", "n_cognitive")
    ]
    study, trials = played(tmp_path, "saccade", 4, *alike)
    direct = simulate_trials(study.synthetic.saccade, 4, 1500, 0.7, random_stream(1, "direct"))
    through_task, expected = (
        pd.DataFrame(
            saccade_section(table, study.analysis.saccade).results["saccade"]["participants"]
        ).T
        for table in (trials, direct)
    )
    assert expected.confirmatory.mean() > 0.6
    # Three standard errors of about 1000 informative saccades, and of 800 answers.
    assert through_task.confirmatory.mean() == pytest.approx(
        expected.confirmatory.mean(), abs=0.045
    )
    assert through_task.accuracy.mean() == pytest.approx(expected.accuracy.mean(), abs=0.04)

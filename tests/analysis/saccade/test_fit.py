from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gazebias.analysis.saccade.fitting.likelihood import (
    EXACT,
    LAPSES,
    N_COGNITIVE,
    RANDOM,
    SIGMAS,
    count_patterns,
    likelihood,
)
from gazebias.analysis.saccade.fitting.posterior import CANNOT_TELL, PARAMETERS, fit_person
from gazebias.analysis.saccade.fitting.predictions import mean_exact_shares, summarise_fits
from gazebias.analysis.saccade.planning.recovery import recover_parameters
from gazebias.analysis.saccade.simulation.cohort import play_trials, simulate_person
from gazebias.analysis.saccade.simulation.observer import (
    HabitObserver,
    Observer,
    ObserverParameters,
)
from gazebias.analysis.saccade.verdict.judgement import analyse_people
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from support.saccade_people import rule_cohort

SETTINGS = SaccadeAnalysisSettings()


@pytest.fixture
def table():
    return likelihood(0.7, 100)


def summary_of(trials, table):
    named = trials.assign(participant="a")
    (summary,) = summarise_fits(analyse_people(named, SETTINGS, likelihoods=table), table)
    return summary


def recovered(people, **cell):
    return recover_parameters(0, SaccadeCohort(), 250, 0.7, 100, people, 1, **cell)["people"]


@pytest.mark.slow
def test_each_trial_is_fitted_with_its_own_match_probability(table):
    rng, tables = np.random.default_rng(3), {0.7: table, 0.9: likelihood(0.9, 100)}
    observer = ObserverParameters(sigma_periphery=1.0, n_sensory=100, n_cognitive=3, lapse=0.05)
    parts = [simulate_person(observer, 3000, p, rng).assign(match_probability=p) for p in tables]
    right, wrong = (summary_of(pd.concat(parts), each) for each in (tables, table))
    assert right.predicted_accuracy == pytest.approx(right.person.accuracy.share, abs=0.01)
    assert (right.misfits, wrong.misfits) == (False, True)
    noise = right.fit.intervals["sigma_periphery"]
    assert noise.low < 1.0 < noise.high


def test_pattern_chances_sum_to_one(table):
    assert np.allclose(table.chances.sum(axis=-1), 1)


@pytest.mark.parametrize(
    ("sigma", "observer", "lapse"),
    [(0, 0, 3), (12, 3, 0), (18, 0, 12), (18, 9, 5), (33, 1, 2), (16, EXACT, 4), (16, RANDOM, 9)],
)
def test_likelihood_is_that_of_the_simulated_observer(table, sigma, observer, lapse):
    rng, trials = np.random.default_rng(0), 100_000
    parameters = ObserverParameters(SIGMAS[sigma], None, None, LAPSES[lapse])
    if observer < EXACT:
        parameters = replace(parameters, n_sensory=100, n_cognitive=int(N_COGNITIVE[observer]))
    player = (HabitObserver if observer == RANDOM else Observer)(parameters, 0.7, rng)
    played = play_trials(player, trials, 0.7, rng)
    counts, expected = count_patterns(played), table.chances[sigma, observer, lapse] * trials
    # Rare patterns share one bin, as the chi-square test needs.
    bins = np.unique(np.where(expected > 5, np.arange(512), expected.argmin()), return_inverse=True)
    assert (
        stats.chisquare(*(np.bincount(bins[1], each) for each in (counts, expected))).pvalue > 1e-3
    )
    accuracy = (played["choice"] == played["category"]).mean()
    assert expected @ table.correct / trials == pytest.approx(accuracy, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("sigma", [0.5, 2.0])
def test_one_sample_is_told_from_a_hundred(sigma):
    one, hundred = (recovered(30, sigma_periphery=sigma, n_cognitive=n) for n in (1, 100))
    assert np.mean([person["log_bayes_factor"] > 0 for person in one]) >= 0.9
    assert np.mean([person["log_bayes_factor"] < 0 for person in hundred]) >= 0.9


@pytest.mark.slow
def test_intervals_cover_the_truth():
    people = recovered(200)
    sigma, samples, lapse = (np.mean([p[f"covers_{name}"] for p in people]) for name in PARAMETERS)
    assert [sigma, lapse] == pytest.approx([0.9, 0.9], abs=0.06)
    assert samples >= 0.87


@pytest.mark.slow
def test_noise_intervals_cover_a_truth_just_above_the_peripheries_that_behave_alike():
    # The posterior's quantiles held it in only four people out of five.
    people = recovered(400, sigma_periphery=0.5, n_cognitive=1)
    assert np.mean([p["covers_sigma_periphery"] for p in people]) == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("trials", [20, 250, 20_000])
@pytest.mark.parametrize("sigma", [0.1, 0.8, 50])
def test_the_noise_interval_holds_its_median_and_stays_on_the_grid(table, sigma, trials):
    played = simulate_person(ObserverParameters(sigma), trials, 0.7, np.random.default_rng(0))
    noise = fit_person(played, table).intervals["sigma_periphery"]
    assert 0.0999 < noise.low <= noise.median <= noise.high < 10.001


def test_a_blind_periphery_cannot_tell_the_observers_apart(table):
    trials = simulate_person(ObserverParameters(50), 250, 0.7, np.random.default_rng(0))
    fit = fit_person(trials, table)
    assert fit.account == CANNOT_TELL
    assert {"sampling", "random"} <= set(fit.plausible_accounts)
    assert fit.intervals["sigma_periphery"].low > 3


@pytest.mark.parametrize(
    ("player", "account"),
    [
        (lambda rng: Observer(ObserverParameters(0.6), 0.7, rng), "sampling"),
        (lambda rng: Observer(ObserverParameters(0.6, None, None), 0.7, rng), "exact"),
        (lambda rng: HabitObserver(ObserverParameters(0.6), 0.7, rng), "random"),
        (lambda rng: HabitObserver(ObserverParameters(0.6), 0.7, rng, repeat=1), "habit"),
        (lambda rng: HabitObserver(ObserverParameters(0.6), 0.7, rng, clockwise=1), "habit"),
    ],
)
def test_enough_trials_single_out_the_true_account(table, player, account):
    rng = np.random.default_rng(0)
    assert fit_person(play_trials(player(rng), 20_000, 0.7, rng), table).account == account


def test_baseline_is_what_the_analysis_finds_in_an_exact_observer(table):
    rng = np.random.default_rng(0)
    biased, exact = (
        summary_of(simulate_person(ObserverParameters(1.5, *samples), 30_000, 0.7, rng), table)
        for samples in ((100, 1), (None, None))
    )
    assert biased.exact.baseline == pytest.approx(exact.person.confirmatory.share, abs=0.01)
    assert biased.exact.baseline > 0.52
    assert biased.predicted_confirmatory == pytest.approx(
        biased.person.confirmatory.share, abs=0.01
    )


@pytest.mark.slow
def test_exact_observers_with_a_sharp_periphery_stay_under_their_ceiling(table):
    # Their mean baseline is too low, which a large study would take for a bias.
    rng, parameters = np.random.default_rng(0), ObserverParameters(0.5, None, None, 0.06)
    fits = [summary_of(simulate_person(parameters, 250, 0.7, rng), table) for _ in range(30)]
    true = summary_of(simulate_person(parameters, 200_000, 0.7, rng), table).person.confirmatory
    baseline, ceiling = mean_exact_shares(fits)
    assert baseline < true.share < ceiling < 0.53


def test_a_person_whom_no_observer_reproduces_is_flagged(table):
    assert summary_of(rule_cohort(1, belief=-1), table).misfits
    fitting = simulate_person(ObserverParameters(0.7), 250, 0.7, np.random.default_rng(0))
    assert not summary_of(fitting, table).misfits

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gazebias.analysis.saccade.columns import TrialDesign
from gazebias.analysis.saccade.fitting.likelihood import (
    EXACT,
    LAPSES,
    MISJUDGEMENTS,
    N_COGNITIVE,
    RANDOM,
    SIGMAS,
    likelihood,
    likelihoods_for,
    pattern_numbers,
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
from gazebias.analysis.saccade.simulation.sensing import misjudged
from gazebias.analysis.saccade.verdict.judgement import analyse_people
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from support.saccade_people import rule_cohort

SETTINGS = SaccadeAnalysisSettings()
PAPER = TrialDesign()
LONG = TrialDesign(saccades=5)
CUED = TrialDesign(saccades=2, prior_validity=0.8)


@pytest.fixture
def table():
    return {PAPER: likelihood(PAPER, 100)}


def summary_of(trials, table):
    named = trials.assign(participant="a")
    (summary,) = summarise_fits(analyse_people(named, SETTINGS, likelihoods=table), table)
    return summary


def recovered(people, design=PAPER, **cell):
    given = SaccadeCohort(), 250, design, ["condition"], 100
    return recover_parameters(0, *given, people, 1, **cell)["people"]


@pytest.mark.slow
def test_each_trial_is_fitted_with_its_own_match_probability(table):
    rng = np.random.default_rng(3)
    observer = ObserverParameters(sigma_periphery=1.0, n_sensory=100, n_cognitive=3, lapse=0.05)
    trials = pd.concat(simulate_person(observer, 3000, chance, rng) for chance in (0.7, 0.85))
    right = summary_of(trials, likelihoods_for(trials, 100))
    wrong = summary_of(trials.assign(match_probability=0.7), table)
    assert right.predicted_accuracy == pytest.approx(right.person.accuracy.share, abs=0.01)
    assert (right.misfits, wrong.misfits) == (False, True)
    noise = right.fit.intervals["sigma_periphery"]
    assert noise.low < 1.0 < noise.high


def pattern_chances(table, sigma, observer, lapse):
    """Every pattern's chance, from the table's parts and by the formula of its docstring."""
    rate, lapsed = LAPSES[lapse], np.arange(table.design.saccades + 1)
    attentive = table.behaviour[sigma, :, observer] @ (rate**lapsed * (1 - rate) ** lapsed[::-1])
    guessed = attentive.reshape(-1, 2).mean(axis=1).repeat(2)
    return ((1 - rate) * attentive + rate * guessed) * table.stimulus_chances


@pytest.mark.parametrize("design", [PAPER, CUED, pytest.param(LONG, marks=pytest.mark.slow)])
def test_every_observers_paths_have_chances_that_sum_to_one(design):
    for lapse_weights in np.eye(len(LAPSES))[[0, 10, -1]]:
        chances = likelihood(design, 100).path_chances(slice(None), lapse_weights)
        assert np.allclose(chances.sum(axis=-1), 1)


@pytest.mark.parametrize(
    ("design", "sigma", "observer", "lapse"),
    [
        (PAPER, 0, 0, 3),
        (PAPER, 12, 3, 0),
        (PAPER, 18, 0, 12),
        (PAPER, 18, 9, 5),
        (PAPER, 33, 1, 2),
        (PAPER, 16, EXACT, 4),
        (PAPER, 16, RANDOM, 9),
        (PAPER, 18, RANDOM + 3, 6),
        (CUED, 8, 0, 6),
        (CUED, 18, EXACT, 6),
        (CUED, 18, RANDOM + 2, 6),
        pytest.param(LONG, 18, 0, 7, marks=pytest.mark.slow),
    ],
)
def test_likelihood_is_that_of_the_simulated_observer(design, sigma, observer, lapse):
    rng, trials, table = np.random.default_rng(0), 100_000, likelihood(design, 100)
    parameters, assumed = ObserverParameters(SIGMAS[sigma], None, None, LAPSES[lapse]), 0.7
    if observer < EXACT:
        parameters = replace(parameters, n_sensory=100, n_cognitive=int(N_COGNITIVE[observer]))
    if observer > RANDOM:
        assumed = misjudged(0.7, MISJUDGEMENTS[observer - RANDOM - 1])
    player = (HabitObserver if observer == RANDOM else Observer)(parameters, assumed, rng)
    played = play_trials(player, trials, design, rng)
    chances, patterns = (
        pattern_chances(table, sigma, observer, lapse),
        pattern_numbers(played, design),
    )
    counts, expected = np.bincount(patterns, minlength=len(chances)), chances * trials
    # Rare patterns share one bin, as the chi-square test needs.
    _, bins = np.unique(
        np.where(expected > 5, np.arange(len(chances)), expected.argmin()), return_inverse=True
    )
    test = stats.chisquare(np.bincount(bins, counts), np.bincount(bins, expected), sum_check=False)
    assert test.pvalue > 1e-3
    accuracy = (played["choice"] == played["category"]).mean()
    assert table.accuracy[sigma, observer, lapse] == pytest.approx(accuracy, abs=0.005)
    assert table.log_likelihood(played.head(50))[sigma, observer, lapse] == pytest.approx(
        np.log(chances[patterns[:50]]).sum(), abs=1e-3
    )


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
        (lambda rng: Observer(ObserverParameters(0.6, None, None), 0.9, rng), "misjudging"),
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

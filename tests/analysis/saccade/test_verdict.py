import numpy as np
import pytest

from gazebias.analysis.saccade.columns import FOVEATED, LAST_PAIR, SKIPPED, values_of
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.fitting.likelihood import EXACT, PATTERNS, SIGMAS, likelihood
from gazebias.analysis.saccade.report.weights import overall_trend, peripheral_link
from gazebias.analysis.saccade.simulation.cohort import (
    play_trials,
    simulate_cohort,
    simulate_person,
)
from gazebias.analysis.saccade.simulation.observer import ObserverParameters
from gazebias.analysis.saccade.verdict.coefficients import expected_belief_coefficient
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from support.saccade_people import RuleFollower, rule_cohort

SETTINGS = SaccadeAnalysisSettings()


@pytest.mark.slow
@pytest.mark.parametrize(("cell", "match_probability"), [(18, 0.7), (24, 0.7), (18, 0.9)])
def test_the_exact_observers_coefficient_is_the_one_that_it_shows(cell, match_probability):
    exact, rng = ObserverParameters(SIGMAS[cell], None, None), np.random.default_rng(0)
    trials = simulate_person(exact, 100_000, match_probability, rng)
    named = trials.assign(participant="a", match_probability=match_probability)
    (person,) = analyse_trials(named, SETTINGS).people
    chances = likelihood(match_probability, 100).chances[cell, EXACT, 0]
    expected = expected_belief_coefficient(PATTERNS, chances, person.weights.coefficients)
    shown = person.coefficients["belief"]
    assert expected == pytest.approx(shown.value, abs=3 * shown.standard_error)
    assert shown.estimate.low > 0.1
    assert person.excess.value < 3 * shown.standard_error


@pytest.mark.parametrize("spell", [1, 50])
def test_a_passing_liking_for_one_orientation_leaves_the_belief_at_zero(spell):
    rng, count = np.random.default_rng(0), 40_000
    liking = 2 * rng.choice([-1, 1], count // spell).repeat(spell)
    trials = play_trials(RuleFollower(rng, clockwise=liking), count, 0.7, rng)
    belief = analyse_trials(trials.assign(participant="a"), SETTINGS).overall.belief
    assert belief.mean == pytest.approx(0, abs=0.05)


def test_a_bias_is_found_beneath_a_habit_that_holds_the_share_under_a_half():
    overall = analyse_trials(rule_cohort(6, 400, belief=0.8, repeat=-1.2), SETTINGS).overall
    assert (overall.verdict, overall.side_of_half) == ("confirmation", -1)


@pytest.mark.parametrize("slope", [-0.2, 0, 0.2])
def test_the_trend_in_the_weights_is_recovered(slope):
    trials, rng = rule_cohort(8, 800), np.random.default_rng(1)
    log_odds = values_of(trials, FOVEATED) @ (0.8 + slope * np.array([-1.5, -0.5, 0.5, 1.5]))
    log_odds += 0.3 * values_of(trials, SKIPPED + LAST_PAIR).sum(axis=1)
    trials["choice"] = np.sign(log_odds + rng.logistic(size=len(trials)))
    people = analyse_trials(trials, SETTINGS).people
    foveated, peripheral = (overall_trend(people, kind) for kind in ("foveated", "peripheral"))
    assert foveated.mean == pytest.approx(slope, abs=0.04)
    assert (foveated.sign, peripheral.sign) == (np.sign(slope), 0)


def test_people_who_see_more_in_the_periphery_are_more_biased():
    cohort = SaccadeCohort(sigma_periphery=1.5, sigma_periphery_log_sd=1, n_cognitive_log_sd=0)
    trials = simulate_cohort(cohort, 16, 600, 0.7, np.random.default_rng(0))
    people = analyse_trials(trials, SETTINGS).people
    assert peripheral_link(people).low > 0.3
    assert peripheral_link(people[:3]) is None

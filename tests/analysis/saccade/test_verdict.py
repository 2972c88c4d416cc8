import numpy as np
import pytest

from gazebias.analysis.saccade.columns import TrialDesign, values_of
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.fitting.likelihood import SIGMAS
from gazebias.analysis.saccade.report.weights import overall_trend, peripheral_link
from gazebias.analysis.saccade.simulation.cohort import (
    play_trials,
    simulate_cohort,
    simulate_person,
)
from gazebias.analysis.saccade.simulation.observer import ObserverParameters
from gazebias.analysis.saccade.verdict.excess import against_exact
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from support.saccade_people import FOVEATED, SKIPPED, RuleFollower, rule_cohort

SETTINGS = SaccadeAnalysisSettings()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "design", "bases"),
    [
        (18, TrialDesign(), ["belief"]),
        (24, TrialDesign(), ["belief"]),
        (18, TrialDesign(0.85), ["belief", "signature"]),
        (20, TrialDesign(saccades=2, prior_validity=0.8), ["belief", "prior"]),
    ],
)
def test_the_exact_observers_coefficients_are_those_that_it_shows(cell, design, bases):
    exact, rng = ObserverParameters(SIGMAS[cell], None, None), np.random.default_rng(0)
    trials = simulate_person(exact, 100_000, design, rng).assign(participant="a")
    findings = analyse_trials(trials, SETTINGS)
    (person,) = findings.people
    weights = person.weights.by_term
    measured = against_exact(trials, person.saccades, weights, person.fit, findings.likelihoods)
    assert list(measured) == bases
    for shown, typical, ceiling in measured.values():
        assert typical == pytest.approx(shown.value, abs=3 * shown.standard_error)
        assert ceiling >= typical > 3 * shown.standard_error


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
    log_odds += 0.3 * values_of(trials, [*SKIPPED, "last_a", "last_b"]).sum(axis=1)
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

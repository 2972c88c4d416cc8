from math import nan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.modelling.fitting.diagnostics import Diagnostics
from gazebias.analysis.modelling.fitting.rounds import (
    GRACE_FOR_RHAT,
    LONGEST_ROUND,
    PATIENCE,
    first_round,
    next_round,
)
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings

pytestmark = pytest.mark.slow

SETTINGS = BanditAnalysisSettings()
ESS, RHAT = st.sampled_from([nan, 3, 150, 900]), st.sampled_from([nan, 1.001, 1.02, 1.5])
FINDINGS = st.tuples(ESS, ESS, RHAT, RHAT, st.sampled_from([0, 0, 0, 1, 5, 50]))


@given(st.integers(1, 500), st.lists(FINDINGS, min_size=1, max_size=5))
def test_rounds_end_in_bounded_time_and_never_take_bolder_steps(people, findings):
    rounds, draws = [first_round(people)], 0
    while last := rounds[-1]:
        draws = last.plan.chains * last.plan.draws + draws * last.adds_to_run
        found = Diagnostics(*findings[len(rounds) % len(findings)], draws)
        rounds.append(next_round(last, found, SETTINGS))
    plans = [each.plan for each in rounds[:-1]]
    spent, accepts = sum(plan.draws for plan in plans), [plan.target_accept for plan in plans]
    assert spent < GRACE_FOR_RHAT * PATIENCE * SETTINGS.min_ess + LONGEST_ROUND
    assert accepts == sorted(accepts)
    assert not found.problems(SETTINGS) or found.divergences or spent >= PATIENCE * SETTINGS.min_ess


@pytest.mark.parametrize(
    ("ess", "person_rhat", "goes_on"),
    [(900, 1.01, True), (300, 1.01, False), (900, 1.3, False)],
    ids=["only the group's R-hat is short", "the ESS is short too", "one person has two answers"],
)
def test_a_long_run_goes_on_only_if_it_is_nearly_there(ess, person_rhat, goes_on):
    spent = PATIENCE * SETTINGS.min_ess
    found = Diagnostics(ess, 2000, 1.011, person_rhat, divergences=0, draws=4 * spent)
    coming = next_round(first_round(35)._replace(spent=spent), found, SETTINGS)
    assert (coming is not None) == goes_on


@pytest.mark.parametrize("people", [1, 29, 290])
@pytest.mark.parametrize(("person_rhat", "is_kept"), [(1.08, True), (1.7, False)])
def test_a_first_round_that_left_one_person_stuck_is_dropped(people, person_rhat, is_kept):
    first = first_round(people)
    found = Diagnostics(210, 800, 1.03, person_rhat, divergences=0, draws=1600)
    coming = next_round(first, found, SETTINGS)
    assert coming.adds_to_run == is_kept
    assert (coming.plan.tune == first.plan.tune) == is_kept

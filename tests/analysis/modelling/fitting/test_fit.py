import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy.special import log_expit

from gazebias.analysis.modelling.fitting import convergence, fit_model
from gazebias.analysis.modelling.fitting.diagnostics import diagnose
from gazebias.analysis.modelling.fitting.draws import THINNED_LENGTH, Draws
from gazebias.analysis.modelling.fitting.loo import leave_one_out
from gazebias.analysis.modelling.fitting.rounds import OPENINGS
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.errors import GazebiasError
from support.bandit_cohorts import cohort, cohort_trials, with_divergences

SETTINGS = BanditAnalysisSettings()


@pytest.fixture
def plans(monkeypatch):
    """The plan of every run. `spoil` may replace the runs of `spoiled_rounds`; the pilot is 0."""
    sample = convergence.sample

    class Plans(list):
        spoil = staticmethod(lambda run: run)
        spoiled_rounds = (1,)

    def spy(posterior, tables, plan, seed):
        seen.append(plan)
        run = sample(posterior, tables, plan, seed)
        return seen.spoil(run) if len(seen) - 1 in seen.spoiled_rounds else run

    seen = Plans()
    monkeypatch.setattr(convergence, "sample", spy)
    return seen


def test_the_same_seed_gives_the_same_fit_on_any_number_of_cores(monkeypatch):
    trials = cohort_trials(2, trials=36)
    first = fit_model(trials, "m2", SETTINGS, 1)
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    pd.testing.assert_frame_equal(first.people, fit_model(trials, "m2", SETTINGS, 1).people)
    assert not first.group.equals(fit_model(trials, "m2", SETTINGS, 2).group)


def test_one_trial_gives_back_the_priors():
    fit = fit_model(cohort_trials(1, trials=1), "m1p", BanditAnalysisSettings(min_ess=2000), 1)
    assert fit.is_reliable
    np.testing.assert_allclose(fit.group["mean"], [-2, 1.5, 0, -1], atol=0.15)
    np.testing.assert_allclose(fit.group["sd"], [1.5, 1, 2, 1.5], rtol=0.06)
    np.testing.assert_allclose(fit.group["scale"], np.sqrt(2 / np.pi), atol=0.05)
    assert fit.elpd == pytest.approx(np.log(0.5))


def test_too_few_effective_draws_are_added_to(plans):
    fit = fit_model(cohort_trials(2, trials=36), "m1", BanditAnalysisSettings(min_ess=2500), 1)
    assert fit.diagnostics.min_ess >= 2500
    assert len(plans) > 2
    assert fit.diagnostics.draws == sum(plan.chains * plan.draws for plan in plans[1:])


def test_divergences_bring_smaller_steps_and_a_fresh_run(plans):
    plans.spoil = lambda run: with_divergences(run, 2)
    fit = fit_model(cohort_trials(2, trials=36), "m1", SETTINGS, 1)
    assert plans[2].target_accept > plans[1].target_accept
    assert fit.is_reliable
    assert fit.diagnostics.divergences == 0


def test_chains_that_disagree_are_replaced(plans):
    offsets = 10 * np.arange(4).reshape(4, 1, 1)
    plans.spoil = lambda run: run._replace(coefficients=run.coefficients + offsets)
    fit = fit_model(cohort_trials(2, trials=36), "m1", SETTINGS, 1)
    assert fit.is_reliable
    assert fit.diagnostics.draws == sum(plan.chains * plan.draws for plan in plans[2:])
    assert plans[2].draws > plans[1].draws


def test_a_fit_that_keeps_diverging_is_given_up_at_once(plans):
    plans.spoil, plans.spoiled_rounds = lambda run: with_divergences(run, 10), range(100)
    fit = fit_model(cohort_trials(2, trials=36), "m1", SETTINGS, 1)
    assert "10 divergences" in fit.problems
    assert [plan.target_accept for plan in plans[1:]] == [0.8, 0.95, 0.99]


def test_late_divergences_bring_a_fresh_run_as_long_as_all_before(plans):
    plans.spoil = lambda run: with_divergences(run, 9 * (len(plans) == 3))
    plans.spoiled_rounds = (1, 2)
    fit_model(cohort_trials(2, trials=36), "m1", BanditAnalysisSettings(min_ess=2500), 1)
    assert plans[3].target_accept > plans[2].target_accept
    assert plans[3].draws == plans[1].draws + plans[2].draws


@pytest.mark.parametrize(("repeats", "keeps_short_paths"), [(5, True), (50, False)])
def test_only_sluggish_chains_get_longer_paths(plans, repeats, keeps_short_paths):
    def stick(run):
        """Each chain repeats some of the first chain's draws, in an order of its own."""
        few = run.coefficients[0, : run.length // repeats]
        chains = [np.roll(few, 3 * chain, axis=0).repeat(repeats, axis=0) for chain in range(4)]
        return run._replace(coefficients=np.array(chains))

    plans.spoil, short = stick, OPENINGS[1]
    fit = fit_model(cohort_trials(short.least_people, trials=36), "m1", SETTINGS, 1)
    assert fit.is_reliable
    assert plans[1].maxdepth == short.maxdepth
    assert (plans[2].maxdepth == short.maxdepth) == keeps_short_paths


@pytest.mark.slow
def test_a_large_group_gives_back_its_means():
    """Its target acceptance rate is the lowest."""
    trials, truth = cohort(OPENINGS[-1].least_people, seed=2, model="m5")
    fit = fit_model(trials, "m5", SETTINGS, 1)
    errors = fit.group["mean"] - truth[fit.group.index].mean()
    assert fit.is_reliable
    assert (errors.abs() < 3 * fit.group["sd"]).all()


def test_each_kind_of_poor_run_is_named():
    draws = np.random.default_rng(0).normal(size=(4, 400, 3, 2))
    sound = Draws(draws[:, :, 0], draws[:, :, 1], np.zeros((4, 400), bool), draws, draws[:, :, 0])
    stuck = draws + np.arange(4).reshape(4, 1, 1, 1)

    def problems(**changes):
        return " ".join(diagnose(sound._replace(**changes)).problems(SETTINGS))

    assert problems() == ""
    assert problems(diverging=with_divergences(sound, 2).diverging) == "2 divergences"
    assert "one person's parameter" in problems(people=stuck)
    assert "R-hat" in problems(scales=stuck[:, :, 1])
    assert "effective sample size" in problems(
        coefficients=draws[:, :50, 0], scales=draws[:, :50, 1]
    )
    assert len(sound.followed_by(sound).people[0]) == THINNED_LENGTH


def test_loo_matches_smoothing_every_trial():
    rng = np.random.default_rng(0)
    logits = rng.normal(rng.normal(1, 2, 200), rng.uniform(0.1, 1.2, 200), (1000, 200))
    elpd, pareto_k, _ = array_stats.loo(log_expit(logits.T)[:, None])
    ours = leave_one_out(log_expit(logits))
    smoothed = ~np.isnan(ours.pareto_k)
    assert 20 < smoothed.sum() < 180
    np.testing.assert_allclose(ours.elpd, elpd, atol=1e-3)
    np.testing.assert_allclose(ours.pareto_k[smoothed], pareto_k[smoothed], atol=1e-6)


def test_a_gaze_model_without_gaze_is_refused():
    trials = cohort_trials(1, trials=12).assign(left_dwell=np.nan, right_dwell=np.nan)
    with pytest.raises(GazebiasError, match="m6 needs gaze"):
        fit_model(trials, "m6", SETTINGS, 1)

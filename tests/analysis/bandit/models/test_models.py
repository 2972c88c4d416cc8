import numpy as np
import pytest

import gazebias as gb
from gazebias.analysis.bandit.models import MODELS, find_model, find_models
from gazebias.analysis.bandit.models.rivals import RIVALS
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.errors import GazebiasError
from support.bandit_cohorts import cohort_trials


def test_models_are_chosen_once_each_in_the_tables_order():
    assert [model.name for model in find_models(["m6", "m1", "M6"])] == ["m1", "m6"]
    assert [*MODELS["m1p"].parameters] == ["intercept", "log_tau", "stickiness", "trace_rate"]
    assert find_model("m1+lapse+side").name == "m1+side+lapse"
    with pytest.raises(GazebiasError, match=r"no model named 'm7'.*m1, m2"):
        find_models(["m7"])


def test_settings_change_built_in_priors_and_a_mistyped_one_is_refused():
    settings = BanditAnalysisSettings(priors={"mean": {"log_tau": 1}, "scale_sd": 2})
    assert find_model("m1", settings).parameters["log_tau"] == gb.Parameter(1, 1, 2)
    with pytest.raises(GazebiasError, match="'log_tua', which is no model's parameter"):
        find_model("m1", BanditAnalysisSettings(priors={"sd": {"log_tua": 1}}))


@pytest.mark.slow
@pytest.mark.parametrize("name", [*(model.name for model in RIVALS), "m1+side+lapse"])
def test_a_rival_gives_back_its_own_cohort(name):
    trials, truth = gb.simulate(name, 16, seed=2, with_truth=True)
    fit = gb.fit(
        trials, name, settings={"analysis.bandit.min_ess": 100, "analysis.bandit.max_rhat": 1.05}
    )
    errors = fit.group["mean"] - truth[fit.group.index].mean()
    assert (errors.abs() < 3 * fit.group["sd"]).all()


def test_a_kalman_learner_without_drift_takes_the_running_mean():
    trials = cohort_trials(1, trials=48)
    fixed = {"log_variance": gb.Parameter(0, 0, 1e-6), "log_drift": gb.Parameter(-30, 0, 1e-6)}
    kalman = MODELS["kalman"]
    parameters = {**kalman.parameters, **fixed}
    model = gb.Model("k", kalman.choose, kalman.learn, state=kalman.state, parameters=parameters)
    rows = gb.fit(trials, model).trialwise
    symbols = rows.groupby("symbol")
    expected = (0.5 + symbols["rewarded"].cumsum() - rows["rewarded"]) / (1 + symbols.cumcount())
    np.testing.assert_allclose(rows["value"], expected.astype(float), atol=1e-5)

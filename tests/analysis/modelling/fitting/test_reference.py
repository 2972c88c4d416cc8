"""Against independent implementations (Stan, NumPyro) and real people's choices."""

import numpy as np
import pytest

from gazebias.analysis.bandit.learning_rates import person_rates
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.report.findings import model_findings
from gazebias.analysis.bandit.verdict.judgement import judge
from gazebias.analysis.modelling.fitting import fit_model
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.tables import read_trials

pytestmark = pytest.mark.slow

SETTINGS = BanditAnalysisSettings()
# Enough to place an interval that is far from the boundary.
BRIEF = BanditAnalysisSettings(min_ess=100, max_rhat=1.05)


def test_model_6_matches_the_reference(shared):
    fit = fit_model(read_trials(shared / "reference/bandit_confirming.csv"), "m6", SETTINGS, 1)
    means = np.array([-1.82, -1.67, -1.44, 2.37, 1.88, 2.03])
    sds = np.array([0.14, 0.16, 0.19, 0.23, 0.25, 0.09])
    assert fit.is_reliable
    assert (abs(fit.group["mean"] - means) < 0.25 * sds).all()
    np.testing.assert_allclose(fit.group["sd"], sds, rtol=0.15)
    np.testing.assert_allclose(fit.group["scale"], [0.53, 0.41, 0.43, 0.34, 0.39, 0.41], atol=0.04)
    assert (fit.elpd, fit.elpd_se) == pytest.approx((-2267, 44), abs=3)
    rates = person_rates(fit)[list(CELLS)].mean()
    np.testing.assert_allclose(rates, [0.114, 0.058, 0.047, 0.175], atol=0.003)


@pytest.mark.parametrize(
    ("cohort", "verdict"), [("confirming", "confirmation"), ("perseverating", "undecided")]
)
def test_perseveration_fools_the_papers_model_but_not_the_verdict(shared, cohort, verdict):
    fit = fit_model(read_trials(shared / f"reference/bandit_{cohort}.csv"), "m6", BRIEF, 1)
    assert fit.group.loc["interaction", "low"] > 0
    assert judge(fit.design.choices, SETTINGS, 1).verdict == verdict


@pytest.mark.parametrize("initial_value", [0, 0.5])
def test_real_people_fit_cleanly_and_learn_more_from_confirmation(shared, initial_value):
    trials = read_trials(shared / "choices/palminteri2017_exp2.csv")
    settings = BanditAnalysisSettings(initial_value=initial_value)
    results = model_findings(trials, settings, 1, ["m1", "m5"]).results
    assert [model["reliable"] for model in results["models"].values()] == [True, True]
    (pair,) = results["elpd_differences"]
    assert pair["better"] == "m5"
    assert pair["difference"] > 2 * pair["difference_se"]
    people = results["person_learning_rates"].values()
    assert sum(rates["confirmatory"] > rates["disconfirmatory"] for rates in people) >= 19

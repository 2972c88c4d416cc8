import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, logit

from gazebias.analysis import logistic


def looking_data(people=15, intercept_sd=0.8):
    """Like the regression of looking, with unequal groups. This generator's stream is frozen."""
    rng = np.random.RandomState(2021)
    group = np.repeat(np.arange(people), rng.randint(20, 200, people))
    difference = rng.choice([-1.0, 0.0, 1.0], len(group))
    missed = (difference != 0) & (rng.random_sample(len(group)) < 0.3)
    design = np.column_stack([np.ones(len(group)), difference, missed, rng.rand(len(group))])
    intercepts = intercept_sd * rng.standard_normal(people)
    chance = expit(design @ [-0.8, 0.35, 1.5, 0.26] + intercepts[group])
    return design, (rng.random_sample(len(group)) < chance).astype(float), group


# From lme4 1.1-31: glmer(looked ~ difference + missed + error + (1 | group), family = binomial,
# control = glmerControl(tolPwrss = 1e-12)). The second is a singular fit.
@pytest.mark.parametrize(
    ("true_sd", "coefficients", "se", "intercept_sd", "log_likelihood"),
    [
        (
            0.8,
            [-0.843786, 0.287782, 1.396950, 0.211257],
            [0.161696, 0.064875, 0.129778, 0.181134],
            0.453126,
            -1069.4037,
        ),
        (
            0.0,
            [-0.833960, 0.231131, 1.453899, 0.259733],
            [0.106926, 0.063251, 0.127209, 0.176991],
            0.0,
            -1089.2689,
        ),
    ],
)
def test_the_multilevel_regression_agrees_with_lme4(
    true_sd, coefficients, se, intercept_sd, log_likelihood
):
    fit = logistic.fit_random_intercept(*looking_data(intercept_sd=true_sd))
    assert fit.coefficients == pytest.approx(coefficients, abs=1e-4)
    assert fit.se == pytest.approx(se, rel=1e-3)
    assert fit.intercept_sd == pytest.approx(intercept_sd, abs=1e-4)
    assert fit.log_likelihood == pytest.approx(log_likelihood, abs=1e-3)


def test_the_laplace_gradient_is_exact():
    data, terms = looking_data(), np.array([0.3, -0.5, 1.0, 0.2, 1.7])
    numeric = approx_fprime(
        terms, lambda at: logistic._marginal_log_likelihood(at, *data).value, 1e-7
    )
    assert logistic._marginal_log_likelihood(terms, *data).gradient == pytest.approx(
        numeric, abs=1e-3
    )


def test_one_group_gets_a_plain_regression_with_the_textbook_odds_ratio():
    exposed = np.repeat([0.0, 1.0], 40)
    outcome = np.repeat([1.0, 0.0, 1.0, 0.0], [10, 30, 25, 15])
    design = np.column_stack([np.ones(80), exposed])
    fit = logistic.fit_random_intercept(design, outcome, np.zeros(80, int))
    assert fit.coefficients[1] == pytest.approx(logit(25 / 40) - logit(10 / 40), abs=1e-5)
    assert fit.se[1] == pytest.approx(np.sqrt(1 / 10 + 1 / 30 + 1 / 25 + 1 / 15), rel=1e-4)


def test_a_person_who_never_looks_does_not_spoil_the_fit():
    design, outcome, group = looking_data()
    fit = logistic.fit_random_intercept(design, outcome * (group != 3), group)
    assert fit.intercept_sd > 0.8
    assert np.isfinite(fit.se).all()


@pytest.mark.parametrize("fault", ["separation", "constant predictor", "repeated predictor"])
def test_coefficients_that_the_data_do_not_determine_have_no_errors(fault):
    design, outcome, group = looking_data()
    if fault == "separation":
        outcome[design[:, 2] == 1] = 1
    else:
        design[:, 2] = 0 if fault == "constant predictor" else design[:, 1]
    assert np.isnan(logistic.fit_random_intercept(design, outcome, group).se).all()


def test_a_prior_adds_its_precision_and_keeps_separated_data_finite():
    design, outcome = np.ones((10, 1)), np.ones(10)
    fit = logistic.fit_logistic(design, outcome, prior_sd=2)
    chance = expit(fit.coefficients[0])
    assert 10 * (1 - chance) == pytest.approx(fit.coefficients[0] / 4, abs=1e-5)
    assert fit.se[0] ** -2 == pytest.approx(10 * chance * (1 - chance) + 1 / 4, rel=1e-4)

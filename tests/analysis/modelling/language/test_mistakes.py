"""Each mistake in a model file is answered with its line and the remedy."""

import re

import numpy as np
import pytest

import gazebias as gb
from gazebias.analysis.bandit.models.files import load_models
from support.bandit_cohorts import cohort_trials

TEXT = """\
import math
from gazebias import Model, Parameter, exp, log, logistic, sqrt

def choose(p, left, right, trial):
    return exp(p.log_tau) * (left.value - right.value)

def learn(p, left, right):
    for arm in (left, right):
        rate = logistic(p.rate)
        arm.value += arm.seen * rate * (arm.reward - arm.value)

parameters = {"rate": Parameter(-2, 1.5)}
parameters["log_tau"] = Parameter(1.5, 1)
mine = Model("mine", choose, learn, state={"value": 0.5}, parameters=parameters)
"""


def fitted(tmp_path, old, new):
    assert old in TEXT
    (tmp_path / "mine.py").write_text(TEXT.replace(old, new), encoding="utf-8")
    trials = cohort_trials(2, trials=24).assign(words="a")
    trials.loc[3, "right_reward" if trials.loc[3, "choice"] == "left" else "left_reward"] = np.nan
    return gb.fit(trials, *load_models([tmp_path / "mine.py"]))


@pytest.mark.parametrize(
    ("old", "new", "line", "remedy"),
    [
        ("logistic(p.rate)", "0.1 if p.rate > 0 else 0.2", 9, "where(condition, a, b)"),
        ("logistic(p.rate)", "max(p.rate, 0)", 9, "maximum(a, b)"),
        ("logistic(p.rate)", "math.exp(p.rate)", 9, "in place of the math module"),
        ("logistic(p.rate)", "logistic(p.rat)", 9, "Did you mean rate?"),
        ("logistic(p.rate)", "logistic(rat)", 9, "name 'rat' is not defined"),
        ("logistic(p.rate)", "logistic(p.rate", 9, "never closed"),
        ("arm.value +=", "arm.vlaue =", 10, "Did you mean value?"),
        ("arm.value +=", "arm.reward +=", 10, "Keep the result in a variable"),
        ("(left.value -", "(left.reward -", 5, "not known before the choice"),
        ("logistic(p.rate)", "0.1", 12, "No choice depends on the parameter 'rate'"),
        ("return exp", "exp", 14, "Add `return`"),
        ("Parameter(1.5, 1)", "Parameter(1.5, -1)", 13, "as in Parameter(-2, 1.5)"),
        ('"mine"', '"m6"', 14, "Rename this one"),
        ('"mine"', '"../mine"', 14, "only letters"),
        ('{"value": 0.5}', '{"value": 0.5, "seen": 0}', 14, "two things named 'seen'"),
        ("logistic(p.rate)", "log(p.rate)", 9, "log of a number that is not above 0"),
        (
            "logistic(p.rate)",
            "logistic(p.rate) / arm.showings",
            9,
            "divides by 0, first in trial 1",
        ),
        ("logistic(p.rate)", "sqrt((p.rate * arm.chosen) ** 2) / 9", 9, "add a small number"),
        ("logistic(p.rate)", "1e5 * exp(p.rate)", 10, "grows without limit"),
        ("arm.seen * ", "", 10, "by arm.seen"),
        ("arm.seen * rate * (arm.reward", "rate * (arm.points", 10, "by arm.seen"),
        ("(left.value -", "(left.points -", 5, "not known before the choice"),
        ("(left.value -", "(trial.left_reward -", 5, "not known before the choice"),
        ("(left.value -", "(left.column('dwell') -", 5, "not known before the choice"),
        ('"mine"', '"WIDE"', 14, "Rename this one"),
        ('"mine"', '"m1+side"', 14, "Rename this one"),
        ("exp(p.log_tau)", "exp(p.log_tau) * trial.size", 5, "no column 'size'"),
        ("exp(p.log_tau)", "exp(p.log_tau) * trial.words", 5, "needs a number in every"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, line, remedy):
    with pytest.raises(gb.GazebiasError, match=f"(?s)mine.py, line {line}: .*{re.escape(remedy)}"):
        fitted(tmp_path, old, new)


def test_a_file_without_a_model_or_no_file_is_refused(tmp_path):
    with pytest.raises(gb.GazebiasError, match="defines no model"):
        fitted(tmp_path, "mine = Model(", "Model(")
    with pytest.raises(gb.GazebiasError, match="no model file"):
        load_models([tmp_path / "absent.py"])

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.contrasts.contrast import contrast_of
from gazebias.analysis.contrasts.factors import Factor
from gazebias.analysis.planning.power import Curve, curve_of
from gazebias.analysis.planning.question import Aim, PowerQuestion, contrast_result, question_of
from gazebias.analysis.planning.recovery import confusion_table, recovery_table
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study

DESIGN = {"group": ["a", "b"], "condition": ["easy", "hard"]}


def test_recovery_table_by_hand():
    pairs = pd.DataFrame({"parameter": "a", "true": [1.0, 2, 3, 4], "fitted": [2.0, 3, 4, 5]})
    pairs = pairs.assign(lower=[0, 1, 2, 4.5], upper=6)
    row = recovery_table(pairs).iloc[0]
    assert row[1:].tolist() == pytest.approx([4, 1, 1, 1, 0.75])


def test_confusion_and_inversion_by_hand():
    outcomes = pd.DataFrame({"true": list("aabb"), "selected": list("aaab")})
    table = confusion_table(outcomes, ["a", "b"])
    assert table["share_of_true"].tolist() == [1, 0, 0.5, 0.5]
    assert table["share_of_selected"].tolist() == pytest.approx([2 / 3, 0, 1 / 3, 1])


def test_power_has_wilsons_interval_and_a_lucky_small_size_is_not_sufficient():
    detections = {5: 9, 10: 7, 20: 8, 40: 10}
    studies = pd.DataFrame(
        {"participants": size, "trials": 24, "x_sign": int(replicate < count)}
        for size, count in detections.items()
        for replicate in range(10)
    )
    curve = curve_of(Aim("x", "x", 1, ""), studies)
    assert curve.points[2].power == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)
    assert curve.best.size.participants == 20
    assert not Curve(curve.aim, curve.points[:2]).best.is_enough


@pytest.mark.parametrize(("truth", "detected"), [(0.1, 1), (None, 1), (-0.1, 2), (0, 3)])
def test_only_the_true_direction_counts_and_any_claim_of_nothing_is_a_false_alarm(truth, detected):
    studies = pd.DataFrame({"participants": 5, "trials": 24, "x_sign": [1, -1, -1, 0]})
    assert curve_of(Aim("x", "x", truth, ""), studies).points[0].detected == detected


@pytest.mark.parametrize(
    ("task", "effect"),
    [
        ("bandit", {"b": 0.2, "c": 0.05, "a": 0.1}),
        pytest.param("saccade", {"b": 0.7, "c": 0.55, "a": 0.6}, marks=pytest.mark.slow),
    ],
)
def test_both_tasks_aim_at_the_last_level_against_the_first(task, effect):
    plan = ANALYSED_TASKS[task].power().plan(Study(), question_of("group", effect, {}, {}), ())
    assert (plan.aims[-1].key, plan.aims[-1].truth) == ("contrast", pytest.approx(-0.05))
    assert plan.given["levels"] == ("a", "b", "c")


def test_a_study_is_read_at_the_planned_ends_or_not_at_all():
    def contrast(**biases):
        factor = Factor("group", False, tuple(biases))
        return contrast_of(factor, lambda level: np.full(5, biases[level]), pd.DataFrame())

    assert contrast_result([contrast(a=1.0, b=9.0, c=0.0)], "group", "abc") == (-1, -1, True)
    lost_last = contrast_result([contrast(a=1.0, b=9.0)], "group", "abc")
    assert np.isnan(lost_last.estimate) and lost_last.sign == 0


def test_the_column_is_the_one_that_the_effect_names_or_else_the_studys_own():
    assert question_of(None, {"hard": 0.1, "easy": 0}, DESIGN, {}).by == "condition"
    assert question_of(None, {"mean": 0.1}, DESIGN, {}) == PowerQuestion("group", ("a", "b"), 0.1)
    assert question_of(None, {}, DESIGN, {"age": {"per_sd": {}}}) == PowerQuestion("age")
    assert question_of(None, {"mean": 0.1}, {}, {}) == PowerQuestion(mean=0.1)


@pytest.mark.parametrize(
    ("by", "effect", "design", "message"),
    [
        (None, {"a": 0.1, "b": 0}, {}, "Say with --by"),
        (None, {"per_sd": 0.1}, {}, "Say with --by"),
        ("group", {}, {}, "Nothing says how the bias changes"),
        ("group", {"a": 0.1}, {}, "each level of group"),
        ("group", {"a": 0.1, "c": 0}, DESIGN, "each level of group: a, b"),
        (None, {"mean": 0.1, "per_sd": 0.1}, DESIGN, "each level of group: a, b"),
        ("age", {"a": 0.1, "per_sd": 0}, {}, "Give either"),
    ],
)
def test_an_effect_that_does_not_fit_the_design_is_refused(by, effect, design, message):
    with pytest.raises(GazebiasError, match=message):
        question_of(by, effect, design, {})


def test_a_shift_of_a_level_that_nobody_has_is_refused():
    with pytest.raises(GazebiasError, match="the group c, which this study does not have"):
        question_of(None, {}, DESIGN, {"group": {"c": {}}})


def test_one_number_is_the_true_bias_even_if_the_cohort_has_shifts():
    shifts = {"group": {"a": {}, "b": {"interaction": -2}}}
    study = Study(synthetic={"bandit": {"shifts": shifts}})
    question = question_of(None, {"mean": 0.04}, {}, shifts)
    bias, _, contrast = ANALYSED_TASKS["bandit"].power().plan(study, question, ()).aims
    assert (bias.truth, contrast.truth) == (0.04, 0)

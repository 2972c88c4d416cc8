import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.contrasts.contrast import contrast_of
from gazebias.analysis.contrasts.factors import Factor
from gazebias.analysis.planning.curves import curve_of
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
        ("group * condition", {"a:easy": 0.1}, DESIGN, "a:easy=BIAS,a:hard=BIAS,b:easy"),
        ("group * condition", {"a": 0.1, "b": 0}, DESIGN, "the bias in every cell"),
        ("group * age", {}, DESIGN, "two or more levels of each"),
        ("group + condition", {}, DESIGN, "one question at a time"),
    ],
)
def test_an_effect_that_does_not_fit_the_design_is_refused(by, effect, design, message):
    with pytest.raises(GazebiasError, match=message):
        question_of(by, effect, design, {})


CELLS = {"a:easy": 0.1, "a:hard": 0.12, "b:easy": 0.08, "b:hard": 0.03}


@pytest.mark.parametrize(
    "by", [None, "group * condition", "group:condition", ["condition", "group"]]
)
def test_a_two_by_two_is_the_same_question_however_it_is_named(by):
    question = question_of(by, CELLS, DESIGN, {})
    assert (question.by, question.by_level["hard:b"]) == ("condition:group", 0.03)
    assert question.change_in(question.by_level) == pytest.approx(-0.07)
    turned = question_of(by, CELLS, DESIGN, {}, {"group": "b"})
    assert turned.change_in(turned.by_level) == pytest.approx(0.07)


def test_without_a_design_a_cells_levels_follow_the_order_of_the_columns():
    assert question_of("group:drug", CELLS, {}, {}).by_level["hard:b"] == 0.03


def test_the_bandit_has_the_cells_that_were_asked_for_and_names_its_groups():
    conditions = {"easy": {}, "hard": {}}
    study = Study(groups=["a", "b"], bandit={"conditions": conditions, "blocks": 2})
    plan = ANALYSED_TASKS["bandit"].power().plan(study, question_of(None, CELLS, DESIGN, {}), ())
    assert (plan.aims[-1].truth, plan.groups) == (pytest.approx(-0.07), ["a", "b"])
    assert "condition within people and group between people" in plan.aims[-1].size


def test_a_shift_in_one_cell_is_an_interaction_and_half_of_it_a_difference():
    shifts = {"group:condition": {"b:hard": {"interaction": -2}}}
    assert question_of(None, {}, DESIGN, shifts).by == "condition:group"
    assert question_of("group", {}, DESIGN, shifts).shift_at("b", shifts) == {"interaction": -1}


def test_a_shift_of_a_level_that_nobody_has_is_refused():
    with pytest.raises(GazebiasError, match="the group c, which this study does not have"):
        question_of(None, {}, DESIGN, {"group": {"c": {}}})


def test_one_number_is_the_true_bias_even_if_the_cohort_has_shifts():
    shifts = {"group": {"a": {}, "b": {"interaction": -2}}}
    study = Study(synthetic={"bandit": {"shifts": shifts}})
    question = question_of(None, {"mean": 0.04}, {}, shifts)
    bias, _, contrast = ANALYSED_TASKS["bandit"].power().plan(study, question, ()).aims
    assert (bias.truth, contrast.truth) == (0.04, 0)

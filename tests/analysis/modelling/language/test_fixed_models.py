"""A model is fixed when it is made, and cannot see the answer."""

import copy
import itertools
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gazebias as gb
from gazebias import Model, Parameter, exp, log, logistic, where
from gazebias.analysis.bandit.models import find_model, find_models
from gazebias.analysis.bandit.models.files import load_models
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from support.bandit_cohorts import compiled_logits

PARAMETERS = {"rate": Parameter(-1, 1), "log_tau": Parameter(1, 1)}


def choose(p, left, right):
    return exp(p.log_tau) * (left.value - right.value)


def learn(p, left, right):
    for arm in (left, right):
        arm.value += arm.seen * logistic(p.rate) * (arm.reward - arm.value)


def made(choose=choose, learn=learn, name="mine", start=0):
    return Model(name, choose, learn, state={"value": start}, parameters=PARAMETERS)


def logits(model, outcomes=(0.0, 1.0), **numbers):
    """Of choosing left twice, when left pays the higher outcome and right the lower."""
    trials = pd.DataFrame({"trial": [1, 2]}).assign(
        participant="p", visit=1, left="A", right="B", choice="left", forced=0
    )
    trials = trials.assign(left_reward=outcomes[1], right_reward=outcomes[0])
    row = np.array([numbers.get(name, 0.0) for name in model.parameters])
    return compiled_logits(model, trials, row[None, :, None]).ravel().tolist()


@pytest.mark.parametrize(
    "rebuild",
    [
        gb.with_side_bias,
        lambda model: replace(model, name="renamed"),
        lambda model: made(lambda p, left, right: model.choose(p, left, right), model.learn),
        lambda model: gb.with_side_bias(pickle.loads(pickle.dumps(model))),
        lambda model: gb.with_side_bias(copy.deepcopy(model)),
    ],
)
def test_models_made_in_a_loop_keep_their_own_numbers(rebuild):
    settings, models = {}, []
    for settings["gain"] in (1, 2, 4):
        models.append(made(lambda p, left, right: settings["gain"] * choose(p, left, right)))
    # At a rate of 1/2, the left value is 0.5 after one reward.
    assert [logits(rebuild(model))[1] for model in models] == pytest.approx([0.5, 1, 2])


def test_starting_values_and_dicts_are_fixed_too():
    settings, parameters = {"start": 1}, dict(PARAMETERS)
    state = {"value": lambda p: settings["start"]}
    model = Model(
        "mine", lambda p, left, _: p.log_tau * left.value, learn, state=state, parameters=parameters
    )
    settings["start"], state["value"], parameters["unused"] = 5, 7, Parameter(0, 1)
    assert logits(gb.with_side_bias(model), log_tau=3)[0] == pytest.approx(3)


def test_a_choice_kept_in_a_dict_is_refused_on_every_run_of_the_cell():
    memory = {"last": 0}

    def sticky(p, left, right):
        return choose(p, left, right) + p.rate * memory["last"]

    def remembering(p, left, right):
        learn(p, left, right)
        memory["last"] = left.chosen - right.chosen

    for _ in range(2):
        with pytest.raises(
            gb.GazebiasError, match=r"(?s)return choose.*earlier call.*person_state"
        ):
            made(sticky, remembering)


def test_a_count_or_a_random_number_in_python_is_refused():
    count = itertools.count(1)
    with pytest.raises(gb.GazebiasError, match="called a second time"):
        made(lambda p, left, right: choose(p, left, right) / next(count))


def test_learn_may_use_what_choose_worked_out_in_the_same_trial():
    kept = {}

    def choosing(p, left, right):
        kept["logit"] = choose(p, left, right)
        return kept["logit"]

    def learning(p, left, right):
        left.value += p.rate * (left.chosen - logistic(kept["logit"]))

    assert logits(made(choosing, learning), rate=3) == pytest.approx([0, 1.5])


@pytest.mark.parametrize(
    "chance",
    [
        lambda tau, left, right: logistic(tau * (left - right)),
        lambda tau, left, right: exp(tau * left) / (exp(tau * left) + exp(tau * right)),
        lambda tau, left, right: 0.05 + 0.9 / (1 + exp(-tau * (left - right) - 0.3)),
        lambda tau, left, right: where(left > right, logistic(tau), 1 - logistic(tau)),
        lambda tau, left, right: left**tau / (left**tau + right**tau),
        lambda tau, left, right: log(logistic(tau * (left - right))),
    ],
)
def test_a_probability_is_refused_and_its_logit_is_not(chance):
    def as_chance(p, left, right):
        return chance(exp(p.log_tau), left.value, right.value)

    with pytest.raises(gb.GazebiasError, match="returns a probability"):
        made(as_chance)
    assert made(lambda p, left, right: as_chance(p, left, right) - as_chance(p, right, left))


def test_points_are_the_outcomes_as_shown():
    def learn_points(p, left, right):
        for arm in (left, right):
            arm.value += arm.seen * logistic(p.rate) * (arm.points - arm.value)

    assert logits(made(learn=learn_points), (-4.0, 10.0)) == pytest.approx([0, 7])
    trials = gb.simulate(
        made(learn=learn_points), 4, mean={"rate": 0}, settings={"bandit.outcomes": [-9, 9]}
    )
    on_rewards = gb.simulate(made(), 4, mean={"rate": 0, "log_tau": 1 + np.log(18)})
    # The same values in other units, once the start of 0 is forgotten.
    late = trials["trial"] > 120
    assert (trials["choice"] == on_rewards["choice"])[late].mean() > 0.99


@pytest.mark.parametrize(
    ("outcomes", "start"), [((0.0, 1.0), 0), ((-1.0, 0.0), 1), ((-1.0, 1.0), 0.5)]
)
def test_the_papers_models_start_at_zero_points(outcomes, start):
    def first_value(model):
        def of_left(p, left, _right):
            return p.log_tau + left.value

        return logits(replace(model, choose=of_left), outcomes)[0]

    assert first_value(find_model("m1", BanditAnalysisSettings())) == start
    assert first_value(find_model("m1", BanditAnalysisSettings(initial_value=0.25))) == 0.25
    assert first_value(made()) == 0


def test_two_models_cannot_share_a_name(tmp_path):
    assert len(find_models([made(), made(), "m1", gb.MODELS["m1"]])) == 2
    for models in (
        [made(), made(start=0.5)],
        [made(), made(name="MINE")],
        [made(name="wide")],
        [replace(gb.MODELS["m1"], name="wide")],
    ):
        with pytest.raises(gb.GazebiasError, match="Rename this one"):
            gb.analyze(tmp_path / "unread.csv", tmp_path / "out", models=models)


def test_a_file_offers_models_that_it_made_in_a_loop(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from gazebias import MODELS, with_side_bias\n"
        "models = [with_side_bias(MODELS[name]) for name in ('m1', 'm5')]\n",
        encoding="utf-8",
    )
    assert [model.name for model in load_models([tmp_path / "mine.py"])] == ["m1+side", "m5+side"]


def test_a_users_parameter_follows_its_own_prior_whatever_it_is_called():
    def sticky(p, left, right):
        return choose(p, left, right) + p.stickiness * (left.showings - right.showings)

    parameters = PARAMETERS | {"stickiness": Parameter(1.5, 1)}
    model = Model("mine", sticky, learn, state={"value": 0}, parameters=parameters)

    def truth(model, **options):
        _, people = gb.simulate(model, 200, trials=1, with_truth=True, **options)
        return people[["stickiness", "log_tau"]].agg(["mean", "std"]).to_numpy().ravel()

    assert truth(model) == pytest.approx([1.5, 1, 0.4, 0.4], abs=0.09)
    assert truth(model, mean={"stickiness": 0}) == pytest.approx([0, 1, 0.4, 0.4], abs=0.09)
    assert truth("m6p+side") == pytest.approx([0, 2.09, 0, 0.3], abs=0.09)


def test_the_defaults_that_an_older_study_lists_do_not_count_as_asked_for():
    listed = {"intercept": -1.8, "rewarded": -1.45, "chosen": -1.35, "interaction": 2.55}
    listed |= {"fixation": 1.86, "log_tau": 2.09, "stickiness": 0.0, "trace_rate": -1.0}
    settings = {"synthetic.bandit.mean": listed}
    assert gb.simulate(made(), 2, trials=12, settings=settings).equals(
        gb.simulate(made(), 2, trials=12)
    )


@pytest.mark.parametrize(
    "options",
    [
        {"mean": {"interaction": 2.55}},
        {"scale": {"interaction": 1}},
        {"shifts": {"group": {"a": {}, "b": {"interaction": 1}}}},
    ],
)
@pytest.mark.parametrize("model", ["m1", made()])
def test_a_setting_for_a_parameter_that_the_model_lacks_is_refused(model, options):
    with pytest.raises(gb.GazebiasError, match=r"'interaction', which is not a parameter of m"):
        gb.simulate(model, 2, **options)


def test_a_logit_that_is_not_a_number_stops_a_simulation():
    def by_ratio(p, left, right):
        return exp(p.log_tau) * log(left.value / right.value)

    def learn_root(p, left, right):
        for arm in (left, right):
            arm.value = gb.sqrt(p.rate + arm.value)

    with pytest.raises(gb.GazebiasError, match=r"(?s)left.value / right.*trial 1,.*divides by 0"):
        gb.simulate(made(by_ratio), 2)
    with pytest.raises(gb.GazebiasError, match=r"(?s)gb.sqrt.*no finite value in an earlier"):
        gb.simulate(made(learn=learn_root), 2)

"""The compiled density against the model's own text run on plain floats, in double precision."""

import os
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.stats import norm

import gazebias as gb
from gazebias import Model, Parameter
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.models import MODELS, find_model
from gazebias.analysis.modelling.fitting.design import make_design
from gazebias.analysis.modelling.fitting.posterior import Posterior
from gazebias.analysis.modelling.fitting.reparameterisation import around_priors, learned_from
from gazebias.analysis.modelling.fitting.soundness import require_sound_density, with_what_it_reads
from support.bandit_cohorts import awkward_trials, cohort_trials, compiled_logits
from support.plain_model import plain_log_likelihood, plain_logits

# With this variable set, that many models are drawn from a fresh seed. See docs/modelling.md.
FRESH_MODELS = int(os.environ.get("GAZEBIAS_RANDOM_MODELS", 0))
UNARY = [
    gb.logistic,
    gb.tanh,
    lambda x: -x,
    lambda x: x**2,
    lambda x: gb.exp(gb.tanh(x)),
    lambda x: gb.log(1 + x * x),
    lambda x: gb.sqrt(1 + x * x),
    lambda x: abs(x + 10) - 10,
    lambda x: np.exp(-np.square(x)),
]
BINARY = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a / (2 + b * b),
    lambda a, b: gb.logistic(a) ** gb.logistic(b),
    lambda a, b: gb.maximum(gb.tanh(a), 2 + b * b) - gb.minimum(-2 - a * a, gb.tanh(b)),
]
BEFORE = ["p.a", "p.b", "arm.value", "other.value", "arm.count", "arm.memory", "arm.liking"]
BEFORE += ["person.mood", "arm.showings / 9", "arm.trials_since_shown / 9", "trial.difficulty"]
BEFORE += ["arm.column('size')", "0.5"]
AFTER = [*BEFORE, "arm.reward * arm.seen", "other.chosen", "arm.dwell", "arm.points * arm.seen"]


def formulas(names):
    leaves = st.sampled_from(names).map(lambda name: lambda known: eval(name, known))

    def grown(parts):
        return st.one_of(
            st.builds(lambda f, a: lambda k: f(a(k)), st.sampled_from(UNARY), parts),
            st.builds(
                lambda f, a, b: lambda k: f(a(k), b(k)), st.sampled_from(BINARY), parts, parts
            ),
            st.builds(
                lambda a, b: lambda k: gb.where(k["trial"].difficulty > 0, a(k), b(k)), parts, parts
            ),
        )

    return st.recursive(leaves, grown, max_leaves=5)


@st.composite
def random_models(draw):
    utility = draw(formulas(BEFORE))
    target, memory, mood = (draw(formulas(AFTER)) for _ in range(3))

    def choose(p, left, right, person, trial):
        known = {"p": p, "person": person, "trial": trial}
        own = [
            gb.tanh(utility(known | {"arm": arm, "other": other})) + p.b * arm.value + arm.liking
            for arm, other in ((left, right), (right, left))
        ]
        return own[0] - own[1]

    def learn(p, left, right, person, trial):
        for arm, other in ((left, right), (right, left)):
            known = {"p": p, "person": person, "trial": trial, "arm": arm, "other": other}
            arm.value += gb.logistic(p.a) * (gb.tanh(target(known)) + arm.seen - arm.value)
            arm.memory = gb.tanh(memory(known))
            arm.count += 0.3 * (arm.chosen - arm.count)
        person.mood = gb.tanh(mood(known))

    parameters = {"a": Parameter(0, 1), "b": Parameter(1, 1)}
    return SimpleNamespace(
        name="random",
        choose=choose,
        learn=learn,
        parameters=parameters | {"liking": Parameter(0, draw(st.integers(0, 1)), 0.5, True)},
        state={"value": lambda p: p.a / 2, "count": 0},
        pair_state={"memory": 0.2},
        person_state={"mood": lambda p: gb.tanh(p.b)},
    )


class Case:
    """A posterior in learned coordinates, and the same density written out plainly."""

    def __init__(self, model, trials, by=None):
        # A Model keeps only recordings, so the plain run is given the text itself if there is one.
        self.model, self.trials = model, trials
        model = model if isinstance(model, Model) else Model(**vars(model))
        self.design = make_design(model, with_what_it_reads(model, arrange(trials)), by)
        self.posterior, first = Posterior(self.design), around_priors(self.design)
        require_sound_density(self.posterior)
        points = np.array([[self.posterior.starting_point(first, seed) for seed in range(6)]])
        draws = self.posterior.draws_at(first, points, np.zeros((1, 6), bool))
        self.tables = learned_from(self.posterior, draws)
        self.point = self.posterior.starting_point(self.tables, 1)

    def compiled(self, position):
        return self.posterior.density(position, self.posterior.workspace(self.tables))

    def placed(self, positions):
        draws = self.posterior.draws_at(
            self.tables, positions[:, None], np.zeros((len(positions), 1))
        )
        return draws.coefficients[:, 0], draws.scales[:, 0], draws.people[:, 0]

    def plain(self, position):
        """The change of variables is triangular, so its Jacobian is a product of derivatives."""
        design, steps = self.design, 1e-4 * np.eye(len(position))
        coefficients, scales, people = (each[0] for each in self.placed(position[None]))
        up, down = (
            np.hstack([each.reshape(len(steps), -1) for each in self.placed(position + step)])
            for step in (steps, -steps)
        )
        total = np.log(np.diag(up - down)).sum()
        total += norm.logpdf(coefficients, *np.array([*design.coefficients.values()]).T).sum()
        for each, scale in zip(design.effects, scales, strict=True):
            mean = each.fixed_mean + coefficients @ design.mean_matrix[each.rows.start]
            total += norm.logpdf(scale, 0, each.prior.scale)
            total += norm.logpdf(people[each.rows], mean, scale).sum()
        for own, (_, rows) in zip(people.T, self.trials.groupby("participant"), strict=True):
            total += plain_log_likelihood(self.model, self.parameters(design.named(own)), rows)
        return total

    def parameters(self, effects):
        """The only difference within people that these tests use is between two visits."""
        return effects | {
            name: lambda row, name=name, change=change: (
                effects[name] + change * (row["visit"] - 1.5)
            )
            for name in self.model.parameters
            if (change := effects.get(f"{name}:visit[2 - 1]")) is not None
        }

    def check(self, directions=2):
        rng = np.random.default_rng(0)
        value, gradient = self.compiled(self.point)
        other = self.point + rng.normal(0, 0.3, len(self.point))
        expected = self.plain(other) - self.plain(self.point)
        assert self.compiled(other)[0] - value == pytest.approx(expected, abs=1e-3, rel=1e-5)
        for step in rng.normal(0, 1e-4, (directions, len(self.point))):
            change = (self.plain(self.point + step) - self.plain(self.point - step)) / 2
            assert gradient @ step == pytest.approx(
                change, abs=1e-4 * abs(gradient * step).sum() + 1e-8
            )


@pytest.mark.slow
@settings(
    max_examples=FRESH_MODELS or 25,
    derandomize=not FRESH_MODELS,
    print_blob=True,
    suppress_health_check=[HealthCheck.too_slow],
)
@given(random_models(), st.sampled_from([1, 2, 3, 17]), st.integers(2, 7), st.integers(0, 99))
def test_any_model_has_the_density_and_gradient_of_its_text(model, people, symbols, seed):
    Case(model, awkward_trials(people, symbols, seed, longest=14)).check(directions=1)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*MODELS, "kalman+side+lapse"])
def test_each_built_in_model_has_the_density_and_gradient_of_its_text(name):
    Case(find_model(name), awkward_trials(3, 4)).check()


def test_so_has_a_design_with_a_group_a_score_and_a_difference_within_people():
    trials = awkward_trials(6, 4, seed=3)
    number = trials["participant"].str[1:].astype(int)
    trials = trials.assign(group=np.where(number % 2, "a", "b"), age=number**2)
    trials["visit"] = np.where(trials["trial"] > 2, 2, 1)
    Case(MODELS["m5p"], trials, {"intercept": "group * visit + age", "log_tau": "visit"}).check()


@pytest.mark.slow
def test_a_long_session_keeps_its_precision():
    trials = cohort_trials(2, trials=4500).assign(participant="p", trial=np.arange(9000))
    Case(MODELS["m6p"], trials).check(directions=1)


def test_two_trials_worked_by_hand():
    trials = pd.DataFrame({"left": ["A", "B"], "right": ["B", "A"], "choice": "left"}).assign(
        participant="p", visit=1, trial=[1, 2], forced=0, left_reward=1.0, right_reward=0.0
    )
    # A rate of 3/4 leaves A at 0.75 and B at 0, and traces at a rate of 1/2 leave A at 0.5.
    numbers = {"intercept": np.log(3), "log_tau": np.log(2), "stickiness": 1.0, "trace_rate": 0.0}
    logits = compiled_logits(MODELS["m1p"], trials, np.array([*numbers.values()])[None, :, None])
    np.testing.assert_allclose(logits.ravel(), [0, -2], atol=1e-6)
    np.testing.assert_allclose(plain_logits(MODELS["m1p"], numbers, trials), [0, -2])


@pytest.mark.parametrize("function", [gb.exp, gb.log, gb.logistic, gb.sqrt])
def test_vector_functions_are_accurate_over_their_range(function):
    model = Model(
        "f", lambda p, *_: -function(p.x), lambda *_: None, parameters={"x": Parameter(1, 1)}
    )
    trials = awkward_trials(1, 2).head(1)
    x = (
        np.geomspace(1e-30, 1e30, 999)
        if function in (gb.log, gb.sqrt)
        else np.linspace(-50, 50, 999)
    )
    x = x.astype(np.float32).astype(float)
    found = compiled_logits(model, trials, x[:, None, None])
    np.testing.assert_allclose(-found.ravel(), function(x), rtol=2e-6)

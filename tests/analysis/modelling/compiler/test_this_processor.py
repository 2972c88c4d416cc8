"""A quick check of compiled code against NumPy. It imports little, for an emulator's sake."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import log_expit

from gazebias.analysis.modelling.compiler import batches
from gazebias.analysis.modelling.compiler.density import Density, PositionShape
from gazebias.analysis.modelling.compiler.program import make_program
from gazebias.analysis.modelling.language.distributions import Response
from gazebias.analysis.modelling.language.expression import exp, log, logistic, placeholder, sqrt
from gazebias.analysis.modelling.language.learners import Learners
from gazebias.analysis.modelling.language.model import Model, Parameter
from gazebias.analysis.modelling.language.tracing import fact

TRIALS, SYMBOLS = 20, 3


def choose(p, left, right, person):
    """With `learn`, it uses every operation and every kind of state."""
    lead = exp(p.tau * left.value) - sqrt(1 + right.value) + (left.habit == 0) * left.liking
    return lead - right.liking + log(2 + person.mood) / (1 + abs(p.rate))


def learn(p, left, right, person):
    for arm in (left, right):
        arm.value += logistic(p.rate) * (arm.reward - arm.value)
        arm.habit += arm.chosen * arm.value
    person.mood = -left.value


MODEL = Model(
    "every_operation",
    choose,
    learn,
    state={"value": 0.5},
    pair_state={"habit": 0},
    person_state={"mood": 0},
    parameters={
        "rate": Parameter(0, 1),
        "tau": Parameter(0, 1),
        "liking": Parameter(0, 1, 1, True),
    },
)


def random_choices(people, rng):
    left = rng.integers(SYMBOLS, size=(TRIALS, people))
    symbols = np.stack([left, (left + rng.integers(1, SYMBOLS, left.shape)) % SYMBOLS], axis=1)
    present = np.arange(TRIALS)[:, None] < [TRIALS, *rng.integers(5, TRIALS, people - 1)]
    facts = {name: rng.random(left.shape) for name in ("left_reward", "right_reward")}
    facts["left_chosen"] = rng.random(left.shape).round()
    facts |= {"right_chosen": 1 - facts["left_chosen"], "predicted": present.astype(float)}
    keys = {
        "symbol": symbols,
        "pair": symbols * SYMBOLS + symbols[:, ::-1],
        "person": np.broadcast_to([[0], [1]], symbols.shape),
    }
    return SimpleNamespace(rows=left, present=present, keys=keys, facts=facts)


def parameters_of(group, rows):
    return {"rate": group + rows[0], "tau": rows[1], "liking": rows[2:]}


def plain_log_density(choices, positions):
    """For positions of (position, point), under a standard normal prior on each person's rate."""
    rows = positions[1:].reshape(2 + SYMBOLS, -1, positions.shape[1])
    step, total = MODEL.step, -0.5 * rows[0] ** 2
    parameters = parameters_of(positions[0], rows)
    learners = Learners(step.needed_updates, parameters, choices.keys, rows.shape[-1])
    for trial in range(TRIALS):
        facts = {name: values[trial, :, None] for name, values in choices.facts.items()}
        learners.meet(trial, facts)
        logit = (2 * facts["left_chosen"] - 1) * learners.compute(step.logit)
        total = total + facts["predicted"] * log_expit(logit)
        learners.learn({})
    return total.sum(axis=0)


def check_density_and_gradient(people):
    rng = np.random.default_rng(people)
    choices = random_choices(people, rng)
    of_choice = MODEL.step.response.log_density(Response(fact("left_chosen"), None))
    outputs = [fact("predicted") * of_choice, MODEL.step.logit]
    program = make_program(MODEL.step, outputs, choices, SYMBOLS)
    rows = [placeholder("person", row) for row in range(2 + SYMBOLS)]
    parameters = parameters_of(placeholder("group", 0), rows)
    density = Density(program, parameters, -0.5 * rows[0] ** 2, PositionShape(1, len(rows), people))
    position = rng.normal(size=density.size)
    log_density, gradient = density(position, density.workspace(program, None))

    steps = 1e-6 * np.eye(density.size)
    ahead, behind = (plain_log_density(choices, position[:, None] + s) for s in (steps, -steps))
    assert log_density == pytest.approx(ahead[0], abs=1e-3)
    np.testing.assert_allclose(gradient, (ahead - behind) / 2e-6, rtol=1e-4, atol=1e-4)
    return program.lanes


@pytest.mark.arm
@pytest.mark.parametrize("people", [1, 2, 19])
def test_the_density_and_every_derivative_match_numpy(people):
    assert check_density_and_gradient(people) == min(people, batches.most_lanes())


def test_an_arm_processor_gets_four_lanes_and_the_same_results(monkeypatch):
    apple = SimpleNamespace(get_process_triple=lambda: "arm64-apple-darwin24.0.0")
    monkeypatch.setattr(batches, "binding", apple)
    monkeypatch.setattr(batches, "most_lanes", batches.most_lanes.__wrapped__)
    assert check_density_and_gradient(19) == 4

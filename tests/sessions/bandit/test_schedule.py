from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.sessions.bandit.schedule import main_schedules, practice_schedule
from gazebias.sessions.bandit.settings import BanditSettings

rates = st.integers(0, 100).map(lambda percent: percent / 100)


def draw(count=3, seed=0, **settings):
    return main_schedules(BanditSettings(**settings), count, np.random.default_rng(seed))


@given(trials=st.integers(1, 60), seed=st.integers(0, 1000))
def test_each_block_shows_every_pair_once_on_each_side(trials, seed):
    for arms in draw(seed=seed, main_trials=trials).arms.tolist():
        assert len(arms) == trials
        for start in range(0, trials, 12):
            block = [tuple(pair) for pair in arms[start : start + 12]]
            assert len(set(block)) == len(block)
            assert set(block) <= set(permutations(range(4), 2))


@given(starts=st.tuples(rates, rates, rates, rates), step=st.sampled_from([0, 0.03, 0.25, 0.5]))
def test_a_rate_steps_after_each_showing_and_bounces_from_the_bounds(starts, step):
    schedules = draw(start_reward_rates=starts, walk_step_probability=step, main_trials=60)
    for arms, shown in zip(schedules.arms, schedules.reward_rates, strict=True):
        for arm, start in enumerate(starts):
            path = shown[arms == arm]
            assert path[0] == start
            before, after = path[:-1], path[1:]
            went_up = np.isclose(after, np.minimum(before + step, 1)) & (before < 1)
            went_down = np.isclose(after, np.maximum(before - step, 0)) & (before > 0)
            assert (went_up | went_down).all()


def test_a_walk_that_reaches_a_bound_by_many_steps_bounces():
    schedules = draw(count=300, start_reward_rates=(0.09, 0.2, 0.8, 0.91))
    for arm, bound, bounce in ((0, 0, 0.03), (3, 1, 0.97)):
        paths = schedules.reward_rates[schedules.arms == arm].reshape(300, -1)
        at_bound = np.isclose(paths[:, :-1], bound, atol=1e-6)
        assert at_bound.sum() > 100
        assert (paths[:, 1:][at_bound] == bounce).all()


def test_steps_are_fair_and_rewards_follow_the_rates_independently():
    schedules = draw(count=2000, main_trials=24)
    steps = np.diff(schedules.reward_rates[schedules.arms == 1].reshape(2000, -1))
    assert (steps > 0).mean() == pytest.approx(0.5, abs=0.015)
    surprise = schedules.rewards - schedules.reward_rates
    for arm in range(4):
        assert surprise[schedules.arms == arm].mean() == pytest.approx(0, abs=0.012)
    assert surprise.prod(axis=2).mean() == pytest.approx(0, abs=0.004)


def test_the_seed_fixes_the_schedule_and_experiments_differ():
    for first, again, other in zip(draw(seed=1), draw(seed=1), draw(seed=2), strict=True):
        assert np.array_equal(first, again)
        assert not np.array_equal(first, other)
        assert not np.array_equal(first[0], first[1])


@pytest.mark.parametrize("trials", [0, 20])
def test_practice_has_two_arms_with_fixed_rates(trials):
    schedule = practice_schedule(BanditSettings(practice_trials=trials), np.random.default_rng(0))
    assert schedule.arms.shape == (1, trials, 2)
    assert schedule.arms[0, :, 0].sum() == trials / 2
    assert np.array_equal(schedule.reward_rates, np.array([0.75, 0.25])[schedule.arms])

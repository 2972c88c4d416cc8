"""The full agents run beside the same run with a vectorised NumPy kernel.

Both play the same agents in float32 on every core. NumPy is given our schedules and noise, drawn
once for all agents with the compiled walk, so the comparison errs in its favour.
"""

import time
from functools import partial

import joblib
import numpy as np
from numpy.typing import NDArray
from rows import Row, beside, judged

from gazebias.analysis.bandit.agents import kernel
from gazebias.analysis.bandit.agents.simulate import EXPERIMENTS, Play, simulate_agents
from gazebias.analysis.bandit.agents.strategies import PAPER
from gazebias.sessions.bandit.settings import BanditSettings

# Experiments that NumPy plays at once: few enough to stay in cache, enough to hide call overhead.
TILE = 125
TARGET_RATIO = 10
LARGEST_DISAGREEMENT = 1e-5


def numpy_play(experiments: kernel.Experiments, agents: kernel.Agents) -> kernel.Earnings:
    """Vectorised over experiments and agents, in place, with arithmetic instead of np.where."""
    count, trials = experiments.thresholds.shape
    arm_count, agent_count = int(experiments.arms.max()) + 1, agents.rates.shape[2]
    unchosen_rate = agents.rates[:, 0].copy()
    chosen_extra = agents.rates[:, 1] - unchosen_rate
    late = np.zeros((count, agent_count), np.float32)
    by_trial = np.empty((kernel.TRACED, count, trials), np.int8)
    for start in range(0, count, TILE):
        tile = slice(start, start + TILE)
        size = len(late[tile])
        values = np.full((size * arm_count, agent_count), agents.initial_value, np.float32)
        rows = experiments.arms[tile].transpose(1, 2, 0) + arm_count * np.arange(size)
        paid = experiments.rewards[tile].transpose(1, 2, 0).astype(np.intp, order="C")
        rewards = paid[..., None].astype(np.float32)
        for trial in range(trials):
            shown = values.take(rows[trial], axis=0)
            went_left = shown[0] - shown[1] > experiments.thresholds[tile, trial, None]
            chosen = went_left.astype(np.float32)
            by_trial[:, tile, trial] = np.where(went_left[:, : kernel.TRACED].T, *paid[trial])
            if trial >= experiments.late_from:
                late[tile] += chosen * (rewards[trial, 0] - rewards[trial, 1])
            rate = chosen_extra.take(paid[trial], axis=0)
            rate[0] *= chosen
            rate[1] *= 1 - chosen
            rate += unchosen_rate.take(paid[trial], axis=0)
            rate *= rewards[trial] - shown
            shown += rate
            values[rows[trial]] = shown
        late[tile] += rewards[experiments.late_from :, 1].sum(axis=0)
    return kernel.Earnings(late, by_trial)


def _timed(play: Play, backend: str, seed: int, experiments: int) -> tuple[float, NDArray]:
    """The first, small run leaves compiling and the start of workers out of the time."""
    run = partial(simulate_agents, PAPER, BanditSettings(), seed, play=play)
    with joblib.parallel_config(backend):
        run(2000)
        start = time.perf_counter()
        results = run(experiments)
        return time.perf_counter() - start, results.grids["late_reward"].to_numpy()


def measure(seed: int, experiments: int = EXPERIMENTS) -> list[Row]:
    ours_s, ours = _timed(kernel.play, "threading", seed, experiments)
    # NumPy gets processes, so that its many short calls do not queue for the interpreter.
    theirs_s, theirs = _timed(numpy_play, "loky", seed, experiments)
    disagreement = float(np.abs(ours - theirs).max())
    case = f"3 strategies and {len(ours)} cells x {experiments:,} experiments"
    ratio = theirs_s / ours_s
    return [
        judged(case, "seconds", ours_s, f"ratio >= {TARGET_RATIO}", ratio >= TARGET_RATIO)
        | beside("NumPy", theirs_s, ratio),
        judged(
            case,
            "largest difference from NumPy in a cell's mean reward",
            disagreement,
            f"< {LARGEST_DISAGREEMENT}",
            disagreement < LARGEST_DISAGREEMENT,
        ),
    ]


if __name__ == "__main__":
    for row in measure(seed=1):
        print(row)

"""Refusing a bandit table whose blocks are new games, but do not say so.

Many studies reuse the names of their symbols in every block, although people met new symbols, or
were told to start again. Unless a column `game` says so, every model would carry values over from
one block to the next, and would overestimate how fast people learn.

The choices themselves show it. A simple learner is fitted to everyone at once, on a coarse grid,
first with values that carry over and then with values that start afresh:

    value += rate * (reward - value)        for each outcome that was seen
    P(left) = logistic(tau * (value_left - value_right))

Forgetting what one has learned can only hurt the prediction of a person who did not forget, so the
table is refused if the second fit is far better.
"""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.bandit.columns import REWARDS
from gazebias.sessions.bandit.outcomes import Floats, game_numbers, scaled_rewards, symbol_numbers
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets.names import spelling
from gazebias.sessions.spreadsheets.places import Places
from gazebias.sessions.trials.common import IMPLAUSIBLE

# Each pair of a learning rate and a starting value is one learner. Both arrays are (learner,).
RATES, STARTS = np.array(list(product((0.05, 0.15, 0.3, 0.6), (0.0, 0.5)))).T
TAUS = (0.0, 1.0, 2.0, 3.5, 6.0, 10.0)
# A column whose name starts like this may divide a visit into games.
STRETCH_NAMES = ("block", "run", "round", "sess", "day")
# More trials than this would cost time, and add nothing to so coarse a test.
MOST_TRIALS = 10_000


def check_learning_carries_over(trials: pd.DataFrame, places: Places) -> None:
    """Check the analysed rows, in the order of play, that are not ours and name no game."""
    marks = trials.reindex(columns=["game", "protocol"])
    trials = trials[marks.isna().all(axis=1) & trials["choice"].notna()].head(MOST_TRIALS)
    if trials.empty:
        return
    for name in trials:
        if not spelling(name).startswith(STRETCH_NAMES):
            continue
        gain = _gain_from_starting_afresh(trials, trials[name].astype("str").fillna(""))
        if gain > -np.log(IMPLAUSIBLE):
            raise GazebiasError(
                f"{places.origin}: the same names of symbols recur in each {name}, but the choices "
                f"are predicted far better if learning starts afresh in each (by {gain:,.0f} in "
                f"log likelihood). If each is a new game, add --column game={name}. If learning "
                "did carry on, add --column game=participant. In a DataFrame, add the column game."
            )


def _gain_from_starting_afresh(trials: pd.DataFrame, stretch: pd.Series) -> float:
    """Return how much the log likelihood rises if each change of `stretch` starts a new game."""
    as_games = trials.assign(game=stretch)
    # A stretch without feedback is a test of earlier learning, and cannot be a new game. It is left
    # out, as this simple learner may predict it worse than a coin, so that forgetting would "help".
    has_feedback = trials[list(REWARDS)].notna().any(axis=1)
    is_learning = has_feedback.groupby(game_numbers(as_games)).transform("any")
    trials, as_games = trials[is_learning], as_games[is_learning]
    carried, afresh = symbol_numbers(trials), symbol_numbers(as_games)
    symbols_afresh = len(np.unique(afresh))
    names_recur = symbols_afresh > len(np.unique(carried))
    # A column that changes in most trials holds something else, such as a count within blocks.
    if not names_recur or symbols_afresh > len(trials):
        return 0.0
    return _best_log_likelihood(trials, afresh) - _best_log_likelihood(trials, carried)


def _best_log_likelihood(trials: pd.DataFrame, symbols: NDArray[np.intp]) -> float:
    """Return the log likelihood of the free choices at the best point of the grid."""
    values = _values_before_each_trial(scaled_rewards(trials), symbols)
    towards_choice = np.where(trials["choice"] == "left", 1.0, -1.0)
    advantage = (values[:, 0] - values[:, 1]) * towards_choice[:, None]
    advantage = advantage[trials["forced"].to_numpy() == 0]
    return max(float(-np.log1p(np.exp(-tau * advantage)).sum(axis=0).min()) for tau in TAUS)


def _values_before_each_trial(rewards: Floats, symbols: NDArray[np.intp]) -> Floats:
    """Return each arm's value as (row, side, learner), from rewards and symbols of (row, side).

    Symbols learn independently, so each step updates the nth showing of all of them at once.
    """
    symbol_of_arm, reward_of_arm = pd.factorize(symbols.ravel())[0], rewards.reshape(-1, 1)
    showing = pd.Series(symbol_of_arm).groupby(symbol_of_arm).cumcount()
    held = np.tile(STARTS, (symbol_of_arm.max() + 1, 1))
    before = np.empty((len(symbol_of_arm), len(RATES)))
    for _, arms in sorted(showing.groupby(showing).indices.items()):
        before[arms] = held[symbol_of_arm[arms]]
        error = reward_of_arm[arms] - before[arms]
        held[symbol_of_arm[arms]] += np.where(np.isnan(error), 0, RATES * error)
    return before.reshape(-1, 2, len(RATES))

"""The columns that a bandit trial table has beside those of every task (trials/columns.py).

Sessions write them, the table reader checks them, and BIDS and the manual take their descriptions
from here. Some are never written, and exist so that other labs' tables can be read.
"""

from gazebias.sessions.trials.kinds import (
    BINARY,
    POSITIVE,
    SHARE,
    TRUTHS,
    Column,
    Number,
    Text,
    read_only,
    required,
)

REWARDS = ("left_reward", "right_reward")
BY_CHOICE = ("chosen_reward", "unchosen_reward")
DWELLS = ("left_dwell", "right_dwell")
CHOICE_DWELLS = ("left_choice_dwell", "right_choice_dwell")
SHOWN_MS = ("left_shown_ms", "right_shown_ms")
RATES = ("left_p", "right_p")
MEANS = ("left_mean", "right_mean")
LIMITS = ("lowest_reward", "highest_reward")

OUTCOME = Number("a number", float("-inf"), float("inf"), whole=False, words=TRUTHS)
# Programs log a time below 0 where they have none. The reader empties such cells, with a note.
TIME_MS = Number("a number", float("-inf"), float("inf"), whole=False)
TIME_S = Number("a time in seconds, below 1000", float("-inf"), 999, whole=False)
FORCED = BINARY._replace(words=(*TRUTHS, ("forced", 1), ("free", 0)))

COLUMNS = {
    "left": required(
        "The symbol on the left; missing if only the right one was offered", Text.NAME_OR_EMPTY
    ),
    "right": required(
        "The symbol on the right; missing if only the left one was offered", Text.NAME_OR_EMPTY
    ),
    "pair": read_only("Which pair of fixed options was offered, in place of the symbols", Text.ANY),
    "game": read_only("Learning starts afresh whenever this changes", Text.LABEL),
    "choice": required(
        "The side chosen: left or right; missing for a missed trial", Text.NAME_OR_EMPTY
    ),
    "chosen_symbol": read_only("The symbol chosen, in place of choice", Text.NAME_OR_EMPTY),
    "left_reward": required("The left symbol's outcome as shown; missing if not shown", OUTCOME),
    "right_reward": required("The right symbol's outcome as shown; missing if not shown", OUTCOME),
    "chosen_reward": read_only("The chosen symbol's outcome, in place of the two above", OUTCOME),
    "unchosen_reward": read_only("The other symbol's outcome, beside chosen_reward", OUTCOME),
    "lowest_reward": read_only("The outcome that models take as 0; else the lowest shown", OUTCOME),
    "highest_reward": read_only("The outcome that they take as 1; else the highest shown", OUTCOME),
    "feedback": Column("Which outcomes could show: complete, partial or none", holds=Text.ANY),
    "forced": Column("1 if the participant was told which symbol to choose", holds=FORCED),
    "confidence": Column(
        "A rating of the choice, on any scale; in a session, from 1", holds=Text.ANY
    ),
    "rt_ms": Column("From the symbols' onset to the key press", "ms", TIME_MS),
    "rt_s": read_only("The same in seconds, in place of rt_ms", TIME_S, "s"),
    "left_p": Column("The left symbol's true chance of the better outcome", holds=SHARE),
    "right_p": Column("The right symbol's true chance of the better outcome", holds=SHARE),
    "left_mean": read_only("The left symbol's true mean outcome, in place of left_p", OUTCOME),
    "right_mean": read_only("The right symbol's true mean outcome, in place of right_p", OUTCOME),
    "left_choice_dwell": Column(
        "The share of the time until the response fixating the left symbol", holds=SHARE
    ),
    "right_choice_dwell": Column(
        "The share of the time until the response fixating the right symbol", holds=SHARE
    ),
    "left_dwell": Column(
        "The share of the feedback period fixating the left outcome; missing if gaze was lost",
        holds=SHARE,
    ),
    "right_dwell": Column(
        "The share of the feedback period fixating the right outcome; missing if gaze was lost",
        holds=SHARE,
    ),
    "reveal": Column(
        "When outcomes showed: always, gaze (while looked at), timed (for times dealt at random) "
        "or timed_by_choice",
        holds=Text.ANY,
    ),
    "first_look": Column(
        "The outcome fixated first: left or right; missing if neither was, or gaze was lost",
        holds=Text.LABEL,
    ),
    "first_look_ms": Column("From the outcomes' onset to the start of that look", "ms", POSITIVE),
    "left_shown_ms": Column("How long the left outcome showed, if limited", "ms", POSITIVE),
    "right_shown_ms": Column("How long the right outcome showed, if limited", "ms", POSITIVE),
    "feedback_ms": Column("The length of the feedback period", "ms", POSITIVE, is_setting=True),
    "gaze_lost_share": Column("The share of the feedback period without valid gaze"),
    "gaze_gated": Column("1 if the outcomes waited for central fixation; 0 if they did not"),
    "interrupted": Column("1 if the run ended after the choice, so that gaze is missing; else 0"),
}

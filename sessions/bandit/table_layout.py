"""The reader's step that turns any layout of a bandit table into ours.

In our layout a row names the symbol on each side, the side that was chosen, each side's outcome if
it was shown, and a time in milliseconds. Other labs' tables may instead

- have no columns for symbols, because the two options never change;
- name the chosen symbol, and not its side;
- leave one side empty in a trial that offered a single symbol;
- give the outcomes by choice, and not by side;
- log outcomes that were not shown, and say so in `feedback` or with a time shown of 0;
- give times in seconds.

The cells are already typed when they arrive. A table that is in our layout comes out unchanged.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from gazebias.sessions.bandit.columns import BY_CHOICE, COLUMNS, REWARDS
from gazebias.sessions.bandit.outcomes import SIDES, both_sides, chosen_first
from gazebias.sessions.bandit.reveal import with_checked_reveal
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.names import spelling
from gazebias.sessions.spreadsheets.places import Places, listed, quoted
from gazebias.sessions.trials.common import is_analysed

KINDS_OF_FEEDBACK = ("complete", "partial", "none")
FIXED_OPTIONS = ("option 1", "option 2")
# Labs use these for sides as well as for symbols.
SIDE_CODES = {"-1", "0", "1", "2", "l", "r"}
# A value of `choice` that is rarer than this is more likely a slip than an arm.
RAREST_ARM_SHARE = 0.02
# Conditions that change in a larger share of the trials are interleaved, not run in blocks.
INTERLEAVED_SHARE = 0.2
# A time in seconds may have been saved with a single decimal.
TIME_TOLERANCE_MS = 51


def lacking_columns(names: Collection[str]) -> list[str]:
    """Name the columns without which a table with this header is in none of these layouts."""
    needed: list[str] = []
    if "left" in names or "right" in names:
        needed += SIDES
    if "chosen_symbol" not in names:
        needed.append("choice")
    if "chosen_reward" not in names:
        needed += REWARDS
    return [name for name in needed if name not in names]


def to_our_layout(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Return the table in our layout, with a note for whatever had to be assumed."""
    if "left" not in table:
        table = _with_fixed_options(table, places)
    table = _with_chosen_side(table, places)
    table = _with_side_of_first_look(table, places)
    table = _with_outcomes_by_side(table, places)
    table = _without_unseen_outcomes(table, places)
    table = with_checked_reveal(table, places)
    table = _with_single_offers_forced(table, places)
    return _with_times_in_ms(table, places)


def kinds_of_feedback(table: pd.DataFrame) -> pd.Series | None:
    """Return `feedback` in lower case, or None if it is absent or means something else there."""
    if "feedback" not in table:
        return None
    kinds = cells.labels(table["feedback"]).str.lower()
    return kinds if kinds.isin(KINDS_OF_FEEDBACK).any() else None


def _with_fixed_options(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Give a table without symbols the same two options in every trial, or in each `pair`."""
    _refuse_unmapped_symbols(table, places)
    column = "choice" if "choice" in table else "chosen_symbol"
    given = table[column][is_analysed(table) & ~cells.is_missing(table[column])]
    _refuse_more_arms(given, places)
    # A rarer third value is a slip, which is refused with its row in the next step.
    options = sorted(given.value_counts().index[:2])
    has_sides = any(name.startswith(("left_", "right_")) for name in table)
    # Where nothing is given by side, it cannot matter which option we call left.
    names_options = len(options) == 2 and not has_sides and not given.str.lower().isin(SIDES).any()
    left, right = options if names_options else FIXED_OPTIONS
    table = table.assign(left=left, right=right).astype(dict.fromkeys(SIDES, "str"))
    if names_options:
        sides = table[column].replace({left: "left", right: "right"})
        table = table.drop(columns=column).assign(choice=sides)
    if "pair" not in table:
        _refuse_interleaved_conditions(table, places)
        places.note("it names no symbols, so every trial is taken to offer the same two options.")
        return table
    pair = cells.labels(table["pair"])
    places.require(pair.to_frame("pair"), "Fill it in on every row.")
    symbols = {side: pair + ": " + table[side] for side in SIDES}
    return table.drop(columns="pair").assign(**symbols)


def _refuse_unmapped_symbols(table: pd.DataFrame, places: Places) -> None:
    """Refuse to assume fixed options beside columns such as stim_left and stim_right."""
    theirs = {spelling(name): name for name in table if name not in COLUMNS}
    for spelt, left in theirs.items():
        for left_word, right_word in (("left", "right"), ("1", "2"), ("l", "r")):
            if spelt.endswith(left_word):
                right = theirs.get(spelt.removesuffix(left_word) + right_word)
            elif spelt.startswith(left_word):
                right = theirs.get(right_word + spelt.removeprefix(left_word))
            else:
                continue
            if right and _may_be_symbols(table[[left, right]].dropna().astype("str")):
                raise GazebiasError(
                    f"{places.origin}: it has no columns left and right, but {left} and {right} "
                    f"may hold the symbols. If so, add --column left={left} --column "
                    f"right={right}. If the same two options were offered throughout, delete one."
                )


def _may_be_symbols(pair: pd.DataFrame) -> bool:
    """Say whether two columns never agree, and hold a few values that recur, but are no shares."""
    left, right = pair.iloc[:, 0], pair.iloc[:, 1]
    has_decimals = left.str.fullmatch(r"-?\d*\.\d*[1-9]\d*").any()
    return 1 < left.nunique() <= len(left) / 2 and not has_decimals and not (left == right).any()


def _refuse_interleaved_conditions(table: pd.DataFrame, places: Places) -> None:
    """Interleaved conditions nearly always have symbols of their own, which the table lacks."""
    if "condition" not in table:
        return
    condition = pd.Series(pd.factorize(table["condition"])[0])
    changes = condition.groupby(table["participant"]).diff().dropna() != 0
    if changes.mean() > INTERLEAVED_SHARE:
        raise GazebiasError(
            f"{places.origin}: it names no symbols, and its conditions alternate. If each has its "
            "own two options, add --column pair=condition. If the same two were offered "
            "throughout, add --column pair=participant."
        )


def _refuse_more_arms(choices: pd.Series, places: Places) -> None:
    """Refuse choices, which name no symbols, if three or more values are common among them."""
    counts = choices.str.lower().value_counts()
    arms = sorted(counts.index[counts > max(1, RAREST_ARM_SHARE * len(choices))])
    if len(arms) > 2:
        raise GazebiasError(
            f"{places.origin}: choice has {len(arms)} values ({listed(arms, 8)}), as in a task "
            "with three or more arms. gazebias analyses only choices between two. If each trial "
            "offered two of them, name the columns of those with --column left=THEIRS --column "
            "right=THEIRS. If a value marks a missed trial, add --value choice:=THAT_VALUE."
        )


def _with_chosen_side(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Make `choice` left, right or missing, whether it names the side or the symbol."""
    column = "choice" if "choice" in table else "chosen_symbol"
    given = table[column]
    by_word = given.str.lower().where(given.str.lower().isin(SIDES))
    by_symbol = _side_of_symbol(table, column)
    is_answered = ~cells.is_missing(given) & is_analysed(table)
    names_symbols = by_symbol[is_answered].count() > by_word[is_answered].count()
    if column == "chosen_symbol" or names_symbols:
        side = by_symbol
        if column == "choice" and side[is_answered].notna().all():
            _refuse_ambiguous_codes(table[is_answered], places)
    else:
        side = by_word
    is_unknown = side.isna() & is_answered
    if is_unknown.any() and not names_symbols:
        _refuse_more_arms(given[is_answered], places)
    places.refuse(
        is_unknown,
        lambda row: (
            f"{column} is {quoted(given[row])}. Recode it as left or right, the side that was "
            "chosen, as with --value choice:left=THEIRS --value choice:right=THEIRS, or name one "
            "of the row's two symbols, and leave it empty for a missed trial. Tasks with three or "
            "more arms cannot be analysed."
        ),
    )
    if column == "choice" and "chosen_symbol" in table:
        places.refuse(
            side.notna() & (_side_of_symbol(table, "chosen_symbol") != side),
            lambda _: "chosen_symbol is not the symbol on the side of choice. Keep only one.",
        )
    return table.drop(columns="chosen_symbol", errors="ignore").assign(choice=side)


def _with_side_of_first_look(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Make `first_look` left, right or missing, in whichever letter case it was written."""
    if "first_look" not in table:
        return table
    given = table["first_look"]
    side = given.str.lower()
    places.refuse(
        side.notna() & ~side.isin(SIDES) & is_analysed(table),
        lambda row: (
            f"first_look is {quoted(given[row])}. Recode it as left or right, as with --value "
            "first_look:left=THEIRS --value first_look:right=THEIRS, and leave it empty if "
            "neither outcome was looked at."
        ),
    )
    return table.assign(first_look=side.where(side.isin(SIDES)))


def _side_of_symbol(table: pd.DataFrame, column: str) -> pd.Series:
    """Return the side on which each row shows the symbol in `column`, or NaN if on neither."""
    side = pd.Series(np.nan, table.index, dtype="str")
    for name in SIDES:
        side = side.mask(table[column] == table[name], name)
    return side


def _refuse_ambiguous_codes(answered: pd.DataFrame, places: Places) -> None:
    """Refuse a `choice` of 1 or 2 between the symbols 1 and 2, unless both readings agree."""
    codes = sorted(answered["choice"].unique())
    may_be_sides = len(codes) <= 2 and {code.lower() for code in codes} <= SIDE_CODES
    if may_be_sides and (answered["left"] > answered["right"]).any():
        raise GazebiasError(
            f"{places.origin}: choice holds {listed(codes)}, which may be sides or symbols. For "
            "sides add --value choice:left=THEIRS --value choice:right=THEIRS, and for symbols "
            "--column chosen_symbol=choice."
        )


def _with_outcomes_by_side(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Turn chosen_reward and unchosen_reward into the two sides' outcomes."""
    given = [name for name in BY_CHOICE if name in table]
    if not given:
        return table
    is_answered = table["choice"].notna().to_numpy()[:, None]
    stated = np.where(is_answered, table.reindex(columns=BY_CHOICE).to_numpy(float), np.nan)
    given_by_side = [name for name in REWARDS if name in table]
    if not given_by_side:
        table = table.copy()
        table[list(REWARDS)] = chosen_first(stated, table)
    elif len(given_by_side) == 1:
        raise GazebiasError(
            f"{places.origin}: it has {given_by_side[0]} beside {given[0]}. Give the outcomes "
            "either by side or by choice."
        )
    else:
        implied = chosen_first(both_sides(table, "_reward"), table)
        differs = ~np.isclose(stated, implied, equal_nan=True)
        differs &= is_answered & np.isin(BY_CHOICE, given)
        places.refuse(
            differs.any(axis=1),
            lambda row: (
                f"{BY_CHOICE[differs[row].argmax()]} disagrees with left_reward and right_reward. "
                "Keep only the columns that hold the outcomes as they were shown."
            ),
        )
    return table.drop(columns=given)


def _without_unseen_outcomes(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Empty the outcomes that were logged, but that by the column `feedback` nobody saw."""
    kinds = kinds_of_feedback(table)
    if kinds is None:
        if "feedback" in table and table["feedback"].notna().any():
            places.note(
                "the column feedback does not say complete, partial or none, so every outcome in "
                "the table is taken as shown. If some were not, add --value feedback:none=THEIRS."
            )
        return table
    places.refuse(
        kinds.notna() & ~kinds.isin(KINDS_OF_FEEDBACK),
        lambda row: (
            f"feedback is {quoted(kinds[row])}, but must be complete, partial or none. Correct the "
            "cell, or say what it stands for, as with --value feedback:complete=THEIRS."
        ),
    )
    table, emptied = table.assign(feedback=kinds), 0
    for side, reward in zip(SIDES, REWARDS, strict=True):
        is_unseen = (kinds == "none") | ((kinds == "partial") & (table["choice"] != side))
        emptied += table[reward][is_unseen].count()
        table[reward] = table[reward].mask(is_unseen)
    if emptied:
        places.note(f"{emptied:,} outcomes were not shown, by the column feedback, and are unused.")
    return table


def _with_single_offers_forced(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Fill in `forced`, which is 1 where a trial offered one symbol, and otherwise 0 if empty."""
    stated = table.reindex(columns=["forced"])["forced"].astype(float)
    table = _with_gaps_emptied(table, stated)
    is_empty = table[list(SIDES)].isna()
    places.refuse(is_empty.all(axis=1), lambda _: "left and right are empty. Fill them in.")
    is_lacking = is_empty & _was_offered(table, stated)
    places.refuse(
        is_lacking.any(axis=1),
        lambda row: (
            f"{is_lacking.iloc[row].idxmax()} is empty. Fill it in. Only a forced trial may offer "
            "one symbol, and then the empty side is not chosen and has no outcome."
        ),
    )
    is_unmarked = is_empty.any(axis=1) & stated.isna() & is_analysed(table)
    if is_unmarked.any():
        places.note(f"{is_unmarked.sum():,} trials show one symbol, and are taken as forced.")
    return table.assign(forced=stated.mask(is_unmarked, 1).fillna(0).astype(np.int64))


def _with_gaps_emptied(table: pd.DataFrame, forced: pd.Series) -> pd.DataFrame:
    """Empty a "symbol" such as NA that was never chosen, never paid, and was in no free trial.

    That is how R writes the empty side of a single offer.
    """
    is_gap = pd.DataFrame({side: cells.is_missing(table[side]) for side in SIDES})
    is_name = is_gap & table[list(SIDES)].notna() & _was_offered(table, forced)
    if is_name[is_analysed(table)].any(axis=None):
        return table
    return table.assign(**table[list(SIDES)].mask(is_gap))


def _was_offered(table: pd.DataFrame, forced: pd.Series) -> pd.DataFrame:
    """Say for each side whether it must have had a symbol: chosen, paying, or in a free trial."""
    return pd.DataFrame(
        {
            side: (table["choice"] == side) | table[f"{side}_reward"].notna() | (forced == 0)
            for side in SIDES
        }
    )


def _with_times_in_ms(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Fill in rt_ms from rt_s, and empty the times below 0."""
    given = [name for name in ("rt_ms", "rt_s") if name in table]
    if not given:
        return table
    is_negative = table[given] < 0
    if is_negative.any(axis=None):
        rows = [places.row(position) for position in np.flatnonzero(is_negative.any(axis=1))]
        places.note(
            f"a response time below 0 is taken as missing ({len(rows):,} in all): "
            f"{listed(rows, 5)}. The choices are used."
        )
        table = table.assign(**table[given].mask(is_negative))
    if "rt_s" in table:
        from_seconds = (1000 * table["rt_s"]).round(6)
        times_ms = table.get("rt_ms", from_seconds)
        places.refuse(
            (times_ms - from_seconds).abs() > TIME_TOLERANCE_MS,
            lambda _: "rt_ms and rt_s are not the same time. Keep only one of them.",
        )
        table = table.assign(rt_ms=times_ms.fillna(from_seconds))
    return table

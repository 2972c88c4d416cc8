"""What the eye did during the choice, and how long the choice took, against the symbols' values.

Only free choices count. A trial's *value difference* is the left symbol's value minus the right's,
as a share of the range of outcomes. The smaller its size, the harder the choice. The *dwell
difference* is the share of the time until the response spent on the left symbol, minus that on the
right. All of this is association: nothing here shows that looking causes choosing.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.behaviour.attention import share_of_chosen
from gazebias.analysis.bandit.behaviour.looking import TRIAL
from gazebias.analysis.bandit.behaviour.performance import is_free_choice, rate_differences
from gazebias.sessions.bandit.outcomes import SIDES, both_sides

# Slopes are given for this much value difference, as the whole range is rarely met.
VALUE_STEP = 0.1
FEWEST_TRIALS_FOR_A_SLOPE = 10


def decisions(
    trials: pd.DataFrame,
    trialwise: pd.DataFrame | None,
    fixations: pd.DataFrame | None,
    by: Sequence[str] = (),
) -> pd.DataFrame:
    """Return a row for each free choice, with NaN for whatever the data do not give.

    Beside TRIAL and `by`, the columns are choice, chose_left, rt_ms, trials_so_far,
    value_difference, dwell_difference, and the sides of the first_symbol and last_symbol fixated.
    Values are a fitted model's, from its `trialwise` table, or without one the true mean outcomes.
    """
    left_dwell, right_dwell = both_sides(trials, "_choice_dwell").T
    rt_ms = trials.reindex(columns=["rt_ms"])["rt_ms"].astype(float)
    table = trials[[*TRIAL, *by, "choice"]].assign(
        chose_left=(trials["choice"] == "left").astype(float),
        rt_ms=rt_ms.where(rt_ms > 0),
        trials_so_far=trials.groupby(["participant", "visit"]).cumcount() + 1,
        value_difference=rate_differences(trials),
        dwell_difference=left_dwell - right_dwell,
    )[is_free_choice(trials)]
    if trialwise is not None:
        values = trialwise.pivot(index=TRIAL, columns="side", values="value")
        learned = (values["left"] - values["right"]).rename("value_difference")
        table = table.drop(columns="value_difference").join(learned, on=TRIAL)
    if fixations is None:
        return table.assign(first_symbol=None, last_symbol=None)
    on_symbols = fixations[(fixations["phase"] == "choice") & fixations["area"].isin(SIDES)]
    ends = on_symbols.groupby(TRIAL)["area"].agg(first_symbol="first", last_symbol="last")
    table = table.join(ends, on=TRIAL)
    # Where much gaze was lost, the first and the last look may be among it.
    table.loc[table["dwell_difference"].isna(), list(ends)] = None
    return table


def decision_measures(choices: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Measure each person at each value of the columns `by`, from their `decisions`.

    Two least-squares fits give the first three columns, with v the value difference:

        dwell difference = a + chosen_dwell_advantage * (+1 if left was chosen, else -1)
                             + dwell_for_value * v / VALUE_STEP
        100 * log(response time) = a + rt_for_ease_percent * |v| / VALUE_STEP
                                     + b * log(trials so far)

    The intercept takes up a habit of looking to one side. The last term is there because people
    speed up with practice while values draw apart. `first_symbol_chosen` and `last_symbol_chosen`
    are the shares of choices that took the symbol fixated first, and last.
    """
    key = ["participant", *by]
    steps = choices["value_difference"] / VALUE_STEP
    terms = pd.DataFrame(
        {
            "dwell_difference": choices["dwell_difference"],
            "chosen_dwell_advantage": 2 * choices["chose_left"] - 1,
            "dwell_for_value": steps,
            "log_rt": 100 * np.log(choices["rt_ms"]),
            "rt_for_ease_percent": steps.abs(),
            "practice": np.log(choices["trials_so_far"]),
        }
    )
    of_dwell = ["chosen_dwell_advantage"]
    if steps.nunique() > 1:
        of_dwell.append("dwell_for_value")

    def fit_both(rows: pd.DataFrame) -> pd.Series:
        slopes = _slopes(rows, "dwell_difference", of_dwell)
        return pd.Series(slopes | _slopes(rows, "log_rt", ["rt_for_ease_percent", "practice"]))

    people = terms.groupby([choices[name] for name in key], observed=True).apply(fit_both)
    people = people.reindex(
        columns=["chosen_dwell_advantage", "dwell_for_value", "rt_for_ease_percent"]
    )
    for looked_at in ("first_symbol", "last_symbol"):
        has_any = choices[looked_at].notna().any()
        people[f"{looked_at}_chosen"] = (
            share_of_chosen(choices, looked_at, key) if has_any else np.nan
        )
    return people.reset_index()


def _slopes(rows: pd.DataFrame, outcome: str, predictors: list[str]) -> dict[str, float]:
    """Regress a column on others and an intercept. Slopes that the rows leave open are NaN."""
    values = np.column_stack([rows[name].to_numpy(float) for name in [outcome, *predictors]])
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) >= FEWEST_TRIALS_FOR_A_SLOPE:
        design = np.column_stack([np.ones(len(values)), values[:, 1:]])
        coefficients, _, rank, _ = np.linalg.lstsq(design, values[:, 0])
        if rank == design.shape[1]:
            return dict(zip(predictors, coefficients[1:].tolist(), strict=True))
    return dict.fromkeys(predictors, np.nan)

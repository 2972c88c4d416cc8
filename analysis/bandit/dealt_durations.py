"""How long each outcome was shown, where that was dealt at random: the causal test of looking.

People choose their own dwell, so anything that draws both gaze and learning, such as attention,
links the two. A duration that was dealt at random (`reveal: timed`) is independent of all that.
Where a study has such trials, the verdict's model is therefore given the dealt duration in the
place of dwell, and its parameter `fixation` becomes an effect:

    logit of the learning rate = ... + fixation * (time shown - usual time shown) / feedback period

The *usual* time is the person's mean for outcomes of the same condition, choice and reward. So only
the part that chance decided is used, and a trial without a dealt duration adds nothing to the
effect. Dwell must not stay in the model beside it, since dwell is how a duration acts.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import DWELLS, Choices, Floats
from gazebias.analysis.bandit.models.wide import USUAL_DWELL
from gazebias.sessions.bandit.outcomes import SIDES, both_sides
from gazebias.sessions.bandit.reveal import is_revealed_by

# What an estimate about looking rests on: the person's own dwell, or durations dealt at random.
LookingBasis = Literal["dwell", "assigned"]
# Times whose SD is less than this differ only by the screen's refresh, and were not dealt.
LEAST_SD_MS = 20
# For a table that comes straight from Python without feedback_ms. `analyze` fills that in first.
PAPERS_FEEDBACK_MS = 3000


def has_dealt_durations(trials: pd.DataFrame) -> bool:
    """Say whether these answered trials showed outcomes for times that chance made unequal."""
    departures_ms = _departures_ms(trials)
    dealt_ms = departures_ms[~np.isnan(departures_ms)]
    return bool(dealt_ms.size and dealt_ms.std() >= LEAST_SD_MS)


def count_dealt_trials(trials: pd.DataFrame) -> int:
    """Count the answered trials in which an outcome was shown for a known, dealt time."""
    return int((~np.isnan(_departures_ms(trials))).any(axis=1).sum())


def with_dealt_durations(choices: Choices) -> Choices:
    """Put the dealt durations in the place of the dwells, in the facts and in the table."""
    table = choices.table
    stated_ms = table.reindex(columns=["feedback_ms"])["feedback_ms"].astype(float)
    feedback_ms = stated_ms.fillna(PAPERS_FEEDBACK_MS).to_numpy()
    # These are (row, side). The model takes USUAL_DWELL off a dwell, which leaves the departure.
    shares = USUAL_DWELL + np.nan_to_num(_departures_ms(table)) / feedback_ms[:, None]
    shares = np.where(np.isnan(both_sides(table, "_reward")), 0.0, shares)
    facts = {f"{side}_dwell": shares[choices.rows, index] for index, side in enumerate(SIDES)}
    table = table.assign(**dict(zip(DWELLS, shares.T, strict=True)))
    return replace(choices, table=table).with_facts(facts)


def _departures_ms(trials: pd.DataFrame) -> Floats:
    """Give each dealt time minus the usual one, as (row, side), with NaN where none was dealt."""
    points = both_sides(trials, "_reward")
    is_dealt = is_revealed_by(trials, "timed")[:, None] & ~np.isnan(points)
    shown_ms = pd.Series(np.where(is_dealt, both_sides(trials, "_shown_ms"), np.nan).ravel())
    if shown_ms.isna().all():
        return np.full(points.shape, np.nan)
    is_chosen = trials["choice"].to_numpy()[:, None] == np.array(SIDES)
    settings = trials.reindex(columns=["participant", "visit", "condition"])
    kind = [*(settings[name].to_numpy().repeat(2) for name in settings), is_chosen.ravel()]
    usual_ms = shown_ms.groupby([*kind, points.ravel()], dropna=False).transform("mean")
    return (shown_ms - usual_ms).to_numpy().reshape(-1, 2)

"""A model's own functions called on plain floats, trial by trial. No compiler is involved."""

import inspect
import math
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
from scipy.special import log_expit

SIDES = ("left", "right")


def plain_logits(model, parameters, rows):
    """The logit of choosing left in each answered row of one person's trials, with outcomes 0 or 1.

    A parameter is a number, a function of the row or, for each symbol, a list in order of meeting.
    """
    logits, met = [], {}
    for _, visit in rows.groupby("visit", sort=False):
        symbols, pairs, person = {}, {}, None
        shown = defaultdict(list)
        for time, row in enumerate(visit.to_dict("records")):
            if not isinstance(row["choice"], str):
                continue
            p = SimpleNamespace(**{n: v(row) if callable(v) else v for n, v in parameters.items()})
            person = person or SimpleNamespace(**_initial(model.person_state, p))
            arms, stores = [], []
            for side, other in (SIDES, SIDES[::-1]):
                name = row[side]
                own = symbols.setdefault(name, _initial(model.state, p))
                pair = pairs.setdefault((name, row[other]), _initial(model.pair_state, p))
                place = met.setdefault((row["visit"], name), len(met))
                fixed = {
                    n: parameters[n][place] for n, e in model.parameters.items() if e.per_symbol
                }
                arm = SimpleNamespace(**own, **pair, **fixed, showings=len(shown[name]))
                arm.trials_since_shown = time - shown[name][-1] if shown[name] else 0
                arm.column = lambda column, row=row, side=side: row[f"{side}_{column}"]
                shown[name].append(time)
                arms.append(arm)
                stores += [(own, arm), (pair, arm)]
            extra = {"person": person, "trial": SimpleNamespace(**row)}
            logits.append(float(_call(model.choose, p, arms, extra)))
            for side, arm in zip(SIDES, arms, strict=True):
                reward = row[f"{side}_reward"]
                arm.chosen, arm.seen = float(row["choice"] == side), float(not math.isnan(reward))
                arm.reward = arm.points = reward if arm.seen else 0.0
                arm.dwell = row.get(f"{side}_dwell", 0.0) * arm.seen
            _call(model.learn, p, arms, extra)
            for store, arm in stores:
                store.update({name: getattr(arm, name) for name in store})
    return np.array(logits)


def plain_log_likelihood(model, parameters, rows):
    answered = rows[rows["choice"].notna()]
    signs = np.where(answered["choice"] == "left", 1, -1)
    return log_expit(signs * plain_logits(model, parameters, rows))[answered["forced"] == 0].sum()


def _initial(state, p):
    arm = SimpleNamespace(reward_of_zero=0.0)
    return {
        name: (first(p, arm) if len(inspect.signature(first).parameters) > 1 else first(p))
        if callable(first)
        else first
        for name, first in state.items()
    }


def _call(function, p, arms, extra):
    wanted = inspect.signature(function).parameters
    return function(p, *arms, **{name: extra[name] for name in extra if name in wanted})

"""A learning model's values and prediction errors, as columns of the events in a BIDS export.

The model is fitted to everyone as `gb.fit` would fit it. Each column of `Fit.trialwise` then
becomes two, for the chosen and the unchosen symbol. What the model holds before a choice, such as
a value, goes with both the symbols' and the outcomes' onset. What it works out from an outcome,
such as a prediction error, goes with the outcomes' onset alone.
"""

import pandas as pd

from gazebias.analysis.contrasts.factors import columns_to_compare
from gazebias.analysis.modelling.fitting.fit import fit_model
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.modelling.language.recording import RECORDS
from gazebias.sessions.bids.events import EventKey, Regressors
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study
from gazebias.sessions.trials.cells import Row
from gazebias.sessions.trials.kinds import Column

# The columns of `Fit.trialwise` that come from the trial table, and not from the model.
TRIAL_COLUMNS = ("participant", "visit", "trial", "side", "symbol", "chosen", "rewarded")


def model_regressors(trials: pd.DataFrame, model: Model, study: Study) -> Regressors:
    """Fit the model to the analysed trials of a study, and lay its values out by event."""
    fit = fit_model(trials, model, study.analysis.bandit, study.seed, columns_to_compare(trials))
    if not fit.is_reliable:
        raise GazebiasError(
            f"The fit of {model.name} cannot be trusted ({', '.join(fit.problems)}), so nothing "
            "was exported. Choose a simpler model, or leave out --model."
        )
    return regressors_of(fit.trialwise, model.name)


def regressors_of(trialwise: pd.DataFrame, model_name: str) -> Regressors:
    """Turn a row for each side of each trial into cells for that trial's events."""
    names = [name for name in trialwise if name not in TRIAL_COLUMNS]
    columns = {}
    for name in names:
        when = "from this outcome, if it was seen" if name in RECORDS else "before this trial"
        for role in ("chosen", "unchosen"):
            columns[f"model_{role}_{name}"] = Column(
                f"The {role} symbol's {name} {when}: the posterior mean in model {model_name}, "
                "where rewards run from 0 to 1. n/a in trials that were not fitted"
            )
    cells: dict[EventKey, Row] = {}
    for arm in trialwise.to_dict("records"):
        role = "chosen" if arm["chosen"] else "unchosen"
        for name in names:
            for phase in ("outcomes",) if name in RECORDS else ("choice", "outcomes"):
                key = EventKey(arm["participant"], arm["visit"], arm["trial"], phase)
                cells.setdefault(key, {})[f"model_{role}_{name}"] = arm[name]
    return Regressors(columns, cells)

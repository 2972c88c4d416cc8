"""From a model and a table of trials to a posterior. Start with `fit_model` in fit.py."""

from gazebias.analysis.bandit.fitting.fit import Fit, fit_model
from gazebias.analysis.bandit.fitting.verdict import verdict_of

__all__ = ["Fit", "fit_model", "verdict_of"]

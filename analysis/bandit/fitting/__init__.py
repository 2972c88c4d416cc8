"""Fit the learning models, compare them, and say whether learning is biased."""

from gazebias.analysis.bandit.fitting.diagnostics import Diagnostics
from gazebias.analysis.bandit.fitting.findings import ModelFindings, model_findings
from gazebias.analysis.bandit.fitting.fit import Fit, fit_model
from gazebias.analysis.bandit.fitting.verdict import Verdict, verdict_of

__all__ = [
    "Diagnostics",
    "Fit",
    "ModelFindings",
    "Verdict",
    "fit_model",
    "model_findings",
    "verdict_of",
]

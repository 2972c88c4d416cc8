"""From a model and a table of trials to a posterior. Start with `fit_model` in fit.py."""

from gazebias.analysis.modelling.fitting.fit import Fit, fit_model
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings

__all__ = ["Fit", "fit_model", "verdict_of"]


def verdict_of(fit: Fit, seed: int = 1) -> str:
    """The report's verdict on this fit's trials, which always comes from the wide model."""
    from gazebias.analysis.bandit.verdict.judgement import judge

    design = fit.design
    return judge(design.choices, BanditAnalysisSettings(), seed, list(design.factors)).verdict

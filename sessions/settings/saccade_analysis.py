"""An import path that the manual has shown. The classes live with the saccade task's settings."""

from gazebias.sessions.saccade.analysis_settings import (
    MAX_SAMPLES,
    MAX_SIGMA_PERIPHERY,
    MIN_SIGMA_PERIPHERY,
    SaccadeAnalysisSettings,
    SaccadeCohort,
    Shifted,
)

__all__ = [
    "MAX_SAMPLES",
    "MAX_SIGMA_PERIPHERY",
    "MIN_SIGMA_PERIPHERY",
    "SaccadeAnalysisSettings",
    "SaccadeCohort",
    "Shifted",
]

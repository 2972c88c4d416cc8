"""An import path that the manual has shown. The classes live with the saccade task's settings."""

from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort

__all__ = ["SaccadeAnalysisSettings", "SaccadeCohort"]

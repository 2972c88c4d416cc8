"""An import path that the manual has shown. The class lives with the saccade task's settings."""

from gazebias.sessions.saccade.trigger_settings import TriggerSettings

__all__ = ["TriggerSettings"]

from gazebias.analysis.recording.trials import find_trials

__all__ = ["find_trials"]

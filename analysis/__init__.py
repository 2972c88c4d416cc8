"""Gaze measures, models, statistics, figures and the report."""

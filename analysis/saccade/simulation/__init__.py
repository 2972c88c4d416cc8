"""Observers that play the saccade task, one at a time or as a cohort. Start with sensing.py."""

"""Measures of gaze that hold for any task: fixations, dwell and the quality of the data.

Everything here works on arrays of samples, and serves both our own sessions and `gazebias gaze`.
Part of it runs between trials, so all modules but merge.py import nothing heavier than NumPy.
"""

"""The pupil's response to the bandit's outcomes.

tables.py takes each session's epochs from analysis/pupil/, regression.py relates them to outcomes
and prediction errors, and blocks.py makes the report's part. docs/pupil.md gives the method.
"""

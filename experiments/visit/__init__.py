"""One visit: a participant's session at one task, from their ID to its backup, and its replay.

`run` leads through the steps, which are `planning`, `enrolment`, `equipment` and `housekeeping`.
"""

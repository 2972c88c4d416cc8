"""The bandit's analyses that need no learning model, as functions on checked trial tables.

`inclusion` decides who is analysed, `performance` scores choices, and `summary` turns people's own
values into group means. `looking`, `attention` and `uncovering` measure gaze during feedback, and
`deciding` gaze and time during the choice. `figures`, and the modules that end in `_blocks`, word
and draw the results for the report.
"""

"""The bandit's analyses that need no learning model, as functions on checked trial tables.

`inclusion` decides who is analysed, `performance` scores choices, `looking` measures gaze during
feedback, and `summary` turns people's own values into group means. `choice_blocks`, `gaze_blocks`
and `figures` word and draw the results for the report.
"""

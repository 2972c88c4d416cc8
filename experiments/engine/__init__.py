"""What plays any task. Read steps.py, runner.py and controller.py, in that order.

They hold the vocabulary that trials are written in, the loop that plays one, and what saves trials
and turns faults into pauses.
"""

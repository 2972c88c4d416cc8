"""How good a session's data are: its gaze, its timing and the course of the visit.

`measures.py` takes the numbers and `advice.py` judges them. `page.py` shows one session to the
operator, and `section.py` shows a whole study in the report.
"""

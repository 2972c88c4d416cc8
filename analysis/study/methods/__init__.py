"""A draft of a paper's methods. It claims only what was recorded, and leaves the rest blank.

Each task describes its own procedure and analysis, in `report/methods.py` of its folder.
"""

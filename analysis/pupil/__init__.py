"""The pupil, from one eye's samples to baselined epochs, for sessions and for any recording.

cleaning.py removes blinks and noise, position.py the effect of where the eye points, and epochs.py
cuts the result at events. Nothing here knows of a task. docs/pupil.md gives the method.
"""

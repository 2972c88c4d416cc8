"""How good a session's data are: gaze, timing and the course of the visit."""

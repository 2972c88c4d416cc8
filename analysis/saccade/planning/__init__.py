"""Simulated studies that show what a design of the saccade task can recover and detect."""

"""Simulated studies that show what a design can recover and detect."""

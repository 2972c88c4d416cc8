"""Simulated accuracy and bias over the observer's parameters."""

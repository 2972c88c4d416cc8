"""Artificial agents that play the bandit task with fixed learning rates."""

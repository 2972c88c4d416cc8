"""The paper's observer, fitted to each person on a grid, and compared with its rivals.

saccades.py gives the chance of one saccade, likelihood.py chains those into the chance of a trial,
posterior.py fits a person, and predictions.py says what the fitted observer would have scored.
"""

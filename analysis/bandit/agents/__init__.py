"""`gazebias agents`: what would biased and unbiased learners earn in the bandit task?

This repeats the simulations of Tarantola et al. (2021), in which artificial agents play with fixed
learning rates. Start with section.py.
"""

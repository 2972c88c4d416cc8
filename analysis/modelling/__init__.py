"""Learning models: the language in which they are written, its compiler, and their fitting.

`language/` turns a model's Python functions into a graph of one trial's arithmetic. `compiler/`
turns that graph into machine code for the log density and its gradient. `fitting/` adds the priors,
samples the posterior and summarises it. docs/modelling.md is the guide for whoever maintains them.
"""

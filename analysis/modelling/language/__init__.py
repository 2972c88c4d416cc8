"""How a learning model is written, and how its text becomes expressions.

`model.py` holds `Model` and `Parameter`. `tracing.py` calls a model's two functions on the
placeholders of `expression.py`, which leaves one trial as a graph. `gradient.py` differentiates it.
"""

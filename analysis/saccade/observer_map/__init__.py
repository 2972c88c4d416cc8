"""The paper's observer, simulated over a grid of its parameters for `gazebias observer`."""

"""From one trial's expressions to machine code that runs over many people's trials.

`program.py` sorts the expressions by how often they change, and lays out the data. `kernels.py`
writes the loops over trials, forwards for the likelihood and backwards for its gradient, with the
vector arithmetic of `vectors.py`. `machine_code.py` has LLVM compile them, and keeps the result.
"""

"""From one trial's expressions to machine code that runs over many people's trials.

`program.py` sorts the expressions by how often they change, and lays out the data. `loops.py`
writes the passes over trials, with the arithmetic of `vectors.py`. `density.py` and `replay.py`
wrap them in functions, and `machine_code.py` has LLVM compile those, and keeps the result.
"""

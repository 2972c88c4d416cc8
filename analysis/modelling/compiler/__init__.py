"""Turn one trial's expressions into machine code that runs over many people's trials.

A modeller never needs this folder. It writes instructions for LLVM, the compiler library behind
numba, because numba itself would take seconds for each model. Read in this order:

- program.py sorts the expressions by how often they change, and lays the data out in batches.
- vectors.py writes the instructions for one operation on a batch of people.
- loops.py writes the loops over trials, forwards and backwards.
- kernel.py has what the two compiled functions share.
- density.py is the log density with its gradient, and replay.py gives values trial by trial.
- machine_code.py has LLVM compile a function for this processor, and keeps the result.
"""

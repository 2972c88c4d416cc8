"""How a learning model is written, and how its text becomes a graph of one trial's arithmetic.

Read in this order: model.py (what a user writes), expression.py (the graph), recording.py (calling
the user's functions on placeholders), tracing.py (joining them into one trial), learners.py (that
trial run in NumPy) and gradient.py (its derivatives). source_lines.py finds lines for messages.
"""

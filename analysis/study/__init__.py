"""What needs whole sessions, and the assembly of the report that joins all analyses.

Start with `analyze.py`. No module here names a task: they ask `analysis/tasks.py`.
"""

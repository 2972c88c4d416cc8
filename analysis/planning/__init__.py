"""Simulated studies that show what a design can detect (power.py) and recover (recovery.py).

These drivers serve both tasks. Each task supplies what is its own from its planning/ folder,
through the registry analysis/tasks.py. jobs.py runs the simulations.
"""

"""The adapter for SR Research's EyeLink, through their library pylink. Start with tracker.py.

The *host* (Host PC) is the tracker's own computer. It writes everything to an EDF file on its own
disk, and sends samples to us over a network cable, the *link*.
"""

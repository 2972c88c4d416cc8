"""What each kind of tracker owns outside its driver: its settings and its sentence in the methods.

The drivers are in `hardware/trackers/`. These parts are here because a stored session must open,
and be described, on a computer that has no driver's library.

A module's settings are part of `tracker` in rig.yaml. Its `METHODS` is a template. A name in braces
is filled with the fact of that name which the driver's `connect` returned, or else with the setting
of that name under `tracker`. `eye` is the eye that was followed. Any other name becomes a blank for
the paper's author to fill in.
"""

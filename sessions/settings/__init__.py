"""A study's settings, from study.yaml and rig.yaml. Start with files.py, which reads them.

Each task's own settings are in its folder, sessions/bandit/ or sessions/saccade/.
"""

"""The saccade task's own part of power and recovery. The drivers are in analysis/planning/."""

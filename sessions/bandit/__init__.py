"""The bandit as a study stores it: its settings, schedules, trial rows and points."""

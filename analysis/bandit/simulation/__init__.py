"""Models that make their own choices: cohorts, replays of a study and the synthetic participant."""

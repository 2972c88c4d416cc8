"""What is the bandit's own in a power or recovery study. The drivers are in analysis/planning/."""

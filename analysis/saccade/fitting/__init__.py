"""A posterior over the observer's parameters for each person, and its rivals."""

"""The columns of a saccade trial table, by role."""

SACCADES = 3
FOVEATED = [f"fovea_{number}" for number in range(1, SACCADES + 2)]
SKIPPED = [f"skipped_{number}" for number in range(1, SACCADES + 1)]
LAST_PAIR = ["last_a", "last_b"]
PATCHES = FOVEATED + SKIPPED + LAST_PAIR

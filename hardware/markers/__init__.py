"""Send markers, the numbers by which an amplifier's recording is lined up with the task."""

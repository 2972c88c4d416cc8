"""The one exception that reaches a user as a message instead of a traceback."""


class GazebiasError(Exception):
    """Something that the user can put right. The text names the cause, then the remedy."""

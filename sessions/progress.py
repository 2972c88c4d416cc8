"""How long work reports its progress without knowing who shows it."""

from collections.abc import Callable

# Called with a label, the steps done and the steps in all.
Progress = Callable[[str, int, int], None]


def silent(label: str, done: int, total: int) -> None:
    """Show no progress."""

"""How long work reports its progress without knowing who shows it."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

# Called with a label, the steps done and the steps in all.
Progress = Callable[[str, int, int], None]
Item = TypeVar("Item")


def silent(label: str, done: int, total: int) -> None:
    """Show no progress."""


def in_words(label: str, done: int, total: int) -> str:
    return f"{label}: {done} of {total}"


def tracked(items: Collection[Item], label: str, progress: Progress) -> Iterator[Item]:
    """Each item, with a report before the first and after every one. No items, no report."""
    if items:
        progress(label, 0, len(items))
    for done, item in enumerate(items, start=1):
        yield item
        progress(label, done, len(items))

"""How long work reports its progress without knowing who shows it.

A slow function takes a `Progress` and calls it as it goes. The command line passes one that draws
bars (cli/console.py), and Python callers get `silent` unless they pass their own.
"""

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
    """Give each item, and report before the first and after every one, if there are any."""
    if items:
        progress(label, 0, len(items))
    for done, item in enumerate(items, start=1):
        yield item
        progress(label, done, len(items))

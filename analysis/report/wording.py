"""Phrases that every part of a report uses."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    plural = "people" if noun == "person" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def listed(items: Iterable[str], most: int | None = None) -> str:
    """As in "a, b and c". Past `most`, the rest are counted."""
    words = list(items)
    if most and len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def file_word(column: str, number: int) -> str:
    """A lab's own name for a column if it suits a file's name, and else its number."""
    return column if column.isascii() and column.isidentifier() else str(number)


def columns_in_words(names: Iterable[str]) -> str:
    """Of the columns that a study is compared by."""
    return listed("kind of choice (free or forced)" if name == "forced" else name for name in names)

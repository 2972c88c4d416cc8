"""Phrases that every part of a report uses."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """Put a number before a noun, as in "1 trial" or "1,200 trials"."""
    plural = "people" if noun == "person" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def listed(items: Iterable[str], most: int | None = None) -> str:
    """Join words as in "a, b and c". Past `most` of them, the rest are only counted."""
    words = list(items)
    if most and len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def file_word(column: str, number: int) -> str:
    """Return a word for a lab's column in a file's name: its own if that is safe, or a number."""
    return column if column.isascii() and column.isidentifier() else str(number)


def columns_in_words(names: Iterable[str]) -> str:
    """List, for a sentence, the columns that a study is compared by."""
    return listed("kind of choice (free or forced)" if name == "forced" else name for name in names)

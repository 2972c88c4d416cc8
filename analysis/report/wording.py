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

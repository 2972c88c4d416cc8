"""The names of the bandit's symbols. A symbol that is new to a person has a new name."""

from itertools import product
from string import ascii_uppercase

from gazebias.sessions.bandit.settings import MAX_SYMBOLS, BanditSettings

MAIN_SYMBOLS = ("A", "B", "C", "D")
PRACTICE_SYMBOLS = ("E", "F")
_NAMES = (*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2)))
LATTICE_SYMBOLS = _NAMES[_NAMES.index("G") :][:MAX_SYMBOLS]


def main_symbols(settings: BanditSettings) -> tuple[str, ...]:
    """Those of all visits, in turn. They are of one style, so that no set is easier to name."""
    count = settings.symbols_per_visit * settings.visits
    return (MAIN_SYMBOLS if count <= len(MAIN_SYMBOLS) else LATTICE_SYMBOLS)[:count]


def image_files(settings: BanditSettings) -> dict[str, str]:
    """A lab's own image for each symbol, if it has any."""
    return dict(
        zip(main_symbols(settings) + PRACTICE_SYMBOLS, settings.symbol_images, strict=False)
    )

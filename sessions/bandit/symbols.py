"""The names of the bandit's symbols. stimuli/symbols.py draws the shape for each name.

A to D are the main symbols of the paper's design, and E and F are for practice. A design that needs
more than four takes all of them from the *lattice* symbols G, H and so on, which are generated
figures. A symbol that is new to a person always has a new name.
"""

from itertools import product
from string import ascii_uppercase

from gazebias.sessions.bandit.settings import MAX_SYMBOLS, BanditSettings

MAIN_SYMBOLS = ("A", "B", "C", "D")
PRACTICE_SYMBOLS = ("E", "F")
_NAMES = (*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2)))
LATTICE_SYMBOLS = _NAMES[_NAMES.index("G") :][:MAX_SYMBOLS]


def main_symbols(settings: BanditSettings) -> tuple[str, ...]:
    """Return the main symbols of all visits in turn.

    They are all of one style, so that no visit's or block's are easier to name than another's.
    """
    count = settings.symbols_per_visit * settings.visits
    return (MAIN_SYMBOLS if count <= len(MAIN_SYMBOLS) else LATTICE_SYMBOLS)[:count]


def first_visit_symbols(settings: BanditSettings) -> tuple[str, ...]:
    """Return the symbols whose order the allocation counterbalances."""
    return main_symbols(settings)[: settings.symbols_per_visit]


def image_files(settings: BanditSettings) -> dict[str, str]:
    """Return the path of the lab's own image for each symbol's name, or nothing if it has none."""
    names = main_symbols(settings) + PRACTICE_SYMBOLS
    return dict(zip(names, settings.symbol_images, strict=False))

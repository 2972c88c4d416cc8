"""The names of the bandit's symbols. stimuli/symbols.py draws the shape for each name.

A to D are the main symbols of the paper's design, and E and F are for practice. A design that needs
more than four takes all of them from the *lattice* symbols G, H and so on, which are generated
figures. A symbol that is new to a person always has a new name.
"""

from itertools import product
from pathlib import PureWindowsPath
from string import ascii_uppercase

from gazebias.sessions.bandit.settings import MAX_SYMBOLS, BanditSettings
from gazebias.sessions.spreadsheets.names import id_key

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


def image_names(settings: BanditSettings) -> dict[str, str]:
    """Return what tables call each of the lab's own images, by its symbol's letter.

    That is its file's name, without folder or extension. An analysis tells symbols apart by name,
    so if any two would be alike, every name is followed by its letter, as in "1 (A)".
    """
    names = {}
    for letter, path in image_files(settings).items():
        # This kind of path knows both slashes, and a session may come from another system.
        stem = PureWindowsPath(path).stem
        # An export lists names with semicolons between them.
        names[letter] = " ".join(stem.replace(";", " ").split()) or letter
    if len(set(map(id_key, names.values()))) < len(names):
        return {letter: f"{name} ({letter})" for letter, name in names.items()}
    return names

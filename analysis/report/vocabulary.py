"""The words that pages and figures use for the names in tables and results.json.

Files keep short names that programs can rely on, such as m5p or rt_ms. A reader is shown
"Model 5 with habit" and "rt (ms)".
"""

import re

from gazebias.analysis.tasks import ANALYSED_TASKS

# The columns whose cells are our own names, and never a user's text.
CODED_COLUMNS = {"model", "term", "measure", "outcome", "cell", "sample", "parameter", "account"}
UNIT = re.compile(r"(?<!_per)_(ms|s|deg|px|hz)\Z")
ABBREVIATION = re.compile(r"\b(elpd|ess|rms|sd|se)\b")
HEADINGS = {"low": "lower", "high": "upper", "is_serious": "serious"}


def in_words(name: str) -> str:
    """Put the name of a model, a parameter or a measure in words.

    What follows a colon is a user's own text, such as a condition's name, and is kept as it is.
    """
    ours, colon, users = name.partition(":")
    by_tasks = (task.words_for(ours) for task in ANALYSED_TASKS.values())
    words = next(filter(None, by_tasks), _spaced(ours))
    return words[:1].upper() + words[1:] + colon + users


def heading_of(column: str) -> str:
    """Return a column's heading: its name with spaces, and its unit in brackets."""
    return HEADINGS.get(column) or _spaced(column)


def _spaced(name: str) -> str:
    words = UNIT.sub(r" (\1)", name).replace("_", " ")
    words = words.replace("rhat", "R-hat").replace("(hz)", "(Hz)")
    return ABBREVIATION.sub(lambda match: match[0].upper(), words)

"""The words that pages and figures use for the names in tables and results.json."""

import re

# The columns whose cells are our own names, and never a user's text.
CODED_COLUMNS = {"model", "term", "measure", "outcome", "cell", "sample", "parameter", "account"}
PAPERS_MODEL = re.compile(r"m(\d)(p?)(\+.*)?")
UNIT = re.compile(r"(?<!_per)_(ms|s|deg|px|hz)\Z")
ABBREVIATION = re.compile(r"\b(elpd|ess|rms|sd|se)\b")
WORDS = {
    "wide": "Wide model",
    "chosen_rewarded": "Chosen, rewarded",
    "chosen_unrewarded": "Chosen, unrewarded",
    "unchosen_rewarded": "Unchosen, rewarded",
    "unchosen_unrewarded": "Unchosen, unrewarded",
    "better_option": "Chose the better symbol",
    "reward": "Got the better outcome",
    "intercept": "Baseline",
    "interaction": "Chosen \N{MULTIPLICATION SIGN} rewarded",
    "fixation": "Dwell",
    "log_tau": "Inverse temperature (log)",
    "trace_rate": "Choice trace's rate",
    "early": "Early outcomes",
    "start": "Starting value",
    "side": "Side preference",
    "win_stay": "Win-stay",
}
HEADINGS = {"low": "lower", "high": "upper", "is_serious": "serious"}


def in_words(name: str) -> str:
    """Of a model, a parameter or a measure. What follows a colon is a user's, and is kept."""
    own, colon, rest = name.partition(":")
    if match := PAPERS_MODEL.fullmatch(own):
        return f"Model {match[1]}{' with habit' * bool(match[2])}{match[3] or ''}{colon}{rest}"
    words = WORDS.get(own) or _spaced(own)
    return words[:1].upper() + words[1:] + colon + rest


def heading_of(column: str) -> str:
    """A column's name with spaces, and its unit in brackets."""
    return HEADINGS.get(column) or _spaced(column)


def _spaced(name: str) -> str:
    words = UNIT.sub(r" (\1)", name).replace("_", " ")
    words = words.replace("rhat", "R-hat").replace("(hz)", "(Hz)")
    return ABBREVIATION.sub(lambda match: match[0].upper(), words)

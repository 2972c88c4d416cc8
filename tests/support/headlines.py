"""Check, in a browser, the numbers at the top of a report against its results.json.

    assert_headlines_match(page, out, {
        "a difference of": "bandit.bias",                 # an estimate: its mean, low and high
        "would score": "saccade.exact_baseline",          # one number
        "We will test": ("power", "sizes", 0, "people"),  # keys with dots in them, or indices
    })

Each entry says that, somewhere in the summary, these words are followed by those numbers, in order.
A number must equal the result when that is rounded as the page has it. "12.5%" stands for 0.125.
"""

import json
import re
from functools import reduce
from operator import getitem

# The "95%" of "95% interval" is no result.
NUMBER = re.compile(r"(?<![\w.])(?!95% interval)(-?\d+(?:,\d{3})*(?:\.(\d+))?)(%?)")
CENTRES = ("mean", "estimate", "median")


def summary_text(page, out):
    page.open(out / "report.html")
    assert not page.seen("Runtime.exceptionThrown")
    return " ".join(page.value("document.querySelector('header').innerText").split())


def assert_headlines_match(page, out, expected):
    """Returns the summary's text, for further checks."""
    text = summary_text(page, out)
    results = json.loads((out / "results.json").read_bytes())
    for words, path in expected.items():
        values = _values(
            reduce(getitem, path.split(".") if isinstance(path, str) else path, results)
        )
        places = [match.end() for match in re.finditer(re.escape(words), text)]
        assert places, f"{words!r} is not in the summary: {text}"
        assert any(_begins_with(text[place:], values) for place in places), (
            f"{path} is {values}, but the page has: {words}{text[places[0] :][:80]}"
        )
    return text


def _values(result):
    if not isinstance(result, dict):
        return [result]
    centre = next(name for name in CENTRES if name in result)
    return [result[name] for name in (centre, "low", "high") if name in result]


def _begins_with(text, values):
    shown = NUMBER.findall(text)[: len(values)]
    return len(shown) == len(values) and all(map(_is_rounding_of, shown, values))


def _is_rounding_of(shown, value):
    digits, decimals, percent = shown
    error = float(digits.replace(",", "")) - value * (100 if percent else 1)
    return abs(error) <= 0.5001 * 10 ** -len(decimals)

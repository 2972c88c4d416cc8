"""Fill the HTML templates. Every value is escaped, and no plotting library is loaded."""

import math
import re
from importlib.metadata import version
from typing import Any

import jinja2
import pandas as pd

BLANK = re.compile(r"(\[____ [^]]*\])")
UNIT = re.compile(r"(?<!_per)_(ms|s|deg|px|hz)\Z")
ABBREVIATION = re.compile(r"\b(elpd|ess|rms|sd|se)\b")
# By the source of the data.
BANNERS = {
    "real": "",
    "pilot": "Pilot data. They are not part of the study's sample.",
    "mouse": "Dry run: the mouse stood in for gaze. These are not findings about eyes.",
    "synthetic": "Synthetic participants: these data were simulated, and are not findings.",
}


def render(template: str, **values: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    templates.filters["cells"] = _cells
    templates.filters["heading"] = _heading
    templates.filters["split_at_blanks"] = BLANK.split
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template(template).render(version=version("gazebias"), **values)


def _heading(column: object) -> str:
    words = UNIT.sub(r" (\1)", str(column)).replace("_", " ")
    words = words.replace("rhat", "R-hat").replace("(hz)", "(Hz)")
    return ABBREVIATION.sub(lambda match: match[0].upper(), words)


def _cells(rows: pd.DataFrame) -> list[tuple[tuple[str, bool], ...]]:
    """Row by row, each cell's text and whether it is words rather than a number."""
    columns = []
    for name, column in rows.items():
        values = column.tolist()
        decimals = None if str(name).endswith("p_value") else _decimals(values)
        columns.append([(_cell(value, decimals), isinstance(value, str)) for value in values])
    return list(zip(*columns, strict=True))


def _decimals(values: list[Any]) -> int:
    """One count for a whole column, so that its digits line up."""
    numbers = [abs(each) for each in values if isinstance(each, float) and math.isfinite(each)]
    if all(number.is_integer() for number in numbers):
        return 0
    return max(0, 4 - len(f"{max(numbers):.0f}"))


def _cell(value: Any, decimals: int | None) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    # A share in a column of large numbers must not be rounded to a single digit.
    if decimals is None or 0 < abs(value) < (1e-3 if decimals == 3 else 10 ** (1 - decimals)):
        return f"{value:.3g}"
    return f"{value:.{decimals}f}"

"""Fill the HTML templates. Every value is escaped, and no plotting library is loaded."""

import re
from importlib.metadata import version
from typing import Any

import jinja2
import pandas as pd

BLANK = re.compile(r"(\[____ [^]]*\])")
UNIT = re.compile(r"(?<!_per)_(ms|s|deg|px|hz)\Z")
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
    templates.filters["cell"] = _cell
    templates.filters["heading"] = _heading
    templates.filters["split_at_blanks"] = BLANK.split
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template(template).render(version=version("gazebias"), **values)


def _heading(column: object) -> str:
    return UNIT.sub(r" (\1)", str(column)).replace("_", " ")


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return (
            f"{value:.0f}" if abs(value) >= 1000 else f"{value:.{4 if abs(value) >= 100 else 3}g}"
        )
    return str(value)

"""Fill the HTML templates. Every value is escaped, and no plotting library is loaded."""

import re
from importlib.metadata import version
from typing import Any

import jinja2

from gazebias.analysis.report.table_layout import STEP_EM, WIDEST_EM, laid_out

BLANK = re.compile(r"(\[____ [^]]*\])")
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
    templates.globals["table_widths_em"] = range(STEP_EM, WIDEST_EM + 1, STEP_EM)
    templates.filters["laid_out"] = laid_out
    templates.filters["split_at_blanks"] = BLANK.split
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template(template).render(version=version("gazebias"), **values)

"""Fill the HTML templates of this folder, for a report or for a session's quality page.

Every value is escaped, so a user's text cannot become markup. No plotting library is loaded.
"""

import re
from importlib.metadata import version

import jinja2

from gazebias.analysis.report.table_layout import STEP_EM, WIDEST_EM, laid_out

# A blank in a draft of the methods, such as [____ age].
BLANK = re.compile(r"(\[____ [^]]*\])")
# A command that sessions/commands.py suggests, between its backticks.
COMMAND = re.compile(r"`(gazebias [^`]*)`")
# A headline's claim: a few words before its first colon, with no end of a sentence among them.
CLAIM = re.compile(r"((?:(?!\. )[^:]){1,100}:) (.*)", re.DOTALL)
# The warning at the top of a page, by the source of its data.
BANNERS = {
    "real": "",
    "pilot": "Pilot data. They are not part of the study's sample.",
    "mouse": "Dry run: the mouse stood in for gaze. These are not findings about eyes.",
    "synthetic": "Synthetic participants: these data were simulated, and are not findings.",
}


def render(template: str, **values: object) -> str:
    """Return the text of a template, such as page.html, filled with these values."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    templates.globals["table_widths_em"] = range(STEP_EM, WIDEST_EM + 1, STEP_EM)
    templates.filters["laid_out"] = laid_out
    templates.filters["split_at_blanks"] = BLANK.split
    templates.filters["split_at_commands"] = COMMAND.split
    templates.filters["claim_and_details"] = CLAIM.fullmatch
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template(template).render(version=version("gazebias"), **values)

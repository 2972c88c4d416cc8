"""Write an analysis's output folder: report.html, results.json, tables/, figures/ and chains/.

The page holds its figures and needs no other file. Its templates are page.html and blocks.html.
"""

import base64
import io
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import matplotlib.figure
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.text import Text

from gazebias.analysis.report.blocks import Block, Chains, Heading, Results, Section
from gazebias.analysis.report.pages import render
from gazebias.analysis.report.style import TEXT_PT
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.storage.files import (
    FORMAT_VERSION,
    write_bytes,
    write_csv,
    write_json,
    write_text,
)

MAX_SHOWN_ROWS = 500
SAVING: Any = {
    # A fixed salt makes the same analysis give the same bytes.
    "svg.hashsalt": "gazebias",
    # The SVG's text stays text, so that it can be edited.
    "svg.fonttype": "none",
    # Type 42 is TrueType. Journals refuse matplotlib's default, Type 3, although it is quicker.
    "pdf.fonttype": 42,
}


class PagePart(NamedTuple):
    """A heading with the blocks under it. Those before a section's first heading have none."""

    heading: Heading | None
    blocks: list[Block]


class FigureFiles(NamedTuple):
    svg: bytes
    pdf: bytes


def write_report(
    out: Path,
    title: str,
    sections: Sequence[Section],
    *,
    banner: str = "",
    subtitle: str = "",
    progress: Progress = silent,
) -> Path:
    """Write the folder and return the page's path. `banner` marks data that are not real."""
    figures = [figure for section in sections for figure in section.figures]
    images: dict[str, str] = {}
    (out / "figures").mkdir(parents=True, exist_ok=True)
    for figure in tracked(figures, "Writing the report", progress):
        svg, pdf = _svg_and_pdf(figure.drawing)
        write_bytes(out / "figures" / f"{figure.name}.svg", svg)
        write_bytes(out / "figures" / f"{figure.name}.pdf", pdf)
        images[figure.name] = base64.b64encode(svg).decode()
    for section in sections:
        for table in section.tables:
            write_csv(out / "tables" / f"{table.name}.csv", table.rows)
        for block in section.blocks:
            if isinstance(block, Chains):
                _write_chains(out / "chains" / f"{block.name}.nc", block)

    results: Results = {"format_version": FORMAT_VERSION, "gazebias": version("gazebias")}
    for section in sections:
        results |= section.results
    write_json(out / "results.json", results)

    page = render(
        "page.html",
        title=title,
        banner=banner,
        subtitle=subtitle,
        sections=sections,
        parts_of=_parts_of,
        images=images,
        max_rows=MAX_SHOWN_ROWS,
    )
    write_text(out / "report.html", page)
    return out / "report.html"


def _write_chains(path: Path, chains: Chains) -> None:
    tree = chains.data.to_datatree()
    # A report is shared, so it holds no date.
    for group in tree.subtree:
        group.attrs.pop("created_at", None)
    write_bytes(path, bytes(tree.to_netcdf(engine="h5netcdf")))


def _parts_of(section: Section) -> list[PagePart]:
    """Split a section at its headings, so that the page can fold each part away."""
    parts = [PagePart(None, [])]
    for block in section.blocks:
        if isinstance(block, Heading):
            parts.append(PagePart(block, []))
        else:
            parts[-1].blocks.append(block)
    return parts


def _svg_and_pdf(drawing: matplotlib.figure.Figure) -> FigureFiles:
    # No text may be larger than TEXT_PT.
    # Setting matplotlib's default size instead would change a notebook's own figures.
    for text in drawing.findobj(Text):
        text.set_fontsize(min(float(text.get_fontsize()), TEXT_PT))
    svg, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context(SAVING):
        # Unlike savefig, these draw only once, and the PDF keeps the layout of the SVG.
        FigureCanvasSVG(drawing).print_svg(svg, metadata={"Date": None})
        drawing.set_layout_engine("none")
        FigureCanvasPdf(drawing).print_pdf(pdf, metadata={"CreationDate": None})
    return FigureFiles(svg.getvalue(), pdf.getvalue())

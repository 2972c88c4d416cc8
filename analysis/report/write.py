"""Write an analysis's output folder: report.html, results.json, tables/, figures/ and chains/."""

import base64
import io
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG

from gazebias.analysis.report.blocks import Chains, Figure, Section, Table
from gazebias.analysis.report.pages import render
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.storage.files import (
    FORMAT_VERSION,
    write_bytes,
    write_csv,
    write_json,
    write_text,
)

MAX_SHOWN_ROWS = 500


def write_report(
    out: Path,
    title: str,
    sections: Sequence[Section],
    *,
    banner: str = "",
    progress: Progress = silent,
) -> Path:
    """Write the folder and return the page's path. `banner` marks data that are not real."""
    blocks = [block for section in sections for block in section.blocks]
    saved = [block for block in blocks if isinstance(block, Table | Figure)]
    images: dict[str, str] = {}
    (out / "figures").mkdir(parents=True, exist_ok=True)
    progress("Writing the report", 0, len(saved))
    for done, block in enumerate(saved, start=1):
        rows = block.rows if isinstance(block, Table) else block.source
        write_csv(out / "tables" / f"{block.name}.csv", rows)
        if isinstance(block, Figure):
            svg = _svg(block)
            write_bytes(out / "figures" / f"{block.name}.svg", svg)
            images[block.name] = base64.b64encode(svg).decode()
        progress("Writing the report", done, len(saved))
    for chains in (block for block in blocks if isinstance(block, Chains)):
        tree = chains.data.to_datatree()
        # A report is shared, so it holds no date.
        for group in tree.subtree:
            group.attrs.pop("created_at", None)
        content = tree.to_netcdf(engine="h5netcdf")
        write_bytes(out / "chains" / f"{chains.name}.nc", bytes(content))

    results: dict[str, Any] = {"format_version": FORMAT_VERSION, "gazebias": version("gazebias")}
    for section in sections:
        results |= section.results
    write_json(out / "results.json", results)

    page = render(
        "page.html",
        title=title,
        banner=banner,
        sections=sections,
        images=images,
        max_rows=MAX_SHOWN_ROWS,
    )
    write_text(out / "report.html", page)
    return out / "report.html"


def _svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    # A fixed salt and no date make the same analysis give the same bytes.
    with matplotlib.rc_context({"svg.hashsalt": "gazebias", "svg.fonttype": "none"}):
        # Unlike savefig, this lays the figure out and draws it only once.
        FigureCanvasSVG(figure.drawing).print_svg(buffer, metadata={"Date": None})
    return buffer.getvalue()

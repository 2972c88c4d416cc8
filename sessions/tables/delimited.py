"""Text files, with whichever separator the program that saved them prefers."""

import csv
import io
import re
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import grid

SEPARATORS = ",;\t| "


def read_delimited(path: Path, sought: grid.Sought, encoding: str) -> grid.Grid:
    text, origin = _decoded(path, encoding), str(path)
    grid.refuse_past(text.count("\n"), "rows", origin)
    lines = io.StringIO(text)
    # A title is split alone, so that a stray quotation mark in it cannot swallow the header.
    top = [line[: csv.field_size_limit()] for line in islice(lines, grid.HEADER_WITHIN_ROWS)]
    splits = {mark: [next(_reader([line], mark)) for line in top] for mark in SEPARATORS}
    separator = max(SEPARATORS, key=lambda mark: _fit(splits[mark], sought.names))
    grid.refuse_past(text.count(separator), "cells", origin)
    header = grid.find_header(splits[separator], sought, origin)
    lines.seek(0)
    rows = _rows(islice(lines, header, None), separator, header + 1, origin)
    if not text.endswith("\n") and re.search(r'(?:^|[,;\t| ])"[^",;\t|]*\Z', text[-1000:]):
        raise GazebiasError(
            f"{origin}, row {header + len(rows)}: the file ends inside quotation marks, so it "
            "was cut off. Copy it again, or complete or delete the row."
        )
    return grid.Grid(origin, header + 1, rows, "." if separator == "," else "")


def _decoded(path: Path, encoding: str) -> str:
    try:
        text = path.read_text(encoding=encoding)
    except LookupError:
        raise GazebiasError(
            f"There is no text encoding called {encoding!r}. Try utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        raise GazebiasError(
            f'{path}: it is not {encoding} text. Save it as "CSV UTF-8" in Excel or with the '
            "encoding UTF-8 in Notepad, or name its encoding, as in --encoding cp1252."
        )
    return text.removeprefix("\ufeff")


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _fit(rows: list[list[str]], wanted: Collection[str]) -> int:
    return max((grid.header_score(row, wanted) for row in rows), default=0)


def _rows(lines: Iterable[str], separator: str, first_row: int, origin: str) -> list[list[str]]:
    rows: list[list[str]] = []
    reader = _reader(lines, separator)
    line = 0
    try:
        for row in reader:
            if reader.line_num > line + 1 and _swallows_a_row(row, separator):
                break
            rows.append(row)
            line = reader.line_num
        else:
            return rows
    except csv.Error:
        pass
    raise GazebiasError(
        f"{origin}, row {first_row + len(rows)}: a cell runs on into the rows below, or is over "
        f"{csv.field_size_limit():,} characters long. Close or remove its quotation mark."
    )


def _swallows_a_row(row: list[str], separator: str) -> bool:
    """A note may have several lines, but not ones that are divided into many cells."""
    return any(cell.partition("\n")[2].count(separator) >= 6 for cell in row)

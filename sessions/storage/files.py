"""Write files so that a crash leaves the old one or the new one, never half of either.

Everything that gazebias saves goes through here, except the journal, which is only added to. A
file is written under a temporary name, flushed to the disk, and then renamed in one step.
"""

import json
import math
import os
import re
import stat
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

# Stored files state this, so that an older release refuses a newer file instead of misreading it.
FORMAT_VERSION = 1
# Spreadsheets run a cell that starts like this, unless it is just a signed number.
FORMULA_START = re.compile(r"^(?=[=@\t\r]|[+-](?!\d+(?:\.\d+)?\Z))")
RENAME_WAITS_S = (0.01, 0.05, 0.2, 0.5)


def write_bytes(path: Path, content: bytes) -> None:
    write_pieces(path, [content])


def write_pieces(path: Path, pieces: Iterable[bytes]) -> None:
    """Write a file from its pieces in turn, so that a large one need not be in memory whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with unfinished.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        replace(unfinished, path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_text(path, json.dumps(plain(content), indent=2, ensure_ascii=False) + "\n")


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    """Write a table in which no text can be taken for a formula by a spreadsheet."""
    safe = table.copy(deep=False)
    for column in table.select_dtypes(include=["object", "string", "category"]):
        # Series.map would turn whole numbers into 1.0 in a column with a gap.
        safe[column] = np.fromiter(map(_escape_formula, table[column].tolist()), object)
    write_text(path, safe.rename(columns=_escape_formula).to_csv(index=False, lineterminator="\n"))


def count_rows(path: Path, pattern: str = r"\d") -> int:
    """Count the distinct rows of a CSV file that hold `pattern`. A missing file has none."""
    lines = path.read_bytes().splitlines()[1:] if path.is_file() else []
    return len({line for line in lines if re.search(pattern.encode(), line)})


def plain(value: Any) -> Any:
    """Convert a value to the types of strict JSON. A number that is not finite becomes None."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def replace(old: Path, new: Path) -> None:
    """Rename a file or folder over another, and try again a few times if that is refused.

    Windows refuses while a virus scanner, an indexer or a reader has either file open.
    """
    for wait_s in RENAME_WAITS_S:
        try:
            old.replace(new)
        except PermissionError:
            # It also refuses to replace a read-only file, such as one restored from a disc.
            if new.is_file() and not os.access(new, os.W_OK):
                new.chmod(new.stat().st_mode | stat.S_IWRITE)
            time.sleep(wait_s)
        else:
            return
    old.replace(new)


def _escape_formula(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would otherwise run."""
    return FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell

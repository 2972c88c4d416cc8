"""Write tables as BIDS wants them: with tabs between cells, and n/a for what is missing."""

import gzip
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from gazebias.sessions.storage.files import write_text
from gazebias.sessions.trials.kinds import Column

MISSING = "n/a"


def as_tsv(table: pd.DataFrame, *, header: bool = True) -> str:
    return table.to_csv(sep="\t", na_rep=MISSING, index=False, header=header, lineterminator="\n")


def write_tsv(path: Path, table: pd.DataFrame) -> None:
    write_text(path, as_tsv(table))


def dictionary(columns: Mapping[str, Column]) -> dict[str, dict[str, str]]:
    """Describe a table's columns, for the JSON file that BIDS wants beside it."""
    return {
        name: {"Description": f"{column.description}."}
        | ({"Units": column.units} if column.units else {})
        for name, column in columns.items()
    }


@contextmanager
def compressed(path: Path) -> Iterator[gzip.GzipFile]:
    """Open a gzip file for writing. Its header holds neither a date nor a name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Compressing takes most of an export's time, so the lowest level is used.
    with (
        path.open("wb") as file,
        gzip.GzipFile(filename="", mode="wb", compresslevel=1, fileobj=file, mtime=0) as packed,
    ):
        yield packed

"""Tables as BIDS wants them: tabs, n/a for what is missing, and a dictionary beside each."""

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
    return {
        name: {"Description": f"{column.description}."}
        | ({"Units": column.units} if column.units else {})
        for name, column in columns.items()
    }


@contextmanager
def compressed(path: Path) -> Iterator[gzip.GzipFile]:
    """Its header has neither a date nor a name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The lowest level: compressing is most of an export's time.
    with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
        yield packed

"""Keep an analysis's output away from its input, and clear what an earlier one left behind."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gazebias.analysis.report.blocks import Figure, Section, Table
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.files import FORMAT_VERSION, write_json
from gazebias.sessions.layout import INFO_FILE, JOURNAL_FILE

# It lists the tables and figures that `analyze` wrote. Nothing else is ever deleted.
LIST_FILE = ".analyze-files.json"
MAIN_FILES = ("report.html", "results.json")
SUBFOLDERS = ("tables", "figures")
REMEDY = "Give another folder with --out."


def check_out_folder(out: Path, inputs: Sequence[Path]) -> None:
    """Refuse now what would fail, or do harm, after the long work. It creates nothing."""
    for folder in (out, *(out / name for name in SUBFOLDERS)):
        _refuse_sessions(folder.resolve())
    ours = [(out / name).resolve() for name in (*MAIN_FILES, *SUBFOLDERS)]
    for path in inputs:
        if any(path.resolve().is_relative_to(place) for place in ours):
            raise GazebiasError(f"The analysis could write over its input, {path}. {REMEDY}")
    try:
        _try_writing(out)
    except OSError as error:
        raise _unwritable(out, error) from None


@contextmanager
def replacing_earlier_output(out: Path, sections: Sequence[Section]) -> Iterator[None]:
    """Wraps the writing of these sections. An interrupted run is cleared by the next one too."""
    blocks = [block for section in sections for block in section.blocks]
    new = {f"tables/{block.name}.csv" for block in blocks if isinstance(block, Table | Figure)}
    new |= {f"figures/{block.name}.svg" for block in blocks if isinstance(block, Figure)}
    try:
        earlier = _earlier_files(out)
        _write_list(out, earlier | new)
        yield
        for name in earlier - new:
            (out / name).unlink()
        _write_list(out, new)
    except OSError as error:
        raise _unwritable(out, error) from None


def _refuse_sessions(folder: Path) -> None:
    for enclosing in (folder, *folder.parents):
        if all((enclosing / name).is_file() for name in (INFO_FILE, JOURNAL_FILE)):
            raise GazebiasError(
                f"{enclosing} is a session's folder, and an analysis never changes one. {REMEDY}"
            )


def _try_writing(out: Path) -> None:
    for folder in (out, *(out / name for name in SUBFOLDERS)):
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        if not nearest.is_dir():
            raise GazebiasError(f"{nearest} is a file, where a folder is needed. {REMEDY}")
        tempfile.TemporaryFile(dir=nearest).close()
    existing = [name for name in MAIN_FILES if (out / name).exists()]
    for name in existing:
        if b"gazebias" not in (out / name).read_bytes():
            raise GazebiasError(f"{out / name} is not from gazebias, and would be lost. {REMEDY}")
    # On Windows a table that is open in a spreadsheet cannot be replaced.
    for name in (*existing, *_earlier_files(out)):
        (out / name).open("r+b").close()


def _earlier_files(out: Path) -> set[str]:
    """Those on the list that are there. A list that cannot be understood names nothing."""
    try:
        listed = set(json.loads((out / LIST_FILE).read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    present = (path for name in SUBFOLDERS for path in (out / name).glob("*") if path.is_file())
    return listed & {path.relative_to(out).as_posix() for path in present}


def _write_list(out: Path, names: set[str]) -> None:
    write_json(out / LIST_FILE, {"format_version": FORMAT_VERSION, "files": sorted(names)})


def _unwritable(out: Path, error: OSError) -> GazebiasError:
    return GazebiasError(
        f"The report cannot be written to {out} ({error}). Close any of its files that are open, "
        "check the disk's free space and your permissions, or give another folder with --out."
    )

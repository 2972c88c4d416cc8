"""Guard the folder that a command is given with --out.

A report must never overwrite its own input, a session or another program's files. Nor may a table
from an earlier analysis stay behind and pass for a new one. So each command keeps a hidden *list*
of the tables and figures that it wrote there, and its next run deletes those alone.
"""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gazebias.analysis.report.blocks import Chains, Section
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import FORMAT_VERSION, write_json
from gazebias.sessions.storage.layout import INFO_FILE, JOURNAL_FILE

MAIN_FILES = ("report.html", "results.json")
SUBFOLDERS = ("tables", "figures", "chains")
LIST_FILE = ".{}-files.json"
REMEDY = "Give another folder with --out."


@dataclass(frozen=True)
class OutFolder:
    """One command's output folder. Call `check` before the work, and write within `replacing`."""

    path: Path
    command: str

    def check(self, inputs: Sequence[Path]) -> None:
        """Refuse now what would fail, or do harm, after the long work. It creates nothing."""
        out = self.path
        for folder in (out, *(out / name for name in SUBFOLDERS)):
            _refuse_sessions(folder.resolve())
        ours = [(out / name).resolve() for name in (*MAIN_FILES, *SUBFOLDERS)]
        for path in inputs:
            if any(path.resolve().is_relative_to(place) for place in ours):
                raise GazebiasError(f"The analysis could write over its input, {path}. {REMEDY}")
        with self._explaining_failure():
            earlier = self._listed_in(self._list)
            _try_writing(out, earlier)
            lists = out.glob(LIST_FILE.format("*"))
            has_other_report = any(self._listed_in(file_list) - earlier for file_list in lists)
        if has_other_report:
            raise GazebiasError(
                f"{out} holds the report of another gazebias command, which would be lost. {REMEDY}"
            )

    @contextmanager
    def replacing(self, sections: Sequence[Section], *more: str) -> Iterator[None]:
        """Wrap the writing of these sections, and then delete what only the last report had.

        `more` are further files that the caller writes. New files are listed before they are
        written, so that the next run also clears up after one that was interrupted.
        """
        new = {*more}
        for section in sections:
            new |= {f"tables/{table.name}.csv" for table in section.tables}
            for figure in section.figures:
                new |= {f"figures/{figure.name}.svg", f"figures/{figure.name}.pdf"}
            for block in section.blocks:
                if isinstance(block, Chains):
                    new.add(f"chains/{block.name}.nc")
        with self._explaining_failure():
            earlier = self._listed_in(self._list)
            if not (self.path / "results.json").exists():
                self._refuse_foreign_files(new - earlier)
            self._write_list(earlier | new)
            yield
            for name in earlier - new:
                (self.path / name).unlink()
            self._write_list(new)

    @property
    def _list(self) -> Path:
        return self.path / LIST_FILE.format(self.command)

    def _listed_in(self, file_list: Path) -> set[str]:
        """Return the listed files that still exist. A list that cannot be read names nothing."""
        try:
            listed = set(json.loads(file_list.read_bytes())["files"])
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return set()
        paths = (path for name in SUBFOLDERS for path in (self.path / name).glob("*"))
        return listed & {path.relative_to(self.path).as_posix() for path in paths if path.is_file()}

    def _write_list(self, names: set[str]) -> None:
        write_json(self._list, {"format_version": FORMAT_VERSION, "files": sorted(names)})

    def _refuse_foreign_files(self, names: set[str]) -> None:
        for name in sorted(names):
            if (self.path / name).exists():
                raise _not_ours(self.path / name)

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise GazebiasError(
                f"The report cannot be written to {self.path} ({error}). Close any of its files "
                "that are open, check the disk's free space and your permissions, or give another "
                "folder with --out."
            ) from None


def _refuse_sessions(folder: Path) -> None:
    for enclosing in (folder, *folder.parents):
        if all((enclosing / name).is_file() for name in (INFO_FILE, JOURNAL_FILE)):
            raise GazebiasError(
                f"{enclosing} is a session's folder, and an analysis never changes one. {REMEDY}"
            )


def _try_writing(out: Path, earlier: set[str]) -> None:
    """Raise unless every folder can be written to, and every earlier file may be replaced."""
    for folder in (out, *(out / name for name in SUBFOLDERS)):
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        if not nearest.is_dir():
            raise GazebiasError(f"{nearest} is a file, where a folder is needed. {REMEDY}")
        tempfile.TemporaryFile(dir=nearest).close()
    existing = [name for name in MAIN_FILES if (out / name).exists()]
    for name in existing:
        if b"gazebias" not in (out / name).read_bytes():
            raise _not_ours(out / name)
    # On Windows a table that is open in a spreadsheet cannot be replaced.
    for name in (*existing, *earlier):
        (out / name).open("r+b").close()


def _not_ours(path: Path) -> GazebiasError:
    return GazebiasError(f"{path} is not from gazebias, and would be lost. {REMEDY}")

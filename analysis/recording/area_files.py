"""Find and read the .ias files that a recording's `!V IAREA FILE` messages name."""

import codecs
from pathlib import Path, PureWindowsPath

from gazebias.analysis.recording.areas import TimedArea, parse_area
from gazebias.analysis.recording.left_out import LeftOut
from gazebias.hardware.recordings.messages import UNDECODED, text_of

# A moving area has a line for each frame.
MAX_BYTES = 20_000_000
NOT_FOUND = "it was not found. Name the folder that holds it with --area-folder"


class AreaFiles:
    """Each file is read once, however many trials use it."""

    def __init__(self, folder: Path | None, area_folder: Path | None, encoding: str) -> None:
        """`folder` holds the recording. An `area_folder` is searched in its place."""
        self._folder, self._is_named = area_folder or folder, area_folder is not None
        self._encoding = encoding
        self._areas: dict[Path, list[TimedArea]] = {}
        self._garbled: list[str] = []
        self.left_out: list[LeftOut] = []

    def areas_in(self, name: str) -> list[TimedArea]:
        """Timed from the message. Raises ValueError, with the reason, for an unusable file."""
        written = PureWindowsPath(name.strip('" \t'))
        # Lines that cannot be read are quoted in the report, so no other kind of file is opened.
        if written.suffix.lower() != ".ias":
            raise ValueError("its name does not end in .ias")
        try:
            path = self._find(written)
            if path not in self._areas:
                self._areas[path] = self._read(path)
        except OSError as error:
            raise ValueError(f"it could not be opened ({error.strerror})") from None
        return self._areas[path]

    def notes(self) -> list[str]:
        if not self._garbled:
            return []
        return [
            f"Interest area files that are not {self._encoding} text have lost characters in their "
            f"labels: {len(self._garbled):,} in all, the first being {self._garbled[0]}. Name "
            "their encoding, as in --encoding cp1252."
        ]

    def _find(self, written: PureWindowsPath) -> Path:
        # An absolute path belongs to the computer that ran the task, and may name a network share.
        parts = written.parts[bool(written.anchor) :]
        # Every participant has an IA_1.ias, so a relative path is shortened only when asked to.
        skips = range(len(parts)) if written.anchor or self._is_named else [0]
        for skip in skips:
            if self._folder and (path := _in_any_case(self._folder, parts[skip:])):
                return path
        raise ValueError(NOT_FOUND)

    def _read(self, path: Path) -> list[TimedArea]:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES // 1_000_000} MB")
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
        if b"\0" in content[:4]:
            raise ValueError("it is UTF-16, or no text at all. Save it as UTF-8")
        areas, left_out = [], []
        # Unlike text, bytes are not also split at characters that a label may hold.
        for number, raw in enumerate(content.splitlines(), start=1):
            line = text_of(raw.rstrip(b"\0"), self._encoding).strip()
            if line and not line.startswith("#"):
                try:
                    areas.append(parse_area(line))
                except ValueError as error:
                    where = f"{path.name}, line {number}"
                    left_out.append(LeftOut("Interest areas", where, line, str(error)))
        if not areas and not left_out:
            raise ValueError("it holds no areas")
        self.left_out += left_out
        if any(UNDECODED in timed.area.label for timed in areas):
            self._garbled.append(path.name)
        return areas


def _in_any_case(folder: Path, parts: tuple[str, ...]) -> Path | None:
    """The file as Windows, where most tasks run, would find it."""
    path = folder
    for part in parts:
        if (path / part).exists():
            path /= part
            continue
        held = path.iterdir() if path.is_dir() else ()
        matches = [each for each in held if each.name.casefold() == part.casefold()]
        if len(matches) > 1:
            raise ValueError("several names differ from it only in letter case. Keep one of them")
        if not matches:
            return None
        path = matches[0]
    return path if path.is_file() else None

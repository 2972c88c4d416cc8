"""Read the definitions of interest areas, in the form that SR Research's Data Viewer takes.

A definition stands in a `!V IAREA` message of the recording, or on a line of an .ias file that
a `!V IAREA FILE` message names. It has one of these forms:

    [start [end]] [IAREA] RECTANGLE|ELLIPSE id left top right bottom [label]
    [start [end]] [IAREA] FREEHAND id x,y x,y x,y ... [label]

A definition that cannot be used raises ValueError, whose text completes "it was left out, as ...".
"""

import codecs
import math
import re
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import NamedTuple, cast

from gazebias.analysis.gaze.areas import Area, Shape, TimedArea
from gazebias.analysis.recording.left_out import LeftOut
from gazebias.hardware.recordings.messages import UNDECODED, text_of
from gazebias.hardware.recordings.recording import Recording

OFFSET = r"[+-]?\d{1,12}(?:\.\d+)?"
DEFINITION = re.compile(
    rf"(?:(?P<start>{OFFSET})\s+(?:(?P<end>{OFFSET})\s+)?)?(?:!V\s+)?(?:IAREA\s+)?"
    r"(?P<shape>RECTANGLE|ELLIPSE|FREEHAND)\s+(?P<number>\S+)\s+(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)
SPACED_COMMA = re.compile(r"(?<=\d)\s*,\s*(?=[\d+-])")
# The messages that give the screen's edges. The first is the tracker's own, and is preferred.
SCREEN_STATEMENTS = ("GAZE_COORDS", "DISPLAY_COORDS")
# The limit for an .ias file is this high because a moving area has a line for each frame.
MAX_BYTES = 20_000_000


class _Outline(NamedTuple):
    """What follows the id in a definition: the (x, y) points, and then the label."""

    points_px: tuple[tuple[float, float], ...]
    label: str


def parse_area(definition: str) -> TimedArea:
    """Read one definition. The result's times count from the message that sent it."""
    match = DEFINITION.fullmatch(definition.strip())
    if not match:
        raise ValueError("it is not a rectangle, ellipse or freehand area")
    shape = cast(Shape, match["shape"].lower())
    outline = _polygon(match["rest"]) if shape == "freehand" else _box(match["rest"])
    area = Area(match["number"], outline.label or match["number"], shape, outline.points_px)
    left, top, right, bottom = area.bounds_px
    if left == right or top == bottom:
        raise ValueError("it has no width or no height")
    # Data Viewer subtracts these offsets from the message's time, so -300 means 300 ms later.
    # The end names the area's last millisecond, which is why 1 is added.
    start_ms = -float(match["start"] or 0)
    end_ms = 1 - float(match["end"]) if match["end"] else math.inf
    if end_ms < start_ms:
        raise ValueError("it ends before it starts (times after the message are negative)")
    return TimedArea(area, start_ms, end_ms)


def _box(text: str) -> _Outline:
    words = text.split()
    # A program that follows the computer's language may write a decimal comma.
    x1, y1, x2, y2 = _coordinates([word.replace(",", ".") for word in words[:4]], at_least=4)
    top_left, bottom_right = (min(x1, x2), min(y1, y2)), (max(x1, x2), max(y1, y2))
    return _Outline((top_left, bottom_right), label=" ".join(words[4:]))


def _polygon(text: str) -> _Outline:
    words = SPACED_COMMA.sub(",", text).split()
    pairs = list(takewhile(_is_pair_of_numbers, words))
    values = _coordinates(",".join(pairs).split(","), at_least=6)
    points_px = tuple(zip(values[::2], values[1::2], strict=True))
    return _Outline(points_px, label=" ".join(words[len(pairs) :]))


def _is_pair_of_numbers(word: str) -> bool:
    return word.count(",") == 1 and word != "," and not word.strip("0123456789.,+-")


def _coordinates(words: list[str], at_least: int) -> list[float]:
    try:
        values = [float(word) for word in words]
    except ValueError:
        values = []
    if len(values) < at_least or not math.isfinite(sum(map(abs, values))):
        raise ValueError("its coordinates are too few, or not numbers")
    return values


def screen_area(recording: Recording) -> Area | None:
    """Return the screen's edges as the file last states them, or None if it never does."""
    texts = recording.messages["event_text"]
    for keyword in SCREEN_STATEMENTS:
        statements = texts[texts.str.startswith(keyword)]
        if statements.empty:
            continue
        edges = statements.iloc[-1].removeprefix(keyword).lstrip(" =")
        try:
            return parse_area(f"RECTANGLE screen {edges}").area
        except ValueError:
            continue
    return None


class AreaFiles:
    """Finds and reads a recording's .ias files, each only once however many trials use it."""

    def __init__(self, folder: Path | None, area_folder: Path | None, encoding: str) -> None:
        """`folder` holds the recording. If the user names an `area_folder`, it is used instead."""
        self._folder = area_folder or folder
        self._user_named_folder = area_folder is not None
        self._encoding = encoding
        self._areas_by_path: dict[Path, list[TimedArea]] = {}
        self._files_with_garbled_labels: list[str] = []
        self.left_out: list[LeftOut] = []

    def areas_in(self, name: str) -> list[TimedArea]:
        """Return the areas in the file that a message names, timed from that message."""
        written_path = PureWindowsPath(name.strip('" \t'))
        # Lines that cannot be read are quoted in the report, so no other kind of file is opened.
        if written_path.suffix.lower() != ".ias":
            raise ValueError("its name does not end in .ias")
        try:
            path = self._find(written_path)
            if path not in self._areas_by_path:
                self._areas_by_path[path] = self._read(path)
        except OSError as error:
            raise ValueError(f"it could not be opened ({error.strerror})") from None
        return self._areas_by_path[path]

    def notes(self) -> list[str]:
        garbled = self._files_with_garbled_labels
        if not garbled:
            return []
        return [
            f"Interest area files that are not {self._encoding} text have lost characters in their "
            f"labels: {len(garbled):,} in all, the first being {garbled[0]}. Name "
            "their encoding, as in --encoding cp1252."
        ]

    def _find(self, written_path: PureWindowsPath) -> Path:
        parts = written_path.parts
        if written_path.anchor:
            # A drive or a network share belongs to the computer that ran the task.
            parts = parts[1:]
        candidates = [parts]
        # Every participant has an IA_1.ias, so dropping leading folders could find another's.
        # It is done only for an absolute path, or when the user has said where the files are.
        if written_path.anchor or self._user_named_folder:
            candidates = [parts[dropped:] for dropped in range(len(parts))]
        for candidate in candidates:
            if self._folder and (path := _in_any_case(self._folder, candidate)):
                return path
        raise ValueError("it was not found. Name the folder that holds it with --area-folder")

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
            self._files_with_garbled_labels.append(path.name)
        return areas


def _in_any_case(folder: Path, parts: tuple[str, ...]) -> Path | None:
    """Find a file whatever its letter case, as Windows does, where most tasks run."""
    path = folder
    for part in parts:
        if (path / part).exists():
            path /= part
            continue
        entries = path.iterdir() if path.is_dir() else ()
        matches = [entry for entry in entries if entry.name.casefold() == part.casefold()]
        if len(matches) > 1:
            raise ValueError("several names differ from it only in letter case. Keep one of them")
        if not matches:
            return None
        path = matches[0]
    return path if path.is_file() else None

"""Interest areas, as Data Viewer's `!V IAREA` messages and .ias files define them."""

from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PureWindowsPath

import numpy as np

from gazebias.analysis.gaze.dwell import in_rectangle
from gazebias.analysis.gaze.sampling import Flags, Floats
from gazebias.hardware.recordings.messages import text_of
from gazebias.hardware.recordings.recording import Recording

MAX_AREA_FILE_BYTES = 1_000_000


@dataclass(frozen=True)
class Area:
    number: str
    label: str
    shape: str
    points_px: tuple[tuple[float, float], ...]
    """The corners of a freehand area; otherwise the top left and the bottom right."""

    def contains(self, x_px: Floats, y_px: Floats) -> Flags:
        if self.shape == "freehand":
            from matplotlib.path import Path as Outline

            return Outline(self.points_px).contains_points(np.column_stack([x_px, y_px]))
        (left, top), (right, bottom) = self.points_px
        if self.shape == "rectangle":
            return in_rectangle(x_px, y_px, (left, top, right, bottom))
        across = (2 * x_px - left - right) / (right - left)
        down = (2 * y_px - top - bottom) / (bottom - top)
        return np.hypot(across, down) <= 1


def areas_of(definition: str, folder: Path | None) -> list[Area]:
    """The areas in what follows `!V IAREA`. A file is looked for from the recording's `folder`.

    Raises ValueError, with the reason, for a definition that cannot be used.
    """
    shape, *rest = definition.split(None, 1) or [""]
    if shape.upper() != "FILE":
        return [_area(definition)]
    name = PureWindowsPath("".join(rest).strip('" '))
    # An absolute path belongs to the computer that ran the task, and may name a network share.
    path = folder and (folder / name.name if name.anchor else folder.joinpath(*name.parts))
    try:
        if not (path and path.suffix.lower() == ".ias" and path.is_file()):
            raise ValueError(
                f"the file {name.as_posix()} was not found from the recording's folder"
            )
        if path.stat().st_size > MAX_AREA_FILE_BYTES:
            raise ValueError(f"the file {name.as_posix()} is over {MAX_AREA_FILE_BYTES:,} bytes")
        lines = text_of(path.read_bytes()).lstrip("\N{BYTE ORDER MARK}").splitlines()
    except OSError as error:
        raise ValueError(f"the file {name.as_posix()} could not be opened") from error
    return [_area(line) for line in lines if line.strip() and not line.startswith("#")]


def screen_area(recording: Recording) -> Area | None:
    """The screen's edges, as the tracker last stated them."""
    texts = recording.messages["text"]
    try:
        statement = texts[texts.str.startswith("GAZE_COORDS")].iloc[-1]
        return _area(f"RECTANGLE {statement}")
    except (IndexError, ValueError):
        return None


def _area(definition: str) -> Area:
    shape, number, *words = [*definition.split(), "", ""]
    shape = shape.lower()
    try:
        if shape == "freehand":
            text = " ".join(words).replace(", ", ",").replace(" ,", ",")
            pairs = list(takewhile(_is_pair, text.split()))
            points = np.array([pair.split(",") for pair in pairs], dtype=float)
            label, is_valid = text.split()[len(pairs) :], len(pairs) >= 3
        else:
            points = np.sort(np.array(words[:4], dtype=float).reshape(2, 2), axis=0)
            label = words[4:]
            is_valid = shape in ("rectangle", "ellipse") and bool((points[0] < points[1]).all())
    except ValueError:
        is_valid = False
    if not is_valid or not np.isfinite(points).all():
        raise ValueError(f"{definition[:60]!r} is not a fixed rectangle, ellipse or freehand area")
    corners = tuple((x, y) for x, y in points.tolist())
    return Area(number, " ".join(label).strip() or number, shape, corners)


def _is_pair(word: str) -> bool:
    return word.count(",") == 1 and not word.strip("0123456789.,+-")

"""Turn the numbers in a stream's channels into gaze in screen pixels, as rig.yaml says."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.storage.samples import Samples, lost_samples
from gazebias.sessions.trackers.lsl import EyeChannels


class _EyeColumns(NamedTuple):
    """Where one eye is among a sample's values, counting from 0."""

    x: int
    y: int
    pupil: int | None
    validity: int | None


class _Axis(NamedTuple):
    """Where a stream's zero is on one axis of the screen, and the size of its unit."""

    zero_px: float
    px_per_unit: float

    def in_pixels(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.zero_px + self.px_per_unit * values


class ChannelReader:
    """Reads the samples of one stream. Making it raises TrackerError if a channel is not there.

    `labels` has an item for each of the stream's channels, which is None if it has no label.
    """

    def __init__(self, rig: Rig, labels: Sequence[str | None]) -> None:
        self._settings = stream = rig.tracker.stream
        self._labels = list(labels)
        self._x_axis, self._y_axis = _axes(rig)
        # By how the names of an eye's fields in `Samples` begin.
        self._eyes = {"": self._columns("channels", stream.channels)}
        if rig.tracker.binocular:
            self._eyes["other_"] = self._columns("other_eye_channels", stream.other_eye_channels)

    def samples(self, values: NDArray[np.float64]) -> Samples:
        """Convert values with the axes (sample, channel). The samples' times are left missing."""
        samples = lost_samples(len(values))
        for prefix, eye in self._eyes.items():
            is_seen = self._is_seen(values, eye)
            seen = values[is_seen]
            samples[prefix + "x_px"][is_seen] = self._x_axis.in_pixels(seen[:, eye.x])
            samples[prefix + "y_px"][is_seen] = self._y_axis.in_pixels(seen[:, eye.y])
            if eye.pupil is not None:
                samples[prefix + "pupil"][is_seen] = self._pupil_area(seen[:, eye.pupil])
        return samples

    def _is_seen(self, values: NDArray[np.float64], eye: _EyeColumns) -> NDArray[np.bool_]:
        x, y = values[:, eye.x], values[:, eye.y]
        is_seen = np.isfinite(x) & np.isfinite(y)
        for lost_value in self._settings.lost_values:
            is_seen &= (x != lost_value) | (y != lost_value)
        if eye.validity is not None:
            lowest, highest = self._settings.valid_range
            is_seen &= (lowest <= values[:, eye.validity]) & (values[:, eye.validity] <= highest)
        return is_seen

    def _pupil_area(self, sizes: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return areas. Trackers write 0 or -1 for a pupil that they could not measure."""
        sizes = np.where(sizes > 0, sizes, np.nan)
        return sizes if self._settings.pupil_measure == "area" else math.pi * (sizes / 2) ** 2

    def _columns(self, group: str, channels: EyeChannels) -> _EyeColumns:
        x, y, pupil, validity = (
            self._column(f"{group}.{name}", getattr(channels, name)) for name in _EyeColumns._fields
        )
        if x is None or y is None or x == y:
            raise TrackerError(
                f"tracker.stream.{group} in rig.yaml must give one channel as x and another as y. "
                f"{self._channels_in_words()}"
            )
        return _EyeColumns(x, y, pupil, validity)

    def _column(self, setting: str, wanted: str | None) -> int | None:
        """Find a channel by its label, or else by its number."""
        if not wanted:
            return None
        if self._labels.count(wanted) == 1:
            return self._labels.index(wanted)
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self._labels):
            return int(wanted) - 1
        raise TrackerError(
            f"tracker.stream.{setting} in rig.yaml is {wanted!r}, which is not one channel's label "
            f"or number. {self._channels_in_words()}"
        )

    def _channels_in_words(self) -> str:
        channels = [
            f"{number} ({label or 'no label'})"
            for number, label in enumerate(self._labels, start=1)
        ]
        return f"The stream's channels are: {', '.join(channels)}."


def _axes(rig: Rig) -> tuple[_Axis, _Axis]:
    """Return how x and y become pixels from the top left corner, with y downward."""
    screen, stream = rig.screen, rig.tracker.stream
    width, height = {
        "share": (1, 1),
        "px": (screen.width_px, screen.height_px),
        "cm": (screen.width_cm, screen.height_cm),
        "mm": (10 * screen.width_cm, 10 * screen.height_cm),
    }[stream.units]
    x_px_per_unit, y_px_per_unit = screen.width_px / width, screen.height_px / height
    if stream.origin == "top_left":
        return _Axis(0, x_px_per_unit), _Axis(0, y_px_per_unit)
    if stream.origin == "bottom_left":
        return _Axis(0, x_px_per_unit), _Axis(screen.height_px, -y_px_per_unit)
    return _Axis(screen.width_px / 2, x_px_per_unit), _Axis(screen.height_px / 2, -y_px_per_unit)

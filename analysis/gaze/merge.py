"""Check the samples that came over the link against the tracker's file, and fill their gaps."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.sampling import Flags, Floats, Indices, Period, spans_of
from gazebias.hardware.recordings.recording import Recording

LINK_COLUMNS = ["tracker_ms", "x_px", "y_px", "pupil"]
SAME_TIME_MS = 0.25
# The file is filtered more strongly than the link, so they differ by about the link's own noise.
MIN_TOLERANCE_PX = 1.5
TOLERANCE_STEPS = 3.0
PUPIL_TOLERANCE = 0.02
MIN_COMPARED = 20


@dataclass(frozen=True)
class Agreement:
    is_same_recording: bool
    summary: str
    """The finding as a sentence for the report."""
    link_samples: int
    matched_samples: int
    """Link samples whose time stamp the file has too."""
    median_difference_px: float
    p95_difference_px: float
    disagreeing_blocks: int


class _Match(NamedTuple):
    """One recording block, and the eye in it that is closest to the link."""

    eye: str
    differences_px: Floats
    agrees: bool


def compare_with_file(link: pd.DataFrame, recording: Recording) -> Agreement:
    """`link` has tracker_ms, x_px, y_px and pupil. Its eye is recognised in each block."""
    return _Pairing(link, recording).agreement()


def fill_from_file(
    link: pd.DataFrame, recording: Recording, periods: Iterable[Period] | None = None
) -> tuple[pd.DataFrame, Agreement]:
    """The link's samples and those that only the file has, told apart by `from_file`.

    Only `periods` of tracker time are filled: by default, from the link's first sample to its
    last. No link sample is changed, and nothing is taken from a file or a block that disagrees.
    """
    pairing = _Pairing(link, recording)
    agreement = pairing.agreement()
    parts = [link.assign(from_file=False)]
    if agreement.is_same_recording:
        whole = [(pairing.link[0, 0], pairing.link[-1, 0] + SAME_TIME_MS)]
        parts += pairing.fillings(whole if periods is None else periods)
    merged = pd.concat(parts).sort_values("tracker_ms", kind="stable", ignore_index=True)
    return merged, agreement


class _Pairing:
    def __init__(self, link: pd.DataFrame, recording: Recording) -> None:
        ordered = link[LINK_COLUMNS].sort_values("tracker_ms", kind="stable")
        self.link = ordered.to_numpy(dtype=float, copy=True)
        # As in the file, the second of two equal stamps at 2000 Hz is half a millisecond later.
        self.link[1:, 0] += 0.5 * (np.diff(self.link[:, 0]) == 0)
        self.columns = {name: values.to_numpy() for name, values in recording.samples.items()}
        self.blocks = recording.blocks
        self.partners, self.is_paired = _nearest(self.link[:, 0], self.columns["time_ms"])
        stops = np.cumsum(self.blocks["samples"].to_numpy())
        self.rows = [np.arange(start, stop) for start, stop in pairwise([0, *stops])]
        self.matches = [
            self._match(rows[self.is_paired[rows]], eyes.split())
            for rows, eyes in zip(self.rows, self.blocks["eyes"], strict=True)
        ]

    def _file_values(self, rows: Indices, eye: str) -> Floats:
        names = ("time_ms", f"{eye}_x", f"{eye}_y", f"{eye}_pupil")
        return np.column_stack([self.columns[name][rows] for name in names])

    def _match(self, rows: Indices, eyes: list[str]) -> _Match | None:
        """None when too few valid samples are shared to tell."""
        if len(rows) < MIN_COMPARED:
            return None
        link = self.link[self.partners[rows]]
        steps_px = _finite(np.hypot(*np.diff(link[:, 1:3], axis=0).T))
        matches = []
        for eye in eyes:
            file = self._file_values(rows, eye)
            differences_px = _finite(np.hypot(*(file - link)[:, 1:3].T))
            if min(len(differences_px), len(steps_px)) >= MIN_COMPARED:
                tolerance_px = max(MIN_TOLERANCE_PX, TOLERANCE_STEPS * float(np.median(steps_px)))
                pupil_errors = _finite(np.abs(link[:, 3] / file[:, 3] - 1))
                agrees = np.median(differences_px) <= tolerance_px and (
                    not len(pupil_errors) or np.median(pupil_errors) <= PUPIL_TOLERANCE
                )
                matches.append(_Match(eye, differences_px, bool(agrees)))
        return min(matches, key=lambda match: float(np.median(match.differences_px)), default=None)

    def agreement(self) -> Agreement:
        matches = [match for match in self.matches if match]
        matched = len(np.unique(self.partners[self.is_paired]))
        if not matches:
            summary = (
                "The file shares too few valid samples with the link to be checked: it may "
                "belong to another session. Nothing is taken from it."
            )
            return Agreement(False, summary, len(self.link), matched, math.nan, math.nan, 0)
        differences_px = np.concatenate([match.differences_px for match in matches])
        median_px, p95_px = np.percentile(differences_px, [50, 95]).tolist()
        agreeing = sum(len(match.differences_px) for match in matches if match.agrees)
        is_same = agreeing > len(differences_px) / 2
        disagreeing = sum(not match.agrees for match in matches)
        summary = (
            f"The file holds {matched / len(self.link):.1%} of the link's samples, and their "
            f"positions differ by a median of {median_px:.2f} px."
        )
        if not is_same:
            summary += " It is not this session's recording, and nothing is taken from it."
        elif disagreeing:
            summary += f" Nothing is taken from the blocks that disagree ({disagreeing})."
        return Agreement(is_same, summary, len(self.link), matched, median_px, p95_px, disagreeing)

    def fillings(self, periods: Iterable[Period]) -> list[pd.DataFrame]:
        periods = list(periods)
        eye = next(match.eye for match in self.matches if match and match.agrees)
        parts = []
        for rows, eyes, match in zip(self.rows, self.blocks["eyes"], self.matches, strict=True):
            if match and not match.agrees:
                continue
            # A block that the link missed altogether continues with the eye last seen.
            eye = match.eye if match else eye
            absent = rows[~self.is_paired[rows]]
            is_wanted = np.zeros(len(absent), dtype=bool)
            starts, stops = spans_of(self.columns["time_ms"][absent], periods)
            for start, stop in zip(starts[stops > starts], stops[stops > starts], strict=True):
                is_wanted[start:stop] = True
            if is_wanted.any():
                values = self._file_values(absent[is_wanted], eye if eye in eyes else eyes)
                parts.append(pd.DataFrame(values, columns=LINK_COLUMNS).assign(from_file=True))
        return parts


def _nearest(link_ms: Floats, file_ms: Floats) -> tuple[Indices, Flags]:
    """For each of the file's samples: the link's sample at that time, and whether there is one."""
    partners = np.searchsorted(link_ms, file_ms - SAME_TIME_MS)
    return partners, np.append(link_ms, np.inf)[partners] < file_ms + SAME_TIME_MS


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]

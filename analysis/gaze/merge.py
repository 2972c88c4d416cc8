"""Check the samples that came over the link against the tracker's file, and fill their gaps.

A session stores the samples that the tracker sent it during the task, over the network "link". The
tracker also writes them to its own EDF file. The link can drop samples that the file has. But the
file may be of another session, so its samples are used only where the two agree.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.sampling import Floats, Indices, Period, spans_of
from gazebias.hardware.recordings.recording import Recording

LINK_COLUMNS = ["tracker_ms", "x_px", "y_px", "pupil"]
# Two time stamps that are closer than this belong to the same sample.
SAME_TIME_MS = 0.25
# The file is filtered more strongly than the link, so they differ by about the link's own noise.
# They may differ by this many of the link's median steps, or by the pixels, whichever is more.
TOLERANCE_STEPS = 3.0
MIN_TOLERANCE_PX = 1.5
PUPIL_TOLERANCE_SHARE = 0.02
MIN_COMPARED_SAMPLES = 20


@dataclass(frozen=True)
class Agreement:
    """How well a tracker's file matches the samples that a session stored from the link."""

    is_same_recording: bool
    summary: str
    """The finding, as a sentence for the report."""
    link_samples: int
    matched_samples: int
    """The number of link samples whose time stamp the file has too."""
    median_difference_px: float
    p95_difference_px: float
    disagreeing_blocks: int


class FilledSamples(NamedTuple):
    samples: pd.DataFrame
    """The link's samples and those that only the file has, told apart by the column `from_file`."""
    agreement: Agreement


class _EyeSamples(NamedTuple):
    """One eye's samples, from either source. The fields are LINK_COLUMNS."""

    tracker_ms: Floats
    x_px: Floats
    y_px: Floats
    pupil: Floats

    def at(self, rows: Indices) -> "_EyeSamples":
        return _EyeSamples(*(values[rows] for values in self))


class _Comparison(NamedTuple):
    """How one eye in one of the file's recording blocks compares with the link."""

    eye: str
    differences_px: Floats
    agrees: bool


class _ComparedBlock(NamedTuple):
    """One of the file's recording blocks, which runs from a START to its END."""

    rows: Indices
    eyes: list[str]
    comparison: _Comparison | None
    """That of the eye closest to the link. None if too few valid samples are shared to tell."""


def compare_with_file(link: pd.DataFrame, recording: Recording) -> Agreement:
    """Say how well the recording matches `link`, which is a table with LINK_COLUMNS."""
    return _Pairing(link, recording).agreement()


def fill_from_file(
    link: pd.DataFrame, recording: Recording, periods: Iterable[Period] | None = None
) -> FilledSamples:
    """Add to the link's samples those that only the file has.

    Only `periods` of tracker time are filled: by default, from the link's first sample to its
    last. No link sample is changed, and nothing is taken from a file or a block that disagrees.
    """
    pairing = _Pairing(link, recording)
    agreement = pairing.agreement()
    parts = [link.assign(from_file=False)]
    if agreement.is_same_recording:
        if periods is None:
            link_ms = pairing.link.tracker_ms
            periods = [Period(link_ms[0], link_ms[-1] + SAME_TIME_MS)]
        parts += pairing.samples_only_in_file(list(periods))
    merged = pd.concat(parts).sort_values("tracker_ms", kind="stable", ignore_index=True)
    return FilledSamples(merged, agreement)


class _Pairing:
    """Pairs each sample of the file with the link's sample of the same time, and compares them."""

    def __init__(self, link: pd.DataFrame, recording: Recording) -> None:
        ordered = link[LINK_COLUMNS].sort_values("tracker_ms", kind="stable")
        self.link = _EyeSamples(*ordered.to_numpy(dtype=float, copy=True).T)
        link_ms = self.link.tracker_ms
        # As in the file, the second of two equal stamps at 2000 Hz is half a millisecond later.
        link_ms[np.flatnonzero(np.diff(link_ms) == 0) + 1] += 0.5

        self._file = {name: values.to_numpy() for name, values in recording.samples.items()}
        file_ms = self._file["time_ms"]
        # For each sample of the file: the link's row at that time, and whether there is one.
        self._link_rows = np.searchsorted(link_ms, file_ms - SAME_TIME_MS)
        self._is_paired = np.append(link_ms, np.inf)[self._link_rows] < file_ms + SAME_TIME_MS

        bounds = [0, *np.cumsum(recording.blocks["samples"].to_numpy())]
        self._blocks = [
            self._compare_block(np.arange(start, stop), eyes.split())
            for (start, stop), eyes in zip(pairwise(bounds), recording.blocks["eyes"], strict=True)
        ]

    def _file_samples(self, rows: Indices, eye: str) -> _EyeSamples:
        names = ("time_ms", f"{eye}_x", f"{eye}_y", f"{eye}_pupil")
        return _EyeSamples(*(self._file[name][rows] for name in names))

    def _compare_block(self, rows: Indices, eyes: list[str]) -> _ComparedBlock:
        """The link holds one eye, which may change between blocks, so each eye is tried."""
        paired = rows[self._is_paired[rows]]
        comparisons = []
        if len(paired) >= MIN_COMPARED_SAMPLES:
            link = self.link.at(self._link_rows[paired])
            for eye in eyes:
                if comparison := _compare(link, self._file_samples(paired, eye), eye):
                    comparisons.append(comparison)
        closest = min(
            comparisons,
            key=lambda comparison: float(np.median(comparison.differences_px)),
            default=None,
        )
        return _ComparedBlock(rows, eyes, closest)

    def agreement(self) -> Agreement:
        """It is the same recording if most of the compared samples lie in blocks that agree."""
        comparisons = [block.comparison for block in self._blocks if block.comparison]
        link_count = len(self.link.tracker_ms)
        matched = len(np.unique(self._link_rows[self._is_paired]))
        if not comparisons:
            summary = (
                "The file shares too few valid samples with the link to be checked: it may "
                "belong to another session. Nothing is taken from it."
            )
            return Agreement(False, summary, link_count, matched, math.nan, math.nan, 0)
        differences_px = np.concatenate([block.differences_px for block in comparisons])
        median_px, p95_px = np.percentile(differences_px, [50, 95]).tolist()
        agreeing_samples = sum(len(block.differences_px) for block in comparisons if block.agrees)
        is_same = agreeing_samples > len(differences_px) / 2
        disagreeing = sum(not block.agrees for block in comparisons)
        summary = (
            f"The file holds {matched / link_count:.1%} of the link's samples, and their "
            f"positions differ by a median of {median_px:.2f} px."
        )
        if not is_same:
            summary += " It is not this session's recording, and nothing is taken from it."
        elif disagreeing:
            summary += f" Nothing is taken from the blocks that disagree ({disagreeing})."
        return Agreement(is_same, summary, link_count, matched, median_px, p95_px, disagreeing)

    def samples_only_in_file(self, periods: list[Period]) -> list[pd.DataFrame]:
        """Return a table for each block that has samples in the periods which the link lacks."""
        comparisons = [block.comparison for block in self._blocks if block.comparison]
        eye = next(comparison.eye for comparison in comparisons if comparison.agrees)
        tables = []
        for block in self._blocks:
            if block.comparison and not block.comparison.agrees:
                continue
            # A block that the link missed altogether continues with the eye last seen.
            if block.comparison:
                eye = block.comparison.eye
            unpaired = block.rows[~self._is_paired[block.rows]]
            is_wanted = np.zeros(len(unpaired), dtype=bool)
            starts, stops = spans_of(self._file["time_ms"][unpaired], periods)
            for start, stop in zip(starts[stops > starts], stops[stops > starts], strict=True):
                is_wanted[start:stop] = True
            if is_wanted.any():
                recorded_eye = eye if eye in block.eyes else block.eyes[0]
                samples = self._file_samples(unpaired[is_wanted], recorded_eye)
                tables.append(pd.DataFrame(samples._asdict(), dtype=float).assign(from_file=True))
        return tables


def _compare(link: _EyeSamples, file: _EyeSamples, eye: str) -> _Comparison | None:
    """Compare samples of the same times. Returns None if too few of them are valid in both."""
    link_steps_px = _finite(np.hypot(np.diff(link.x_px), np.diff(link.y_px)))
    differences_px = _finite(np.hypot(file.x_px - link.x_px, file.y_px - link.y_px))
    if min(len(differences_px), len(link_steps_px)) < MIN_COMPARED_SAMPLES:
        return None
    tolerance_px = max(MIN_TOLERANCE_PX, TOLERANCE_STEPS * float(np.median(link_steps_px)))
    pupil_errors = _finite(np.abs(link.pupil / file.pupil - 1))
    pupils_agree = not len(pupil_errors) or np.median(pupil_errors) <= PUPIL_TOLERANCE_SHARE
    positions_agree = np.median(differences_px) <= tolerance_px
    return _Comparison(eye, differences_px, bool(positions_agree and pupils_agree))


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]

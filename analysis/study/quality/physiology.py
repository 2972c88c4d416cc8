"""Find what would put a session out of step with its EEG or its scanner's images.

`sessions/physiology.py` defines segments and scans, and says what a scanner's key is.
"""

from collections.abc import Iterator

import numpy as np

from gazebias.analysis.study.quality.records import QualityProblem
from gazebias.sessions.physiology import repetition_time_ms, scans_of, segments_of
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Episode, Markers

# The time between two of a scanner's keys is irregular if it is off by this share of the usual.
INTERVAL_TOLERANCE = 0.25
SCANNER_REMEDY = (
    "Compare volumes.csv with the images before you model them, and check the scanner's cable."
)


def physiology_problems(session: Session) -> Iterator[QualityProblem]:
    """Yield cautions. None is serious, since the choices and the gaze are sound."""
    segments = segments_of(session)
    if session.all(Markers) and (count := sum(map(_count_unmarked_flips, segments))):
        yield QualityProblem(
            False,
            f"Changes of the display that have no marker: {count}.",
            "Take their times from flips.csv, and check the marker port before the next session.",
        )
    if count := sum(map(_count_irregular_intervals, segments)):
        finding = f"Times that the scanner's key was missed, or came out of turn: {count}."
        yield QualityProblem(False, finding, SCANNER_REMEDY)
    if count := sum(map(_count_trials_outside_scans, segments)):
        finding = f"Trials in which the scanner's keys had ceased: {count}."
        yield QualityProblem(False, finding, SCANNER_REMEDY)


def _count_unmarked_flips(segment: Session) -> int:
    marked_ms = {sent.event_ms for record in segment.all(Markers) for sent in record.sent}
    flips = [flip for episode in segment.all(Episode) for flip in episode.flips]
    return sum(flip.flip_ms not in marked_ms for flip in flips)


def _count_irregular_intervals(segment: Session) -> int:
    count = 0
    for scan in scans_of(segment):
        if len(scan) > 1:
            errors = np.abs(np.diff(scan) / repetition_time_ms(scan) - 1)
            count += int((errors > INTERVAL_TOLERANCE).sum())
    return count


def _count_trials_outside_scans(segment: Session) -> int:
    """Count the trials on a scanner's clock that no one scan covers from start to end."""
    scans = [scan for scan in scans_of(segment) if len(scan) > 1]
    # Some scanners send only the first key of each scan, which tells nothing of its end.
    if not scans:
        return 0
    count = 0
    for episode in segment.all(Episode):
        if "scanner_times" in episode.plan and episode.result is not None:
            start_ms, end_ms = episode.flips[0].flip_ms, episode.flips[-1].flip_ms
            is_covered = any(
                scan[0] <= start_ms and end_ms <= scan[-1] + repetition_time_ms(scan)
                for scan in scans
            )
            if not is_covered:
                count += 1
    return count

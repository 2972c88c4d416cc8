"""Split a session into the runs of a BIDS export.

A session that was stopped and resumed has several *segments*, and the task's clock starts afresh in
each. So each segment that recorded anything becomes a *run*, with files of its own. In a scanner
study, each scan does, so that a run's events go with one file of images.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

from gazebias.sessions.physiology import Scan, scans_of, segments_of
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import (
    Episode,
    RecordingStart,
    ScannerRun,
    SegmentStart,
    TrackerConnected,
)

# The name that BIDS has for one gaze position that is neither eye's, such as the mouse's.
NEITHER_EYE = "cyclopean"
OTHER_EYE = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class BidsRun:
    # Runs count from 1.
    number: int
    # The session, with the journal's records of this segment alone, and only this run's episodes.
    part: Session
    # The times of its volumes, if a scanner ran.
    scan: Scan | None = None

    @property
    def segment(self) -> SegmentStart:
        return self.part.all(SegmentStart)[0]

    @property
    def episodes(self) -> list[Episode]:
        """Its stretches of recording: the trials and the gaze checks."""
        return self.part.all(Episode)

    @property
    def tracker_facts(self) -> dict[str, Any]:
        """What the tracker said of itself when it was last connected."""
        connections = self.part.all(TrackerConnected)
        return connections[-1].facts if connections else {}

    @property
    def rate_hz(self) -> float:
        return self.tracker_facts.get("sample_rate_hz", self.part.info.rig.tracker.sample_rate_hz)

    @property
    def eyes(self) -> list[str]:
        """The recorded eyes, beginning with the one that the task followed."""
        eyes = (eye for episode in self.episodes for eye in eye_prefixes(episode.recording))
        return list(dict.fromkeys(eyes))

    def zero_ms(self, first_row_ms: float) -> float:
        """Return the time from which onsets count, given that of the first row of samples."""
        return first_row_ms if self.scan is None else float(self.scan[0])


class _ScanStart(NamedTuple):
    """A scan, and the index of the segment's record at which trials began in it."""

    scan: Scan | None
    record_index: int


def runs_of(session: Session) -> list[BidsRun]:
    runs: list[BidsRun] = []
    for segment in segments_of(session):
        starts, records = _scan_starts(segment), segment.records
        # What came before the first scan, such as the practice, goes with it.
        edges = [0, *(start.record_index for start in starts[1:]), len(records)]
        for start, (first, stop) in zip(starts, pairwise(edges), strict=True):
            # An earlier connection and calibration still hold.
            earlier = [record for record in records[:first] if not isinstance(record, Episode)]
            part = replace(segment, records=[*earlier, *records[first:stop]])
            if part.all(Episode):
                runs.append(BidsRun(len(runs) + 1, part, start.scan))
    return runs


def _scan_starts(segment: Session) -> list[_ScanStart]:
    """List the scans that the task started in, or one entry without a scan if there are none.

    If the scanner ran on through a pause or a break, the trials after it are in the same scan.
    """
    scans = scans_of(segment)
    starts: list[_ScanStart] = []
    for index, record in enumerate(segment.records):
        if isinstance(record, ScannerRun):
            scan = next(scan for scan in scans if record.volume_ms in scan)
            if not starts or starts[-1].scan is not scan:
                starts.append(_ScanStart(scan, index))
    return starts or [_ScanStart(None, 0)]


def eye_prefixes(recording: RecordingStart) -> dict[str, str]:
    """Return, for each recorded eye, how the names of its columns in the samples begin."""
    if recording.eye is None:
        return {NEITHER_EYE: ""}
    prefixes: dict[str, str] = {recording.eye: ""}
    if recording.binocular:
        prefixes[OTHER_EYE[recording.eye]] = "other_"
    return prefixes

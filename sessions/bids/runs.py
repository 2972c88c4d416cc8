"""Split a session into the runs of a BIDS export.

A session that was stopped and resumed has several *segments*, and the task's clock starts afresh in
each. So each segment that recorded anything becomes a *run*, with files of its own.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import (
    Episode,
    RecordingStart,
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
    # The session, with the journal's records of this segment alone.
    part: Session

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


def runs_of(session: Session) -> list[BidsRun]:
    records = session.records
    starts = [index for index, record in enumerate(records) if isinstance(record, SegmentStart)]
    runs: list[BidsRun] = []
    for start, stop in pairwise([*starts, len(records)]):
        part = replace(session, records=records[start:stop])
        if part.all(Episode):
            runs.append(BidsRun(len(runs) + 1, part))
    return runs


def eye_prefixes(recording: RecordingStart) -> dict[str, str]:
    """Return, for each recorded eye, how the names of its columns in the samples begin."""
    if recording.eye is None:
        return {NEITHER_EYE: ""}
    prefixes: dict[str, str] = {recording.eye: ""}
    if recording.binocular:
        prefixes[OTHER_EYE[recording.eye]] = "other_"
    return prefixes

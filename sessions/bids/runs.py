"""A session's runs: each segment that recorded something, since the task's clock restarts."""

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
class Run:
    number: int
    part: Session  # the session, with the records of this segment alone

    @property
    def segment(self) -> SegmentStart:
        return self.part.all(SegmentStart)[0]

    @property
    def episodes(self) -> list[Episode]:
        return self.part.all(Episode)

    @property
    def tracker_facts(self) -> dict[str, Any]:
        return next((each.facts for each in reversed(self.part.all(TrackerConnected))), {})

    @property
    def rate_hz(self) -> float:
        return self.tracker_facts.get("sample_rate_hz", self.part.info.rig.tracker.sample_rate_hz)

    @property
    def eyes(self) -> list[str]:
        """The one that the task followed comes first."""
        return list(dict.fromkeys(eye for e in self.episodes for eye in eye_prefixes(e.recording)))


def runs_of(session: Session) -> list[Run]:
    starts = [at for at, record in enumerate(session.records) if isinstance(record, SegmentStart)]
    bounds = pairwise([*starts, len(session.records)])
    parts = (replace(session, records=session.records[start:stop]) for start, stop in bounds)
    return [Run(n, part) for n, part in enumerate((p for p in parts if p.all(Episode)), start=1)]


def eye_prefixes(recording: RecordingStart) -> dict[str, str]:
    """Each recorded eye, with how the names of its columns in the samples begin."""
    if recording.eye is None:
        return {NEITHER_EYE: ""}
    return {recording.eye: ""} | (
        {OTHER_EYE[recording.eye]: "other_"} if recording.binocular else {}
    )

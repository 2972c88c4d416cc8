"""A session's markers and a scanner's volumes, as tables from its journal.

A *segment* is the part of a session between a start or a resume and the next stop. The task's
clock starts afresh in each, so times can be compared only within one.

An MRI scanner takes one image of the brain, a *volume*, in each *repetition time*. It sends a
trigger with each, which reaches the task as the press of a key, called the *scanner's key*. A
*scan* is an unbroken series of volumes, which the scanner stores as one image file.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import (
    CodeBook,
    MarkerCode,
    Markers,
    SegmentStart,
    SentMarker,
    Volumes,
)

# A silence of over this many usual intervals between volumes ends a scan. Two keys may go missing.
SCAN_GAP_INTERVALS = 3.5
# So does one of this length, for a scanner that sends only the first volume of each scan.
SCAN_GAP_MS = 20_000

# The times of one scan's volumes, on the task's clock.
Scan = NDArray[np.float64]


def physiology_tables(session: Session) -> dict[str, pd.DataFrame]:
    """Return the tables that this session has anything for, by the names of their files."""
    segments = segments_of(session)
    tables = {
        "markers.csv": _marker_table(segments),
        "marker_codes.csv": _code_book(session),
        "volumes.csv": _volume_table(segments),
    }
    return {name: table for name, table in tables.items() if len(table)}


def segments_of(session: Session) -> list[Session]:
    """Return the session once for each segment, with that segment's records alone."""
    records = session.records
    starts = [index for index, record in enumerate(records) if isinstance(record, SegmentStart)]
    spans = pairwise([*starts, len(records)])
    return [replace(session, records=records[start:stop]) for start, stop in spans]


def scans_of(segment: Session) -> list[Scan]:
    """Split a segment's volumes into scans. The scanner does not say where one ends."""
    times_ms = np.array([time_ms for log in segment.all(Volumes) for time_ms in log.times_ms])
    if len(times_ms) < 2:
        return [times_ms] if len(times_ms) else []
    intervals_ms = np.diff(times_ms)
    longest_ms = min(SCAN_GAP_INTERVALS * float(np.median(intervals_ms)), SCAN_GAP_MS)
    return np.split(times_ms, np.flatnonzero(intervals_ms > longest_ms) + 1)


def repetition_time_ms(scan: Scan) -> float:
    """Return the usual time between the keys of a scan that has at least two."""
    return float(np.median(np.diff(scan)))


def volume_numbers(scan: Scan) -> list[int]:
    """Return the volume that each key of a scan belongs to, counting from 1.

    They are counted in repetition times, so that a key which was missed or came twice does not
    shift every later number.
    """
    numbers = [1]
    if len(scan) > 1:
        steps = np.rint(np.diff(scan) / repetition_time_ms(scan)).astype(int)
        numbers += (1 + np.cumsum(steps)).tolist()
    return numbers


def _marker_table(segments: Iterable[Session]) -> pd.DataFrame:
    rows = [
        (*marker, number)
        for number, segment in enumerate(segments, start=1)
        for record in segment.all(Markers)
        for marker in record.sent
    ]
    table = pd.DataFrame(rows, columns=[*SentMarker._fields, "segment"])
    return table.astype({"trial": "Int64", "episode": "Int64"})


def _code_book(session: Session) -> pd.DataFrame:
    codes = {entry.code: entry for book in session.all(CodeBook) for entry in book.codes}
    return pd.DataFrame(sorted(codes.values()), columns=MarkerCode._fields)


def _volume_table(segments: Iterable[Session]) -> pd.DataFrame:
    rows, scan_number = [], 0
    for segment_number, segment in enumerate(segments, start=1):
        for scan in scans_of(segment):
            scan_number += 1
            for volume, time_ms in zip(volume_numbers(scan), scan, strict=True):
                rows.append((time_ms, scan_number, volume, segment_number))
    return pd.DataFrame(rows, columns=["time_ms", "scan", "volume", "segment"])

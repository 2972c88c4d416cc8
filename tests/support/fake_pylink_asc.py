"""The fake host's data file, written as edf2asc would write it."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

HEADER = """** CONVERTED FROM {name} by a test double
** DATE: Mon Jan  4 09:00:00 2027
** TYPE: EDF_FILE BINARY EVENT SAMPLE TAGGED
** VERSION: EYELINK II 1
** SOURCE: EYELINK CL
** EYELINK II CL v{software} Jun 16 2022
** CAMERA: Eyelink GL Version 1.2 Sensor=AF7
** SERIAL NUMBER: CLG-FAKE0
"""
PUPIL = 1000.0
SACCADE_DEG_S = 40


@dataclass
class Block:
    """One recording. `chunks` holds (times, gaze by eye), with gaze as x + iy and NaN if lost."""

    start_ms: int
    eyes: tuple[str, ...]
    rate_hz: int
    px_per_deg: float
    file_filter: str
    chunks: list = field(default_factory=list)
    end_ms: int | None = None


@dataclass
class DataFile:
    name: str
    software: str
    preamble: list[str] = field(default_factory=list)
    messages: list[tuple[int, str]] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    inputs: list[tuple[int, int]] = field(default_factory=list)

    def asc(self):
        timed = [(time_ms, f"MSG\t{time_ms} {text}") for time_ms, text in self.messages]
        timed += [(time_ms, f"INPUT\t{time_ms}\t{value}") for time_ms, value in self.inputs]
        for block in self.blocks:
            timed += _block_lines(block)
        timed.sort(key=lambda line: line[0])
        header = HEADER.format(name=self.name, software=self.software)
        header += "".join(f"** {line}\n" for line in self.preamble) + "**\n\n"
        return (header + "".join(f"{line}\n" for _, line in timed)).encode("ascii")


def _block_lines(block):
    eyes = "\t".join(eye.upper() for eye in block.eyes)
    layout = f"GAZE\t{eyes}\tRATE\t{block.rate_hz:7.2f}\tTRACKING\tCR\tFILTER\t{block.file_filter}"
    opening = f"START\t{block.start_ms} \t{eyes}\tSAMPLES\tEVENTS\nPRESCALER\t1\nVPRESCALER\t1"
    lines = [(block.start_ms, f"{opening}\nPUPIL\tAREA\nEVENTS\t{layout}\nSAMPLES\t{layout}")]
    if block.chunks:
        times_ms = np.concatenate([times for times, _ in block.chunks])
        tracks = [np.concatenate([gaze[eye] for _, gaze in block.chunks]) for eye in block.eyes]
        status = "..." if len(tracks) == 1 else "....."
        columns = zip(*(map(_position, track.tolist()) for track in tracks), strict=True)
        for time_ms, positions in zip(times_ms.tolist(), columns, strict=True):
            lines.append((time_ms, f"{time_ms:.12g}\t{''.join(positions)}{status}"))
        for eye, track in zip(block.eyes, tracks, strict=True):
            lines += _event_lines(block, eye[0].upper(), times_ms, track)
    if block.end_ms is not None:
        resolution = f"{block.px_per_deg:7.2f}\t{block.px_per_deg:7.2f}"
        lines.append((block.end_ms, f"END\t{block.end_ms} \tSAMPLES\tEVENTS\tRES\t{resolution}"))
    return lines


def _position(gaze):
    if gaze != gaze:
        return "   .\t   .\t    0.0\t"
    return f"{gaze.real:7.1f}\t{gaze.imag:7.1f}\t{PUPIL:7.1f}\t"


def _event_lines(block, eye, times_ms, track):
    """A plain speed threshold stands in for the host's parser."""
    reach = max(1, block.rate_hz * 3 // 1000)
    padded = np.pad(track, reach, mode="edge")
    moved_deg = np.abs(padded[2 * reach :] - padded[: -2 * reach]) / block.px_per_deg
    speeds = np.nan_to_num(moved_deg * block.rate_hz / (2 * reach))
    kinds = np.select([np.isnan(track), speeds > SACCADE_DEG_S], ["BLINK", "SACC"], "FIX")
    edges = [0, *(np.flatnonzero(kinds[1:] != kinds[:-1]) + 1), len(kinds)]
    for first, stop in pairwise(edges):
        kind, start_ms, end_ms = kinds[first], int(times_ms[first]), int(times_ms[stop - 1])
        a, b, mean = track[first], track[stop - 1], track[first:stop].mean()
        details = {
            "BLINK": "",
            "FIX": f"\t{mean.real:7.1f}\t{mean.imag:7.1f}\t{PUPIL:7.0f}",
            "SACC": f"\t{a.real:7.1f}\t{a.imag:7.1f}\t{b.real:7.1f}\t{b.imag:7.1f}"
            f"\t{abs(b - a) / block.px_per_deg:7.2f}\t{speeds[first:stop].max():7.0f}",
        }[kind]
        duration_ms = end_ms - start_ms + max(1, 1000 // block.rate_hz)
        yield max(times_ms[first] - 0.1, block.start_ms), f"S{kind} {eye}   {start_ms}"
        ending = f"E{kind} {eye}   {start_ms}\t{end_ms}\t{duration_ms}{details}"
        yield times_ms[stop - 1] + 0.1, ending

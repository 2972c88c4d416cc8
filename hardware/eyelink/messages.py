"""What goes into the tracker's file as text, in the forms that Data Viewer reads."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from gazebias.hardware.eyelink.link import Link
from gazebias.sessions.storage.files import plain
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.scene import InterestArea, Scene

Item = TypeVar("Item")
MAX_CHARACTERS = 119
# The host drops messages that come too fast.
BURST_MESSAGES = 4
BURST_PAUSE_MS = 4
MISSING = "."
# Leaves out all that the host, printf or a spreadsheet would act on, and all that is not ASCII.
UNSAFE = re.compile(r"[^A-Za-z0-9_.,:+-]|^[+-](?![\d.]+(?:e[+-]\d+)?\Z)")
IDENTITY = re.compile(rb"GAZEBIAS_SESSION \S+ FILE \w+ END")


def word(text: object) -> str:
    return UNSAFE.sub("_", str(text)) or MISSING


def identity(session_id: str, host_name: str) -> str:
    """Text lies in an EDF as it was sent, so a copy can be checked without the vendor's reader."""
    return f"GAZEBIAS_SESSION {word(session_id)} FILE {host_name} END"


def send(link: Link, text: str) -> None:
    link.require("sendMessage", text[:MAX_CHARACTERS])


def paced(link: Link, items: Iterable[Item]) -> Iterator[Item]:
    """The items, slowly enough to send a message for each."""
    for index, item in enumerate(items):
        if index % BURST_MESSAGES == 0:
            link.wait(BURST_PAUSE_MS)
        yield item


class TrialMessages:
    """Of one recording. Only a change of phase is sent at once; the rest waits for the end."""

    def __init__(self, link: Link, now_ms: Callable[[], float], episode_number: int) -> None:
        self._link, self._now_ms = link, now_ms
        self._first_shown_ms: dict[InterestArea, float] = {}
        send(link, f"TRIALID {episode_number}")

    def mark(self, scene: Scene, flip_ms: float) -> None:
        self._send_as_of(flip_ms, f"PHASE {scene.phase}")
        for area in scene.interest_areas:
            self._first_shown_ms.setdefault(area, flip_ms)

    def send_interest_areas(self) -> None:
        """An area lasts to the trial's end, so things that took one place in turn share one."""
        places: dict[Rectangle, tuple[float, list[str]]] = {}
        for (label, area), flip_ms in self._first_shown_ms.items():
            places.setdefault(area, (flip_ms, []))[1].append(label)
        for number, (area, (flip_ms, labels)) in enumerate(paced(self._link, places.items()), 1):
            edges, label = " ".join(map(str, area)), word("+".join(labels))
            self._send_as_of(flip_ms, f"!V IAREA RECTANGLE {number} {edges} {label}")

    def send_result(self, variables: Mapping[str, object]) -> None:
        pairs = [pair for item in plain(dict(variables)).items() for pair in _flattened(*item)]
        for name, value in paced(self._link, pairs):
            send(self._link, f"!V TRIAL_VAR {word(name)} {value}")
        send(self._link, "TRIAL_RESULT 0")

    def _send_as_of(self, time_ms: float, text: str) -> None:
        """Data Viewer subtracts a leading number. sendMessage's own offset would be added."""
        send(self._link, f"{math.floor(self._now_ms() - time_ms + 0.5)} {text}")


def _flattened(name: str, value: object) -> Iterator[tuple[str, str]]:
    """A list becomes name_1, name_2 and so on, so that no message has to be cut short."""
    if isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, start=1):
            yield from _flattened(f"{name}_{key}", item)
    elif isinstance(value, float):
        yield name, f"{value:.10g}"
    else:
        yield name, MISSING if value is None else word(int(value) if type(value) is bool else value)

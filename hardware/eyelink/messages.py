"""The text that goes into the EyeLink's own file, the EDF, between its samples.

A *message* is a line that the tracker's computer, the *host*, stamps with its own clock. Ours say
where each trial begins and ends, what was shown when, and what came of it. They take the forms that
SR Research's Data Viewer reads, and docs/rig.md lists them.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from gazebias.hardware.eyelink.link import HostLink
from gazebias.sessions.storage.files import plain
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.scene import InterestArea, Scene

Item = TypeVar("Item")
MAX_CHARACTERS = 119
# The host drops messages that come too fast.
BURST_MESSAGES = 4
BURST_PAUSE_MS = 4
MISSING = "."
# All that the host, printf or a spreadsheet would act on, and all that is not ASCII. The second
# half finds a leading sign that starts no number, which a spreadsheet would take for a formula.
UNSAFE = re.compile(r"[^A-Za-z0-9_.,:+-]|^[+-](?![\d.]+(?:e[+-]\d+)?\Z)")
IDENTITY = re.compile(rb"GAZEBIAS_SESSION \S+ FILE \w+ END")


def word(text: object) -> str:
    """Turn any value into a single word that is safe to send."""
    return UNSAFE.sub("_", str(text)) or MISSING


def identity(session_id: str, host_name: str) -> str:
    """Return the message that says whose file this is.

    Text lies in an EDF as it was sent, so a copy can be checked without the vendor's reader.
    """
    return f"GAZEBIAS_SESSION {word(session_id)} FILE {host_name} END"


def send(link: HostLink, text: str) -> None:
    link.require("sendMessage", text[:MAX_CHARACTERS])


def paced(link: HostLink, items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items slowly enough that a message can be sent for each."""
    for index, item in enumerate(items):
        if index % BURST_MESSAGES == 0:
            link.wait(BURST_PAUSE_MS)
        yield item


class TrialMessages:
    """The messages of one recording. Creating it sends the first, which numbers the trial.

    During the trial only a change of the display is sent, as time is short. The rest waits for the
    trial's end.
    """

    def __init__(self, link: HostLink, now_ms: Callable[[], float], episode_number: int) -> None:
        self._link, self._now_ms = link, now_ms
        self._first_shown_ms: dict[InterestArea, float] = {}
        send(link, f"TRIALID {episode_number}")

    def mark(self, scene: Scene, flip_ms: float) -> None:
        """Say that the display changed, and remember the scene's interest areas for later."""
        self._send_as_of(flip_ms, f"PHASE {scene.phase}")
        for area in scene.interest_areas:
            self._first_shown_ms.setdefault(area, flip_ms)

    def send_interest_areas(self) -> None:
        """Send the rectangles in which Data Viewer counts gaze, each dated to its first flip.

        There an area lasts to the trial's end, so things that took one place in turn share one.
        """
        labels_at: dict[Rectangle, list[str]] = {}
        first_used_ms: dict[Rectangle, float] = {}
        for (label, place), flip_ms in self._first_shown_ms.items():
            labels_at.setdefault(place, []).append(label)
            first_used_ms.setdefault(place, flip_ms)
        for number, place in enumerate(paced(self._link, labels_at), start=1):
            edges = " ".join(map(str, place))
            label = word("+".join(labels_at[place]))
            self._send_as_of(first_used_ms[place], f"!V IAREA RECTANGLE {number} {edges} {label}")

    def send_result(self, variables: Mapping[str, object]) -> None:
        """Send the trial's variables, then the message that ends it."""
        messages: list[str] = []
        for name, value in plain(dict(variables)).items():
            messages.extend(_variable_messages(name, value))
        for message in paced(self._link, messages):
            send(self._link, message)
        send(self._link, "TRIAL_RESULT 0")

    def _send_as_of(self, time_ms: float, text: str) -> None:
        """Send a message that is dated back to `time_ms`, on the task's clock.

        Data Viewer subtracts a leading number of ms. The offset that sendMessage takes would be
        added.
        """
        delay_ms = math.floor(self._now_ms() - time_ms + 0.5)
        send(self._link, f"{delay_ms} {text}")


def _variable_messages(name: str, value: object) -> Iterator[str]:
    """Yield the messages for one variable.

    A list becomes name_1, name_2 and so on, and a dict name_key, so that none has to be cut short.
    """
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _variable_messages(f"{name}_{key}", item)
    elif isinstance(value, list):
        for number, item in enumerate(value, start=1):
            yield from _variable_messages(f"{name}_{number}", item)
    else:
        yield f"!V TRIAL_VAR {word(name)} {_value_as_word(value)}"


def _value_as_word(value: object) -> str:
    if value is None:
        return MISSING
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float):
        return f"{value:.10g}"
    return word(value)

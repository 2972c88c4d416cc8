"""Collect every calibration and validation that the operator makes in one set-up.

pylink keeps only the last result, in a text whose numbers are not documented. The host also writes
a `!CAL` message for each attempt and eye, as every EDF shows, and these are read from the link.
"""

from typing import Literal, cast

from gazebias.hardware.eyelink.link import Link
from gazebias.hardware.recordings.messages import CALIBRATION
from gazebias.sessions.settings.rig import Eye
from gazebias.sessions.storage.records import Calibration

Kind = Literal["calibration", "validation"]
# A poor result is still a result: the task's own limits judge its errors.
COMPLETED = ("GOOD", "FAIR", "POOR")


class Attempts:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._reported: list[Calibration] = []
        self._signalled: list[Calibration] = []
        self.poll()
        self._reported.clear()

    def poll(self) -> None:
        for _, message in self._link.items(self._link.pylink.MESSAGEEVENT):
            if message and (attempt := parse_attempt(str(message.getText()))):
                self._reported.append(attempt)

    def note_end(self, succeeded: bool) -> None:
        """pylink signals the end of each attempt by asking for a beep."""
        # Not getCalibrationResult(): the set-up's own loop is waiting for that reply.
        text = str(self._link.call("getCalibrationMessage") or "").strip()
        kind: Kind = "validation" if "validation" in text.lower() else "calibration"
        self._signalled.append(Calibration(kind=kind, succeeded=succeeded, message=text))

    def all(self) -> list[Calibration]:
        """If a host passes no messages on, its attempts are kept in its words, without errors."""
        self.poll()
        return self._reported or self._signalled


def parse_attempt(text: str) -> Calibration | None:
    match = CALIBRATION.match(text.strip())
    if not match or match["kind"] == "DRIFTCORRECT":
        return None
    mean_deg, max_deg = match["mean_error_deg"], match["max_error_deg"]
    return Calibration(
        kind=cast(Kind, match["kind"].lower()),
        eye=cast(Eye, match["eye"].lower()) if match["eye"] else None,
        succeeded=match["result"] in COMPLETED,
        mean_error_deg=float(mean_deg) if mean_deg else None,
        max_error_deg=float(max_deg) if max_deg else None,
        message=" ".join(text.split()),
    )

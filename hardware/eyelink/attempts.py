"""Collect every calibration and validation that the operator makes in one set-up.

pylink keeps only the last result, in a text whose numbers are not documented. The host also writes
a `!CAL` message for each attempt and eye, as every EDF shows, and these are read from the link.
"""

import re
from typing import Literal, cast

from gazebias.hardware.eyelink.link import Link
from gazebias.hardware.recordings.messages import CALIBRATION
from gazebias.sessions.settings.rig import Eye
from gazebias.sessions.storage.records import Calibration

Kind = Literal["calibration", "validation"]
# A poor result is still a result: the task's own limits judge its errors.
COMPLETED = ("GOOD", "FAIR", "POOR")
# pylink's own text for the last result. The code is 0 if good, 1 if poor, and otherwise -1 or 27.
RESULT = re.compile(r"(calibration|validation)_result:\s*(-?\d+)(?!\S)")
COMPLETED_CODES = (0, 1)


class Attempts:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._reported: list[Calibration] = []
        self._signalled: list[Calibration] = []
        self._has_shown_target = False
        self.poll()
        self._reported.clear()

    def poll(self) -> None:
        for _, message in self._link.items(self._link.pylink.MESSAGEEVENT):
            if message and (attempt := parse_attempt(str(message.getText()))):
                self._reported.append(attempt)

    def note_target(self) -> None:
        self._has_shown_target = True

    def note_end(self) -> None:
        """pylink asks for two beeps after each attempt, and for the good one after a failure."""
        # Not getCalibrationResult(): the set-up's own loop is waiting for that reply.
        text = str(self._link.call("getCalibrationMessage") or "").strip()
        is_new = self._has_shown_target or [text] != [each.message for each in self._signalled[-1:]]
        if is_new and (result := RESULT.search(text)):
            kind, succeeded = cast(Kind, result[1]), int(result[2]) in COMPLETED_CODES
            self._signalled.append(Calibration(kind=kind, succeeded=succeeded, message=text))
            self._has_shown_target = False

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

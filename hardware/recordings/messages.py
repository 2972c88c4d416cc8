"""Make tables of a recording's messages, and of the calibration results among them.

The tracker writes each result as a message, such as these:

    !CAL VALIDATION HV9 L LEFT GOOD ERROR 0.27 avg. 0.83 max OFFSET 0.11 deg. 3.7,2.4 pix.
    VALIDATE L POINT 0 LEFT at 640,512 OFFSET 0.19 deg. 7.2,1.0 pix.

The named groups of the patterns below become the columns of the tables.
"""

import re

import pandas as pd

UNDECODED = "\N{REPLACEMENT CHARACTER}"
# Data Viewer subtracts a leading whole number from the message's time.
OFFSET_PREFIX = re.compile(r"([+-]?\d{1,9})\s+(?=\S)")

NUMBER = r"[+-]?\d+(?:\.\d+)?"
EYE = r"(?P<eye>LEFT|RIGHT)"
TARGET = rf"at\s+(?P<target_x_px>{NUMBER}),\s*(?P<target_y_px>{NUMBER})"
OFFSET = (
    rf"OFFSET\s+(?P<offset_deg>{NUMBER})\s+deg\."
    rf"\s+(?P<offset_x_px>{NUMBER}),\s*(?P<offset_y_px>{NUMBER})"
)
CALIBRATION = re.compile(
    r"(?:!CAL\s+)?(?P<kind>(?<=\s)CALIBRATION|(?<=\s)VALIDATION|DRIFTCORRECT)\s+"
    rf"(?:(?P<pattern>[A-Z]+\d+)\s+)?(?P<tracked>LR|L|R)\b\s*{EYE}?\s*"
    r"(?P<result>(?!OFFSET|ERROR)[A-Z_]+)?\s*"
    rf"(?:ERROR\s+(?P<mean_error_deg>{NUMBER})\s+avg\.\s+(?P<max_error_deg>{NUMBER})\s+max)?"
    rf"\s*(?:{TARGET})?\s*(?:{OFFSET})?"
)
# The tracker writes "4POINT" for the right eye.
VALIDATION_POINT = re.compile(
    rf"VALIDATE\s+[LR]+\s+\d*POINT\s+(?P<point>\d+)\s+{EYE}\s+{TARGET}\s+{OFFSET}"
)
# These groups hold words. All others hold numbers.
WORD_GROUPS = ("kind", "pattern", "tracked", "eye", "result")


def text_of(raw: bytes, encoding: str = "utf-8") -> str:
    """Decode text. A wrong byte becomes UNDECODED, so that it cannot cost the whole file."""
    return raw.decode(encoding, "replace")


def message_table(messages: list[tuple[float, str]]) -> pd.DataFrame:
    """Return a row for each message, from its time and its text.

    `time_ms` and `text` are as the file has them. A task can date a message back by starting it
    with a number of ms, and `event_ms` and `event_text` are the message with that applied.
    """
    rows = []
    for time_ms, raw_text in messages:
        text = "\n".join(line.rstrip() for line in raw_text.strip().split("\n") if line.strip())
        event_ms, event_text = time_ms, text
        if prefix := OFFSET_PREFIX.match(text):
            event_ms, event_text = time_ms - int(prefix[1]), text[prefix.end() :]
        rows.append((time_ms, text, event_ms, event_text))
    types = {"time_ms": float, "text": str, "event_ms": float, "event_text": str}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def calibration_table(messages: pd.DataFrame) -> pd.DataFrame:
    """Return every calibration, validation and drift check, with the tracker's own errors."""
    table = _matches(messages, CALIBRATION)
    table["kind"] = table["kind"].replace("driftcorrect", "drift check")
    table["pattern"] = table["pattern"].str.upper()
    tracked = table.pop("tracked").replace({"l": "left", "r": "right", "lr": "both"})
    return table.assign(eye=table["eye"].fillna(tracked))


def validation_point_table(messages: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each target of each validation, with how far gaze fell from it."""
    return _matches(messages, VALIDATION_POINT).astype({"point": int})


def _matches(messages: pd.DataFrame, pattern: re.Pattern[str]) -> pd.DataFrame:
    """Return a row for each message that matches, with the pattern's groups in lower case."""
    rows = [
        (time_ms, *(group and group.lower() for group in match.groups()))
        for time_ms, text in zip(messages["time_ms"], messages["text"].tolist(), strict=True)
        if (match := pattern.match(text))
    ]
    names = ["time_ms", *pattern.groupindex]
    types = {name: "str" if name in WORD_GROUPS else float for name in names}
    return pd.DataFrame(rows, columns=names).astype(types)

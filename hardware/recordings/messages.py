"""Messages, and the calibration results that the tracker writes as messages."""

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
WORD_GROUPS = ("kind", "pattern", "tracked", "eye", "result")


def text_of(raw: bytes, encoding: str = "utf-8") -> str:
    """A message is whatever bytes the task sent, so a wrong one must not cost the whole file."""
    return raw.decode(encoding, "replace")


def message_table(messages: list[tuple[float, str]]) -> pd.DataFrame:
    """Each message as stamped, and as meant once its time offset is applied."""
    rows = []
    for time_ms, raw_text in messages:
        text = "\n".join(line.rstrip() for line in raw_text.strip().split("\n") if line.strip())
        prefix = OFFSET_PREFIX.match(text)
        meant = (time_ms - int(prefix[1]), text[prefix.end() :]) if prefix else (time_ms, text)
        rows.append((time_ms, text, *meant))
    types = {"time_ms": float, "text": str, "event_ms": float, "event_text": str}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def calibration_table(messages: pd.DataFrame) -> pd.DataFrame:
    """Every calibration, validation and drift check, with the errors as the tracker gave them."""
    table = _matches(messages, CALIBRATION)
    table["kind"] = table["kind"].replace("driftcorrect", "drift check")
    table["pattern"] = table["pattern"].str.upper()
    tracked = table.pop("tracked").replace({"l": "left", "r": "right", "lr": "both"})
    return table.assign(eye=table["eye"].fillna(tracked))


def validation_point_table(messages: pd.DataFrame) -> pd.DataFrame:
    return _matches(messages, VALIDATION_POINT).astype({"point": int})


def _matches(messages: pd.DataFrame, pattern: re.Pattern[str]) -> pd.DataFrame:
    rows = [
        (time_ms, *(group and group.lower() for group in match.groups()))
        for time_ms, text in zip(messages["time_ms"], messages["text"].tolist(), strict=True)
        if (match := pattern.match(text))
    ]
    names = ["time_ms", *pattern.groupindex]
    types = {name: "str" if name in WORD_GROUPS else float for name in names}
    return pd.DataFrame(rows, columns=names).astype(types)

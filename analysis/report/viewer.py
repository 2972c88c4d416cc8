"""The trial viewer's data, compressed so that a page can hold every trial of a study."""

import base64
import gzip
import json
from typing import Any, NamedTuple


class PackedSession(NamedTuple):
    label: str
    trials: int
    data: str


def pack_session(session: dict[str, Any]) -> PackedSession:
    """The top of viewer.js says what a session holds."""
    text = json.dumps(session, separators=(",", ":"), allow_nan=False)
    data = base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
    return PackedSession(session["label"], len(session["trials"]), data)

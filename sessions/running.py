"""Whether a process holds a session, found out without writing to its folder."""

import sys
from pathlib import Path

from gazebias.sessions.layout import LOCK_FILE


def is_running(folder: Path) -> bool:
    try:
        file = (folder / LOCK_FILE).open("rb", buffering=0)
    except OSError:
        return False
    with file:
        try:
            if sys.platform == "win32":
                # Windows refuses to read the byte that the holder has locked.
                file.read(1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError | PermissionError)
    return False

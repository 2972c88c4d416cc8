"""Find out whether another process is running a session, without writing to its folder.

The process that writes a session holds a lock on a file in it (`locked` in writer.py). Taking that
lock through its library would create the file, and `status` must write nothing, so it is probed.
"""

import sys
from pathlib import Path

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.layout import LOCK_FILE, session_folders, source_folder


def in_use(folder: Path) -> GazebiasError:
    return GazebiasError(
        f"Another gazebias process is using {folder}. Let it finish or close it, then try again."
    )


def require_idle(folder: Path) -> None:
    if is_running(folder):
        raise in_use(folder)


def require_idle_eyelink(study_folder: Path) -> None:
    """Refuse while any session of the study is using the real tracker."""
    for source in ("real", "pilot"):
        for folder in session_folders(source_folder(study_folder, source)):
            if is_running(folder):
                raise GazebiasError(
                    f"{folder} is in use, and connecting to the tracker would end its recording. "
                    "Let that session finish, then try again."
                )


def is_running(folder: Path) -> bool:
    try:
        file = (folder / LOCK_FILE).open("rb", buffering=0)
    except OSError:
        return False
    with file:
        try:
            if sys.platform == "win32":
                import msvcrt

                # Closing the file would unlock it too, but perhaps not at once.
                for action in (msvcrt.LK_NBLCK, msvcrt.LK_UNLCK):
                    msvcrt.locking(file.fileno(), action, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError | PermissionError)
    return False

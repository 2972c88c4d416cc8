"""Move and delete the folders of sessions and participants, in ways that Windows allows too."""

import contextlib
import os
import stat
import sys
from pathlib import Path

from gazebias.sessions.storage.files import replace
from gazebias.sessions.storage.layout import INFO_FILE, id_in_name


def move_folder(folder: Path, target: Path) -> None:
    """Move a folder in one step, never over another, and remove its parent if that is left empty.

    No file in it may be open, not even its lock.
    """
    if target.exists() and not target.samefile(folder):
        # This fails unless the target is empty.
        target.rmdir()
    target.parent.mkdir(parents=True, exist_ok=True)
    replace(folder, target)
    with contextlib.suppress(OSError):
        folder.parent.rmdir()


def remove_folder(folder: Path) -> None:
    """Delete a folder, including read-only files, and what it stands for if it is a link.

    Links within it are removed but not followed. session.json goes last, so that what an
    interruption leaves can still be recognised.
    """
    real = folder.resolve()
    _remove(real)
    if os.path.lexists(folder):
        folder.unlink()
    if id_in_name(folder.parent):
        # A participant's folder goes with their last session.
        with contextlib.suppress(OSError):
            folder.parent.rmdir()


def long_path(path: Path) -> Path:
    """Name the same place so that Windows does not limit the paths in it to 260 characters."""
    text = str(path.resolve())
    if sys.platform != "win32" or text.startswith("\\\\?\\"):
        return path
    is_network_path = text.startswith("\\\\")
    return Path("\\\\?\\UNC" + text[1:] if is_network_path else "\\\\?\\" + text)


def _remove(path: Path) -> None:
    # Unlike is_symlink, this also knows Windows' junctions.
    if path.is_symlink() or path.resolve() != path:
        path.unlink()
    elif path.is_dir():
        if not os.access(path, os.W_OK) or sys.platform == "win32":
            path.chmod(stat.S_IRWXU)
        for child in sorted(path.iterdir(), key=lambda child: child.name == INFO_FILE):
            _remove(child)
        path.rmdir()
    else:
        if sys.platform == "win32":
            path.chmod(stat.S_IWRITE)
        path.unlink()

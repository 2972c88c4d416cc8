"""The folder in which a console, its jobs and a running session find each other.

It holds secrets, so it lies among the user's own files and not in the study, which may be on a
shared drive. Only that user can open it: by its mode, or on Windows as part of their profile.
"""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path


def private_folder(study_folder: Path, purpose: str) -> Path:
    """Return the user's folder for one study and one purpose, which is made if need be."""
    study_key = hashlib.sha256(os.fsencode(os.path.normcase(study_folder.resolve()))).hexdigest()
    root = user_cache_path("gazebias", appauthor=False) / "console"
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    root.chmod(0o700)
    folder = root / study_key[:16] / purpose
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_private(path: Path, text: str) -> None:
    """Replace a file, in one step, with one that only this user can read."""
    draft = path.with_name(f"{path.name}.new")
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)

"""Copy a file from the host, and keep it only if it is whole and is this session's."""

import contextlib
from pathlib import Path
from tempfile import TemporaryDirectory

from gazebias.hardware.eyelink.link import CHECK_CABLE, Link
from gazebias.hardware.eyelink.messages import IDENTITY, identity
from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.storage.files import write_bytes

# The destination names the file itself. pylink's documentation disagrees on the default.
TO_NAMED_FILE = 6
LOCAL_NAME = "copy.edf"
BY_HAND = "The host's File Manager shows what it holds."


def fetch_file(link: Link, host_name: str, session_id: str, destination: Path) -> None:
    try:
        if destination.exists():
            raise TrackerError(f"{destination} exists already, and is never overwritten.")
        content = _receive(link, f"{host_name}.EDF")
        _check_owner(content, host_name, session_id)
        write_bytes(destination, content)
    except OSError as error:
        raise TrackerError(
            f"{host_name}.EDF could not be saved ({error}). Free some space or reconnect the disk."
        ) from None


def _receive(link: Link, name: str) -> bytes:
    # pylink takes a path as bytes, which on Windows cannot spell every folder.
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            size = link.call("receiveDataFile", name, LOCAL_NAME, TO_NAMED_FILE)
        except TrackerError as fault:
            raise TrackerError(f"{name} was not transferred. {fault} {BY_HAND}") from None
        content = Path(LOCAL_NAME).read_bytes() if Path(LOCAL_NAME).exists() else b""
    if size <= 0:
        raise TrackerError(f"The transfer of {name} was cancelled or found nothing. {BY_HAND}")
    if len(content) != size:
        raise TrackerError(
            f"Only {len(content):,} of the {size:,} bytes of {name} arrived. {CHECK_CABLE}"
        )
    return content


def _check_owner(content: bytes, host_name: str, session_id: str) -> None:
    owners, ours = set(IDENTITY.findall(content)), identity(session_id, host_name).encode()
    if owners != {ours}:
        fault = "holds parts of another recording" if ours in owners else "is not this session's"
        raise TrackerError(
            f"The host's {host_name}.EDF {fault}, so the copy was not kept. Check that this is the "
            f"tracker that recorded it. {BY_HAND}"
        )

"""Copy an EDF file from the EyeLink's own computer, the *host*, and check the copy.

A copy is kept only if it has the size that the host reported and names this session. It is also
searched for each trial. Both checks look for our own messages (messages.py) in the file's bytes, so
they need no reader for the vendor's format.
"""

import contextlib
import re
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from gazebias.hardware.eyelink.link import CHECK_CABLE, HostLink
from gazebias.hardware.eyelink.messages import IDENTITY, identity
from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.storage.files import write_bytes

# The destination names the file itself. pylink's documentation disagrees on the default.
TO_NAMED_FILE = 6
LOCAL_NAME = "copy.edf"
BY_HAND = "The host's File Manager shows what it holds."
# An EDF holds a message as it was sent, ended by a zero byte.
TRIAL_ID = re.compile(rb"TRIALID (\d+)\D")
MAX_NAMED_TRIALS = 10


def fetch_file(
    link: HostLink,
    host_name: str,
    session_id: str,
    destination: Path,
    trial_ids: Collection[int] = (),
) -> None:
    """Store the host's file, which should hold a TRIALID message for each of `trial_ids`.

    If the host's own file lacks some, the copy is all there is: it is kept, and then reported.
    """
    name = f"{host_name}.EDF"
    try:
        if destination.exists():
            raise TrackerError(f"{destination} exists already, and is never overwritten.")
        content = _receive(link, name)
        _check_owner(content, host_name, session_id)
        if _missing_trials(content, trial_ids):
            # A second copy tells a fault of the transfer from one of the host's file.
            first_copy = content
            content = _receive(link, name)
            _check_owner(content, host_name, session_id)
            if content != first_copy and _missing_trials(content, trial_ids):
                raise TrackerError(
                    f"Two copies of {name} differ and lack trials, so neither was kept. "
                    f"{CHECK_CABLE}"
                )
        write_bytes(destination, content)
    except OSError as error:
        raise TrackerError(
            f"{name} could not be saved ({error}). Free some space or reconnect the disk."
        ) from None
    if missing := _missing_trials(content, trial_ids):
        named = ", ".join(map(str, missing[:MAX_NAMED_TRIALS]))
        if len(missing) > MAX_NAMED_TRIALS:
            named += ", ..."
        raise TrackerError(
            f"The host's {name} lacks {len(missing)} of its {len(trial_ids)} trials (TRIALID "
            f"{named}). The copy was kept, and so are "
            "the samples that came over the link. Before anyone else records, check the host's "
            f"free space and look there for the rest. {BY_HAND}"
        )


def _missing_trials(content: bytes, trial_ids: Collection[int]) -> list[int]:
    """List the trials for which the file has no TRIALID message."""
    held = set(TRIAL_ID.findall(content))
    return sorted(number for number in trial_ids if str(number).encode() not in held)


def _receive(link: HostLink, name: str) -> bytes:
    """Transfer the named file, and return its bytes if all of them arrived."""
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
    """Raise TrackerError unless the file names this session and no other."""
    owners = set(IDENTITY.findall(content))
    ours = identity(session_id, host_name).encode()
    if owners != {ours}:
        fault = "holds parts of another recording" if ours in owners else "is not this session's"
        raise TrackerError(
            f"The host's {host_name}.EDF {fault}, so the copy was not kept. Check that this is the "
            f"tracker that recorded it. {BY_HAND}"
        )

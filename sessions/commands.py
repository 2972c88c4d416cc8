"""The `gazebias` commands that messages suggest, written so that they work when pasted.

Every message that shows a command builds it here. The command then names its study, and a path or
a note with spaces in it reaches the program as one argument.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gazebias.sessions.storage.records import SessionInfo, Source

# Neither cmd nor PowerShell gives any of these characters a meaning.
PLAIN_ON_WINDOWS = re.compile(r"[\w.:=/\\-]+")
# What `run` needs to be told for a session to be stored under each source of data.
SOURCE_OPTIONS = {
    "real": [],
    "pilot": ["--pilot"],
    "mouse": ["--tracker", "mouse"],
    "synthetic": ["--headless"],
}


def command_line(*words: str | int | Path, study: Path | None = None) -> str:
    """Return the line to type for a command, such as `gazebias status --study '/lab/my study'`.

    Give each argument as a word of its own, and `study` for any command that acts on a study.
    `--study` is left out only if that is the current folder. A value that the user must supply is
    a word in capitals, such as NEW_ID.

    The line may hold a local path, so it does not belong in a report or an export. Give those no
    `study`, and say that the command is to be run in the study's folder.
    """
    if study is not None and study.resolve() != Path.cwd().resolve():
        words = (*words, "--study", study.resolve())
    return " ".join(["gazebias", *(_quoted(str(word)) for word in words)])


def suggest(*words: str | int | Path, study: Path | None = None) -> str:
    """Return `command_line` between backticks, which set it off from the sentence around it."""
    return f"`{command_line(*words, study=study)}`"


def run_command(
    participant: str, source: "Source", task: str, visit: int, study: Path | None, *options: str
) -> str:
    """Return the line that runs one session. Without its source, a pilot's would count as real."""
    session = [task, "--participant", participant, "--visit", str(visit), *SOURCE_OPTIONS[source]]
    return command_line("run", *session, *options, study=study)


def resume_command(info: "SessionInfo", study: Path | None, *options: str) -> str:
    """Return the line that continues a stored session, or completes its files and its backup."""
    session = info.participant, info.source, info.task, info.visit
    return run_command(*session, study, "--resume", *options)


def _quoted(word: str) -> str:
    """Quote one argument for this system's usual shell."""
    if sys.platform != "win32":
        return shlex.quote(word)
    if PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # The library adds quotes only for white space, but "R&D" needs them too.
    quoted = subprocess.list2cmdline([word])
    return quoted if quoted.startswith('"') else f'"{quoted}"'

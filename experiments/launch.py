"""Start a task from any Python, PsychoPy's own included, in the environment that has gazebias.

It is loaded by its path and imports only the standard library, because the Python that runs it
may know nothing of gazebias.
"""

import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]


def launch(task: str) -> int:
    """Ask for what the command line left out, and pass the rest on to `gazebias run`."""
    options = sys.argv[1:]
    given = {option.partition("=")[0] for option in options}
    try:
        if "--participant" not in given:
            options += ["--participant", input("Participant ID: ").strip()]
        if "--study" not in given and not Path("study.yaml").exists():
            options += ["--study", input("Study folder (made by gazebias init): ").strip(" \"'")]
    except (EOFError, KeyboardInterrupt):
        sys.exit("\nNo answer was given. Pass --participant ID and --study DIR to this script.")
    # Ctrl-C reaches the task too, and it must be left the time to save.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([*_gazebias(), "run", task, *options])


def _gazebias() -> list[str]:
    if find_spec("gazebias"):
        return [sys.executable, "-m", "gazebias.cli"]
    for folder in ("Scripts", "bin"):
        if command := shutil.which("gazebias", path=PROJECT / ".venv" / folder):
            return [command]
    if uv := shutil.which("uv"):
        return [uv, "run", "--project", str(PROJECT), "gazebias"]
    sys.exit(f"gazebias is not installed. Install uv, then run `uv sync` in {PROJECT}.")

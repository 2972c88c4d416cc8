"""Start a task from any Python, PsychoPy's own included, in the environment that has gazebias.

run_bandit.py and run_saccade.py call this, for labs that start experiments from a script file.
They load it by its path, and it imports only the standard library, because the Python that runs it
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
    """Ask for what the command line left out, run `gazebias run`, and return its exit code."""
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
    """Find the command that starts gazebias: in this Python, the project's own, or through uv."""
    if find_spec("gazebias"):
        return [sys.executable, "-m", "gazebias.cli"]
    for folder in ("Scripts", "bin"):
        if command := shutil.which("gazebias", path=PROJECT / ".venv" / folder):
            return [command]
    if uv := shutil.which("uv"):
        return [uv, "run", "--project", str(PROJECT), "gazebias"]
    sys.exit(f"gazebias is not installed. Install uv, then run `uv sync` in {PROJECT}.")

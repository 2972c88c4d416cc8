"""Run a gazebias command for the console, as a *job*: a process that outlives the server.

A study has one job at a time, so nothing competes with a session. The job's words, its output and
its exit code are files in a private folder (private.py), where a new server finds them. The words
are not on the process's command line, which other users can read, as they may hold a person's age.
"""

import _thread
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock

from gazebias.experiments.console.actions import Form
from gazebias.experiments.console.private import private_folder, write_private
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.layout import LOCK_FILE
from gazebias.sessions.storage.running import is_running

# The words are deleted once the job has read them. The form stays, without the study's own fields.
WORDS_FILE, FORM_FILE, TYPED_FILE = "words.json", "form.json", "typed.txt"
OUTPUT_FILE, EXIT_FILE, CANCEL_FILE = "output.txt", "exit.txt", "cancel"
OUTPUT_CHARACTERS = 8000
CANCEL_POLL_S = 0.2
# `run` ends with the first when the operator stops it, and any command with the second at Ctrl-C.
STOPPED_EXIT_CODES = (3, 130)
# How a command asks for confirmation (cli/changing.py), and reports progress (cli/console.py).
QUESTION = re.compile(r"To go on, type (\S+): ")
PROGRESS = re.compile(r"^(?:Starting|(?P<step>.*: (?P<done>\d+) of (?P<total>\d+)))\n", re.M)

State = Literal["running", "asking", "done", "stopped", "failed", "killed"]
STATE_OF_EXIT_CODE: dict[int | None, State] = {
    0: "done",
    None: "killed",
    **dict.fromkeys(STOPPED_EXIT_CODES, "stopped"),
}


class JobState(NamedTuple):
    """What the page is told of the latest job."""

    form: dict[str, object]
    state: State
    output: str  # without the lines of progress
    step: str  # the last of those lines
    share_done: float | None  # of that step
    # The word that the command wants typed. It has then changed nothing, and `output` is its plan.
    asks_for: str | None
    can_cancel: bool


class Jobs:
    """Starts a study's jobs, and reads the state of the latest."""

    def __init__(self, study_folder: Path) -> None:
        self._study_folder = study_folder
        self._folder = private_folder(study_folder, "job")
        self._process: subprocess.Popen[bytes] | None = None
        self._changing = threading.RLock()

    @property
    def is_busy(self) -> bool:
        # A process that has only just started does not hold the lock yet.
        is_ours_alive = self._process is not None and self._process.poll() is None
        return is_ours_alive or is_running(self._folder)

    def start(self, form: Form) -> None:
        """Start a form's command. It reads the form's `typed` as if from the keyboard."""
        with self._changing:
            self.forget()
            folder = self._folder
            write_private(folder / TYPED_FILE, form.typed)
            write_private(folder / OUTPUT_FILE, "")
            write_private(folder / WORDS_FILE, json.dumps(form.words()))
            write_private(folder / FORM_FILE, form.model_dump_json(exclude={"fields"}))
            # Neither Ctrl-C nor closing the server's terminal may reach the job.
            flags = 0
            if sys.platform == "win32":
                flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
            with (folder / TYPED_FILE).open("rb") as keys, (folder / OUTPUT_FILE).open("ab") as log:
                self._process = subprocess.Popen(
                    # -P keeps Python from importing files that lie in the study's folder.
                    [sys.executable, "-P", "-u", "-m", "gazebias.cli.job", str(folder)],
                    cwd=self._study_folder,
                    env=os.environ | {"PYTHONIOENCODING": "utf-8"},
                    stdin=keys,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    creationflags=flags,
                )

    def cancel(self) -> None:
        """Ask the job to end as at Ctrl-C. Only one whose form `can_be_cancelled` listens."""
        (self._folder / CANCEL_FILE).touch()

    def forget(self) -> None:
        """Delete what is left of the latest job, or refuse if it is still running."""
        with self._changing:
            if self.is_busy:
                raise GazebiasError("Something else is still running. Wait for it to end.")
            for name in (FORM_FILE, WORDS_FILE, TYPED_FILE, OUTPUT_FILE, EXIT_FILE, CANCEL_FILE):
                (self._folder / name).unlink(missing_ok=True)

    def latest(self) -> JobState | None:
        with self._changing:
            if not (self._folder / FORM_FILE).exists():
                return None
            # This comes first, so that a job that counts as ended has its whole output.
            state = "running" if self.is_busy else self._ending()
            form = _read_form(self._folder)
            output = (self._folder / OUTPUT_FILE).read_text(encoding="utf-8", errors="replace")
        asks_for = None
        if not form.typed and (question := QUESTION.search(output)):
            # What follows is only the command's refusal to go on without an answer.
            output = output[: question.start()]
            if state != "running":
                state, asks_for = "asking", question[1]
        step, share_done = "", None
        for line in PROGRESS.finditer(output):
            if line["step"]:
                step, share_done = line["step"], int(line["done"]) / max(int(line["total"]), 1)
        output = PROGRESS.sub("", QUESTION.sub("", output))[-OUTPUT_CHARACTERS:]
        can_cancel = state == "running" and form.can_be_cancelled
        return JobState(form.model_dump(), state, output, step, share_done, asks_for, can_cancel)

    def _ending(self) -> State:
        exit_file = self._folder / EXIT_FILE
        exit_code = int(exit_file.read_text(encoding="utf-8")) if exit_file.exists() else None
        return STATE_OF_EXIT_CODE.get(exit_code, "failed")


def carry_out(folder: Path, run_command: Callable[[list[str]], int]) -> None:
    """Be the job: hold its lock, run its command, and leave the exit code."""
    with FileLock(folder / LOCK_FILE):
        words = json.loads((folder / WORDS_FILE).read_bytes())
        (folder / WORDS_FILE).unlink()
        if _read_form(folder).can_be_cancelled:
            # A process that was started in the background may have been told to ignore Ctrl-C.
            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Thread(target=_await_cancelling, args=(folder,), daemon=True).start()
        write_private(folder / EXIT_FILE, str(run_command(words)))


def _read_form(folder: Path) -> Form:
    return Form.model_validate_json((folder / FORM_FILE).read_bytes())


def _await_cancelling(folder: Path) -> None:
    while not (folder / CANCEL_FILE).exists():
        time.sleep(CANCEL_POLL_S)
    _thread.interrupt_main()

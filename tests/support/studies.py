"""A small study to look after: played once, then copied for each test."""

import json
import shutil
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gazebias.cli.main import app
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.visit import housekeeping
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.template import to_yaml
from gazebias.sessions.storage.writer import locked
from support.visits import visit

NOTE = "Marjorie brought her dog"
ADDRESS = "127.0.0.1"


def stopped_visit(folder, task, participant, after_phase, *overrides):
    """The operator leaves a note, and quits once a phase has shown four times."""
    console, seen = OperatorConsole(), []
    console.notes.append(NOTE)

    def watch(scene, person, at_ms):
        seen.append(scene.phase)
        if scene.phase == after_phase and seen.count(after_phase) == 4:
            console.request = Request.QUIT

    return visit(folder, task, *overrides, participant=participant, console=console, on_scene=watch)


@cache
def _played(base):
    folder = base / "played"
    stopped_visit(folder, "bandit", "007", "outcomes", f"tracker.address={ADDRESS}")
    visit(folder, "bandit", resume=True)
    visit(folder, "saccade")
    stopped_visit(folder, "bandit", "0_07", "outcomes")
    return folder


def small_study(tmp_path_factory):
    """007 finished both tasks, the bandit in two segments. 0_07 stopped after 2 main trials."""
    study = tmp_path_factory.mktemp("lab") / "study"
    return shutil.copytree(_played(tmp_path_factory.getbasetemp()), study)


def folder_of(study, participant="007", session="bandit-1", source="synthetic"):
    return study / "data" / source / f"sub-{participant}" / session


def set_backup_folder(study, backup_folder):
    rig_text = to_yaml(Rig(backup_folder=str(backup_folder)))
    (study / "rig.yaml").write_text(rig_text, encoding="utf-8")


def skip_derived_files(patch):
    """A session's tables and quality page are slow to make, and most tests do not read them."""
    patch.setattr(housekeeping, "write_derived_files", lambda _: [])


def tidy(study, participant="007", session="bandit-1", *, tables=False):
    """Housekeeping for one session. Its tables and quality page are slow, and there already."""
    with pytest.MonkeyPatch.context() as patch:
        if not tables:
            skip_derived_files(patch)
        with locked(folder := folder_of(study, participant, session)):
            housekeeping.tidy_up(read_session(folder), study, load_settings(study)[1])


def back_up(study, participant="007"):
    """Give the study a backup on a drive beside it, and return that backup."""
    drive = study.parent / "drive"
    drive.mkdir(exist_ok=True)
    set_backup_folder(study, "../drive")
    tidy(study, participant)
    return drive / json.loads((study / "data/backup.json").read_bytes())["name"]


def copy_as_source(study, source):
    """The same sessions again, as if they had been recorded from another source."""
    home = shutil.copytree(study / "data/synthetic", study / "data" / source)
    for path in home.glob("*/*/session.json"):
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"source": source}), "utf-8")
        (path.parent / "checksums.json").unlink()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def damage(path):
    """Change one digit, so that a JSON file can still be read."""
    content = path.read_bytes()
    path.write_bytes(content.replace(b"1.5", b"1.6", 1) if path.suffix[:5] == ".json" else b"junk")
    assert path.read_bytes() != content


def cut_journal(folder, share=0.5):
    """As a sync tool leaves a file that it has half fetched."""
    content = (folder / "journal.jsonl").read_bytes()
    (folder / "journal.jsonl").write_bytes(content[: int(share * len(content))])


def as_before_mirrors(study):
    """Make its register and its backup.json ones that release 0.3.1 could have written."""
    if (path := study / "data/backup.json").exists():
        record = json.loads(path.read_bytes())
        old = ("format_version", "name", "home", "folders")
        path.write_text(json.dumps({name: record[name] for name in old}), encoding="utf-8")
    for home in study.glob("data/*/participants.json"):
        (home.parent / "participants.mirror.json").unlink()
        old = ("place", "cell", "excluded", "paid")
        people = json.loads(home.read_bytes())["people"]
        people = {code: {name: p[name] for name in old} for code, p in people.items()}
        home.write_text(json.dumps({"format_version": 1, "people": people, "withdrawn": []}))


def traces(folder, code):
    """The paths and files that hold an ID."""
    named = [path for path in folder.rglob("*") if code in path.name]
    return named + [name for name, content in contents(folder).items() if code.encode() in content]


def command(study, *words, typed=None):
    """What a command printed. Its error is raised."""
    result = CliRunner().invoke(app, [*map(str, words), "--study", str(study)], input=typed)
    if result.exception:
        raise result.exception
    return result.output


class Interruption(BaseException):
    """As a kill: nothing of ours catches it."""


@contextmanager
def interrupted(at_change):
    """Stop what runs within just before it changes a file or a folder for the nth time, from 0."""
    changes = count()

    def stopping(function):
        def call(*arguments, **options):
            if arguments[0].exists() and next(changes) >= at_change:
                raise Interruption
            return function(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "unlink", "rmdir"):
            patch.setattr(Path, name, stopping(getattr(Path, name)))
        yield

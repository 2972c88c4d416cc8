"""The commands that the manual shows are run, at a small size and without hardware."""

import re
import runpy
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import gazebias as gb
from gazebias.experiments.visit import demo
from support.fake_pylink import installed
from support.fake_pylink_host import Host
from support.fake_pylink_session import play_eyelink_session
from support.manual import DOCS, ROOT, commands_of, run

pytestmark = pytest.mark.slow

PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
SIZES = ["bandit.practice_trials=0", "bandit.main_trials=24", "saccade.training_trials=0"]
SIZES += ["saccade.blocks=1", "saccade.trials_per_block=8"]
SHORT = [f"--set={size}" for size in SIZES]
NO_HARDWARE = ["--tracker", "synthetic", "--headless"]
FEW = ["--participants", "2", "--replicates", "1", "--workers", "1", "--set=bandit.main_trials=24"]
# A later option overrides an earlier one.
ADDED = {
    "run": NO_HARDWARE + SHORT,
    "demo": ["--set=tasks=[saccade]", *SHORT],
    "check": NO_HARDWARE,
    "analyze": ["--models", "m5"],
    "agents": ["--experiments", "100", "--workers", "1"],
    "observer": ["--size", "2", "--trials", "100"],
    "recover": FEW,
    "power": [*FEW, "--participants", "4", "--trials", "24"],
    "withdraw": ["--yes"],
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A study, with all the other files that the manual's examples name."""
    study = tmp_path_factory.mktemp("lab") / "study"
    first = play_eyelink_session(study, "bandit", "001", overrides=SIZES)
    for task, visit in (("bandit", 1), ("saccade", 1), ("saccade", 2)):
        play_eyelink_session(study, task, "007", overrides=SIZES, visit=visit)
    shutil.copytree(study, study / "my-study", ignore=shutil.ignore_patterns("my-study"))
    shutil.copy(next(first.folder.glob("edf/*")), study / "recording.edf")
    shutil.copy(first.folder / "trials.csv", study / "other-lab.csv")
    theirs = pd.read_csv(study / "other-lab.csv").rename(
        columns={"participant": "Subject", "trial": "TrialNo"}
    )
    theirs.to_csv(study / "theirs.csv", index=False)
    return study


@pytest.mark.parametrize("page", [*filter(commands_of, PAGES)], ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(page, lab, tmp_path, monkeypatch):
    if page.name != "README.md":
        shutil.copytree(lab, tmp_path / "here")
    (tmp_path / "here").mkdir(exist_ok=True)
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setattr(demo, "PARTICIPANTS", 1)
    commands = commands_of(page)
    if any("--fitted" in command for command in commands):
        # The lab's sessions are too short to be sure of a sound fit.
        gb.simulate("m5", participants=1, seed=1).to_csv("whole-session.csv", index=False)
        commands.insert(0, ["analyze", "whole-session.csv", "--out", "results"])
    for command in commands:
        added = [] if "--resume" in command else ADDED.get(command[0], [])
        with installed(Host()):
            run(command + added)
        if "--out" in command:
            assert Path(command[command.index("--out") + 1]).exists()


def test_the_reference_is_that_of_the_code():
    for name, text in runpy.run_path(str(DOCS / "make_reference.py"))["pages"]().items():
        kept = (DOCS / "reference" / name).read_text(encoding="utf-8")
        assert kept == text, "Run docs/make_reference.py"


@pytest.mark.parametrize("page", [*PAGES, *sorted(DOCS.glob("*/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)$", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_package_is_listed_for_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = ("analysis", "cli", "experiments", "hardware", "sessions", "stimuli")
    found = {
        file.parent.relative_to(ROOT).parts
        for name in folders
        for file in (ROOT / name).rglob("*.py")
    }
    listed = set(settings["tool"]["setuptools"]["packages"])
    assert listed == {".".join(("gazebias", *parts)) for parts in found} | {"gazebias"}

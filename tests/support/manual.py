"""The manual's pages, and the commands that they show."""

import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from gazebias.cli.main import app

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


def code_blocks(page, *languages):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)
    return [code for language, code in blocks if language in languages]


def commands_of(page):
    lines = [line for code in code_blocks(page, "", "sh") for line in code.splitlines()]
    found = (re.fullmatch(r"(?:uv run )?gazebias (.*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


def run(command):
    """What it prints."""
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == 0, (command, result.output)
    return result.output

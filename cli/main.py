"""The `gazebias` command: it lists the subcommands, and turns a user's mistake into a message.

Each subcommand is a function in another module of this folder. Its docstring is its line in --help.
"""

import io
import sys

import typer

from gazebias.cli import (
    agents,
    analyze,
    corrections,
    export,
    gaze,
    housekeeping,
    observer,
    operator_page,
    rig,
    run,
    simulations,
    study,
)
from gazebias.cli.console import say
from gazebias.sessions.errors import GazebiasError

app = typer.Typer(
    help="Run and analyse two eye-tracking studies of confirmation bias.",
    no_args_is_help=True,
    add_completion=False,
    # Rich's layout would double the time that --help takes.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    study.demo,
    study.init,
    operator_page.console,
    rig.check,
    run.run,
    study.simulate,
    analyze.analyze,
    agents.agents,
    observer.observer,
    simulations.recover,
    simulations.power,
    gaze.gaze,
    run.replay,
    rig.fetch_edf,
    housekeeping.status,
    housekeeping.pay,
    housekeeping.exclude,
    housekeeping.withdraw,
    corrections.discard,
    corrections.rename,
    corrections.merge,
    export.export,
):
    app.command()(command)


def main(words: list[str] | None = None) -> None:
    """Run the command with these words, or else with those of the command line."""
    for stream in (sys.stdout, sys.stderr):
        # A Windows log file cannot hold every letter of a path or a note.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(words, prog_name="gazebias")
    except GazebiasError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error}. Check the path, its permissions and the free space, then try again.")
        sys.exit(1)

"""The `console` command. experiments/console/ does the work, and is imported only when it runs."""

import webbrowser
from typing import Annotated

import typer

from gazebias.cli.console import say
from gazebias.cli.options import HERE, StudyFolder


def console(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="Default: any that is free.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    study: StudyFolder = HERE,
) -> None:
    """Open the operator's page, from which visits are run."""
    from gazebias.experiments.console.server import open_console
    from gazebias.sessions.settings.files import load_settings

    load_settings(study)
    with open_console(study, port) as opened:
        print(opened.address, flush=True)
        say("Keep that address to yourself. Ctrl-C closes the console; a session then runs on.")
        if not no_browser:
            webbrowser.open(opened.opening_file.as_uri())
        opened.server.run()

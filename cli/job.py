"""The process in which the operator's console runs a command (experiments/console/jobs.py)."""

import sys
import traceback
from pathlib import Path

from gazebias.cli.main import main
from gazebias.experiments.console.jobs import carry_out


def run_command(words: list[str]) -> int:
    """Run `gazebias` with these words, and return its exit code."""
    try:
        main(words)
    except SystemExit as ending:
        return int(ending.code or 0)
    # Without an exit code, the page would say of a fault of ours that the job was killed.
    except Exception:
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    carry_out(Path(sys.argv[1]), run_command)

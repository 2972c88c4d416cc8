"""Run the saccade task. Asks for the participant, and takes the options of `gazebias run`."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.exit(runpy.run_path(str(Path(__file__).with_name("launch.py")))["launch"]("saccade"))

"""Write the tables that are derived from a session's gaze, such as its fixations, for BIDS.

BIDS has no file for them among the raw data, so they form a derivative data set within the export,
in `derivatives/gazebias/`, with the same folders and names.
"""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gazebias.sessions.bids.behaviour import ADDED_TRIAL_COLUMNS
from gazebias.sessions.bids.root import BIDS_VERSION
from gazebias.sessions.bids.runs import BidsRun
from gazebias.sessions.bids.tsv import dictionary, write_tsv
from gazebias.sessions.storage.files import write_json
from gazebias.sessions.trials.kinds import Column

FOLDER = "derivatives/gazebias"


class DerivedTable(NamedTuple):
    """One session's table, with a column `trial`. Its name ends the name of its file."""

    name: str
    rows: pd.DataFrame
    columns: Mapping[str, Column]


def write_derived(stem: Path, table: DerivedTable, runs: Sequence[BidsRun]) -> None:
    """Write a table with each row's run, unless it is empty."""
    if table.rows.empty:
        return
    # A trial that was interrupted and played again is measured in the episode that completed it.
    run_by_trial = {
        episode.plan["trial"]: run.number
        for run in runs
        for episode in run.part.episodes(run.part.info.task)
        if episode.result is not None
    }
    rows = table.rows.assign(run=table.rows["trial"].map(run_by_trial))
    write_tsv(Path(f"{stem}_{table.name}.tsv"), rows)
    columns = {**table.columns, "run": ADDED_TRIAL_COLUMNS["run"]}
    write_json(Path(f"{stem}_{table.name}.json"), dictionary(columns))


def describe_derivatives(out: Path) -> None:
    """Make the folder a data set of its own, if anything was written to it."""
    if (out / FOLDER).exists():
        description = {
            "Name": "Tables derived from the gaze samples",
            "BIDSVersion": BIDS_VERSION,
            "DatasetType": "derivative",
            "GeneratedBy": [{"Name": "gazebias", "Version": version("gazebias")}],
        }
        write_json(out / FOLDER / "dataset_description.json", description)

"""What the report says of the data as a whole: whose they are, what was left out, and the files."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gazebias.analysis.report.blocks import Block, Heading, Link, Paragraph, Section
from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.study.dataset import Dataset
from gazebias.analysis.study.descriptions import dictionary_table
from gazebias.sessions.settings.study import Study

NOTES_AT_TOP = 3
MOST_NAMED_FILES = 3
# Programs often put the day of a session in its file's name, and a report holds no date.
DATE = re.compile(
    r"""
    \d{4}.?(\d\d|[a-z]{3}).?\d\d     # 2024-03-05 or 2024_Mar_05
    | \d\d?\W?[a-z]{3}\W?\d\d        # 5 Mar 24
    | \d{6}                          # 240305
    | \d([-_.]\d\d?){2}              # 5.3.24
    """,
    re.IGNORECASE | re.VERBOSE,
)


def data_in_words(data: Dataset, paths: Sequence[Path]) -> str:
    """Say in one sentence, for the top of the report, whose data these are and from where."""
    people = pd.concat(trials["participant"] for trials in data.trials.values()).nunique()
    origins = [counted(len(data.sessions), "session")] if data.sessions else []
    if names := list(dict.fromkeys(path.name for path in paths if path.is_file())):
        can_be_named = len(names) <= MOST_NAMED_FILES and not any(map(DATE.search, names))
        origins += names if can_be_named else [counted(len(names), "trial table")]
    text = f"The data of {counted(people, 'participant')}, from {listed(origins)}."
    if excluded := set().union(*data.excluded.values()):
        text += f" That is without {len(excluded)} whom the experimenter excluded."
    return text


def _size_in_words(task: str, trials: pd.DataFrame, excluded_count: int) -> str:
    """Say how many people did a task. `trials` lacks those whom the experimenter excluded."""
    read_count, rows = trials["participant"].nunique(), counted(len(trials), "row")
    text = f"The {task} task was done by {counted(read_count + excluded_count, 'participant')}"
    if not excluded_count:
        return f"{text}, whose data have {rows}."
    return f"{text}. The experimenter excluded {excluded_count}, and the other data have {rows}."


def about_section(
    data: Dataset, study: Study, unused_columns: list[str], other_sections: Sequence[Section]
) -> Section:
    """Make the report's last section, which also describes the tables of all the others."""
    sentences = [
        _size_in_words(task, trials, len(data.excluded[task]))
        for task, trials in data.trials.items()
    ]
    if not data.sessions:
        sentences.append(
            "Data quality and the trial viewer need session folders, not trial tables."
        )
    tables = [table for section in other_sections for table in section.tables]
    trial_tables = {f"{task}_trials" for task in data.trials}
    blocks: list[Block] = [
        Paragraph(" ".join(sentences)),
        *(Paragraph(note, is_caution=True) for note in data.notes),
        Heading("Files for your own analysis"),
        *(
            Link(f"tables/{table.name}.csv", table.title)
            for table in tables
            if table.name in trial_tables
        ),
        dictionary_table(tables),
        Link("results.json", "Every number of this report"),
    ]
    results = {
        "source": data.source,
        "notes": data.notes,
        "seed": study.seed,
        "unused_columns": unused_columns,
    }
    # The top of the report names all data that were left out, and has room for a few other notes.
    other_notes = [note for note in data.notes if note not in data.left_out]
    headlines = [*data.left_out, *other_notes[:NOTES_AT_TOP]]
    if further := len(other_notes[NOTES_AT_TOP:]):
        headlines.append(f"Further notes, at the end of this report: {further}.")
    return Section("The data", blocks, headlines, results)

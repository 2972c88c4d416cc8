"""What the report says of the data as a whole: whose they are, what was left out, and the files."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gazebias.analysis.report.blocks import Block, Heading, Link, Paragraph, Section
from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.study.dataset import Dataset
from gazebias.analysis.study.dictionary import dictionary_table
from gazebias.sessions.settings.study import Study

NOTES_AT_TOP = 3
MOST_NAMED_FILES = 3
# Programs often put the day of a session in its file's name, and a report holds no date.
DATE = re.compile(
    r"\d{4}.?(\d\d|[a-z]{3}).?\d\d|\d\d?\W?[a-z]{3}\W?\d\d|\d{6}|\d([-_.]\d\d?){2}", re.I
)


def data_in_words(data: Dataset, paths: Sequence[Path]) -> str:
    """One sentence for the top of the report."""
    people = pd.concat(trials["participant"] for trials in data.trials.values()).nunique()
    sources = [counted(len(data.sessions), "session")] if data.sessions else []
    if names := list(dict.fromkeys(path.name for path in paths if path.is_file())):
        can_be_named = len(names) <= MOST_NAMED_FILES and not any(map(DATE.search, names))
        sources += names if can_be_named else [counted(len(names), "trial table")]
    return f"The data of {counted(people, 'participant')}, from {listed(sources)}."


def about_section(
    data: Dataset, study: Study, unused: list[str], others: Sequence[Section]
) -> Section:
    """`others` are the other sections, whose tables it describes."""
    counts = [
        f"The {task} task has {counted(len(rows), 'row')} of "
        f"{counted(rows['participant'].nunique(), 'participant')}, before any was left out."
        for task, rows in data.trials.items()
    ]
    if not data.sessions:
        counts.append("Data quality and the trial viewer need session folders, not trial tables.")
    tables = [table for section in others for table in section.tables]
    blocks: list[Block] = [
        Paragraph(" ".join(counts)),
        *(Paragraph(note, is_caution=True) for note in data.notes),
        Heading("Files for your own analysis"),
        *(
            Link(f"tables/{table.name}.csv", table.title)
            for table in tables
            if table.name in {f"{task}_trials" for task in data.trials}
        ),
        dictionary_table(tables),
        Link("results.json", "Every number of this report"),
    ]
    results = {
        "source": data.source,
        "notes": data.notes,
        "seed": study.seed,
        "unused_columns": unused,
    }
    notes = [note for note in data.notes if note not in data.left_out]
    headlines = [*data.left_out, *notes[:NOTES_AT_TOP]]
    if more := len(notes[NOTES_AT_TOP:]):
        headlines.append(f"Further notes, at the end of this report: {more}.")
    return Section("The data", blocks, headlines, results)

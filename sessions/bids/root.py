"""Write the files at the top of a BIDS export, which describe it as a whole.

They are the README, dataset_description.json and participants.tsv. A participant has a *code* in
the study, such as 0_07, and a *label* in the export, which BIDS limits to letters and digits.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gazebias.sessions.bids.tsv import dictionary, write_tsv
from gazebias.sessions.cohort.register import Register
from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.settings.fields import Fields, label_of
from gazebias.sessions.storage.files import write_json, write_text
from gazebias.sessions.storage.records import SessionInfo, Source
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.columns import SHARED
from gazebias.sessions.trials.kinds import Column

BIDS_VERSION = "1.11.1"
# Data that are not real say so in the export's name.
MARKS: dict[Source, str] = {
    "real": "",
    "pilot": "PILOT DATA, not part of the study's sample",
    "mouse": "MOUSE DRY RUN, in which the mouse stood in for gaze",
    "synthetic": "SYNTHETIC DATA, simulated and not from people",
}
PARTICIPANT_COLUMNS = {
    "participant_id": Column("The participant's label in this data set"),
    "code": Column("Their code in the study, as in the participant column of the trial tables"),
    "source": SHARED["source"],
    "place": Column("Their place in the allocation, from 0. A replacement inherits a place"),
    "group": SHARED["group"],
    "conditions": Column("For each task with conditions, their order or the one that they had"),
    **{
        name: column
        for task in STORED_TASKS.values()
        for name, column in task.export.participant_columns.items()
    },
    "first_task": Column(f"The task that they were to do first: {' or '.join(STORED_TASKS)}"),
    "excluded": Column("1 if the lab excluded them from its analyses; otherwise 0"),
    "sessions": Column("How many sessions of theirs are here, one for each task and visit"),
    "partial_sessions": Column("How many of those were not finished"),
}
README = """\
# {name}

{contents} from a study of confirmation bias, recorded and exported with gazebias.

Participants: {people}, of whom {excluded} were excluded by the lab (see participants.tsv).
Another {withdrawn} withdrew, and their data were deleted.

Sessions, by task and protocol. Those of different protocols were run with different settings:

{protocols}
{gaps}
## Files

- `ses-N` is the Nth visit at a task. The two tasks need not have been done on one day.
- `*_beh.tsv` has a row for each trial. `gazebias analyze` reads these files as they are.
- `*_events.tsv` has each change of the display and each press of a response key.
- `*_physio.tsv.gz` has the samples that the task received, on a regular grid. Rows between
  trials, and those in which the eye was lost, are n/a. `eye1` is the eye that the task followed.
- `*_physioevents.tsv.gz` has fixations, saccades and blinks.
- `derivatives/gazebias/` has `*_fixations.tsv`: each trial's fixations by phase, with what was
  looked at. Its `time_ms` is on the clock of the run's samples.
- `code/` has each session's settings, seeds, schedule, calibrations and software versions.
  Names in braces in the instructions were filled in from the settings.

A session that was stopped and resumed has a run for each part, each with its own clock.
With an MRI scanner each scan is a run, whose onsets count from its first volume.
The JSON file beside each table describes its columns.

Dates, operators' notes, reasons for exclusion and the tracker's own files are left out.
"""


class Credits(NamedTuple):
    """What the data set is called, who made it, and on what terms it may be used."""

    title: str
    authors: Sequence[str] = ()
    licence: str | None = None


class ExportedSession(NamedTuple):
    """What these files need to know of a session that has been written."""

    info: SessionInfo
    is_finished: bool


def labels_for(codes: Iterable[str]) -> dict[str, str]:
    """Give each code a label, so that no two are alike even where case is ignored.

    Codes that are valid labels have the first pick. A label that is taken gets x2, x3 and so on.
    """
    labels: dict[str, str] = {}
    taken: set[str] = set()
    for code in sorted(dict.fromkeys(codes), key=lambda code: not code.isalnum()):
        bare = re.sub(r"[^A-Za-z0-9]", "", code)
        candidates = (bare if number == 1 else f"{bare}x{number}" for number in count(1))
        labels[code] = next(label for label in candidates if label.lower() not in taken)
        taken.add(labels[code].lower())
    return labels


def write_root(
    out: Path,
    sessions: Sequence[ExportedSession],
    register: Register,
    labels: Mapping[str, str],
    credits: Credits,
    shared_fields: Fields,
    gaps: Sequence[str],
) -> None:
    """Write the files, after the sessions. `gaps` are sentences on what the export lacks.

    dataset_description.json comes last, so that an export that was cut short is not valid.
    """
    mark = MARKS[sessions[0].info.source]
    name = f"{credits.title} ({mark})" if mark else credits.title
    codes = sorted({session.info.participant for session in sessions}, key=labels.__getitem__)
    people = pd.DataFrame(
        [_participant_row(code, labels[code], sessions, register) for code in codes], dtype=object
    )
    columns = dict(PARTICIPANT_COLUMNS)
    for field_name, field in shared_fields.items():
        people[field_name] = [
            register.people[code].fields.get(field_name) or None for code in codes
        ]
        columns[field_name] = Column(f"{label_of(field_name, field)}: {field.allowed_in_words()}")
    write_tsv(out / "participants.tsv", people[list(columns)])
    write_json(out / "participants.json", dictionary(columns))
    protocols = Counter(
        f"{session.info.task}, {protocol_hash(session.info)}" for session in sessions
    )
    has_gaze = any(session.info.has_gaze for session in sessions)
    readme = README.format(
        name=name,
        contents="Gaze and choices" if has_gaze else "Choices",
        people=len(people),
        excluded=people["excluded"].sum(),
        gaps="".join(f"\n{gap}\n" for gap in [*gaps, *_untracked_note(sessions)]),
        withdrawn=len(register.withdrawn),
        protocols="\n".join(f"- {key}: {number}" for key, number in sorted(protocols.items())),
    )
    write_text(out / "README", readme)
    description: dict[str, object] = {
        "Name": name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "Keywords": ["confirmation bias", "eye tracking"] if has_gaze else ["confirmation bias"],
        "GeneratedBy": [{"Name": "gazebias", "Version": version("gazebias")}],
        "SourceDatasets": [],
    }
    if credits.authors:
        description["Authors"] = credits.authors
    if credits.licence:
        description["License"] = credits.licence
    write_json(out / "dataset_description.json", description)


def _untracked_note(sessions: Sequence[ExportedSession]) -> list[str]:
    """Return a line for the README if any session had no tracker."""
    count = sum(not session.info.has_gaze for session in sessions)
    if not count:
        return []
    return [f"Sessions without an eye tracker: {count}. They have no physio files; gaze is n/a."]


def _participant_row(
    code: str, label: str, sessions: Sequence[ExportedSession], register: Register
) -> dict[str, object]:
    theirs = [session for session in sessions if session.info.participant == code]
    person = register.people[code]
    row: dict[str, object] = {
        "participant_id": f"sub-{label}",
        "code": code,
        "source": theirs[0].info.source,
        "place": person.place,
        **{name: value or None for name, value in person.conditions.items()},
        "excluded": int(person.excluded is not None),
        "sessions": len(theirs),
        "partial_sessions": sum(not session.is_finished for session in theirs),
    }
    for session in theirs:
        row |= STORED_TASKS[session.info.task].export.participant_cells(session.info)
    return row

"""Write the tables that a session's folder holds for convenience.

They are trials.csv, flips.csv (each change of the display) and gaze_events.csv, and those of
sessions/physiology.py if the session had an amplifier or a scanner. All are derived from the raw
files, which are the journal and the samples, and no analysis depends on them.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.events import Events
from gazebias.analysis.measures import events_in_pixels
from gazebias.analysis.study.measured import with_measures
from gazebias.analysis.study.survey import GazeSurvey, survey_gaze
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.physiology import physiology_tables
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import FORMAT_VERSION, count_rows, write_csv
from gazebias.sessions.storage.layout import TRIALS_FILE
from gazebias.sessions.storage.records import Episode
from gazebias.sessions.trials.rows import trial_table

FLIPS_FILE = "flips.csv"
EVENTS_FILE = "gaze_events.csv"


def write_derived_tables(session: Session, survey: GazeSurvey | None = None) -> None:
    """Write the tables. A `survey` saves reading the samples again.

    If raw files have been lost, an old table may be the last copy of something. Such a table is
    left as it is, and an error says so once the others are written.
    """
    folder, kept = session.folder, []
    tables = {TRIALS_FILE: trial_table(with_measures(session)), FLIPS_FILE: _flip_table(session)}
    tables |= {name: _for_saving(table) for name, table in physiology_tables(session).items()}
    for name, table in tables.items():
        if count_rows(folder / name) > len(table):
            kept.append(name)
        else:
            write_csv(folder / name, table)
    if not kept and not _has_events_of_lost_samples(session):
        write_csv(folder / EVENTS_FILE, _event_table(session, survey or survey_gaze(session)))
    elif (folder / EVENTS_FILE).exists():
        kept.append(EVENTS_FILE)
    if kept:
        raise GazebiasError(
            f"In {folder}, {', '.join(kept)} may hold more than the raw files now do, and stay "
            "as they are. Restore the raw files from the backup; or, to have the tables made "
            "from what is left, move them out of the study."
        )


def _has_events_of_lost_samples(session: Session) -> bool:
    """Rows cannot be counted to tell, since another release may find other events in a trial."""
    lost = {episode.number for episode in session.all(Episode) if not session.has_samples(episode)}
    return bool(lost and lost & _episodes_in(session.folder / EVENTS_FILE))


def _episodes_in(events_file: Path) -> set[int]:
    """Return the numbers that begin the file's lines, however a spreadsheet has saved it since."""
    content = events_file.read_bytes() if events_file.is_file() else b""
    return set(map(int, re.findall(rb"^\d+", content, re.MULTILINE)))


def _flip_table(session: Session) -> pd.DataFrame:
    rows = []
    for episode in session.all(Episode):
        place = episode.number, episode.kind, episode.plan.get("trial")
        rows += [(*place, flip.phase, flip.due_ms, flip.flip_ms) for flip in episode.flips]
    columns = ["episode", "episode_kind", "trial", "phase", "due_ms", "flip_ms"]
    return _for_saving(pd.DataFrame(rows, columns=columns).astype({"trial": "Int64"}))


def _event_table(session: Session, survey: GazeSurvey) -> pd.DataFrame:
    """Return a row for each fixation, saccade and blink, with positions in screen pixels."""
    episodes = [episode for episode in session.all(Episode) if episode.number in survey.events]
    by_episode = [survey.events[episode.number] for episode in episodes]
    joined = {
        name: np.concatenate([getattr(events, name) for events in by_episode] or [[]])
        for name in Events._fields
    }
    counts = [len(events.kind) for events in by_episode]
    trials = pd.array([episode.plan.get("trial") for episode in episodes], "Int64")
    columns = {
        "episode": np.repeat([episode.number for episode in episodes], counts),
        "trial": trials.repeat(counts),
        **events_in_pixels(Events(**joined), session.info),
    }
    return _for_saving(pd.DataFrame(columns))


def _for_saving(table: pd.DataFrame) -> pd.DataFrame:
    return table.round(3).assign(format_version=FORMAT_VERSION)

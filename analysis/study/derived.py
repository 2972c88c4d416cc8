"""The tables that a session folder holds for convenience. The journal and samples are the truth."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.events import Events
from gazebias.analysis.study.feedback_gaze import in_pixels
from gazebias.analysis.study.measured import with_measures
from gazebias.analysis.study.survey import GazeSurvey, survey_gaze
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import FORMAT_VERSION, count_rows, write_csv
from gazebias.sessions.storage.layout import TRIALS_FILE
from gazebias.sessions.storage.records import Episode
from gazebias.sessions.trials.rows import trial_table
from gazebias.stimuli.geometry import Screen

EVENTS_FILE = "gaze_events.csv"


def write_derived_tables(session: Session, survey: GazeSurvey | None = None) -> None:
    """A table that holds more than the raw files now do is kept, and that is raised."""
    folder, survey, kept = session.folder, survey or survey_gaze(session), []
    trials, flips = trial_table(with_measures(session)), _versioned(flip_table(session))
    for name, table in ((TRIALS_FILE, trials), ("flips.csv", flips)):
        if count_rows(folder / name) > len(table):
            kept.append(name)
        else:
            write_csv(folder / name, table)
    # Counted in episodes, since another release may find other events in the same samples.
    lost = {e.number for e in session.all(Episode) if not session.has_samples(e)}
    if kept or (lost and lost & _episodes_in(folder / EVENTS_FILE)):
        kept += [EVENTS_FILE] * (folder / EVENTS_FILE).exists()
    else:
        write_csv(folder / EVENTS_FILE, _versioned(event_table(session, survey)))
    if kept:
        raise GazebiasError(
            f"In {folder}, {', '.join(kept)} may hold more than the raw files now do, and stay "
            "as they are. Restore the raw files from the backup; or, to have the tables made "
            "from what is left, move them out of the study."
        )


def _versioned(table: pd.DataFrame) -> pd.DataFrame:
    return table.round(3).assign(format_version=FORMAT_VERSION)


def _episodes_in(path: Path) -> set[int]:
    content = path.read_bytes() if path.is_file() else b""
    return set(map(int, re.findall(rb"^\d+", content, re.MULTILINE)))


def flip_table(session: Session) -> pd.DataFrame:
    rows = [
        (episode.number, episode.kind, episode.plan.get("trial"), f.phase, f.due_ms, f.flip_ms)
        for episode in session.all(Episode)
        for f in episode.flips
    ]
    columns = ["episode", "episode_kind", "trial", "phase", "due_ms", "flip_ms"]
    return pd.DataFrame(rows, columns=columns).astype({"trial": "Int64"})


def event_table(session: Session, survey: GazeSurvey) -> pd.DataFrame:
    """Fixations, saccades and blinks, with positions in screen pixels."""
    screen = Screen.of(session.info.rig.screen)
    episodes = [episode for episode in session.all(Episode) if episode.number in survey.events]
    found = [survey.events[episode.number] for episode in episodes]
    counts = [len(events.kind) for events in found]
    trials = pd.array([episode.plan.get("trial") for episode in episodes], "Int64")
    joined = Events(
        *(np.concatenate([getattr(e, name) for e in found] or [[]]) for name in Events._fields)
    )
    numbers = np.repeat([episode.number for episode in episodes], counts)
    return pd.DataFrame(
        {"episode": numbers, "trial": trials.repeat(counts), **in_pixels(joined, screen)}
    )

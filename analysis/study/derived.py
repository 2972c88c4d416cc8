"""The tables that a session folder holds for convenience. The journal and samples are the truth."""

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.events import Events
from gazebias.analysis.study.feedback_gaze import in_pixels
from gazebias.analysis.study.survey import GazeSurvey, survey_gaze
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import FORMAT_VERSION, write_csv
from gazebias.sessions.storage.records import Episode
from gazebias.sessions.trials.rows import trial_table
from gazebias.stimuli.geometry import Screen


def write_derived_tables(session: Session, survey: GazeSurvey | None = None) -> None:
    write_csv(session.folder / "trials.csv", trial_table(session))
    events = event_table(session, survey or survey_gaze(session))
    for name, table in (("flips", flip_table(session)), ("gaze_events", events)):
        versioned = table.round(3).assign(format_version=FORMAT_VERSION)
        write_csv(session.folder / f"{name}.csv", versioned)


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

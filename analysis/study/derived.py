"""The tables that a session folder holds for convenience. The journal and samples are the truth."""

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.events import Events
from gazebias.analysis.study.feedback_gaze import events_of
from gazebias.sessions.files import FORMAT_VERSION, write_csv
from gazebias.sessions.records import Episode
from gazebias.sessions.session import Session
from gazebias.sessions.trial_rows import trial_table
from gazebias.stimuli.geometry import Screen


def write_derived_tables(session: Session) -> None:
    write_csv(session.folder / "trials.csv", trial_table(session))
    for name, make in (("flips", flip_table), ("gaze_events", event_table)):
        table = make(session).round(3).assign(format_version=FORMAT_VERSION)
        write_csv(session.folder / f"{name}.csv", table)


def flip_table(session: Session) -> pd.DataFrame:
    rows = [
        (episode.number, episode.kind, episode.plan.get("trial"), f.phase, f.due_ms, f.flip_ms)
        for episode in session.all(Episode)
        for f in episode.flips
    ]
    columns = ["episode", "episode_kind", "trial", "phase", "due_ms", "flip_ms"]
    return pd.DataFrame(rows, columns=columns).astype({"trial": "Int64"})


def event_table(session: Session) -> pd.DataFrame:
    """Fixations, saccades and blinks, with positions in screen pixels."""
    screen, episodes = Screen.of(session.info.rig.screen), session.all(Episode)
    found = [events_of(session.samples(e), screen, session.info.study.gaze) for e in episodes]
    counts = [len(events.kind) for events in found]
    table = {
        "episode": np.repeat([episode.number for episode in episodes], counts),
        "trial": pd.array([episode.plan.get("trial") for episode in episodes], "Int64").repeat(
            counts
        ),
    }
    for name in Events._fields:
        values = np.concatenate([getattr(events, name) for events in found] or [[]])
        is_position = name.endswith("_deg")
        table[name.replace("_deg", "_px")] = values * screen.px_per_deg if is_position else values
    return pd.DataFrame(table)

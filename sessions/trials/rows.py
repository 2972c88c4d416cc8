"""A session's trial table, derived from its journal."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Task
from gazebias.sessions.storage.files import FORMAT_VERSION
from gazebias.sessions.storage.records import Choice, Episode
from gazebias.sessions.trials.columns import (
    ID_PREFIX,
    Column,
    schema,
    setting_columns,
)
from gazebias.sessions.trials.landings import with_landings


def columns_of(task: Task) -> dict[str, Column]:
    """The columns of a session's table, in order."""
    return {name: column for name, column in schema(task).items() if column.written}


def trial_table(session: Session) -> pd.DataFrame:
    """One row for each bandit choice or saccade attempt, in the columns of trials.csv."""
    info = session.info
    rows = _bandit_rows(session) if info.task == "bandit" else _saccade_rows(with_landings(session))
    table = pd.DataFrame(list(rows), columns=list(columns_of(info.task)), dtype=object)
    settings = getattr(info.study, info.task)
    return table.assign(
        **{name: getattr(settings, name) for name in setting_columns(info.task)},
        participant=info.participant,
        participant_text=ID_PREFIX + info.participant,
        visit=info.visit,
        source=info.source,
        protocol=protocol_hash(info),
        format_version=FORMAT_VERSION,
    )


def _bandit_rows(session: Session) -> Iterator[dict[str, Any]]:
    choices = {choice.trial: choice for choice in session.all(Choice)}
    whole = {e.plan["trial"]: e for e in session.episodes("bandit") if e.result is not None}
    for plan in session.info.schedule:
        if plan.trial not in choices:
            continue
        row: dict[str, Any] = {
            **_position(plan.model_dump()),
            "aborted": 0,
            "forced": 0,
            "choice": choices[plan.trial].side,
            "rt_ms": choices[plan.trial].rt_ms,
            "interrupted": int(plan.trial not in whole),
        }
        for index, side in enumerate(("left", "right")):
            row[side] = plan.symbols[index]
            row[f"{side}_reward"] = plan.rewards[index]
            row[f"{side}_p"] = plan.reward_rates[index]
        yield row | (_recorded(whole[plan.trial]) if plan.trial in whole else {})


def _saccade_rows(session: Session) -> Iterator[dict[str, Any]]:
    for episode in session.episodes("saccade"):
        if episode.result is not None:
            yield {
                **_position(episode.plan),
                "category": episode.plan["category"],
                "orientation_kappa": episode.plan["orientation_kappa"],
                "contrast_levels": episode.plan.get("contrast_levels")
                or session.info.study.saccade.patch.contrast_levels,
                **_recorded(episode),
            }


def _position(plan: dict[str, Any]) -> dict[str, int]:
    return {name: int(plan[name]) for name in ("block", "trial", "practice")}


def _recorded(episode: Episode) -> dict[str, Any]:
    return {**(episode.result or {}), **episode.measures, "episode": episode.number}

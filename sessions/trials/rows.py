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
    settings = info.study.of_task(info.task).variants()
    in_force = [settings[condition] for condition in table["condition"]]
    return table.assign(
        **{name: [getattr(own, name) for own in in_force] for name in setting_columns(info.task)},
        group=info.cell.group,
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
    settings = session.info.study.bandit.variants()
    for plan in session.info.schedule:
        if plan.trial not in choices:
            continue
        choice, own = choices[plan.trial], settings[plan.condition]
        row: dict[str, Any] = {
            **_position(plan.model_dump()),
            "aborted": 0,
            "forced": int(plan.forced is not None),
            "choice": choice.side,
            "rt_ms": choice.rt_ms,
            "confidence": choice.confidence,
            "interrupted": int(plan.trial not in whole),
            **(_recorded(whole[plan.trial]) if plan.trial in whole else {}),
        }
        with_feedback = plan.sides_with_feedback(choice.side) if choice.side else ()
        for index, side in enumerate(("left", "right")):
            row[side] = plan.symbols[index]
            row[f"{side}_p"] = plan.reward_rates[index] if plan.reward_rates else None
            if side in with_feedback and (own.reveal != "gaze" or row.get(f"{side}_shown_ms")):
                row[f"{side}_reward"] = own.outcomes[plan.rewards[index]]
        yield row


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


def _position(plan: dict[str, Any]) -> dict[str, Any]:
    numbers = {name: int(plan[name]) for name in ("block", "trial", "practice")}
    return numbers | {"condition": plan.get("condition")}


def _recorded(episode: Episode) -> dict[str, Any]:
    return {**(episode.result or {}), **episode.measures, "episode": episode.number}

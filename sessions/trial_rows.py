"""A session's trial table, derived from its journal."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from gazebias.sessions.files import FORMAT_VERSION
from gazebias.sessions.protocol import protocol_hash
from gazebias.sessions.records import Choice, Episode
from gazebias.sessions.session import Session

SACCADE_NUMBERS = (1, 2, 3)
BANDIT_COLUMNS = [
    *("left", "right", "choice", "left_reward", "right_reward", "rt_ms", "left_p", "right_p"),
    *("left_dwell", "right_dwell", "gaze_lost_share", "gaze_gated", "interrupted"),
]
SACCADE_COLUMNS = [
    *("category", "choice", "rt_ms"),
    *(f"fovea_{number}" for number in (1, 2, 3, 4)),
    *(f"skipped_{number}" for number in SACCADE_NUMBERS),
    *("last_a", "last_b", "abort_reason", "saccades_made", "pending_a", "pending_b"),
    *("late_changes", "orientation_kappa"),
    *(
        f"{measure}_{number}"
        for measure in (
            *("chosen_direction_deg", "skipped_direction_deg"),
            *("cue_ms", "onset_ms", "trigger_ms", "flip_ms", "landing_ms", "in_flight"),
        )
        for number in SACCADE_NUMBERS
    ),
]


def trial_table(session: Session) -> pd.DataFrame:
    """One row for each bandit choice or saccade attempt, in the columns of trials.csv."""
    info = session.info
    rows, columns = (
        (_bandit_rows(session), BANDIT_COLUMNS)
        if info.task == "bandit"
        else (_saccade_rows(session), SACCADE_COLUMNS)
    )
    first = ["participant", "visit", "block", "trial", "practice", "aborted"]
    table = pd.DataFrame(list(rows), columns=[*first, *columns, "episode"], dtype=object)
    return table.assign(
        participant=info.participant,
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
                **_recorded(episode),
            }


def _position(plan: dict[str, Any]) -> dict[str, int]:
    return {name: int(plan[name]) for name in ("block", "trial", "practice")}


def _recorded(episode: Episode) -> dict[str, Any]:
    return {**(episode.result or {}), **episode.measures, "episode": episode.number}

"""Each task's rows of a trial table, from a session's journal."""

from collections.abc import Iterator
from typing import Any

from gazebias.sessions.saccade.landings import with_landings
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Choice, Episode


def bandit_rows(session: Session) -> Iterator[dict[str, Any]]:
    """One for each trial that was chosen in or missed. An outcome that was not seen is empty."""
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


def saccade_rows(session: Session) -> Iterator[dict[str, Any]]:
    """One for each attempt, aborted or not."""
    for episode in with_landings(session).episodes("saccade"):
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

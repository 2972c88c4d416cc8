"""The points that a session of the bandit has won, which never fall below 0."""

from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Choice


def bandit_points(session: Session) -> int:
    """A missed trial earns the worse outcome, or missing would be a way to avoid losses."""
    study, schedule = session.info.study, session.info.schedule
    sides = {choice.trial: choice.side for choice in session.all(Choice)}
    settings = study.bandit.variants()
    points = study.payment.starting_points if schedule else 0
    for plan in schedule:
        if plan.trial in sides and not plan.practice:
            side = sides[plan.trial]
            is_better = plan.rewards[side == "right"] if side else 0
            points += settings[plan.condition].outcomes[is_better]
    return max(points, 0)

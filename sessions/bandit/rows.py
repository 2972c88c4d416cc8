"""The bandit's rows of a trial table, and the points that it has won, from a session's journal.

The schedule holds each trial's symbols and outcomes. The journal adds a `Choice` as soon as the key
is pressed, and an `Episode` (the trial's recording) after the outcomes have been shown. So a
trial that was interrupted between the two has a choice but no gaze.
"""

from collections.abc import Iterator

from gazebias.sessions.bandit.records import Choice
from gazebias.sessions.bandit.symbols import image_names
from gazebias.sessions.session import Session
from gazebias.sessions.settings.intervals import length_ms
from gazebias.sessions.trials.cells import Row, position_cells, recorded_cells

# The order of every pair in a trial's plan.
SIDES = ("left", "right")


def bandit_rows(session: Session) -> Iterator[Row]:
    """Yield a row for each trial that was answered or missed. An unseen outcome is left empty."""
    choices = {choice.trial: choice for choice in session.all(Choice)}
    completed = {
        episode.plan["trial"]: episode
        for episode in session.episodes("bandit")
        if episode.result is not None
    }
    settings_by_condition = session.info.study.bandit.variants()
    names = image_names(session.info.study.bandit)
    for plan in session.info.schedule:
        if plan.trial not in choices:
            continue
        choice, settings = choices[plan.trial], settings_by_condition[plan.condition]
        row = position_cells(plan.model_dump()) | {
            "aborted": 0,
            "forced": int(plan.forced is not None),
            "feedback": plan.feedback,
            "reveal": settings.reveal,
            "choice": choice.side,
            "rt_ms": choice.rt_ms,
            "confidence": choice.confidence,
            "feedback_ms": length_ms(settings, "feedback_ms", plan.intervals_ms),
            "interrupted": int(plan.trial not in completed),
        }
        if plan.trial in completed:
            row |= recorded_cells(completed[plan.trial])
        with_feedback = plan.sides_with_feedback(choice.side) if choice.side else ()
        for index, side in enumerate(SIDES):
            letter = plan.symbols[index]
            row[side] = names.get(letter, letter)
            row[f"{side}_p"] = plan.reward_rates[index] if plan.reward_rates else None
            # An outcome that waits for a look is seen only if the look came.
            was_uncovered = settings.reveal != "gaze" or row.get(f"{side}_shown_ms")
            if side in with_feedback and was_uncovered:
                row[f"{side}_reward"] = settings.outcomes[plan.rewards[index]]
        yield row


def bandit_points(session: Session) -> int:
    """Return the points won in the main trials so far, which never fall below 0.

    A missed trial earns the worse outcome, since missing would otherwise be a way to avoid losses.
    """
    study, schedule = session.info.study, session.info.schedule
    chosen_sides = {choice.trial: choice.side for choice in session.all(Choice)}
    settings_by_condition = study.bandit.variants()
    points = study.payment.starting_points if schedule else 0
    for plan in schedule:
        if plan.trial in chosen_sides and not plan.practice:
            worse, better = settings_by_condition[plan.condition].outcomes
            side = chosen_sides[plan.trial]
            points += better if side and plan.rewards[SIDES.index(side)] else worse
    return max(points, 0)

"""What is particular to the bandit in the quality of a session: trials that lack dwell.

Dwell is the share of the feedback period spent fixating an outcome. It is missing when too much
of the period's gaze was lost. `analysis/study/quality/` does the rest, and calls on this.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

from gazebias.analysis.study.quality.records import (
    CAMERA_REMEDY,
    Limits,
    PageLines,
    Quality,
    QualityProblem,
    TaskFindings,
    TaskQuality,
    TimedPhase,
)
from gazebias.sessions.bandit.records import Choice
from gazebias.sessions.session import Session
from gazebias.sessions.settings.intervals import length_ms
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Episode

GAZE_LOST_TRIALS_SHARE = Limits(0.1, 0.5)


def _answers(session: Session) -> list[object]:
    chosen_sides = {choice.trial: choice.side for choice in session.all(Choice)}
    return [
        chosen_sides[plan.trial]
        for plan in session.info.schedule
        if plan.trial in chosen_sides and not plan.practice
    ]


def _timed_phases(episode: Episode, study: Study) -> Iterator[TimedPhase]:
    intervals_ms = episode.plan.get("intervals_ms", {})
    for flip, following in pairwise(episode.flips):
        if flip.phase == "blank" and following.phase == "choice":
            real_ms = following.flip_ms - flip.flip_ms
            planned_ms = length_ms(study.bandit, "between_trials_ms", intervals_ms)
            if "scanner_times" in episode.plan:
                # The blank lasts for whatever the scanner's clock has left of that time.
                planned_ms = following.due_ms - flip.flip_ms
            yield TimedPhase("blank", planned_ms, real_ms)
        elif flip.phase == "outcomes":
            # The feedback may take several flips, and lasts until the trial's last.
            real_ms = episode.flips[-1].flip_ms - flip.flip_ms
            feedback = episode.plan.get("feedback", "complete")
            planned_ms = study.bandit.feedback_period_ms(feedback, intervals_ms)
            yield TimedPhase("outcomes", planned_ms, real_ms)


def _trials_with_feedback(session: Session) -> set[int]:
    """Return the numbers of the answered main trials that had an outcome to look at."""
    answered = {choice.trial for choice in session.all(Choice) if choice.side is not None}
    return {
        plan.trial
        for plan in session.info.schedule
        if plan.trial in answered and not plan.practice and plan.feedback != "none"
    }


def _has_gaze(episode: Episode, study: Study) -> bool:
    """Say whether a trial has dwell or, if gaze had to stay at the centre, the gaze for it."""
    if study.bandit.feedback_gaze == "centre":
        return bool(episode.measures.get("gaze_lost_share", 1) <= study.gaze.max_lost_share)
    return episode.measures.get("left_dwell") is not None


def _measure(session: Session) -> TaskFindings:
    """Count the main trials that showed an outcome but have no dwell."""
    if session.info.task != "bandit":
        return TaskFindings({"gaze_lost_trials": math.nan}, {})
    with_dwell = {
        episode.plan["trial"]
        for episode in session.episodes("bandit")
        if _has_gaze(episode, session.info.study) and not episode.plan["practice"]
    }
    return TaskFindings({"gaze_lost_trials": len(_trials_with_feedback(session) - with_dwell)}, {})


def _problems(session: Session, quality: Quality) -> Iterator[QualityProblem]:
    if not session.info.has_eye:
        return
    lost, trials = quality.summary["gaze_lost_trials"], len(_trials_with_feedback(session))
    what = "Gaze" if session.info.study.bandit.feedback_gaze == "centre" else "Dwell"
    finding = f"{what} is missing in {lost} of {trials} main trials. Their choices still count."
    yield from GAZE_LOST_TRIALS_SHARE.problems(lost / max(trials, 1), finding, CAMERA_REMEDY)


def _trial_lines(_session: Session, quality: Quality) -> PageLines:
    return {"Without gaze": str(quality.summary["gaze_lost_trials"])}


BANDIT_QUALITY = TaskQuality(
    answers=_answers,
    timed_phases=_timed_phases,
    measure=_measure,
    problems=_problems,
    trial_lines=_trial_lines,
    has_bonus=True,
)

"""What the report's trial viewer says about a saccade trial: the answer, and any late change."""

from gazebias.analysis.report.viewer import TrialCaption, TrialView
from gazebias.sessions.storage.records import Episode, SessionInfo

CLOCKWISE = 1


def _caption(_: SessionInfo, episode: Episode) -> TrialCaption:
    choice = (episode.result or {})["choice"]
    tilt = "clockwise" if choice == CLOCKWISE else "anticlockwise"
    judged = "correct" if choice == episode.plan["category"] else "wrong"
    note = f"Answered {tilt}, which was {judged}."
    if late_changes := episode.measures.get("late_changes"):
        note += f" Display changes after the landing: {late_changes}."
    return TrialCaption(note)


SACCADE_VIEW = TrialView(measured_phases=("patches", "cue"), caption=_caption)

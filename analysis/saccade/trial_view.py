"""What the report's trial viewer says about a saccade trial: its answer, cue and late changes."""

from gazebias.analysis.report.viewer import TrialCaption, TrialView
from gazebias.sessions.saccade.export import TILT_WORDS
from gazebias.sessions.storage.records import Episode, SessionInfo


def _caption(_: SessionInfo, episode: Episode) -> TrialCaption:
    result = episode.result or {}
    choice = result["choice"]
    judged = "correct" if choice == episode.plan["category"] else "wrong"
    note = f"Answered {TILT_WORDS[choice]}, which was {judged}."
    if prior := episode.plan.get("prior"):
        note += f" The prior cue had named {TILT_WORDS[prior]}."
    if confidence := result.get("confidence"):
        note += f" Confidence was rated {confidence}."
    if late_changes := episode.measures.get("late_changes"):
        note += f" Display changes after the landing: {late_changes}."
    return TrialCaption(note)


SACCADE_VIEW = TrialView(measured_phases=("patches", "cue"), caption=_caption)

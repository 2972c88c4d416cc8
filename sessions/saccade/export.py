"""What the saccade task adds to an export of a study as BIDS, which `sessions/bids/` writes."""

from gazebias.sessions.saccade.records import FoveaTest
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Episode, Flip, SessionInfo
from gazebias.sessions.task_entry import TaskExport
from gazebias.sessions.trials.cells import Row
from gazebias.sessions.trials.kinds import Column

TILT_WORDS = {1: "clockwise", -1: "anticlockwise"}
EVENT_COLUMNS = {
    "category": Column("The trial's true tilt: clockwise or anticlockwise"),
    "choice": Column("The tilt that was answered in this trial; n/a if there was no answer"),
    "response_time": Column("In an answer event, the time from its onset to the response", "s"),
    "prior": Column("The tilt that a cue named before the trial; n/a without a cue"),
    "prior_validity": Column("The stated chance that this cue is right"),
    "confidence": Column("The rating of the answer, from 1; n/a if there was none"),
    "abort_reason": Column("Why the trial was aborted, if it was"),
}


def _event_cells(info: SessionInfo, episode: Episode, flip: Flip) -> Row:
    if flip.phase == "blank":
        return {}
    result = episode.result or {}
    cells: Row = {
        "category": TILT_WORDS[episode.plan["category"]],
        "abort_reason": result.get("abort_reason"),
        "confidence": result.get("confidence"),
    }
    if prior := episode.plan.get("prior"):
        cells["prior"] = TILT_WORDS[prior]
        cells["prior_validity"] = info.study.saccade.under(episode.plan["condition"]).prior_validity
    if result.get("choice"):
        cells["choice"] = TILT_WORDS[result["choice"]]
        if flip.phase == "answer":
            cells["response_time"] = round(result["rt_ms"] / 1000, 4)
    return cells


def _provenance(session: Session) -> dict[str, object]:
    """Return each round of the test that the person can see a patch that they look straight at."""
    rounds = session.all(FoveaTest)
    return {"fovea_test": [test.model_dump(exclude={"at", "type"}) for test in rounds]}


SACCADE_EXPORT = TaskExport(
    phases="prior (a cue to the tilt, or words on the trial's condition), fixation, patches, cue "
    "(to a saccade), answer, rating, feedback or hint",
    episode_kinds="saccade, strength (a staircase trial), fovea_test",
    drawn_values="a patch's orientation",
    event_columns=EVENT_COLUMNS,
    event_cells=_event_cells,
    provenance=_provenance,
)

"""What the saccade task adds to an export of a study as BIDS, which `sessions/bids/` writes."""

from gazebias.sessions.saccade.records import FoveaTest
from gazebias.sessions.session import Session
from gazebias.sessions.task_entry import TaskExport


def _provenance(session: Session) -> dict[str, object]:
    """Return each round of the test that the person can see a patch that they look straight at."""
    rounds = session.all(FoveaTest)
    return {"fovea_test": [test.model_dump(exclude={"at", "type"}) for test in rounds]}


SACCADE_EXPORT = TaskExport(
    phases="fixation, patches, cue, answer, feedback or hint",
    episode_kinds="saccade, strength (a staircase trial), fovea_test",
    drawn_values="a patch's orientation",
    provenance=_provenance,
)

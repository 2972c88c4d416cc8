"""Write all that made a session what it was, for the code/ folder of a BIDS export.

That is its settings, seed, schedule, calibrations and software versions, the plan and result of
each trial, and the lab's own images. Fields are exported only if they are listed here, so a field
that is added to a session's records stays private until someone decides otherwise.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gazebias.sessions.bids.runs import BidsRun
from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import write_bytes, write_json
from gazebias.sessions.storage.records import Calibration, Comprehension
from gazebias.sessions.tasks import STORED_TASKS

# The fields of session.json that are exported.
SHARED_INFO = {
    *("format_version", "participant", "task", "visit", "source", "tracker", "seed", "cell"),
    *("study", "rig", "symbol_checksums", "schedule", "conditions"),
}
# The settings within those that hold, or can hold, a path, an address or a device's serial number,
# in pydantic's form. Even the name of a study's own field can say too much about its people.
PRIVATE_INFO: dict[str, Any] = {
    "study": {name: set(task.path_settings) for name, task in STORED_TASKS.items()}
    | {"mouse": {"changes"}, "fields": True},
    "rig": {
        "tracker": {"address": True, "stream": {"name"}},
        "markers": {"port", "stream_name"},
        "backup_folder": True,
    },
}
SHARED_TRACKER_FACTS = ("model", "host_software", "sample_rate_hz", "true_parameters")
SHARED_DISPLAY_FACTS = ("kind", "refresh_hz", "has_sound", "scale")


def write_provenance(stem: Path, session: Session, runs: Sequence[BidsRun]) -> None:
    """Write the session's files, whose paths all begin with `stem`."""
    info = session.info
    content = info.model_dump(mode="json", include=SHARED_INFO, exclude=PRIVATE_INFO) | {
        "protocol": protocol_hash(info),
        "finished": session.is_finished,
        "comprehension": [check.correct for check in session.all(Comprehension)],
        **STORED_TASKS[info.task].export.provenance(session),
        "runs": [_run_fields(run) for run in runs],
    }
    write_json(Path(f"{stem}_protocol.json"), content)
    for image in sorted(session.folder.glob("symbols/*.png")):
        if not session.is_damaged(image):
            write_bytes(Path(f"{stem}_symbol-{image.name}"), image.read_bytes())


def _run_fields(run: BidsRun) -> dict[str, object]:
    return {
        "run": run.number,
        "versions": run.segment.versions,
        "display": _only(SHARED_DISPLAY_FACTS, run.segment.display),
        "tracker": _only(SHARED_TRACKER_FACTS, run.tracker_facts),
        "calibrations": [
            calibration.model_dump(exclude={"at", "type", "message"})
            for calibration in run.part.all(Calibration)
        ],
        "episodes": [
            episode.model_dump(include={"number", "kind", "plan", "result", "measures"})
            for episode in run.episodes
        ],
    }


def _only(names: Sequence[str], facts: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in facts.items() if name in names}

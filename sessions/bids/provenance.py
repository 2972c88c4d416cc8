"""All that made a session what it was, for code/: protocol, seeds, stimuli and versions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gazebias.sessions.bids.runs import Run
from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.saccade.records import FoveaTest
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import write_bytes, write_json
from gazebias.sessions.storage.records import Calibration, Comprehension
from gazebias.sessions.tasks import STORED_TASKS

SHARED_INFO: dict[str, Any] = {
    **dict.fromkeys(("format_version", "participant", "task", "visit", "source", "tracker"), True),
    **dict.fromkeys(("seed", "cell", "study", "rig", "symbol_checksums", "schedule"), True),
    "conditions": True,
}
# Each holds, or can hold, a path or an address.
PRIVATE_INFO: dict[str, Any] = {
    "study": {name: set(task.path_settings) for name, task in STORED_TASKS.items()}
    | {"mouse": {"changes"}},
    "rig": {"tracker": {"address"}, "backup_folder": True},
}
SHARED_FACTS = ("model", "host_software", "sample_rate_hz", "true_parameters")
SHARED_DISPLAY = ("kind", "refresh_hz", "has_sound", "scale")


def write_provenance(stem: Path, session: Session, runs: Sequence[Run]) -> None:
    info = session.info
    content = info.model_dump(mode="json", include=SHARED_INFO, exclude=PRIVATE_INFO) | {
        "protocol": protocol_hash(info),
        "finished": session.is_finished,
        "comprehension": [check.correct for check in session.all(Comprehension)],
        "fovea_test": [each.model_dump(exclude={"at", "type"}) for each in session.all(FoveaTest)],
        "runs": [_run(run) for run in runs],
    }
    write_json(Path(f"{stem}_protocol.json"), content)
    for symbol in sorted(session.folder.glob("symbols/*.png")):
        if not session.is_damaged(symbol):
            write_bytes(Path(f"{stem}_symbol-{symbol.name}"), symbol.read_bytes())


def _run(run: Run) -> dict[str, Any]:
    attempts = run.part.all(Calibration)
    return {
        "run": run.number,
        "versions": run.segment.versions,
        "display": {k: v for k, v in run.segment.display.items() if k in SHARED_DISPLAY},
        "tracker": {k: v for k, v in run.tracker_facts.items() if k in SHARED_FACTS},
        "calibrations": [each.model_dump(exclude={"at", "type", "message"}) for each in attempts],
        "episodes": [
            episode.model_dump(include={"number", "kind", "plan", "result", "measures"})
            for episode in run.episodes
        ],
    }

"""What reading a study costs: verification within `analyze`, and the start of `run`.

One synthetic person does all four sessions at full length, and the others are copies under new IDs.
Times are CPU seconds in a Python that has the modules loaded.
"""

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from rows import Row, judged

from gazebias.analysis.study import review
from gazebias.analysis.study.analyze import analyze
from gazebias.experiments.visit.enrolment import Enrolment
from gazebias.experiments.visit.planning import VisitRequest, plan_visit
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.cohort.inventory import take_inventory
from gazebias.sessions.cohort.register import editing_register
from gazebias.sessions.session import Session, read_session
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.checksums import checksum_of, read_checksums, write_checksums
from gazebias.sessions.storage.layout import CHECKSUMS_FILE, INFO_FILE, participant_folder
from gazebias.sessions.storage.running import require_idle_eyelink

SMALL, LARGE = 29, 290


def cpu_s(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start


def copied_study(folder: Path, sessions: list[Session], people: int) -> Path:
    study = sessions[0].info.study
    create_study(folder, study)
    with editing_register(folder, "real") as register:
        for code in (f"{number:03}" for number in range(people)):
            person = register.people[code] = register.person_or_newcomer(code, "real", study)
            for session in sessions:
                copy = participant_folder(folder, "real", code) / session.name
                own = shutil.ignore_patterns(INFO_FILE, CHECKSUMS_FILE, ".lock")
                shutil.copytree(session.folder, copy, ignore=own, copy_function=os.link)
                person.sessions[session.name] = uuid.uuid4().hex
                names = {"id": person.sessions[session.name], "participant": code, "source": "real"}
                info = json.dumps(session.info.model_dump(mode="json") | names, indent=1).encode()
                (copy / INFO_FILE).write_bytes(info)
                write_checksums(
                    copy, read_checksums(session.folder) | {INFO_FILE: checksum_of(info)}
                )
    return folder


def start_run(folder: Path) -> None:
    """All that `run` does with the study before the first screen. No tracker is opened."""
    request = VisitRequest(folder, uuid.uuid4().hex, "bandit")
    plan = plan_visit(request)
    require_idle_eyelink(folder)
    Enrolment(request, plan, print).commit()


def verifying_s(folder: Path) -> float:
    """`analyze` verifies each session twice: for its trials, and again for its gaze."""
    inventory = take_inventory(folder)
    verified = cpu_s(lambda: [inventory.read(entry).name for entry in inventory.sessions])
    plain = cpu_s(lambda: [read_session(entry.folder).name for entry in inventory.sessions])
    return cpu_s(lambda: take_inventory(folder)) + 2 * (verified - plain)


def measure(seed: int) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        base = Path(name)
        create_study(base / "one", Study(seed=seed))
        sessions = [run_visit(VisitRequest(base / "one", "1", headless=True)) for _ in range(4)]

        bandit = copied_study(base / "bandit", [s for s in sessions if s.name == "bandit-1"], SMALL)
        analyze([sessions[0].folder.with_name("bandit-1")], base / "warm", models=["m1"])
        # In one process, so that all of its CPU time is counted.
        with mock.patch.object(review, "MAX_WORKERS", 1):
            whole_s = cpu_s(lambda: analyze([bandit], base / "report", models=["m1"]))
        added_s = verifying_s(bandit)
        share = added_s / (whole_s - added_s)
        case = f"analyze {SMALL} bandit sessions, m1 only"
        yield {"case": case, "measure": "s in all", "ours": whole_s}
        yield judged(case, "share that verifying adds", share, "under 0.25", share < 0.25)

        starts_s = {}
        for people in (SMALL, LARGE):
            folder = copied_study(base / str(people), sessions, people)
            starts_s[people] = min(cpu_s(lambda f=folder: start_run(f)) for _ in range(3))
            yield {
                "case": f"run, {people} people",
                "measure": "s to start",
                "ours": starts_s[people],
            }
        extra_s = starts_s[LARGE] - starts_s[SMALL]
        yield judged(f"run, {LARGE} against {SMALL}", "s more", extra_s, "under 1", extra_s < 1)

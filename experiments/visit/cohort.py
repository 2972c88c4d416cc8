"""`gazebias simulate`: play synthetic participants through the real task, and store them.

Each person goes through the same `run_visit` as a real one, on a virtual display, and is stored
under data/synthetic/. The command adds the whole cohort or nobody: if any visit fails, or the user
interrupts, whatever it had added is taken away again.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count, islice
from pathlib import Path

import pandas as pd
from filelock import FileLock
from joblib import Parallel, cpu_count, delayed

from gazebias.analysis.contrasts.shifts import shifted_levels
from gazebias.analysis.modelling.language.model import Model
from gazebias.experiments.synthetic.scores import scores_of
from gazebias.experiments.tasks import TASKS
from gazebias.experiments.visit.equipment import Equipment
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.cohort.backup import copy_of, refresh_backup
from gazebias.sessions.cohort.backup_place import own_backups
from gazebias.sessions.cohort.inventory import take_inventory
from gazebias.sessions.cohort.register import editing_register, read_register
from gazebias.sessions.design.allocation import cell_for_place, planned_sessions
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.base import PER_SD
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.files import write_csv
from gazebias.sessions.storage.folders import remove_folder
from gazebias.sessions.storage.layout import participant_folder, session_name, source_folder

SIMULATION_LOCK = ".simulate.lock"


def simulate_cohort(
    study_folder: Path,
    task: Task,
    participants: int,
    *,
    visits: int | None = None,
    overrides: Sequence[str] = (),
    seed: int | None = None,
    models: Sequence[Model] = (),
    progress: Progress = silent,
) -> list[Path]:
    """Play this many people who have not done the task yet, and return their session folders.

    `overrides` and `seed` are those of --set and --seed, and `models` those of a user's own files.
    """
    study, _ = load_settings(study_folder, overrides, seed)
    visits = visits or _usual_visits(study, task)
    if (task, visits) not in planned_sessions(study, cell_for_place(study, 0)):
        raise GazebiasError(
            f"This study has no {task} visit {visits}. Check --visits, and tasks and "
            f"{task}.visits in study.yaml."
        )
    TASKS[task].check_cohort(study, models)
    _check_shifts(study, task)

    study_folder = study_folder.resolve()
    request = partial(
        VisitRequest, study_folder, task=task, headless=True, overrides=overrides, seed=seed
    )
    with _enrolled(study_folder, study, task, participants, visits) as people:
        requests = [
            [request(participant, visit=visit) for visit in range(1, visits + 1)]
            for participant in people
        ]
        folders = _play_everyone(requests, models, f"Playing the {task} task", progress)
        _write_scores(study_folder, study, task)
    return folders


def scores_file(study_folder: Path, task: Task) -> Path:
    """Return where the synthetic people's scores are saved, if the task's cohort has any."""
    return study_folder / f"synthetic-{task}-scores.csv"


def _usual_visits(study: Study, task: Task) -> int:
    """Play all visits if the task asks for that, or else as few as show every condition."""
    settings = study.of_task(task)
    if TASKS[task].simulates_all_visits:
        return settings.visits
    if settings.conditions and settings.conditions_by == "visit":
        return len(settings.conditions)
    return 1


def _check_shifts(study: Study, task: Task) -> None:
    """Refuse a shift that applies to nobody, as the cohort would lack the effect that was meant.

    A shift, under synthetic.TASK.shifts, changes people's parameters at one level of a column.
    """
    settings = study.of_task(task)
    known_levels = {
        "group": list(study.groups),
        "condition": list(settings.conditions),
        "visit": [PER_SD, *map(str, range(1, settings.visits + 1))],
    }
    shifts = shifted_levels(getattr(study.synthetic, task).shifts)
    for column, levels in known_levels.items():
        if unknown := sorted(set(shifts.get(column, ())) - set(levels)):
            setting = "groups" if column == "group" else f"{task}.{column}s"
            raise GazebiasError(
                f"synthetic.{task}.shifts names the {column} {unknown[0]}, which this study does "
                f"not have. Add it under {setting} in study.yaml, or remove the shift."
            )


@contextmanager
def _enrolled(
    study_folder: Path, study: Study, task: Task, participants: int, visits: int
) -> Iterator[list[str]]:
    """Enter people in the register and give their IDs. If the block raises, undo all that it did.

    They are entered before any is played, so that their places in the counterbalancing do not
    depend on which worker is first.
    """
    home = source_folder(study_folder, "synthetic")
    home.mkdir(parents=True, exist_ok=True)
    # A second `simulate` waits. It would pick the same IDs, and undo this one's sessions.
    with FileLock(home / SIMULATION_LOCK):
        sessions = take_inventory(study_folder).of("synthetic")
        taken = {entry.participant for entry in sessions if entry.name == session_name(task, 1)}
        with editing_register(study_folder, "synthetic") as register:
            entries_before = register.model_copy(deep=True).people
            taken |= {
                code for code, person in entries_before.items() if person.excluded is not None
            }
            codes = (f"s{number:03}" for number in count(1))
            people = list(islice((code for code in codes if code not in taken), participants))
            for code in people:
                register.people[code] = register.person_or_newcomer(code, "synthetic", study)
        planned_folders = (
            participant_folder(study_folder, "synthetic", code) / session_name(task, visit)
            for code in people
            for visit in range(1, visits + 1)
        )
        new_folders = [folder for folder in planned_folders if not folder.exists()]
        try:
            yield people
        except BaseException:
            _remove_sessions(study_folder, new_folders)
            with editing_register(study_folder, "synthetic") as register:
                for code in people:
                    if code in entries_before:
                        register.people[code] = entries_before[code]
                    else:
                        register.people.pop(code, None)
            # The first error is the one to report, and `status` names a backup that is behind.
            with suppress(GazebiasError, OSError):
                refresh_backup(study_folder, None)
            raise


def _remove_sessions(study_folder: Path, folders: Sequence[Path]) -> None:
    """Delete sessions and their copies in the backup, with a person's folder if it is now empty."""
    copies = [copy_of(folder, backup) for backup in own_backups(study_folder) for folder in folders]
    for folder in (*folders, *copies):
        if folder.exists():
            remove_folder(folder)
        if folder.parent.is_dir() and not any(folder.parent.iterdir()):
            folder.parent.rmdir()


def _play_everyone(
    requests: Sequence[Sequence[VisitRequest]],
    models: Sequence[Model],
    label: str,
    progress: Progress,
) -> list[Path]:
    """Play people side by side, one on each core. `requests` has each person's visits."""
    folders: list[Path] = []
    progress(label, 0, len(requests))
    workers = Parallel(n_jobs=min(cpu_count(), len(requests)), return_as="generator")
    # Closing stops the workers, so that none goes on writing while a failure is undone.
    with closing(workers(delayed(_play_person)(visits, models) for visits in requests)) as played:
        for done, persons_folders in enumerate(played, start=1):
            folders += persons_folders
            progress(label, done, len(requests))
    return folders


def _play_person(visits: Sequence[VisitRequest], models: Sequence[Model]) -> list[Path]:
    equipment = partial(Equipment, models=models, sends_markers=False)
    return [run_visit(visit, make_equipment=equipment).folder for visit in visits]


def _write_scores(study_folder: Path, study: Study, task: Task) -> None:
    """Save every synthetic person's scores, if there are any, as a file for --participants."""
    people = read_register(study_folder, "synthetic").people
    scores = pd.DataFrame([scores_of(study, task, code) for code in people])
    if not scores.empty:
        scores.insert(0, "participant", list(people))
        write_csv(scores_file(study_folder, task), scores)

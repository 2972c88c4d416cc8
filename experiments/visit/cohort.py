"""A cohort of synthetic participants, played through the real task and stored like a real one."""

from collections.abc import Sequence
from functools import partial
from itertools import count, islice
from pathlib import Path

from joblib import Parallel, cpu_count, delayed

from gazebias.analysis.modelling.language.model import Model
from gazebias.experiments.tasks import TASKS
from gazebias.experiments.visit.equipment import Equipment
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.bandit.analysis_settings import PER_SD
from gazebias.sessions.cohort.inventory import take_inventory
from gazebias.sessions.cohort.register import editing_register
from gazebias.sessions.design.allocation import cell_for_place, planned_sessions
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.layout import session_name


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
    """Add this many people who have not done the task yet, and return their session folders."""
    study, _ = load_settings(study_folder, overrides, seed)
    settings = study.of_task(task)
    for_conditions = len(settings.conditions) if settings.conditions_by == "visit" else 1
    visits = visits or (
        settings.visits if TASKS[task].simulates_all_visits else for_conditions or 1
    )
    if (task, visits) not in planned_sessions(study, cell_for_place(study, 0)):
        raise GazebiasError(
            f"This study has no {task} visit {visits}. Check --visits, and tasks and "
            f"{task}.visits in study.yaml."
        )
    # A model that cannot be found must not leave sessions without trials behind.
    TASKS[task].check_cohort(study, models)
    _check_shifts(study, task)
    entries = take_inventory(study_folder).of("synthetic")
    begun = {entry.participant for entry in entries if entry.name == session_name(task, 1)}
    # Places are given out here, so that they do not depend on which worker is first.
    with editing_register(study_folder, "synthetic") as register:
        excluded = {code for code, p in register.people.items() if p.excluded is not None}
        codes = (f"s{number:03}" for number in count(1))
        free = (code for code in codes if code not in begun and code not in excluded)
        people = list(islice(free, participants))
        for code in people:
            register.people[code] = register.person_or_newcomer(code, "synthetic", study)

    def requests(code: str) -> list[VisitRequest]:
        return [
            VisitRequest(
                study_folder.resolve(),
                code,
                task,
                visit,
                headless=True,
                overrides=overrides,
                seed=seed,
            )
            for visit in range(1, visits + 1)
        ]

    label, folders = f"Playing the {task} task", []
    progress(label, 0, participants)
    workers = Parallel(n_jobs=min(cpu_count(), participants), return_as="generator")
    for done, played in enumerate(
        workers(delayed(_play)(requests(c), models) for c in people), start=1
    ):
        folders += played
        progress(label, done, participants)
    return folders


def _check_shifts(study: Study, task: Task) -> None:
    """A shift that applies to nobody would give a cohort without the effect that was meant."""
    settings = study.of_task(task)
    levels: dict[str, Sequence[object]] = {
        "group": study.groups,
        "condition": list(settings.conditions),
        "visit": range(1, settings.visits + 1),
    }
    for column, shifts in getattr(study.synthetic, task).shifts.items():
        known = {*map(str, levels.get(column, shifts))} | ({PER_SD} if column == "visit" else set())
        if unknown := sorted(shifts.keys() - known):
            raise GazebiasError(
                f"synthetic.{task}.shifts names the {column} {unknown[0]}, which this study does "
                f"not have. Add it under {'' if column == 'group' else task + '.'}{column}s in "
                "study.yaml, or remove the shift."
            )


def _play(requests: list[VisitRequest], models: Sequence[Model]) -> list[Path]:
    equipment = partial(Equipment, models=models)
    return [run_visit(request, make_equipment=equipment).folder for request in requests]

"""Run every analysis of a session, a study or a trial table, and write them as one report.

This is `gazebias analyze`. It gathers the trials, reviews each session's gaze, asks each task for
its section, adds the sections that all tasks share, and writes the output folder.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gazebias.analysis.gaze.trace import STEP_MS, TOLERANCE_DEG
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.report.blocks import Paragraph, Results, Section, Viewer
from gazebias.analysis.report.out_folder import OutFolder
from gazebias.analysis.report.pages import BANNERS
from gazebias.analysis.report.write import write_report
from gazebias.analysis.study.about import about_section, data_in_words
from gazebias.analysis.study.compared import Compared, compared
from gazebias.analysis.study.dataset import Dataset, Selection, gather
from gazebias.analysis.study.gaze_tables import tables_for_report
from gazebias.analysis.study.methods.section import methods_section
from gazebias.analysis.study.people import gather_people, left_out_in_words, people_section
from gazebias.analysis.study.person_fields import fields_named_in, privacy_warning, with_fields
from gazebias.analysis.study.quality.section import quality_section
from gazebias.analysis.study.review import (
    Review,
    pooled_gaze_tables,
    review_sessions,
    with_completed_measures,
)
from gazebias.analysis.task_entry import TaskData
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.tables import with_settings


def analyze(
    paths: Sequence[Path],
    out: Path,
    study: Study | None = None,
    *,
    selection: Selection | None = None,
    models: Sequence[str | Model] | None = None,
    by: Sequence[str] = (),
    reference: Mapping[str, object] | None = None,
    participants: Path | pd.DataFrame | None = None,
    progress: Progress = silent,
    tell: Callable[[str], None] = lambda _: None,
) -> Path:
    """Write the output folder and return the path of its report, which names no local path.

    `study` gives the analysis settings, and `selection` decides which data are read. `models` are
    the learning models to fit. `by` adds columns or formulas to those that are compared by default,
    `reference` names a column's first level, and `participants` adds columns about people. `tell`
    is given each problem with the data, with its files and its remedy.
    """
    study = study or Study()
    # A mistyped model is refused now, before any long work.
    to_fit: list[Model] = []
    for entry in ANALYSED_TASKS.values():
        to_fit += entry.find_models(models, study)
    folder = OutFolder(out, "analyze")
    folder.check([*paths, participants] if isinstance(participants, Path) else paths)
    selection = selection or Selection()
    # The reviews read every sample, and supply the measures that old journals lack.
    data = gather(paths, selection, progress, tell, journals_alone=True)
    asked_for = [*study.analysis.by, *by]
    fields = fields_named_in(asked_for, study.fields)
    tables: dict[str, pd.DataFrame] = {
        task: with_fields(trials, fields, data.field_values) for task, trials in data.trials.items()
    }
    if warning := privacy_warning(fields):
        tell(warning)
        data.notes.insert(0, warning)
    design = compared(tables, asked_for, participants, to_fit, selection.encoding, reference)
    for warning in design.overlaps:
        tell(warning)
    data = replace(data, trials={task: _shareable(design, task) for task in data.trials})
    if design.unused:
        tell(design.note)
        data.notes.insert(0, design.note)
    reviews = review_sessions([session.folder for session in data.sessions], progress)

    task_sections: dict[Task, Section] = {}
    for task, trials in data.trials.items():
        of_task = [review for review in reviews if review.info.task == task]
        trials = data.trials[task] = with_completed_measures(trials, of_task)
        gaze_tables = pooled_gaze_tables(of_task)
        task_data = TaskData(trials, gaze_tables, study, design.by[task], to_fit, progress)
        task_sections[task] = _task_section(task, task_data, data.notes)
        task_sections[task].blocks += tables_for_report(task, gaze_tables, trials)
    sections = [*task_sections.values(), *_shared_sections(data, reviews, study, task_sections)]
    sections.append(about_section(data, study, design.unused, sections))
    with folder.replacing(sections):
        return write_report(
            out,
            study.title,
            sections,
            banner=BANNERS[data.source],
            subtitle=data_in_words(data, paths),
            progress=progress,
        )


def _shareable(design: Compared, task: Task) -> pd.DataFrame:
    """Return a task's trials without the columns that no analysis reads.

    A lab's other columns may hold names, dates or notes, and the analysed trials are shared.
    """
    unread = set(design.unused) - set(design.by[task])
    return design.trials[task].drop(columns=unread, errors="ignore")


def _task_section(task: Task, data: TaskData, notes: list[str]) -> Section:
    """Analyse one task, adding to `notes` what had to be assumed of its settings.

    One task's trouble must not cost the rest of the report, so its section then gives the reason.
    """
    try:
        trials, assumptions = with_settings(data.trials, data.study)
        notes += assumptions
        return ANALYSED_TASKS[task].section(data._replace(trials=trials))
    except GazebiasError as error:
        reason = f"The {task} analysis could not be made. {error}"
        results: Results = {task: {"verdict": "undecided", "not_analysed": str(error)}}
        caution = Paragraph(reason, is_caution=True)
        return Section(f"{task.capitalize()} task", [caution], [reason], results)


def _shared_sections(
    data: Dataset, reviews: list[Review], study: Study, task_sections: dict[Task, Section]
) -> list[Section]:
    """Make the sections that follow the tasks' own, and say in each task's who was left out."""
    people = gather_people(data, reviews, task_sections)
    for task, section in task_sections.items():
        if left_out := left_out_in_words(people, task):
            section.headlines.append(left_out)
        # Sessions that could not be read at all are named with the notes on the data.
        elif not data.left_out:
            section.headlines.append("Nobody was left out.")

    sections = []
    if len(task_sections) > 1:
        from gazebias.analysis.across_tasks import across_tasks_section

        if across_tasks := across_tasks_section(list(task_sections.values())):
            sections.append(across_tasks)
    sections.append(people_section(people))
    if reviews:
        sections += [quality_section(reviews), _viewer_section(reviews)]
    results = {task: section.results[task] for task, section in task_sections.items()}
    return [*sections, methods_section(data, reviews, study, results)]


def _viewer_section(reviews: list[Review]) -> Section:
    sessions = [review.viewed for review in reviews if review.viewed.trials]
    if not sessions:
        return Section("Trial viewer", [Paragraph("No trial's display was recorded.")])
    text = (
        f"All {sum(session.trials for session in sessions):,} trials are here, and those that were "
        "lost or cut short are listed first. The ring is gaze at that moment, and the line is its "
        f"path so far, in steps of {STEP_MS} ms and without movements under {TOLERANCE_DEG}° (more "
        "in a noisy recording). The path before the outcomes or patches is faint. A patch's "
        "stripes show its orientation, and words in white were not on the screen."
    )
    return Section("Trial viewer", [Paragraph(text), Viewer(sessions)])

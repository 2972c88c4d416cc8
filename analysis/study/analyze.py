"""Every analysis of a session, a study or a trial table, in one report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from gazebias.analysis.bandit.models import find_models
from gazebias.analysis.gaze.trace import STEP_MS, TOLERANCE_DEG
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.report.blocks import Paragraph, Section, Viewer
from gazebias.analysis.report.out_folder import OutFolder
from gazebias.analysis.report.pages import BANNERS
from gazebias.analysis.report.write import write_report
from gazebias.analysis.study.about import about_section, data_in_words
from gazebias.analysis.study.compared import Compared, compared
from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.methods.section import methods_section
from gazebias.analysis.study.people import left_out_in_words, people_section, people_table
from gazebias.analysis.study.quality.section import quality_section
from gazebias.analysis.study.review import Review, review_sessions, stacked, with_new_dwell
from gazebias.analysis.task_entry import TaskData
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.study import Study
from gazebias.sessions.tables import with_settings


def analyze(
    paths: Sequence[Path],
    out: Path,
    study: Study | None = None,
    *,
    selection: Selection | None = None,
    models: Sequence[str | Model] | None = None,
    by: Sequence[str] = (),
    participants: Path | pd.DataFrame | None = None,
    progress: Progress = silent,
    tell: Callable[[str], None] = lambda _: None,
) -> Path:
    """Write the output folder and return the report's path.

    `by` adds to the columns that are compared by default, and `participants` adds columns about
    people. `tell` is given each problem with its files and its remedy.
    The report names no path.
    """
    study = study or Study()
    models = find_models(models, study.analysis.bandit)
    folder = OutFolder(out, "analyze")
    folder.check([*paths, participants] if isinstance(participants, Path) else paths)
    selection = selection or Selection()
    data = gather(paths, selection, progress, tell)
    design = compared(
        data.trials, [*study.analysis.by, *by], participants, models, selection.encoding
    )
    data = replace(data, trials=_without_unused(design))
    if design.unused:
        tell(design.note)
        data.notes.insert(0, design.note)
    folders = [session.folder for session in data.sessions]
    reviews = review_sessions(folders, progress)
    findings = {}
    for task, trials in data.trials.items():
        of_task = [review for review in reviews if review.info.task == task]
        trials, notes = with_settings(with_new_dwell(trials, of_task), study)
        data.notes.extend(notes)
        tables = {"looks": stacked([review.looks for review in of_task])} if of_task else {}
        given = TaskData(trials, tables, study, design.by[task], models, progress)
        findings[task] = _or_reason(task, partial(ANALYSED_TASKS[task].section, given))
    people = people_table(data, reviews, findings)
    for task, section in findings.items():
        # Sessions that could not be read are named with the notes on the data.
        if words := left_out_in_words(people, task) or "Nobody was left out." * (not data.left_out):
            section.headlines.append(words)
    sections = [
        *findings.values(),
        *_across_tasks([*findings.values()]),
        people_section(people, reviews),
    ]
    if reviews:
        sections += [quality_section(reviews), _viewer(reviews)]
    results = {task: section.results[task] for task, section in findings.items()}
    sections.append(methods_section(data, reviews, study, results))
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


def _without_unused(design: Compared) -> dict[str, pd.DataFrame]:
    """A lab's other columns may hold names, dates or notes, and the analysed trials are shared."""
    return {
        task: trials.drop(columns={*design.unused} - {*design.by[task]}, errors="ignore")
        for task, trials in design.trials.items()
    }


def _or_reason(task: str, make: Callable[[], Section]) -> Section:
    """One task's trouble must not cost the rest of the report."""
    try:
        return make()
    except GazebiasError as error:
        reason = f"The {task} analysis could not be made. {error}"
        results = {task: {"verdict": "undecided", "not_analysed": str(error)}}
        return Section(f"{task.capitalize()} task", [Paragraph(reason, True)], [reason], results)


def _across_tasks(findings: list[Section]) -> list[Section]:
    if len(findings) < 2:
        return []
    from gazebias.analysis.across_tasks import across_tasks_section

    section = across_tasks_section(findings)
    return [section] if section else []


def _viewer(reviews: list[Review]) -> Section:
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

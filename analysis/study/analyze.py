"""Every analysis of a session, a study or a trial table, in one report."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gazebias.analysis.report.blocks import Paragraph, Section
from gazebias.analysis.report.write import write_report
from gazebias.analysis.study.dataset import Dataset, Selection, gather
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.study import Study

BANNERS = {
    "real": "",
    "pilot": "Pilot data. They are not part of the study's sample.",
    "mouse": "Dry run: the mouse stood in for gaze. These are not findings about eyes.",
    "synthetic": "Synthetic participants: these data were simulated, and are not findings.",
}
LOOK_COLUMNS = ["participant", "visit", "trial", "side", "start_ms", "end_ms"]


def analyze(
    paths: Sequence[Path],
    out: Path,
    study: Study | None = None,
    *,
    selection: Selection | None = None,
    models: Sequence[str] | None = None,
    progress: Progress = silent,
) -> Path:
    """Write the output folder and return the report's path."""
    study = study or Study()
    data = gather(paths, selection or Selection(), progress)
    sections = []
    if "bandit" in data.trials:
        sections.append(_bandit(data, study, models, progress))
    if "saccade" in data.trials:
        sections.append(_saccade(data, study, progress))
    about = Section("The data", [Paragraph(note, is_caution=True) for note in data.notes])
    about.results = {"source": data.source, "notes": data.notes, "seed": study.seed}
    return write_report(
        out, study.title, [*sections, about], banner=BANNERS[data.source], progress=progress
    )


def _protocol(data: Dataset, task: str, study: Study) -> Study:
    """The settings that the data were collected with, where sessions say."""
    return next((s.info.study for s in data.sessions if s.info.task == task), study)


def _bandit(
    data: Dataset, study: Study, models: Sequence[str] | None, progress: Progress
) -> Section:
    from gazebias.analysis.bandit.section import bandit_section

    looks = [
        (session.info.participant, session.info.visit, episode.plan["trial"], *look)
        for session in data.sessions
        for episode in session.episodes("bandit")
        for look in episode.measures.get("looks", ())
    ]
    return bandit_section(
        data.trials["bandit"],
        study.analysis.bandit,
        study.seed,
        looks=pd.DataFrame(looks, columns=LOOK_COLUMNS) if data.sessions else None,
        feedback_ms=_protocol(data, "bandit", study).bandit.feedback_ms,
        models=models,
        progress=progress,
    )


def _saccade(data: Dataset, study: Study, progress: Progress) -> Section:
    from gazebias.analysis.saccade.section import saccade_section

    return saccade_section(
        data.trials["saccade"],
        study.analysis.saccade,
        study.seed,
        match_probability=_protocol(data, "saccade", study).saccade.match_probability,
        progress=progress,
    )

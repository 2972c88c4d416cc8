"""The report's draft of a methods section."""

from collections.abc import Sequence
from typing import Any

from gazebias.analysis.report.blocks import Draft, Heading, Paragraph, Section
from gazebias.analysis.study.dataset import Dataset
from gazebias.analysis.study.methods.analyses import bandit_analysis, priors_table, saccade_analysis
from gazebias.analysis.study.methods.apparatus import apparatus
from gazebias.analysis.study.methods.tasks import bandit_procedure, participants, saccade_procedure
from gazebias.analysis.study.review import Review
from gazebias.sessions.settings.study import Study

INTRODUCTION = (
    "A draft to check and edit, filled from what was recorded. Each highlighted blank is something "
    "that was not. Where sessions differ, every value is given. Screen sizes and distances are "
    "those entered in rig.yaml."
)
# It opens every paragraph, so that it goes wherever the text is copied.
MARKS = {"real": "", "pilot": "[PILOT] ", "mouse": "[DRY RUN] ", "synthetic": "[SIMULATED] "}
PROCEDURES = {"bandit": bandit_procedure, "saccade": saccade_procedure}
ANALYSES = {"bandit": bandit_analysis, "saccade": saccade_analysis}


def methods_section(
    data: Dataset, reviews: Sequence[Review], study: Study, results: dict[str, Any]
) -> Section:
    """`results` holds each task's part of results.json."""
    section = Section("Methods", [Paragraph(INTRODUCTION)], results={"methods": {}})
    for task, trials in data.trials.items():
        own = [review for review in reviews if review.info.task == task]
        excluded = sum(of_task == task for of_task, _ in data.excluded)
        who = participants(trials, own, data.source, excluded)
        paragraphs = {
            "procedure": f"{who} {PROCEDURES[task](trials, own)}",
            "apparatus": apparatus(own),
            "analysis": ANALYSES[task](trials, study, results[task]),
        }
        marked = {name: MARKS[data.source] + text for name, text in paragraphs.items()}
        section.blocks += [
            Heading(f"{task.capitalize()} task", folded=True),
            *map(Draft, marked.values()),
        ]
        section.results["methods"][task] = marked
        if priors := priors_table(results[task]):
            section.blocks.append(priors)
    return section

"""The report's section in which each person's results stand beside the quality of their data.

Each person gets a *card*, which is a line that opens, and a row of `tables/participants.csv`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from gazebias.analysis.report.blocks import Card, Cards, Paragraph, Section, Table
from gazebias.analysis.report.wording import listed
from gazebias.analysis.study.dataset import Dataset
from gazebias.analysis.study.quality.advice import USABLE, verdict_of
from gazebias.analysis.study.review import Review
from gazebias.analysis.task_entry import ANALYSED, PersonResult
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.settings.study import Task

INTRODUCTION = (
    "Open a line for that person's results and data quality. An orange edge marks someone who was "
    "left out, or whose session has something amiss. Each person's results pool their visits and "
    "conditions."
)
EXCLUDED = "excluded by the experimenter"
MOST_NAMED = 12
# The measures of quality that a card gives, each with its words.
QUALITY_LAYOUTS = {
    "accuracy_before_deg": "accuracy {:.2f}° before",
    "accuracy_after_deg": "accuracy {:.2f}° after",
    "precision_rms_deg": "precision {:.3f}° RMS",
    "invalid_share": "{:.1%} of samples invalid",
}


@dataclass
class ReportedPerson:
    """All that the report says of one participant."""

    participant: str
    group: str | None = None
    results: dict[Task, PersonResult] = field(default_factory=dict)
    # One for each of their sessions. There are none for someone who is only in a trial table.
    reviews: list[Review] = field(default_factory=list)

    def quality(self, task: Task) -> str | None:
        """Return the worst verdict on their sessions of a task, or None if they have none."""
        of_task = [review for review in self.reviews if review.info.task == task]
        problems = [problem for review in of_task for problem in review.problems]
        return verdict_of(problems) if of_task else None


def gather_people(
    data: Dataset, reviews: Sequence[Review], task_sections: Mapping[Task, Section]
) -> list[ReportedPerson]:
    """Return everyone, the excluded too, in the order of their codes."""
    people: dict[str, ReportedPerson] = {}
    for task, trials in data.trials.items():
        results = ANALYSED_TASKS[task].report().person_results(trials, task_sections[task])
        groups = trials.reindex(columns=["participant", "group"]).groupby("participant")["group"]
        for code, their_groups in groups:
            person = people.setdefault(code, ReportedPerson(code))
            person.results[task] = results.get(code, PersonResult("nothing to analyse"))
            person.group = ", ".join(map(str, their_groups.dropna().unique())) or person.group
    for task, codes in data.excluded.items():
        for code in codes:
            people.setdefault(code, ReportedPerson(code)).results[task] = PersonResult(EXCLUDED)
    for review in reviews:
        if review.info.participant in people:
            people[review.info.participant].reviews.append(review)
    return [people[code] for code in sorted(people)]


def left_out_in_words(people: Sequence[ReportedPerson], task: Task) -> str:
    """Say who is not in a task's analysis, and why. The text is empty if everyone is in it."""
    codes_by_status: dict[str, list[str]] = {}
    for person in people:
        if task in person.results and (status := person.results[task].status) != ANALYSED:
            codes_by_status.setdefault(status, []).append(person.participant)
    parts = [
        f"{listed(codes, MOST_NAMED)} ({status})"
        for status, codes in sorted(codes_by_status.items())
    ]
    return f"Left out: {'; '.join(parts)}." if parts else ""


def people_section(people: Sequence[ReportedPerson]) -> Section:
    tasks = [task for task in ANALYSED_TASKS if any(task in person.results for person in people)]
    notes = [ANALYSED_TASKS[task].report().people_note for task in tasks]
    introduction = " ".join([INTRODUCTION, *filter(None, notes)])
    rows = pd.DataFrame(map(_row, people)).dropna(axis=1, how="all")
    table = Table("participants", "Each person's results and quality", rows, shown=False)
    cards = Cards([_card(person) for person in people])
    return Section("Participants", [Paragraph(introduction), cards, table])


def _row(person: ReportedPerson) -> dict[str, object]:
    row: dict[str, object] = {"participant": person.participant, "group": person.group}
    for task, result in person.results.items():
        cells = {"status": result.status, **result.columns, "quality": person.quality(task)}
        row |= {f"{task}_{name}": value for name, value in cells.items()}
    return row


def _card(person: ReportedPerson) -> Card:
    summary = [f"Group {person.group}"] if person.group else []
    lines: dict[str, Sequence[str]] = {}
    is_caution = False
    for task, result in person.results.items():
        brief, sentences = result.brief, result.sentences
        if result.status != ANALYSED:
            brief, sentences = f"left out ({result.status})", [f"Left out: {result.status}."]
        if quality := person.quality(task):
            brief += f", {quality}"
        summary.append(f"{task.capitalize()}: {brief}")
        lines[f"{task.capitalize()} task"] = sentences
        if result.status != ANALYSED or quality not in (None, USABLE):
            is_caution = True
    for review in person.reviews:
        heading = f"Quality of {review.info.task} visit {review.info.visit}"
        findings = [problem.finding for problem in review.problems]
        lines[heading] = [_quality_in_words(review), *findings]
    viewable = [review.viewed.label for review in person.reviews if review.viewed.trials]
    return Card(person.participant, summary, lines, viewable, is_caution)


def _quality_in_words(review: Review) -> str:
    summary = review.quality.summary
    measured = [
        layout.format(summary[name])
        for name, layout in QUALITY_LAYOUTS.items()
        if pd.notna(summary[name])
    ]
    return "; ".join([verdict_of(review.problems).capitalize(), *measured]) + "."

"""The report's draft of a methods section: three paragraphs for each task.

They cover the participants and the procedure, the apparatus, and the analysis. This module writes
what all tasks share, and asks each task for the rest. A `Review` holds what one session recorded,
so there are none when only trial tables were given, and the draft then has more blanks.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from string import Formatter

import pandas as pd

from gazebias.analysis.report.blocks import Draft, Heading, Paragraph, Results, Section
from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.study.dataset import Dataset
from gazebias.analysis.study.methods.wording import (
    TIMES,
    RecordedSettings,
    blank,
    median_and_range,
    values_in_words,
)
from gazebias.analysis.study.person_fields import fields_in_words
from gazebias.analysis.study.review import Review
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.records import Source
from gazebias.sessions.tables import analysed_rows
from gazebias.sessions.trackers.kinds import methods_template

INTRODUCTION = (
    "A draft to check and edit, filled from what was recorded. Each highlighted blank is something "
    "that was not. Where sessions differ, every value is given. Screen sizes and distances are "
    "those entered in rig.yaml."
)
# The mark of data that are not real opens every paragraph, so that it goes wherever that is copied.
MARKS = {"real": "", "pilot": "[PILOT] ", "mouse": "[DRY RUN] ", "synthetic": "[SIMULATED] "}
# What a paper says of its sample. Each is a blank, unless a field of such a name has said it.
SAMPLE_TOPICS: dict[str, set[str]] = {
    "age": {"age"},
    "sex or gender": {"sex", "gender"},
    "vision and its correction": {"vision"},
    "recruitment, consent and ethical approval": set(),
}
MARKER_ROUTES = {
    "serial": "a serial port",
    "parallel": "a parallel port",
    "lsl": "Lab Streaming Layer",
}
UNKNOWN_APPARATUS = (
    f"{blank('software, screen, viewing distance and lighting')} "
    f"{blank('eye tracker, calibration and data quality, if gaze was recorded')}"
)


def methods_section(
    data: Dataset, reviews: Sequence[Review], study: Study, results: Mapping[Task, Results]
) -> Section:
    """Write the draft. `results` holds each task's part of results.json."""
    section = Section("Methods", [Paragraph(INTRODUCTION)], results={"methods": {}})
    for task, trials in data.trials.items():
        report = ANALYSED_TASKS[task].report()
        of_task = [review for review in reviews if review.info.task == task]
        fields = fields_in_words(trials["participant"].unique(), study.fields, data.field_values)
        excluded_count = len(data.excluded.get(task, ()))
        who = _participants(trials, of_task, data.source, excluded_count, fields)
        paragraphs = {
            "procedure": f"{who} {report.procedure(trials, of_task)}",
            "apparatus": _apparatus(of_task) if of_task else UNKNOWN_APPARATUS,
            "analysis": report.analysis(trials, study, results[task]),
        }
        marked = {name: MARKS[data.source] + text for name, text in paragraphs.items()}
        section.blocks += [
            Heading(f"{task.capitalize()} task", folded=True),
            *map(Draft, marked.values()),
            *report.methods_tables(results[task]),
        ]
        section.results["methods"][task] = marked
    return section


def _participants(
    trials: pd.DataFrame,
    reviews: Sequence[Review],
    source: Source,
    excluded_count: int,
    fields: Mapping[str, str],
) -> str:
    """Say who took part. `fields` has a phrase on each of the study's shared fields, by name."""
    people = trials["participant"].unique()
    if source == "synthetic":
        text = f"The data are simulated, for {counted(len(people), 'synthetic participant')}."
    elif source == "mouse":
        text = f"The data are from a dry run with {counted(len(people), 'participant ID')}."
    else:
        blanks = [blank(topic) for topic, names in SAMPLE_TOPICS.items() if not names & {*fields}]
        text = f"The data are from {counted(len(people), 'participant')} ({'; '.join(blanks)})."
    if fields:
        text += f" The sample: {'; '.join(fields.values())}."
    group_of = {review.info.participant: review.info.cell.group for review in reviews}
    if sizes := Counter(group for group in group_of.values() if group):
        groups = listed(f"{size} in the group {name}" for name, size in sorted(sizes.items()))
        text += f" There were {groups}, each counterbalanced by itself."
    if excluded_count:
        text += f" The experimenter excluded {excluded_count} more ({blank('reasons')})."
    answered = analysed_rows(trials).dropna(subset="choice")
    completed = answered["participant"].value_counts().reindex(people, fill_value=0)
    text += f" Each completed {median_and_range(completed, '{:g}', 'number')} main trials."
    if unfinished := sum(not review.quality.summary["finished"] for review in reviews):
        text += f" {counted(unfinished, 'session')} ended early."
    visits = len(trials[["participant", "visit"]].drop_duplicates())
    if reviews and len(reviews) < visits:
        text += (
            f" What follows holds for {len(reviews)} of the {visits} sessions; the others came as "
            f"trial tables ({blank('their procedure and apparatus')})."
        )
    return text


def _apparatus(reviews: Sequence[Review]) -> str:
    """Describe the screen, the tracker and the quality of its data, for one task's sessions."""
    sentences = [_screen(reviews), *_trackers(reviews), *_markers(reviews)]
    with_eye = [review for review in reviews if review.info.has_eye]
    if not with_eye:
        return " ".join(sentences)
    sentences.append(_data_quality(with_eye))
    sentences += ANALYSED_TASKS[reviews[0].info.task].report().apparatus(reviews)
    checks = [check for review in reviews for check in review.file_checks]
    if filled := sum(check.trials_remeasured for check in checks):
        sentences.append(
            f"In {counted(filled, 'trial')}, missing samples were taken from the tracker's file."
        )
    return " ".join(sentences)


def _screen(reviews: Sequence[Review]) -> str:
    screen, room = RecordedSettings(reviews, "rig.screen"), RecordedSettings(reviews, "rig.room")
    segments = [segment for review in reviews for segment in review.segments]

    def versions(program: str) -> str:
        return values_in_words((segment.versions.get(program) for segment in segments), "version")

    rates_hz = [round(segment.display["refresh_hz"], 1) for segment in segments]
    refresh = values_in_words(rates_hz, "refresh rate")
    pixels = f"{screen('width_px')} {TIMES} {screen('height_px')} px, {refresh} Hz"
    is_virtual = all(segment.display["kind"] == "virtual" for segment in segments)
    display = "on a virtual display" if is_virtual else f"with PsychoPy {versions('psychopy')}"
    software = f"The task ran in gazebias {versions('gazebias')} {display}"
    if reviews[0].info.source in ("mouse", "synthetic"):
        return f"{software}, laid out for {pixels}."
    return (
        f"{software}. The screen ({blank('make and model')}) measured {screen('width_cm')} "
        f"{TIMES} {screen('height_cm')} cm ({pixels}), viewed from "
        f"{screen('distance_cm')} cm. The head restraint was "
        f"{room('head_restraint', 'head restraint')}, and the lighting was "
        f"{room('lighting', 'lighting')}. The screen's lag, by photodiode, was "
        f"{screen('lag_ms', 'photodiode lag')} ms."
    )


def _trackers(reviews: Sequence[Review]) -> list[str]:
    """Give the sentence of each kind of tracker. If there were several, count their sessions."""
    by_kind: dict[str, list[Review]] = defaultdict(list)
    for review in reviews:
        by_kind[review.info.tracker].append(review)
    sentences = []
    for kind, its_reviews in sorted(by_kind.items()):
        template = methods_template(kind)
        names = [name for _, name, _, _ in Formatter().parse(template) if name]
        sentence = template.format_map({name: _tracker_fact(name, its_reviews) for name in names})
        if len(by_kind) > 1:
            sentence = f"In {counted(len(its_reviews), 'session')}: {sentence}"
        sentences.append(sentence)
    return sentences


def _markers(reviews: Sequence[Review]) -> list[str]:
    """Give a sentence on the markers, if any session's rig sent them."""
    kinds = [review.info.rig.markers.kind for review in reviews]
    routes = [MARKER_ROUTES[kind] for kind in kinds if kind in MARKER_ROUTES]
    if not routes:
        return []
    where = "" if len(routes) == len(reviews) else f" in {counted(len(routes), 'session')}"
    return [
        f"A marker was sent over {' or '.join(sorted(set(routes)))} at each change of the display "
        f"and each response{where} ({blank('what recorded the markers')})."
    ]


def _tracker_fact(name: str, reviews: Sequence[Review]) -> str:
    """Fill one name in a tracker's sentence, as `sessions/trackers/` describes."""
    if name == "eye":
        return values_in_words((eye for review in reviews for eye in review.eyes), "left or right")
    values = [
        connection.facts.get(name, getattr(review.info.rig.tracker, name, None))
        for review in reviews
        for connection in review.connections
    ]
    return values_in_words(values, name.replace("_", " "))


def _data_quality(reviews: Sequence[Review]) -> str:
    sessions = pd.DataFrame(review.quality.summary for review in reviews)

    def typical(measure: str, layout: str) -> str:
        return median_and_range(sessions[measure], layout, "not measured")

    return (
        f"Over {counted(len(sessions), 'session')}, accuracy was "
        f"{typical('accuracy_before_deg', '{:.2f}°')} before the task and "
        f"{typical('accuracy_after_deg', '{:.2f}°')} after it, and precision was "
        f"{typical('precision_rms_deg', '{:.3f}°')} as sample-to-sample RMS and "
        f"{typical('precision_sd_deg', '{:.3f}°')} as SD. Of the samples, "
        f"{typical('invalid_share', '{:.1%}')} were invalid and "
        f"{typical('missing_share', '{:.1%}')} missing."
    )

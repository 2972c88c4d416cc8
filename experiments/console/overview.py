"""What the console's page shows of a study between sessions, as plain data.

It is what `gazebias status` and a session's quality page say, from the same functions. A *source*
is a kind of data (real, pilot, mouse or synthetic), and each has its own list of people.
"""

import re
from pathlib import Path

from gazebias.analysis.study.measured import with_measures
from gazebias.analysis.study.quality.advice import find_problems, verdict_of
from gazebias.analysis.study.quality.measures import measure_quality
from gazebias.analysis.study.survey import survey_gaze
from gazebias.experiments.console.actions import report_folder_name
from gazebias.sessions.cohort.audit import Audit, audit_study
from gazebias.sessions.cohort.ledger import Ledger, Member, SessionLine
from gazebias.sessions.cohort.register import ALLOCATED_SOURCES
from gazebias.sessions.settings.fields import PersonField, label_of
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.layout import JOURNAL_FILE
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.verify import read_verified

Json = dict[str, object]
# The sources in which the page starts visits. Their IDs differ, so that none is taken for another.
FIRST_IDS: dict[Source, str] = {"real": "001", "pilot": "pilot1", "mouse": "dry1"}


def study_overview(study_folder: Path) -> Json:
    audit = audit_study(study_folder)
    study = audit.study or Study()
    codes = {ledger.source: [member.code for member in ledger.members] for ledger in audit.ledgers}
    return {
        "title": study.title,
        "groups": study.groups,
        "tasks": study.tasks,
        "fields": [_field(name, field) for name, field in study.fields.items()],
        "next_ids": {
            source: next_id(codes.get(source, [])) or first for source, first in FIRST_IDS.items()
        },
        "backup": _backup_in_words(audit),
        "problems": audit.problems,
        "reminders": audit.reminders,
        "sources": [_source(ledger, study, study_folder) for ledger in audit.ledgers],
    }


def next_id(codes: list[str]) -> str | None:
    """Suggest an ID for a newcomer: the highest number in use plus one, written like it."""
    numbered = [match for code in codes if (match := re.fullmatch(r"(.*?)([0-9]+)", code))]
    if not numbered:
        return None
    prefix, digits = max(numbered, key=lambda match: int(match[2])).groups()
    return f"{prefix}{int(digits) + 1:0{len(digits)}}"


def session_verdict(session_folder: Path) -> Json:
    session = with_measures(read_verified(session_folder))
    problems = find_problems(session, measure_quality(session, survey_gaze(session)))
    return {
        "verdict": verdict_of(problems),
        "problems": [problem._asdict() for problem in problems],
    }


def _field(name: str, field: PersonField) -> Json:
    return {
        "name": name,
        "label": label_of(name, field),
        "answers": field.answers,
        "allowed": field.allowed_in_words(),
        "example": field.allowed_in_words() if field.kind == "number" else "",
        "is_required": field.is_required,
    }


def _backup_in_words(audit: Audit) -> str:
    if audit.backup_state == "none":
        return "No backup: set backup_folder in rig.yaml"
    if audit.backup_state == "unreachable":
        return "The backup cannot be reached"
    lines = [line for ledger in audit.ledgers for line in ledger.sessions]
    copied = sum(line.backup == "copied" for line in lines)
    return f"Backup: {copied} of {len(lines)} sessions copied"


def _source(ledger: Ledger, study: Study, study_folder: Path) -> Json:
    return {
        "source": ledger.source,
        "people": [_person(member, ledger.source, study) for member in ledger.members],
        "balance": ledger.balance() if ledger.source in ALLOCATED_SOURCES else {},
        "protocol_changes": ledger.protocol_changes(),
        "has_report": (study_folder / report_folder_name(ledger.source) / "report.html").is_file(),
    }


def _person(member: Member, source: Source, study: Study) -> Json:
    person = member.person
    sessions = sorted(member.sessions, key=_saved_at, reverse=True)
    return {
        "source": source,
        "participant": member.code,
        "group": person and person.cell.group,
        "excluded": person and person.excluded,
        "fields": person.fields if person else {},
        "next": _next_step(member, study),
        "sessions": [_session(line) for line in sessions],
    }


def _next_step(member: Member, study: Study) -> Json | None:
    """Return the session to resume or else to run, if there is one, as part of a `Form`."""
    for line in member.sessions:
        if line.info and line.state == "partial" and not member.is_excluded:
            return {"action": "resume", "task": line.info.task, "visit": line.info.visit}
    if not (to_come := member.to_come(study)):
        return None
    task, visit = to_come[0]
    return {"action": "run", "task": task, "visit": visit}


def _session(line: SessionLine) -> Json:
    pay = line.pay
    return {
        "name": line.name,
        "task": line.info and line.info.task,
        "visit": line.info and line.info.visit,
        "state": line.state,
        "saved_at": _saved_at(line),
        "valid_trials": line.valid_trials,
        "earned": pay.in_words(pay.total) if pay else None,
        "owed": pay.in_words(line.owed) if pay and line.owed else None,
        "backup": line.backup,
        "lacks_edf": bool(line.missing_edf),
        "notes": line.notes,
    }


def _saved_at(line: SessionLine) -> float:
    """Return when the session's journal was last written to, in seconds, or 0 if it has none."""
    journal = line.folder / JOURNAL_FILE
    return journal.stat().st_mtime if journal.exists() else 0

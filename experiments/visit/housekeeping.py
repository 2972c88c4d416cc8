"""Put a session's folder in order when a run ends, however it ended.

That means writing its derived files (pay, tables and the quality page), taking its checksums, and
backing it up. Each step is tried even if an earlier one failed. All of it can be done again, which
is what `run --resume` does for a session that is finished already.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from gazebias.analysis.study.derived import write_derived_tables
from gazebias.analysis.study.quality.page import write_quality_page
from gazebias.analysis.study.survey import survey_gaze
from gazebias.sessions.cohort import backup
from gazebias.sessions.cohort.backup import open_backup
from gazebias.sessions.cohort.backup_place import reachable_backups
from gazebias.sessions.cohort.inventory import take_inventory
from gazebias.sessions.cohort.payment import pay_for, write_payment
from gazebias.sessions.commands import resume_command
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.session import Session
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.storage.checksums import (
    take_checksums,
    write_checksums,
)
from gazebias.sessions.storage.verify import (
    damage_and_remedy,
    expected_checksums,
    read_verified,
    require_whole_journal,
)


def tidy_up(session: Session, study_folder: Path, rig: Rig, progress: Progress = silent) -> None:
    """Do the housekeeping of a session whose lock the caller holds, then raise all that failed."""
    ending = sys.exception()  # the error that is ending the run, if there is one
    problems: list[str] = []
    with _step("The session's tables were not written", problems):
        # If the journal is no longer whole, what was made from it is the better record.
        copies = [
            backup.copy_of(session.folder, place) for place in reachable_backups(study_folder)
        ]
        checked = read_verified(session.folder, copies)
        require_whole_journal(checked, copies)
        problems += write_derived_files(checked)
    _checksum_and_back_up(session.folder, study_folder, rig.backup_folder, problems, progress)
    if problems:
        raise GazebiasError(_failure_message(session, study_folder, problems, ending))


def write_derived_files(session: Session) -> list[str]:
    """Write all that is made from a verified, locked session's raw files. Return what failed."""
    problems: list[str] = []
    survey = cache(partial(survey_gaze, session))
    with _step("The payment file was not written", problems):
        write_payment(session)
    with _step("The session's tables were not all written", problems):
        write_derived_tables(session, survey())
    with _step("The quality page was not written", problems):
        write_quality_page(session, survey())
    return problems


def _checksum_and_back_up(
    folder: Path,
    study_folder: Path,
    backup_folder: str | None,
    problems: list[str],
    progress: Progress,
) -> None:
    target = taken = None
    if backup_folder:
        with _step("No backup was made", problems):
            target = open_backup(study_folder, backup_folder)
    with _step("The checksums were not saved", problems):
        copies = [backup.copy_of(folder, target)] if target else []
        taken = take_checksums(folder, expected_checksums(folder, copies))
        if taken.damaged:
            problems.append(damage_and_remedy(folder, taken.damaged, copies))
        write_checksums(folder, taken.checksums)
    if target is None:
        return
    with _step("The settings and the register were not all backed up", problems):
        backup.back_up_study_files(study_folder, target)
    with _step("The session was not backed up", problems):
        if taken is None:
            raise GazebiasError("It needs its checksums first.")
        study = take_inventory(study_folder, heed_backups=False)
        backup.follow_changes(study, target)
        backup.back_up_session(folder, target, taken)
        # Only after a copy that worked, so that a failing drive is not tried many times.
        with _step("Earlier sessions were not backed up", problems):
            backup.catch_up(study, target, progress)


@contextmanager
def _step(failure: str, problems: list[str]) -> Iterator[None]:
    """Run one step. If it fails, add `failure` and the cause to `problems` instead of raising."""
    try:
        yield
    except GazebiasError as error:
        problems.append(f"{failure}. {error}")
    except OSError as error:
        problems.append(
            f"{failure} ({error}). Check the drive, its free space and permissions, and close "
            "programs that have the file open."
        )
    except Exception as error:
        # Not even a fault of ours may cost a session its backup.
        problems.append(f"{failure} ({error!r}). This is a fault in gazebias: please report it.")


def _failure_message(
    session: Session, study_folder: Path, problems: list[str], ending: BaseException | None
) -> str:
    """Word the error. It replaces the run's last lines, so it also gives the state and the pay."""
    pay = pay_for(session)
    cause = ending if isinstance(ending, GazebiasError) else repr(ending)
    state = "is finished" if session.is_finished else "is unfinished"
    return "\n".join(
        [
            *([f"The run stopped: {cause}"] if ending else []),
            f"The session of {session.label} {state}, and its pay is {pay.in_words(pay.total)}. "
            "Its housekeeping is not complete:",
            *problems,
            f"Then run `{resume_command(session.info, study_folder)}`.",
        ]
    )

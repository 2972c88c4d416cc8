"""Put a session's folder in order when a run ends, however it ended. It can be done again."""

from pathlib import Path

from gazebias.analysis.study.derived import write_derived_tables
from gazebias.analysis.study.quality.page import write_quality_page
from gazebias.analysis.study.survey import survey_gaze
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.settings.rig import Rig


def tidy_up(session: Session, study_folder: Path, rig: Rig) -> None:
    """The caller holds the session's lock."""
    try:
        survey = survey_gaze(session)
        write_derived_tables(session, survey)
        write_quality_page(session, survey)
    except OSError as error:
        raise GazebiasError(
            f"The trials are safe in the journal, but the session's tables could not be written "
            f"({error}). Put that right, then run the same command with --resume."
        ) from None

"""The saccade task's rows of a trial table, from a session's journal."""

from collections.abc import Iterator

from gazebias.sessions.saccade.landings import with_landings
from gazebias.sessions.session import Session
from gazebias.sessions.trials.cells import Row, position_cells, recorded_cells


def saccade_rows(session: Session) -> Iterator[Row]:
    """Yield a row for each attempt, aborted or not. One that a pause cut short has no row."""
    patch = session.info.study.saccade.patch
    for episode in with_landings(session).episodes("saccade"):
        if episode.result is not None:
            yield {
                **position_cells(episode.plan),
                "category": episode.plan["category"],
                "orientation_kappa": episode.plan["orientation_kappa"],
                "contrast_levels": episode.plan.get("contrast_levels") or patch.contrast_levels,
                **recorded_cells(episode),
            }

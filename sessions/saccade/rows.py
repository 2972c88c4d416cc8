"""The saccade task's rows of a trial table, from a session's journal."""

from collections.abc import Iterator
from typing import Any

from gazebias.sessions.saccade.briefing import is_match_rate_stated
from gazebias.sessions.saccade.columns import MAX_SACCADES, numbered_columns
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Study
from gazebias.sessions.trials.cells import Row, position_cells, recorded_cells


def saccade_rows(session: Session) -> Iterator[Row]:
    """Yield a row for each attempt, aborted or not. One that a pause cut short has no row."""
    study = session.info.study
    patch, settings_by_condition = study.saccade.patch, study.saccade.variants()
    for episode in session.episodes("saccade"):
        if episode.result is not None:
            condition = episode.plan.get("condition")
            yield {
                **position_cells(episode.plan),
                "category": episode.plan["category"],
                "prior": episode.plan.get("prior"),
                "prior_validity": settings_by_condition[condition].prior_validity,
                "match_stated": int(is_match_rate_stated(study, condition)),
                "orientation_kappa": episode.plan["orientation_kappa"],
                "contrast_levels": episode.plan.get("contrast_levels") or patch.contrast_levels,
                **recorded_cells(episode),
            }


def surplus_columns(study: Study) -> set[str]:
    """Name the columns of the saccades that this study's trials do not have."""
    return numbered_columns(MAX_SACCADES).keys() - numbered_columns(study.saccade.saccades).keys()


def with_rest_times(result: dict[str, Any]) -> dict[str, Any]:
    """Return a trial's stored result, with the time at which the eye came to rest as `rest_ms_k`.

    Releases before 0.4 called that time `landing_ms_k`, which now names an earlier moment.
    """
    return {name.replace("landing_ms", "rest_ms"): value for name, value in result.items()}

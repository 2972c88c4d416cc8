"""What the bandit adds to an export of a study as BIDS, which `sessions/bids/` writes."""

from gazebias.sessions.bandit.symbols import image_names
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Drawn, SessionInfo
from gazebias.sessions.task_entry import TaskExport
from gazebias.sessions.trials.kinds import Column


def _named(info: SessionInfo, drawn: list[Drawn]) -> list[Drawn]:
    """Call each symbol as the trial table does."""
    names = image_names(info.study.bandit)
    return [
        item._replace(value=names.get(item.value, item.value)) if item.kind == "symbol" else item
        for item in drawn
    ]


def _participant_cells(info: SessionInfo) -> dict[str, str]:
    """With the lab's own images, their names replace the letters that the allocation has."""
    if names := image_names(info.study.bandit):
        return {"symbols": "; ".join(names.get(letter, letter) for letter in info.cell.symbols)}
    return {}


def _provenance(session: Session) -> dict[str, object]:
    """The schedule, and the copies of the lab's images, go by letters. This says what each is."""
    names = image_names(session.info.study.bandit)
    return {"symbol_names": names} if names else {}


BANDIT_EXPORT = TaskExport(
    phases="choice, rating, hold, outcomes, reveal (a change of which outcome shows) or hint "
    "(too slow)",
    episode_kinds="bandit",
    drawn_values="a symbol's name or a box's colour. A cover stands in the place of an outcome "
    "that does not show",
    provenance=_provenance,
    named=_named,
    participant_columns={
        "reward_colour": Column("The colour of the box that meant a reward: orange or purple"),
        "symbols": Column(
            "Their first main symbols, by block and in the order of the starting rates"
        ),
    },
    participant_cells=_participant_cells,
)

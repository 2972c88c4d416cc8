"""What the bandit adds to an export of a study as BIDS, which `sessions/bids/` writes."""

from gazebias.sessions.bandit.symbols import image_names
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Drawn, Episode, Flip, SessionInfo
from gazebias.sessions.task_entry import TaskExport
from gazebias.sessions.trials.cells import Row
from gazebias.sessions.trials.kinds import Column

SIDES = ("left", "right")
EVENT_COLUMNS = {
    "left": Column("The symbol on the left, as in the trial table"),
    "right": Column("The symbol on the right"),
    "forced": Column("1 if a frame marked the symbol that had to be taken; otherwise 0"),
    "choice": Column("The side chosen in this trial; n/a if it was missed or interrupted"),
    "response_time": Column("In a choice event, the time from its onset to the response", "s"),
    "chosen_outcome": Column("The chosen symbol's points; n/a unless this display showed them"),
    "unchosen_outcome": Column("The other symbol's points; n/a unless this display showed them"),
}


def _event_cells(info: SessionInfo, episode: Episode, flip: Flip) -> Row:
    if flip.phase == "blank":
        return {}
    plan, result = episode.plan, episode.result or {}
    names = image_names(info.study.bandit)
    cells: Row = {"forced": int(plan.get("forced") is not None), "choice": result.get("choice")}
    for side, letter in zip(SIDES, plan["symbols"], strict=True):
        cells[side] = names.get(letter, letter)
    if flip.phase == "choice" and cells["choice"]:
        cells["response_time"] = round(result["rt_ms"] / 1000, 4)
    if flip.phase in ("outcomes", "reveal") and cells["choice"]:
        points = info.study.bandit.variants()[plan.get("condition")].outcomes
        # Each side has either a box that shows its outcome or a cover, and the left comes first.
        frames = [item for item in flip.drawn if item.kind in ("box", "cover")]
        for side, frame, reward in zip(SIDES, frames, plan["rewards"], strict=True):
            if frame.kind == "box":
                role = "chosen" if side == cells["choice"] else "unchosen"
                cells[f"{role}_outcome"] = points[reward]
    return cells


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
    event_columns=EVENT_COLUMNS,
    event_cells=_event_cells,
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

"""Counterbalancing: the conditions that belong to each place in a study."""

from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.records import Cell

MAIN_SYMBOLS = ("A", "B", "C", "D")
PRACTICE_SYMBOLS = ("E", "F")
CELLS_PER_CYCLE = 16


def cell_for_place(study: Study, place: int) -> Cell:
    """Places count from 0.

    Colour and task order are each even after every 2 places. After every 4, so are their
    pairings, and each symbol has started at each rate. After every 16, all three are crossed.
    """
    cycle, position = divmod(place, CELLS_PER_CYCLE)
    rng = random_stream(study.seed, "allocation", cycle)
    symbols = rng.permutation(MAIN_SYMBOLS).tolist()
    cells = []
    for shift in rng.permutation(4):
        for crossed in rng.permutation(2):
            for colour in rng.permutation(2):
                order = colour ^ crossed
                cells.append((colour, order, (2 * colour + order + shift) % 4))
    colour, order, rotation = cells[position]
    return Cell(
        reward_colour="purple" if colour else "orange",
        symbols=symbols[rotation:] + symbols[:rotation],
        first_task=study.tasks[order % len(study.tasks)],
    )


def cell_outside_allocation(study: Study, participant: str) -> Cell:
    """Conditions for a pilot or a mouse run, which takes no place."""
    place = random_stream(study.seed, "unallocated", participant).integers(CELLS_PER_CYCLE)
    return cell_for_place(study, int(place))


def planned_sessions(study: Study, cell: Cell) -> list[tuple[Task, int]]:
    """Each task and visit that a participant is to do, in order."""
    tasks = sorted(set(study.tasks), key=lambda task: task != cell.first_task)
    later_visits = range(2, study.saccade.visits + 1) if "saccade" in tasks else ()
    return [(task, 1) for task in tasks] + [("saccade", visit) for visit in later_visits]

"""Counterbalancing: the conditions that belong to each place in a study."""

import math

from gazebias.sessions.bandit.symbols import main_symbols
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.conditions import TaskSettings
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.records import Cell

CELLS_PER_CYCLE = 16


def cell_for_place(study: Study, place: int, group: str | None = None) -> Cell:
    """Places count from 0, in each group.

    People take the orders of conditions in turn. Among those with the same orders, colour and task
    order are each even after every 2. After every 4, so are their pairings, and each of four
    symbols has started at each rate. After every 16, all three are crossed.
    """
    conditions, turn, stratum = _orders_for_place(study, place)
    cycle, position = divmod(turn, CELLS_PER_CYCLE)
    rng = random_stream(study.seed, "allocation", cycle, *stratum)
    symbols = rng.permutation(main_symbols(study.bandit)[: study.bandit.symbols_per_visit]).tolist()
    cells = []
    for shift in rng.permutation(4):
        for crossed in rng.permutation(2):
            for colour in rng.permutation(2):
                order = colour ^ crossed
                cells.append((colour, order, (2 * colour + order + shift) % 4))
    colour, order, rotation = cells[position]
    # With over four symbols, each four people take up where the last left off.
    rotation = (rotation + position // 4 * 4) % len(symbols)
    return Cell(
        reward_colour="purple" if colour else "orange",
        symbols=symbols[rotation:] + symbols[:rotation],
        first_task=study.tasks[order % len(study.tasks)],
        conditions=conditions,
        group=group,
    )


def cell_outside_allocation(study: Study, participant: str, group: str | None = None) -> Cell:
    """Conditions for a pilot or a mouse run, which takes no place."""
    rng = random_stream(study.seed, "unallocated", participant)
    return cell_for_place(study, int(rng.integers(places_per_cycle(study))), group)


def places_per_cycle(study: Study) -> int:
    """After this many places, everything that is counterbalanced is crossed."""
    return CELLS_PER_CYCLE * math.prod(map(len, _orders_by_task(study).values()))


def condition_orders(settings: TaskSettings) -> list[tuple[str, ...]]:
    """A Williams square: each condition is as often in each position, and after each other one."""
    names = settings.allocated_conditions
    if settings.conditions_by == "participant":
        return [(name,) for name in names]
    count = len(names)
    first = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(count)]
    orders = [tuple(names[(at + shift) % count] for at in first) for shift in range(count)]
    return list(dict.fromkeys(orders + [order[::-1] for order in orders if count % 2]))


def order_for(study: Study, task: Task, cell: Cell, place: int | None) -> tuple[str, ...]:
    """The person's own, unless the conditions have changed since they were enrolled."""
    own, orders = cell.conditions.get(task, ()), condition_orders(study.of_task(task))
    if any(sorted(own) == sorted(order) for order in orders):
        return own
    return cell_for_place(study, place or 0).conditions.get(task, ())


def block_conditions(settings: TaskSettings, order: tuple[str, ...], visit: int) -> tuple[str, ...]:
    """The condition of each main block of a visit. An order repeats for as long as it must."""
    if not order:
        return ()
    blocks = settings.block_count
    if settings.conditions_by != "block":
        return (order[(visit - 1) % len(order)],) * blocks
    return tuple(order[((visit - 1) * blocks + block) % len(order)] for block in range(blocks))


def planned_sessions(study: Study, cell: Cell) -> list[tuple[Task, int]]:
    """Each task and visit that a participant is to do, in order."""
    tasks = sorted(set(study.tasks), key=lambda task: task != cell.first_task)
    visits = [(task, v + 1) for task in tasks for v in range(study.of_task(task).visits)]
    return sorted(visits, key=lambda session: session[1])


def _orders_by_task(study: Study) -> dict[Task, list[tuple[str, ...]]]:
    orders = {task: condition_orders(study.of_task(task)) for task in sorted(set(study.tasks))}
    return {task: own for task, own in orders.items() if own}


def _orders_for_place(
    study: Study, place: int
) -> tuple[dict[Task, tuple[str, ...]], int, list[str]]:
    """Each task's order, how many earlier places have the same ones, and a name for those."""
    orders = _orders_by_task(study)
    turn, step = divmod(place, math.prod(map(len, orders.values())))
    given: dict[Task, tuple[str, ...]] = {}
    period = 1
    for task, own in orders.items():
        # Shuffled, so that the operator cannot foresee them all. They stay even in every round.
        shuffled = random_stream(study.seed, "conditions", task, turn).permutation(len(own))
        # A second task slips by one whenever the two would repeat, so that all pairings occur.
        slip = step // math.lcm(period, len(own)) if given else 0
        given[task] = own[shuffled[(step + slip) % len(own)]]
        period *= len(own)
    return given, turn, [" ".join(order) for order in given.values()]

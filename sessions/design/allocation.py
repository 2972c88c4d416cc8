"""Counterbalancing: what each person in a study is given, from the study's seed alone.

A person's *place* is their turn in the study, counted from 0 within their group. Their *cell* is
all that is counterbalanced: the order of each task's conditions, which task comes first, which
colour means a reward, and which symbol starts at which chance. A place always gets the same cell,
which is stored in the register when the person is enrolled.

Stored studies go on by these rules, so neither they nor the order of their random draws may change.
"""

import math
from typing import NamedTuple

import numpy as np

from gazebias.sessions.bandit.symbols import first_visit_symbols
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.conditions import TaskSettings
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.records import Cell

# Two colours, two orders of the tasks and four rotations of the symbols make a cycle of 16.
ROTATIONS = 4
CELLS_PER_CYCLE = 2 * 2 * ROTATIONS

# The names of a task's conditions, in the order in which a person meets them.
Order = tuple[str, ...]


class Combination(NamedTuple):
    """One of the 16 cells of a cycle, with each factor as a number from 0."""

    colour: int
    task_order: int
    rotation: int


def cell_for_place(study: Study, place: int, group: str | None = None) -> Cell:
    """Return the cell of the person in a place.

    People take the orders of conditions in turn. Those who have the same orders go through cycles
    of their own, in which the other factors are balanced.
    """
    # In each round, every pairing of the tasks' orders is given once.
    round_number, place_in_round = divmod(place, _places_per_round(study))
    orders = _orders_in_round(study, round_number, place_in_round)
    cycle, position = divmod(round_number, CELLS_PER_CYCLE)
    order_names = [" ".join(order) for order in orders.values()]
    rng = random_stream(study.seed, "allocation", cycle, *order_names)
    symbols = rng.permutation(first_visit_symbols(study.bandit)).tolist()
    combination = _shuffled_cycle(rng)[position]
    # With over four symbols, each four people take up where the last four left off.
    rotation = (combination.rotation + position // ROTATIONS * ROTATIONS) % len(symbols)
    return Cell(
        reward_colour="purple" if combination.colour else "orange",
        symbols=symbols[rotation:] + symbols[:rotation],
        first_task=study.tasks[combination.task_order % len(study.tasks)],
        conditions=orders,
        group=group,
    )


def cell_outside_allocation(study: Study, participant: str, group: str | None = None) -> Cell:
    """Return a cell drawn at random, for a pilot or a mouse run, which takes no place."""
    rng = random_stream(study.seed, "unallocated", participant)
    return cell_for_place(study, int(rng.integers(places_per_cycle(study))), group)


def places_per_cycle(study: Study) -> int:
    """Return the number of places after which everything that is counterbalanced is crossed."""
    return CELLS_PER_CYCLE * _places_per_round(study)


def condition_orders(settings: TaskSettings) -> list[Order]:
    """Return the orders in which people can meet a task's conditions.

    They are the rows of a Williams square, in which each condition comes equally often in each
    position and after each other condition. Its first row is 0, 1, -1, 2, -2 and so on, modulo the
    number of conditions, and each further row adds 1. An odd number also needs the rows reversed.
    """
    names = settings.allocated_conditions
    if settings.conditions_by == "participant":
        return [(name,) for name in names]
    count = len(names)
    first_row = [(column + 1) // 2 if column % 2 else -(column // 2) for column in range(count)]
    orders = [tuple(names[(entry + row) % count] for entry in first_row) for row in range(count)]
    if count % 2:
        orders += [order[::-1] for order in orders]
    return list(dict.fromkeys(orders))


def order_for(study: Study, task: Task, cell: Cell, place: int | None) -> Order:
    """Return a person's stored order, or a new one if the study's conditions have changed since."""
    stored = cell.conditions.get(task, ())
    if any(sorted(stored) == sorted(order) for order in condition_orders(study.of_task(task))):
        return stored
    return cell_for_place(study, place or 0).conditions.get(task, ())


def block_conditions(settings: TaskSettings, order: Order, visit: int) -> tuple[str, ...]:
    """Return the condition of each main block of a visit. The order repeats as often as it must."""
    if not order:
        return ()
    blocks = settings.block_count
    if settings.conditions_by != "block":
        return (order[(visit - 1) % len(order)],) * blocks
    earlier_blocks = (visit - 1) * blocks
    return tuple(order[(earlier_blocks + block) % len(order)] for block in range(blocks))


def planned_sessions(study: Study, cell: Cell) -> list[tuple[Task, int]]:
    """Return each task and visit that a person is to do. All first visits come before a second."""
    tasks = sorted(set(study.tasks), key=lambda task: task != cell.first_task)
    most_visits = max(study.of_task(task).visits for task in tasks)
    return [
        (task, visit)
        for visit in range(1, most_visits + 1)
        for task in tasks
        if visit <= study.of_task(task).visits
    ]


def _shuffled_cycle(rng: np.random.Generator) -> list[Combination]:
    """Return the 16 combinations in a random order that is balanced early.

    Colour and task order are each even after every 2 people. After every 4, so are their pairings,
    and each of the four rotations has occurred. After all 16, the three are crossed.
    """
    cycle = []
    for shift in rng.permutation(ROTATIONS):
        for is_crossed in rng.permutation(2):
            for colour in rng.permutation(2):
                task_order = 1 - colour if is_crossed else colour
                rotation = (2 * colour + task_order + shift) % ROTATIONS
                cycle.append(Combination(colour, task_order, rotation))
    return cycle


def _orders_by_task(study: Study) -> dict[Task, list[Order]]:
    """Return the possible orders of each task that has conditions to allocate."""
    by_task = {task: condition_orders(study.of_task(task)) for task in sorted(set(study.tasks))}
    return {task: orders for task, orders in by_task.items() if orders}


def _places_per_round(study: Study) -> int:
    return math.prod(len(orders) for orders in _orders_by_task(study).values())


def _orders_in_round(study: Study, round_number: int, place_in_round: int) -> dict[Task, Order]:
    """Return the order of each task's conditions at one place of a round."""
    given: dict[Task, Order] = {}
    earlier_pairings = 1
    for task, orders in _orders_by_task(study).items():
        # Each round is shuffled, so that the operator cannot foresee every order.
        rng = random_stream(study.seed, "conditions", task, round_number)
        shuffled = rng.permutation(len(orders))
        # A second task slips by one whenever the two would repeat, so that all pairings occur.
        slip = place_in_round // math.lcm(earlier_pairings, len(orders)) if given else 0
        given[task] = orders[shuffled[(place_in_round + slip) % len(orders)]]
        earlier_pairings *= len(orders)
    return given

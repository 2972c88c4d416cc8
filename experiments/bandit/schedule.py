"""A session's whole schedule, drawn before its first trial."""

from gazebias.sessions.design.allocation import PRACTICE_SYMBOLS
from gazebias.sessions.design.bandit_schedule import (
    main_schedules,
    practice_schedule,
    trials_per_block,
)
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.bandit import BanditSettings
from gazebias.sessions.storage.records import BanditPlan, Cell


def draw_schedule(settings: BanditSettings, cell: Cell, seed: int) -> tuple[BanditPlan, ...]:
    """Trials are numbered through practice and main together. Practice is block 0."""
    practice_rng = random_stream(seed, "practice")
    practice_symbols = practice_rng.permutation(PRACTICE_SYMBOLS).tolist()
    parts = (
        (True, practice_symbols, practice_schedule(settings, practice_rng)),
        (False, cell.symbols, main_schedules(settings, 1, random_stream(seed, "main"))),
    )
    plans: list[BanditPlan] = []
    for is_practice, names, schedule in parts:
        rows = zip(*(array[0].tolist() for array in schedule), strict=True)
        for index, ((left, right), reward_rates, rewards) in enumerate(rows):
            plan = BanditPlan(
                trial=len(plans) + 1,
                practice=is_practice,
                block=0 if is_practice else index // trials_per_block(len(names)) + 1,
                symbols=(names[left], names[right]),
                reward_rates=reward_rates,
                rewards=rewards,
            )
            plans.append(plan)
    return tuple(plans)

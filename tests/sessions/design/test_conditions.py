"""Conditions: their settings, their counterbalancing and the trials that follow from them."""

from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazebias.sessions.bandit.plans import draw_schedule
from gazebias.sessions.cohort.register import Register
from gazebias.sessions.design.allocation import (
    block_conditions,
    cell_for_place,
    condition_orders,
    order_for,
    places_per_cycle,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import DESIGNS, create_study, design_file


def named(count):
    return {f"c{number}": {} for number in range(count)}


def main_plans(seed=1, **bandit):
    study = Study(bandit=bandit)
    cell = cell_for_place(study, seed)
    conditions = block_conditions(study.bandit, cell.conditions.get("bandit", ()), 1)
    return [p for p in draw_schedule(study.bandit, cell, seed, 1, conditions) if not p.practice]


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_each_condition_is_as_often_in_each_position_and_after_each_other(count):
    orders = condition_orders(Study(bandit={"blocks": count, "conditions": named(count)}).bandit)
    positions = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(positions), len(set(positions.values()))) == (count**2, 1)
    assert (len(neighbours), len(set(neighbours.values()))) == (count * (count - 1), 1)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(2, 4), st.integers(2, 4))
def test_both_tasks_conditions_are_even_early_and_crossed_with_everything(seed, first, second):
    bandit, saccade = (
        {"conditions": named(n), "conditions_by": "participant"} for n in (first, second)
    )
    study = Study(seed=seed, bandit=bandit, saccade=saccade)
    cells = [cell_for_place(study, place) for place in range(places_per_cycle(study))]
    assert len({cell.conditions["bandit"] for cell in cells[:first]}) == first
    assert len({cell.conditions["saccade"] for cell in cells[:second]}) == second
    assert len({repr(cell.conditions) for cell in cells[: first * second]}) == first * second
    kinds = {(repr(c.conditions), c.reward_colour, c.first_task, c.symbols[0]) for c in cells}
    assert len(kinds) == len(cells)


def test_each_group_is_balanced_by_itself_in_whatever_order_people_come():
    study = Study(groups=["patient", "control"], bandit={"blocks": 2, "conditions": named(2)})
    register = Register()
    for number, group in enumerate(["patient", "control", "control", "patient"] * 2):
        register.people[f"p{number}"] = register.person_or_newcomer(
            f"p{number}", "real", study, group
        )
    cells = [person.cell for person in register.people.values()]
    assert len({(c.group, c.conditions["bandit"], c.reward_colour) for c in cells}) == 8
    register.withdraw("p2")
    assert register.person_or_newcomer("new", "real", study, "control").cell == cells[2]
    assert register.person_or_newcomer("new", "real", study, "patient").place == 4


def test_someone_enrolled_before_there_were_conditions_gets_those_of_their_place():
    study = Study(bandit={"blocks": 2, "conditions": named(2)})
    orders = {order_for(study, "bandit", cell_for_place(Study(), n), n) for n in range(2)}
    assert orders == {("c0", "c1"), ("c1", "c0")}


def test_fixed_pairs_reverse_within_themselves():
    rates = {"start_reward_rates": [0.8, 0.2, 0.7, 0.5], "walk_step_probability": 0}
    plans = main_plans(main_trials=48, pairs="fixed", reverse_every_trials=16, **rates)
    assert len({frozenset(plan.symbols) for plan in plans}) == 2
    early, middle, late = (
        {pair for p in plans[at : at + 16] for pair in zip(p.symbols, p.reward_rates, strict=True)}
        for at in (0, 16, 32)
    )
    partner = {0.8: 0.2, 0.2: 0.8, 0.7: 0.5, 0.5: 0.7}
    assert (len(early), early) == (4, late)
    assert middle == {(symbol, partner[rate]) for symbol, rate in early}


def test_among_all_pairs_the_best_trades_with_the_worst():
    rates = {"start_reward_rates": [0.5, 0.9, 0.2], "walk_step_probability": 0}
    plans = main_plans(main_trials=12, reverse_every_trials=6, **rates)
    before, after = (
        {s: rate for p in part for s, rate in zip(p.symbols, p.reward_rates, strict=True)}
        for part in (plans[:6], plans[6:])
    )
    assert {before[s]: after[s] for s in before} == {0.5: 0.5, 0.9: 0.2, 0.2: 0.9}


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(2, 5), st.integers(2, 7), st.booleans(), st.floats(0, 1))
def test_blocks_are_even_and_hold_their_shares(seed, blocks, symbols, fresh, share):
    conditions = {"free": {}, "told": {"forced_share": share}}
    design = {"blocks": blocks, "fresh_symbols": fresh, "conditions": conditions}
    plans = main_plans(seed, main_trials=211, start_reward_rates=[0.5] * symbols, **design)
    assert len({s for p in plans for s in p.symbols}) == symbols * (blocks if fresh else 1)
    for block in range(1, blocks + 1):
        own = [plan for plan in plans if plan.block == block]
        sides = Counter(plan.forced for plan in own)
        assert abs(len(own) - 211 / blocks) < 1
        assert abs(len(own) - sides[None] - share * len(own) * (own[0].condition == "told")) <= 0.51
        assert abs(sides["left"] - sides["right"]) <= 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("conditions={a: {}, b: {}}", "2 conditions by block need at least 2 blocks"),
        ("conditions={a: {feedbak: none}}", "cannot set feedbak. A condition may set: "),
        ("conditions={a: {main_trials: 3}}", "cannot set main_trials"),
        ("conditions={a: {feedback: half}}", "condition a, feedback is 'half'. Allowed: complete"),
        ("conditions={a: {outcomes: [1, 0]}}", "condition a, outcomes must have the worse one"),
        ("conditions={NA: {}}", "is not na, nan or null"),
        ("conditions={a: {pairs: fixed}};fresh_symbols=false", "need fresh_symbols"),
        ("reveal=timed;feedback_ms=1000", "add up to feedback_ms or less"),
        ("blocks=30", "would meet 120 symbols"),
        ("visits=2;symbol_images=[a,b,c,d,e,f]", "must list 10 files"),
    ],
)
def test_an_impossible_design_is_refused_with_its_cause(tmp_path, changes, message):
    with pytest.raises(GazebiasError, match=message):
        load_settings(tmp_path, [f"bandit.{each}" for each in changes.split(";")], required=False)


def test_a_mouse_run_has_every_condition_and_deadlines_that_a_hand_can_meet(tmp_path):
    changes = "saccade.conditions={a: , b: {saccade_deadline_ms: 150, match_probability: 0.80}}"
    create_study(tmp_path, *load_settings(tmp_path, [changes], required=False))
    saccade = load_settings(tmp_path, for_mouse=True)[0].saccade
    assert saccade.blocks == 2
    assert saccade.conditions["b"] == {"saccade_deadline_ms": 2500, "match_probability": 0.8}


@pytest.mark.parametrize("name", DESIGNS)
def test_a_ready_design_is_short_and_is_written_out_whole(tmp_path, name):
    file = design_file(name)
    study, rig = load_settings(tmp_path, design=file, required=False)
    create_study(tmp_path, study, rig, file)
    assert load_settings(tmp_path)[0] == study != Study()
    assert len(file.read_text(encoding="utf-8").splitlines()) < 25

import math
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.sessions.bandit.symbols import MAIN_SYMBOLS
from gazebias.sessions.cohort.payment import Pay
from gazebias.sessions.cohort.register import Register
from gazebias.sessions.design.allocation import cell_for_place, planned_sessions
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import PaymentSettings, Study

studies = st.integers(0, 2**40).map(lambda seed: Study(seed=seed))


def enrol(register, code, study, source="real"):
    register.people[code] = register.person_or_newcomer(code, source, study)
    return register.people[code]


def is_even(values, levels):
    counts = Counter(values)
    return len(counts) == levels and len(set(counts.values())) == 1


@given(studies)
def test_conditions_are_balanced_after_every_2_4_and_16_places(study):
    cells = [cell_for_place(study, place) for place in range(32)]
    for end in range(2, 33, 2):
        assert is_even((cell.reward_colour for cell in cells[:end]), 2)
        assert is_even((cell.first_task for cell in cells[:end]), 2)
    for end in range(4, 33, 4):
        assert is_even(((cell.reward_colour, cell.first_task) for cell in cells[:end]), 4)
        assert is_even((pair for cell in cells[:end] for pair in enumerate(cell.symbols)), 16)
    assert is_even(((c.reward_colour, c.first_task, c.symbols[0]) for c in cells), 16)
    assert all(sorted(cell.symbols) == sorted(MAIN_SYMBOLS) for cell in cells)


@given(studies, st.lists(st.tuples(st.sampled_from("++xw"), st.integers(0, 99)), max_size=30))
def test_replacements_fill_vacated_places_with_their_conditions(study, acts):
    register, most = Register(), 0
    for number, (act, pick) in enumerate(acts):
        included = [code for code, person in register.people.items() if person.excluded is None]
        if act == "+" or not included:
            enrol(register, f"p{number}", study)
            most = max(most, len(included) + 1)
        elif act == "x":
            register.people[included[pick % len(included)]].excluded = "why"
        else:
            register.withdraw(included[pick % len(included)])
    while len(kept := [p for p in register.people.values() if p.excluded is None]) < most:
        enrol(register, f"r{len(register.people)}", study)
    assert sorted(person.place for person in kept) == list(range(most))
    assert all(person.cell == cell_for_place(study, person.place) for person in kept)


def test_a_replacement_inherits_the_cell_even_if_the_seed_has_changed():
    register = Register()
    cell = enrol(register, "a", Study(seed=1)).cell
    register.withdraw("a")
    assert enrol(register, "b", Study(seed=2)).cell == cell != cell_for_place(Study(seed=2), 0)


def test_pilots_take_no_place_and_ids_may_not_differ_only_in_case():
    register = Register()
    assert enrol(register, "ab", Study(), "pilot").place is None
    with pytest.raises(GazebiasError, match="letter case"):
        enrol(register, "AB", Study())


@given(studies, st.integers(0, 40))
def test_the_first_task_comes_first_and_later_visits_last(study, place):
    cell = cell_for_place(study, place)
    planned = planned_sessions(study, cell)
    assert planned[0] == (cell.first_task, 1)
    assert sorted(planned[:2]) + planned[2:] == [
        ("bandit", 1),
        *(("saccade", v) for v in (1, 2, 3)),
    ]


@given(st.integers(0, 10**11), st.integers(0, 10**14), st.integers(0, 5000), st.integers(0, 4))
def test_pay_is_the_exact_sum_rounded_once_half_up(fee, rate, rewards, places):
    settings = PaymentSettings(
        fee_per_visit=Decimal(fee).scaleb(-4),
        pay_per_reward=Decimal(rate).scaleb(-8),
        decimal_places=places,
    )
    exact = Fraction(fee, 10**4) + rewards * Fraction(rate, 10**8)
    expected = Fraction(math.floor(exact * 10**places + Fraction(1, 2)), 10**places)
    assert Fraction(Pay(settings, rewards).total) == expected


@pytest.mark.parametrize(
    ("rate", "rewards", "words"),
    [("0.0208", 0, "GBP 10.00"), ("0.0208", 240, "GBP 14.99"), ("0.005", 1, "GBP 10.01")],
)
def test_known_amounts(rate, rewards, words):
    pay = Pay(PaymentSettings(pay_per_reward=rate), rewards)
    assert pay.in_words(pay.total) == words

"""Amounts as participants read them."""

import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.experiments.engine.money import money
from gazebias.sessions.settings.study import Study
from support.visits import visit


def study_paying(currency, places=2, **groups):
    return Study(payment={"currency": currency, "decimal_places": places}, **groups)


@pytest.mark.parametrize(
    ("currency", "places", "amount", "words"),
    [
        ("GBP", 2, "0.0208", "about 2p"),
        ("GBP", 2, "0.0500", "5p"),
        ("gbp", 2, "0.025", "2.5p"),
        ("£", 2, "0.004", "0.4p"),
        ("GBP", 0, "0.5", "50p"),
        ("GBP", 2, "0.999", "about £1.00"),
        ("GBP", 2, "12.5", "£12.50"),
        ("GBP", 2, "0", "£0.00"),
        ("GBP", 2, "-0.1", "-10p"),
        ("USD", 2, "0.0208", "about 2¢"),
        ("EUR", 2, "0.1", "10c"),
        ("CHF", 2, "0.0208", "about CHF 0.02"),
        ("JPY", 0, "3.33", "about JPY 3.3"),
        ("¥", 0, "1500", "¥1500"),
        ("R$", 2, "0.1", "R$0.10"),
        ("zł", 2, "0.1", "0.10 zł"),
        ("points", 0, "5", "5 points"),
    ],
)
def test_amounts_read_as_people_write_them(currency, places, amount, words):
    assert money(Decimal(amount), study_paying(currency, places)).split() == words.split()


def test_about_is_in_the_studys_own_language():
    study = study_paying("EUR", instructions={"about": "etwa {amount}"})
    assert money(Decimal("0.0208"), study) == "etwa 2c"


@given(st.decimals(0, 10**6, places=8), st.integers(0, 4))
def test_what_is_read_is_near_what_is_paid_and_says_if_it_differs(amount, places):
    words = money(amount, study_paying("CHF", places))
    read = Decimal(re.fullmatch(r"(?:about )?CHF\s([\d.]+)", words)[1])
    assert abs(read - amount) <= amount / 20
    assert words.startswith("about") == (read != amount)


def test_no_page_shows_a_currency_code(tmp_path):
    pages = []

    def read(scene, *_):
        pages.extend(getattr(item.stimulus, "words", "") for item in scene.items)

    visit(tmp_path, "bandit", on_scene=read)
    text = " ".join(pages)
    assert "each adds about 2p to your pay" in text and "Your pay: £10." in text
    assert "GBP" not in text

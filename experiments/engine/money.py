"""Write amounts for a participant to read: "about 2p", "$1.50", "CHF 0.05", "3 points"."""

import unicodedata
from decimal import ROUND_HALF_UP, Decimal
from itertools import count
from typing import NamedTuple

from gazebias.sessions.settings.pages import fill
from gazebias.sessions.settings.study import Study


class Signs(NamedTuple):
    """The sign of a currency, and that of its hundredth part."""

    whole: str
    hundredth: str | None = None


# Any other currency keeps the name that the study gives it.
SIGNS = {
    **dict.fromkeys(("GBP", "£"), Signs("£", "p")),
    **dict.fromkeys(("EUR", "€"), Signs("€", "c")),
    **dict.fromkeys(("USD", "CAD", "$"), Signs("$", "¢")),
    **dict.fromkeys(("AUD", "NZD"), Signs("$", "c")),
}
# A rounded amount is a promise too, so it may be off by no more than this share.
MAX_ROUNDING_SHARE = Decimal("0.05")
UNICODE_CURRENCY_SIGN = "Sc"


def money(amount: Decimal, study: Study) -> str:
    """Write an amount to the places that pay is rounded to, or more if those would mislead.

    An amount that had to be rounded says so, as in "about 2p".
    """
    for places in count(study.payment.decimal_places):
        shown = amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
        if abs(shown - amount) <= MAX_ROUNDING_SHARE * abs(amount):
            break
    words = _with_unit(abs(shown), study.payment.currency)
    if shown < 0:
        words = f"-{words}"
    return words if shown == amount else fill(study.instructions.about, amount=words)


def _with_unit(amount: Decimal, currency: str) -> str:
    """Put a sign or a three-letter code before the number, and any other name after it."""
    signs = SIGNS.get(currency.upper(), Signs(currency))
    if signs.hundredth and 0 < amount < 1:
        return f"{amount.scaleb(2):f}{signs.hundredth}"
    if unicodedata.category(signs.whole[-1]) == UNICODE_CURRENCY_SIGN:
        return f"{signs.whole}{amount:f}"
    if len(currency) == 3 and currency.isupper():
        return f"{currency}\N{NO-BREAK SPACE}{amount:f}"
    return f"{amount:f}\N{NO-BREAK SPACE}{currency}"

"""Amounts as a participant would write them: "about 2p", "$1.50", "CHF 0.05", "3 points"."""

import unicodedata
from decimal import ROUND_HALF_UP, Decimal
from itertools import count

from gazebias.sessions.settings.study import Study

# A currency's sign, and that of its hundredth. The others keep the name that the study gives them.
SIGNS = {
    **dict.fromkeys(("GBP", "£"), ("£", "p")),
    **dict.fromkeys(("EUR", "€"), ("€", "c")),
    **dict.fromkeys(("USD", "CAD", "$"), ("$", "¢")),
    **dict.fromkeys(("AUD", "NZD"), ("$", "c")),
}
# A rounded amount is a promise too, so it keeps as many digits as this needs.
MAX_ROUNDING_SHARE = Decimal("0.05")


def money(amount: Decimal, study: Study) -> str:
    """To the places that pay is rounded to, or more if that would mislead. Inexact ones say so."""
    for places in count(study.payment.decimal_places):
        shown = amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
        if abs(shown - amount) <= MAX_ROUNDING_SHARE * abs(amount):
            break
    words = "-" * (shown < 0) + _with_unit(abs(shown), study.payment.currency)
    return words if shown == amount else study.instructions.about.replace("{amount}", words)


def _with_unit(amount: Decimal, currency: str) -> str:
    sign, hundredth = SIGNS.get(currency.upper(), (currency, None))
    if hundredth and 0 < amount < 1:
        return f"{amount.scaleb(2):f}{hundredth}"
    if unicodedata.category(sign[-1]) == "Sc":
        return f"{sign}{amount:f}"
    is_code = len(currency) == 3 and currency.isupper()
    return "\N{NO-BREAK SPACE}".join((sign, f"{amount:f}") if is_code else (f"{amount:f}", sign))

"""What a session earns: a fee, and a bonus for the task's rewards, in exact decimal arithmetic.

The rates are those that the session began with, and a partial session can be paid too. What has
actually been paid is kept in the study's register.
"""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import PaymentSettings
from gazebias.sessions.storage.files import FORMAT_VERSION, write_json
from gazebias.sessions.storage.layout import PAYMENT_FILE
from gazebias.sessions.tasks import STORED_TASKS


@dataclass(frozen=True)
class Pay:
    settings: PaymentSettings
    rewards: int  # or points, which never fall below 0

    @property
    def bonus(self) -> Decimal:
        return self.rewards * self.settings.pay_per_reward

    @property
    def total(self) -> Decimal:
        return self.rounded(self.settings.fee_per_visit + self.bonus)

    def in_words(self, amount: Decimal) -> str:
        return f"{self.settings.currency} {self.rounded(amount)}"

    def rounded(self, amount: Decimal) -> Decimal:
        return amount.quantize(Decimal(10) ** -self.settings.decimal_places, ROUND_HALF_UP)


def pay_for(session: Session) -> Pay:
    """Return the fee, and the bonus for what has been played so far."""
    return Pay(session.info.study.payment, STORED_TASKS[session.info.task].points(session))


def write_payment(session: Session) -> None:
    """Write payment.json. Amounts are text, so that no reader takes them for binary fractions."""
    pay, info = pay_for(session), session.info
    amounts = {
        "fee": pay.settings.fee_per_visit,
        "pay_per_reward": pay.settings.pay_per_reward,
        "bonus": pay.bonus,
        "total": pay.total,
    }
    write_json(
        session.folder / PAYMENT_FILE,
        {
            "format_version": FORMAT_VERSION,
            **info.model_dump(include={"participant", "task", "visit", "source"}),
            "finished": session.is_finished,
            "rewards": pay.rewards,
            "currency": pay.settings.currency,
            **{name: f"{amount:f}" for name, amount in amounts.items()},
        },
    )

"""What a session earns, in exact decimal arithmetic. A partial session can be paid too."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from gazebias.sessions.records import Choice
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import PaymentSettings


@dataclass(frozen=True)
class Pay:
    settings: PaymentSettings
    rewards: int

    @property
    def bonus(self) -> Decimal:
        return self.rewards * self.settings.pay_per_reward

    @property
    def total(self) -> Decimal:
        return self._rounded(self.settings.fee_per_visit + self.bonus)

    def in_words(self, amount: Decimal) -> str:
        return f"{self.settings.currency} {self._rounded(amount)}"

    def _rounded(self, amount: Decimal) -> Decimal:
        return amount.quantize(Decimal(10) ** -self.settings.decimal_places, ROUND_HALF_UP)


def pay_for(session: Session) -> Pay:
    sides = {choice.trial: choice.side for choice in session.all(Choice)}
    rewards = sum(
        plan.rewards[sides[plan.trial] == "right"]
        for plan in session.info.schedule
        if plan.trial in sides and not plan.practice
    )
    return Pay(session.info.study.payment, rewards)

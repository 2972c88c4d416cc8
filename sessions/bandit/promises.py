"""Find the bandit designs that would tell participants, or a paper's readers, something false.

briefing.py fits the instructions to the trials wherever words can do that. This module finds what
is left: a setting that never takes effect, pay that no choice can change, and a built-in sentence
that a lab has kept in a design where it does not hold.

A design is judged on *specimens*, which are visits drawn from fixed seeds in every order of the
conditions. So the verdict is the same for every participant, and nobody is sent home by bad luck.
It is no part of validating the settings, because stored sessions of such designs must still open.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from gazebias.sessions.bandit.briefing import Briefing, greatest_loss, settings_as_drawn
from gazebias.sessions.bandit.plans import draw_schedule
from gazebias.sessions.bandit.records import BanditPlan
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.design.allocation import block_conditions, condition_orders
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Cell

SPECIMENS_PER_ORDER = 2
# Which colour and shape stands for what has no bearing on any promise.
ANY_CELL = Cell(reward_colour="orange", symbols=(), first_task="bandit")


class Claim(NamedTuple):
    """Something that the built-in texts say, by the phrases that say it."""

    phrases: tuple[str, ...]
    is_true: bool
    why_not: str


def false_promises(study: Study) -> list[str]:
    """Return each way in which this design would mislead, with its remedy."""
    visits = specimen_visits(study.bandit)
    problems = list(_idle_settings(study.bandit, visits))
    for plans in visits:
        problems += _false_claims(study, plans)
    problems += _unreachable_bonus(study, visits)
    return list(dict.fromkeys(problems))


def variants_as_played(settings: BanditSettings) -> dict[str | None, BanditSettings]:
    """Return each condition's settings as they really work out, for a description of the design."""
    return settings_as_drawn(settings, specimen_visits(settings))


def specimen_visits(settings: BanditSettings) -> list[list[BanditPlan]]:
    """Draw the main trials of a few visits in each sequence of conditions that can occur."""
    sequences = dict.fromkeys(
        block_conditions(settings, order, visit)
        for order in condition_orders(settings) or [()]
        for visit in range(1, settings.visits + 1)
    )
    schedules = (
        draw_schedule(settings, ANY_CELL, seed, conditions=sequence)
        for sequence in sequences
        for seed in range(SPECIMENS_PER_ORDER)
    )
    return [[plan for plan in schedule if not plan.practice] for schedule in schedules]


def _idle_settings(
    settings: BanditSettings, visits: Sequence[Sequence[BanditPlan]]
) -> Iterator[str]:
    """Name each setting that asks for something that happens in no trial."""
    as_drawn = settings_as_drawn(settings, visits)
    sets_no_feedback_ms = any(as_set.no_feedback_ms for as_set in settings.variants().values())
    if sets_no_feedback_ms and all(plan.feedback != "none" for plans in visits for plan in plans):
        yield (
            "bandit.no_feedback_ms is set, but every trial shows an outcome. Set "
            "no_feedback_share, or leave no_feedback_ms empty."
        )
    for condition, as_set in settings.variants().items():
        drawn = as_drawn[condition]
        where = f" in the condition {condition}" if condition else ""
        if as_set.reverse_every_trials and not drawn.reverse_every_trials:
            yield (
                f"bandit.reverse_every_trials is {as_set.reverse_every_trials}{where}, but no "
                "symbol's chance would ever reverse. The count starts again with each block's new "
                "symbols, and equal chances have nothing to trade. Make it shorter than a block, "
                "set fresh_symbols: false to reverse between blocks, or leave it empty."
            )
        if settings.schedule:  # A file's own columns may take the place of the two shares.
            continue
        idle_shares = {
            "forced_share": as_set.forced_share and not drawn.forced_share,
            "no_feedback_share": as_set.no_feedback_share
            and not (drawn.no_feedback_share or drawn.feedback == "none"),
        }
        for name, is_idle in idle_shares.items():
            if is_idle:
                yield (
                    f"bandit.{name} is {getattr(as_set, name):g}{where}, which comes to no trial "
                    "of a block. Raise it or main_trials, or set it to 0."
                )


def _false_claims(study: Study, plans: Sequence[BanditPlan]) -> Iterator[str]:
    """Name each built-in phrase that a visit would show, though it is false of that visit."""
    briefing = Briefing(study, plans)
    rules_on_rates = {rules.get("rates") for rules in briefing.rules.values()}
    claims = [
        Claim(
            ("chances change slowly",),
            rules_on_rates <= {"drifting_rates", None},
            "the chances are fixed, reverse, or take large steps",
        ),
        Claim(
            ("The other box shows what you would have won", "you did not choose gets this box"),
            all(plan.feedback == "complete" for plan in plans),
            "the other symbol's outcome does not always show",
        ),
        Claim(
            ("you may look wherever you like", "until it disappears"),
            study.bandit.feedback_gaze == "free",
            "the circle stays, and gaze must stay on it",
        ),
        Claim(
            ("Keep looking at the circle",),
            study.bandit.feedback_gaze == "centre",
            "the circle goes when the outcomes show",
        ),
        Claim(
            ("Try to win as many rewards", "Try to get the better one"),
            any(map(_can_choice_matter, plans)),
            "no choice can change an outcome, as all are forced or both symbols give the same",
        ),
        Claim(
            ("{reward_pay}", "counts towards your pay"),
            _can_outcomes_change_pay(study, plans),
            "payment.pay_per_reward is too small to change anyone's rounded pay",
        ),
    ]
    texts = [page.text for page in briefing.pages]
    texts += [question.all_words for question in briefing.questions]
    for claim in claims:
        said = [phrase for phrase in claim.phrases if any(phrase in text for text in texts)]
        if said and not claim.is_true:
            yield (
                f'The bandit\'s instructions say "{said[0]}", but {claim.why_not}. Change the '
                "design, or reword that text under instructions.bandit."
            )


def _unreachable_bonus(study: Study, visits: Sequence[Sequence[BanditPlan]]) -> list[str]:
    """Pay stops at 0 points, so points are worth nothing where even the best play ends below."""
    starting_points = study.payment.starting_points
    enough = max(greatest_loss(study.bandit, plans) for plans in visits)
    if starting_points >= enough or all(
        starting_points + _best_expected_points(study.bandit, plans) > 0 for plans in visits
    ):
        return []
    return [
        f"Participants are told that points are paid, but with payment.starting_points at "
        f"{starting_points} even someone who always takes the better symbol can expect to end a "
        "visit with none, and losses never come out of the fee. So choices would not change the "
        f"pay. Set starting_points to {enough}, the most that can be lost, or change "
        "bandit.outcomes."
    ]


def _chances(plan: BanditPlan) -> tuple[float, float]:
    """Return each side's chance of the better outcome, which a file may give only as 0 or 1."""
    return plan.reward_rates or plan.rewards


def _can_choice_matter(plan: BanditPlan) -> bool:
    return plan.forced is None and _chances(plan) not in ((0, 0), (1, 1))


def _best_expected_points(settings: BanditSettings, plans: Sequence[BanditPlan]) -> float:
    """Return the mean points of someone who knows the chances, and always takes the higher."""
    by_condition = settings.variants()
    points = 0.0
    for plan in plans:
        worse, better = by_condition[plan.condition].outcomes
        left, right = _chances(plan)
        chance = {"left": left, "right": right, None: max(left, right)}[plan.forced]
        points += worse + chance * (better - worse)
    return points


def _can_outcomes_change_pay(study: Study, plans: Sequence[BanditPlan]) -> bool:
    """Tell whether the best and the worst outcomes lie at least the smallest coin apart."""
    outcomes = {name: settings.outcomes for name, settings in study.bandit.variants().items()}
    spread = sum(max(outcomes[plan.condition]) - min(outcomes[plan.condition]) for plan in plans)
    return spread * study.payment.pay_per_reward >= Decimal(10) ** -study.payment.decimal_places

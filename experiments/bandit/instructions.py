"""What a participant is told of the bandit's rules, which follow from the session's design."""

from collections.abc import Sequence
from itertools import groupby

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.wording import filled
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.settings.instructions import BanditInstructions, Page, Question
from gazebias.sessions.storage.records import BanditPlan

RULES_PER_PAGE = 4
# The rules that the paper's pages tell, by topic.
PAPERS_RULES = {
    "rates": "drifting_rates",
    "outcomes": "rewards",
    "feedback": "complete",
    "forced": "free",
    "reveal": "always",
    "deadline": "no_deadline",
    "rating": "no_rating",
}
# These go without saying, unless they set one condition apart from another.
UNSAID = ("free", "always", "no_deadline", "no_rating")


class Briefing:
    """The pages and questions that open a session, and the rules that open each condition."""

    def __init__(self, context: Context) -> None:
        self._context, self._words = context, context.study.instructions.bandit
        main = [plan for plan in context.info.schedule if not plan.practice]
        self._rules = {
            name: _rules(context.study.bandit, name, [p for p in main if p.condition == name])
            for name in dict.fromkeys(plan.condition for plan in main)
        }
        self._has_own_pages = self._words.pages != BanditInstructions().pages
        # A lab that fixed the rates and wrote its own pages has said so there.
        told = [PAPERS_RULES, *[PAPERS_RULES | {"rates": "fixed_rates"}] * self._has_own_pages]
        self._is_as_in_paper = not context.study.payment.starting_points and all(
            rules in told for rules in self._rules.values()
        )
        # Conditions that take turns within a block have no page to open them.
        blocks = groupby(main, lambda plan: plan.block)
        self._are_mixed = any(len({plan.condition for plan in own}) > 1 for _, own in blocks)

    @property
    def pages(self) -> tuple[Page, ...]:
        words = self._words
        if self._is_as_in_paper:
            return words.pages + self._own_pages()
        first = next(iter(self._rules))
        differing = self._differing()
        told = [(first, topic) for topic in self._rules[first] if topic not in differing]
        if self._are_mixed:
            told += [(n, t) for n in self._rules if n not in words.conditions for t in differing]
        sentences = (self._sentence(n, t) for n, t in told if self._rules[n][t] not in UNSAID)
        said = list(dict.fromkeys(sentences))
        if points := self._context.study.payment.starting_points:
            said.append(filled(self._context, words.rules.starting_points, starting_points=points))
        rules = (said[at : at + RULES_PER_PAGE] for at in range(0, len(said), RULES_PER_PAGE))
        pages = words.pages if self._has_own_pages else words.general_pages
        return (*pages, *(_page(each) for each in rules), *self._own_pages())

    @property
    def questions(self) -> tuple[Question, ...]:
        words = self._words
        is_unchanged = words.questions == BanditInstructions().questions
        return (
            words.general_questions
            if is_unchanged and not self._is_as_in_paper
            else words.questions
        )

    def announcement(self, condition: str | None) -> str:
        """What sets a condition apart from the session's others. Empty if there is nothing."""
        if self._are_mixed or len(self._rules) == 1:
            return ""
        return self._words.conditions.get(condition or "") or self._differences(condition)

    def _own_pages(self) -> tuple[Page, ...]:
        """The lab's texts for conditions that no block announces."""
        names = self._rules if self._are_mixed or len(self._rules) == 1 else ()
        return tuple(
            Page(text=text) for n in names if (text := self._words.conditions.get(n or ""))
        )

    def _differences(self, condition: str | None) -> str:
        return "\n\n".join(self._sentence(condition, topic) for topic in self._differing())

    def _differing(self) -> list[str]:
        topics = next(iter(self._rules.values()))
        return [t for t in topics if len({self._sentence(name, t) for name in self._rules}) > 1]

    def _sentence(self, condition: str | None, topic: str) -> str:
        bandit = self._context.study.bandit.under(condition)
        worse, better = map(points_in_words, bandit.outcomes)
        seconds = f"{(bandit.response_deadline_ms or 0) / 1000:g}"
        template = getattr(self._words.rules, self._rules[condition][topic])
        return filled(self._context, template, worse=worse, better=better, seconds=seconds)


def points_in_words(points: int) -> str:
    return f"{points:+}".replace("-", "\N{MINUS SIGN}") if points else "0"


def counts_points(settings: BanditSettings) -> bool:
    """Whether outcomes are more than a reward or none, so that each box needs its number."""
    return any(each.outcomes != (0, 1) for each in settings.variants().values())


def _rules(
    settings: BanditSettings, condition: str | None, plans: Sequence[BanditPlan]
) -> dict[str, str]:
    """For each topic, the name of the rule in BanditRules that holds in these trials."""
    own, feedback = settings.under(condition), {plan.feedback for plan in plans}
    rates = "drifting_rates" if own.walk_step_probability else "fixed_rates"
    rules = {
        "rates": "reversing_rates" if own.reverse_every_trials else rates,
        "outcomes": "points" if counts_points(settings) else "rewards",
        "feedback": "mixed_feedback" if len(feedback) > 1 else feedback.pop(),
        "forced": "forced" if any(plan.forced for plan in plans) else "free",
        "reveal": own.reveal.removesuffix("_by_choice"),
        "deadline": "deadline" if own.response_deadline_ms else "no_deadline",
        "rating": "rating" if own.confidence_levels else "no_rating",
    }
    if settings.schedule:  # How its chances run is for the lab to say.
        del rules["rates"]
    return rules


def _page(sentences: Sequence[str]) -> Page:
    # Each was within the limit of a text, and together they need not be.
    return Page.model_construct(text="\n\n".join(sentences))

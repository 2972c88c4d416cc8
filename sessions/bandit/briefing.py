"""Choose what a participant is told about the bandit, from the trials that they will really play.

The texts are settings (instructions.py). The paper's design has pages and questions of its own. Any
other design gets the general ones, and one *rule*, a sentence, for each *topic* in which designs
can differ, such as which outcomes show. A rule that all of a visit's conditions share is told at
the start. One in which they differ is *announced* before each block.

The texts that come out are still templates: experiments/bandit/ fills in keys and money.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from gazebias.sessions.bandit.instructions import BanditInstructions
from gazebias.sessions.bandit.records import BanditPlan
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.settings.pages import Page, Question, fill, is_reworded
from gazebias.sessions.settings.study import Study

RULES_PER_PAGE = 4
# For each topic, the rule that the paper's pages tell, by its name in BanditRules.
PAPERS_RULES = {
    "rates": "drifting_rates",
    "outcomes": "rewards",
    "feedback": "complete",
    "pace": "even_pace",
    "forced": "free",
    "reveal": "always",
    "deadline": "no_deadline",
    "rating": "no_rating",
}
# These go without saying, unless they set one condition apart from another.
UNSAID_RULES = ("even_pace", "free", "always", "no_deadline", "no_rating")
# A chance that takes a larger step after each showing cannot be said to change slowly.
LARGEST_SLOW_STEP = 0.1
# Chances are drawn in billionths, so two that are closer than this differ by rounding alone.
RATE_TOLERANCE = 1e-8

BUILT_IN = BanditInstructions()
# The built-in questions on what a box's colour means. Their answers are the legend's two labels.
REWARD_BOX_QUESTION = BUILT_IN.questions[0]
POINTS_BOX_QUESTION = BUILT_IN.general_questions[0]


class Briefing:
    """The pages and questions that open a visit, and the texts that open its blocks."""

    def __init__(self, study: Study, schedule: Sequence[BanditPlan]) -> None:
        self._study = study
        self._words = study.instructions.bandit
        self._plans = [plan for plan in schedule if not plan.practice]
        self._settings = settings_as_drawn(study.bandit, [self._plans])
        self._speaks_of_points = study.bandit.counts_points or study.payment.starting_points > 0
        # For each condition of this visit, the name of its rule on each topic.
        self.rules = {
            condition: self._rules_of(condition)
            for condition in dict.fromkeys(plan.condition for plan in self._plans)
        }
        self._is_gaze_held = study.bandit.feedback_gaze == "centre"
        has_papers_rules = all(rules == PAPERS_RULES for rules in self.rules.values())
        self._is_papers_design = has_papers_rules and not self._is_gaze_held
        # A schedule file can make conditions take turns within a block, where no page opens them.
        self._are_conditions_mixed = any(
            plan.block == following.block and plan.condition != following.condition
            for plan, following in pairwise(self._plans)
        )
        self._has_announcements = len(self.rules) > 1 and not self._are_conditions_mixed

    @property
    def pages(self) -> tuple[Page, ...]:
        """The description of the task, then its rules, then the lab's texts on its conditions."""
        variant = "general_pages"
        if self._takes_variant("general_pages", "centre_pages", self._is_gaze_held):
            variant = "centre_pages"
        is_general = self._takes_variant("pages", variant, not self._is_papers_design)
        description = getattr(self._words, variant) if is_general else self._words.pages
        # A lab that has only fixed the chances, and has written its own pages, has said so there.
        described = [PAPERS_RULES, PAPERS_RULES | {"rates": "fixed_rates"}]
        if not is_general and all(rules in described for rules in self.rules.values()):
            return (*description, *self._pages_on_conditions())
        return (*description, *self._pages_of_rules(), *self._pages_on_conditions())

    @property
    def questions(self) -> tuple[Question, ...]:
        """The comprehension check. A built-in question on a box uses the legend's words."""
        words = self._words
        chosen = words.general_questions if self._has_general_questions else words.questions
        box_question = POINTS_BOX_QUESTION if self._speaks_of_better else REWARD_BOX_QUESTION
        box_question = box_question.model_copy(
            update={"left": self.better_label, "right": self.worse_label}
        )
        return tuple(
            box_question if question in (REWARD_BOX_QUESTION, POINTS_BOX_QUESTION) else question
            for question in chosen
        )

    @property
    def better_label(self) -> str:
        """What the legend calls the colour of the better outcome."""
        return self._words.better_label if self._speaks_of_better else self._words.reward_label

    @property
    def worse_label(self) -> str:
        """What the legend calls the colour of the worse outcome."""
        return self._words.worse_label if self._speaks_of_better else self._words.no_reward_label

    def text_for(self, name: str) -> str:
        """Return the text `main`, `rest` or `end`, in terms of points if the visit counts them."""
        variant = f"points_{name}"
        takes_variant = self._takes_variant(name, variant, self._speaks_of_points)
        return str(getattr(self._words, variant if takes_variant else name))

    def announcement(self, condition: str | None) -> str:
        """Return what sets a condition apart from the visit's others, or an empty text."""
        if not self._has_announcements:
            return ""
        if condition in self._words.conditions:
            return self._words.conditions[condition]
        sentences = (self._sentence(condition, topic) for topic in self._differing_topics())
        return "\n\n".join(filter(None, sentences))

    def _takes_variant(self, papers_name: str, variant_name: str, applies: bool) -> bool:
        """Tell whether a variant that applies to this design replaces the paper's text.

        A lab that has reworded only the paper's text has written it for its own design. One that
        has reworded both, as in a translation, needs the variant.
        """
        words = self._words
        return applies and (is_reworded(words, variant_name) or not is_reworded(words, papers_name))

    @property
    def _has_general_questions(self) -> bool:
        return self._takes_variant("questions", "general_questions", not self._is_papers_design)

    @property
    def _speaks_of_better(self) -> bool:
        """Whether legend and quiz say "better" and "worse", and not "reward" and "no reward"."""
        is_labs_quiz = self._has_general_questions and is_reworded(self._words, "general_questions")
        return self._speaks_of_points or is_labs_quiz

    def _rules_of(self, condition: str | None) -> dict[str, str]:
        settings = self._settings[condition]
        feedback = {plan.feedback for plan in self._plans if plan.condition == condition}
        rules = {
            "rates": _rule_on_rates(settings),
            "outcomes": "points" if self._speaks_of_points else "rewards",
            "feedback": "mixed_feedback" if len(feedback) > 1 else next(iter(feedback)),
            "pace": "brief_trials" if any(map(settings.is_brief, feedback)) else "even_pace",
            "forced": "forced" if settings.forced_share else "free",
            "reveal": settings.reveal.removesuffix("_by_choice"),
            "deadline": "deadline" if settings.response_deadline_ms else "no_deadline",
            "rating": "rating" if settings.confidence_levels else "no_rating",
        }
        if self._study.bandit.schedule:  # How a file's chances run is for the lab to say.
            del rules["rates"]
        if feedback == {"none"}:
            del rules["reveal"]
        return rules

    def _sentence(self, condition: str | None, topic: str) -> str:
        """Return a condition's rule on a topic, or an empty text if it has none."""
        if topic not in self.rules[condition]:
            return ""
        settings = self._settings[condition]
        worse, better = map(points_in_words, settings.outcomes)
        seconds = f"{(settings.response_deadline_ms or 0) / 1000:g}"
        template = getattr(self._words.rules, self.rules[condition][topic])
        return fill(template, worse=worse, better=better, seconds=seconds)

    def _differing_topics(self) -> list[str]:
        return [
            topic
            for topic in PAPERS_RULES
            if len({self._sentence(condition, topic) for condition in self.rules}) > 1
        ]

    def _pages_of_rules(self) -> list[Page]:
        """Return the rules that no announcement will tell, a few to a page."""
        words, differing = self._words, self._differing_topics()
        sentences = []
        for topic in PAPERS_RULES:
            for condition, rules in self.rules.items():
                if topic not in rules or rules[topic] in UNSAID_RULES:
                    continue
                sentence = self._sentence(condition, topic)
                if topic not in differing:
                    sentences.append(sentence)
                elif self._are_conditions_mixed and condition not in words.conditions:
                    sentences.append(fill(words.rules.on_some_trials, rule=sentence))
        if starting_points := self._study.payment.starting_points:
            sentences.append(fill(words.rules.starting_points, starting_points=starting_points))
        if starting_points < greatest_loss(self._study.bandit, self._plans):
            sentences.append(words.rules.no_debt)
        sentences = list(dict.fromkeys(sentences))
        # Each sentence is within the length limit of a text, and a page of them need not be.
        return [
            Page.model_construct(text="\n\n".join(sentences[first : first + RULES_PER_PAGE]))
            for first in range(0, len(sentences), RULES_PER_PAGE)
        ]

    def _pages_on_conditions(self) -> list[Page]:
        """Return the lab's own texts for conditions that no block announces."""
        if self._has_announcements:
            return []
        texts = self._words.conditions
        return [Page(text=texts[condition]) for condition in self.rules if condition in texts]


def settings_as_drawn(
    settings: BanditSettings, visits: Sequence[Sequence[BanditPlan]]
) -> dict[str | None, BanditSettings]:
    """Return each condition's settings, corrected to what happens in some visits' main trials.

    A reversal that is due only after the last trial is taken out, a share of trials becomes what it
    came to in whole trials, and so on. Whatever is said from these settings is true of the trials.
    A condition that has no trials in these visits keeps its settings.
    """
    corrected = settings.variants()
    for condition, as_set in corrected.items():
        plans = [plan for visit in visits for plan in visit if plan.condition == condition]
        if not plans:
            continue
        forced_share = sum(plan.forced is not None for plan in plans) / len(plans)
        hidden_share = sum(plan.feedback == "none" for plan in plans) / len(plans)
        changes: dict[str, object] = {
            "forced_share": forced_share,
            "no_feedback_share": hidden_share,
        }
        if forced_share == 1:
            changes["confidence_levels"] = None
        if hidden_share == 1:
            changes |= {"feedback": "none", "no_feedback_share": 0, "reveal": "always"}
        largest_change = max(_largest_rate_change(visit, condition) for visit in visits)
        if largest_change < RATE_TOLERANCE:
            changes["walk_step_probability"] = 0
        if largest_change < as_set.walk_step_probability + RATE_TOLERANCE:
            changes["reverse_every_trials"] = None
        corrected[condition] = as_set.model_copy(update=changes)
    return corrected


def greatest_loss(settings: BanditSettings, plans: Sequence[BanditPlan]) -> int:
    """Return the points lost by someone who gets the worse outcome on each of these trials."""
    by_condition = settings.variants()
    return -sum(min(by_condition[plan.condition].outcomes) for plan in plans)


def points_in_words(points: int) -> str:
    """Write points with their sign, and with a true minus sign."""
    return f"{points:+}".replace("-", "\N{MINUS SIGN}") if points else "0"


def _rule_on_rates(settings: BanditSettings) -> str:
    if settings.reverse_every_trials:
        return "reversing_rates"
    if settings.walk_step_probability > LARGEST_SLOW_STEP:
        return "jumping_rates"
    return "drifting_rates" if settings.walk_step_probability else "fixed_rates"


def _largest_rate_change(visit: Sequence[BanditPlan], condition: str | None) -> float:
    """Return how far the chance of a condition's symbol ever moves from one showing to the next.

    A symbol is followed through the whole visit, since it may go on in another condition's block.
    """
    rates_by_symbol = defaultdict(list)
    for plan in visit:
        for symbol, rate in zip(plan.symbols, plan.reward_rates or (), strict=False):
            rates_by_symbol[symbol].append(rate)
    symbols = {symbol for plan in visit if plan.condition == condition for symbol in plan.symbols}
    steps = (step for symbol in symbols for step in pairwise(rates_by_symbol[symbol]))
    return max((abs(after - before) for before, after in steps), default=0)

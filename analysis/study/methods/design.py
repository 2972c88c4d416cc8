"""What a study's design adds to the papers' procedures: its conditions and the bandit's rules."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.study.methods.wording import blank, in_words
from gazebias.analysis.study.review import Review
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.settings.conditions import dotted

FEEDBACK = {
    "complete": "the outcomes of both symbols were shown",
    "partial": "only the chosen symbol's outcome was shown",
    "none": "no outcome was shown",
}
GIVEN_BY = {
    "block": "by block, in an order that was counterbalanced by a Williams square",
    "visit": "by visit, in an order that was counterbalanced by a Williams square",
    "participant": "between participants, by a balanced allocation",
}


def groups(reviews: Sequence[Review]) -> str:
    people = {review.info.participant: review.info.cell.group for review in reviews}
    sizes = Counter(filter(None, people.values()))
    words = listed(f"{size} in the group {name}" for name, size in sorted(sizes.items()))
    return f" There were {words}, each counterbalanced by itself." if sizes else ""


def bandit_design(reviews: Sequence[Review]) -> str:
    """The rules that all conditions share, then those of each."""
    return _each_once(_bandit_design(review.info.study.bandit) for review in reviews)


def saccade_conditions(reviews: Sequence[Review]) -> str:
    texts = []
    for saccade in (review.info.study.saccade for review in reviews):
        changes = {
            name: [f"{key} was {in_words([value])}" for key, value in dotted(own)]
            for name, own in saccade.conditions.items()
        }
        texts.append(_conditions(GIVEN_BY[saccade.conditions_by], changes))
    return _each_once(texts)


def _bandit_design(bandit: BanditSettings) -> str:
    rules = {name: list(_rules(own, bandit)) for name, own in bandit.variants().items()}
    shared = [rule for rule in next(iter(rules.values())) if all(rule in r for r in rules.values())]
    text = "".join(f" {rule[0].upper()}{rule[1:]}." for rule in shared)
    if bandit.blocks > 1:
        symbols = "each with new symbols" if bandit.fresh_symbols else "with the same symbols"
        text += f" The main trials formed {bandit.blocks} blocks, {symbols}."
    if bandit.visits > 1:
        text += f" There were {bandit.visits} visits, each with new symbols ({blank('interval')})."
    how = GIVEN_BY[bandit.conditions_by] if bandit.allocated_conditions else "by the schedule"
    own = {name: [r for r in each if r not in shared] for name, each in rules.items() if name}
    return text + _conditions(how, own)


def _rules(own: BanditSettings, whole: BanditSettings) -> Iterator[str]:
    """`own` are a condition's settings, and `whole` the task's."""
    first = whole.schedule[0] if whole.schedule else None
    if first:
        count = whole.symbols_per_set
        yield f"the trials, with {count} symbols, followed the lab's {blank('schedule')}"
    else:
        yield _rates(own)
    if own.reverse_every_trials:
        yield f"better and worse symbols traded chances every {own.reverse_every_trials} trials"
    if own.outcomes != (0, 1) or "outcomes" in whole.overridden():
        yield "a symbol gave {1} or {0} points, as written in its box".format(*own.outcomes)
    if first and first.forced:
        yield "in the trials that the schedule forced, a frame marked the symbol to take"
    elif own.forced_share:
        yield f"in {100 * own.forced_share:g}% of trials a frame marked the symbol to take"
    if own.response_deadline_ms:
        yield (
            f"a choice was due within {own.response_deadline_ms:g} ms, and a missed trial showed "
            "no outcome and earned the worse one"
        )
    if own.confidence_levels:
        yield f"confidence in each free choice was rated on {own.confidence_levels} steps"
    if first and first.feedback:
        yield "the schedule set which outcomes were shown"
    else:
        share = own.no_feedback_share
        yield FEEDBACK[own.feedback] + f", but for {100 * share:g}% of trials with none" * bool(
            share
        )
    if own.reveal == "gaze":
        yield "an outcome showed only while gaze was inside its box"
    elif own.reveal != "always":
        whose = "dealt at random" if own.reveal == "timed" else "the chosen and the other one"
        times = "{:g} and {:g} ms".format(*own.reveal_ms)
        yield f"the outcomes showed one after the other in a random order, for {times} ({whose})"
    for name in sorted(
        whole.overridden() & {"fixation_hold_ms", "feedback_ms", "between_trials_ms"}
    ):
        yield f"{name} was {getattr(own, name):g}"


def _rates(own: BanditSettings) -> str:
    count, rates = len(own.start_reward_rates), in_words([own.start_reward_rates])
    pairs = f"{counted(count // 2, 'fixed pair')} of" if own.pairs == "fixed" else f"two of {count}"
    step = own.walk_step_probability
    course = f"began at {rates} and took a random step of {step:g} after each showing"
    return (
        f"the choice was between {pairs} symbols, whose chances of a reward "
        f"{course if step else f'were {rates}'}"
    )


def _conditions(how: str, differences: dict[str, list[str]]) -> str:
    if not differences:
        return ""
    text = f" The conditions ({', '.join(differences)}) were given {how}."
    return text + "".join(
        f" In the condition {name}, {'; '.join(own)}." for name, own in differences.items() if own
    )


def _each_once(texts: Iterable[str]) -> str:
    """Sessions of several protocols may have been pooled."""
    counts = Counter(texts)
    if len(counts) == 1:
        return next(iter(counts))
    return "".join(f" In {counted(n, 'session')}:{text}" for text, n in counts.items() if text)

"""Choose what a participant is told about the saccade task, and find what would be false.

The texts are settings (instructions.py). Those that come out here are still templates:
experiments/saccade/ fills in the keys. The *match rate* is the chance that a patch has its trial's
category, and a *prior cue* names the likelier category before a trial.
"""

from collections.abc import Iterable, Iterator, Sequence

from gazebias.sessions.saccade.columns import PAPER_SACCADES
from gazebias.sessions.saccade.instructions import (
    ANSWER_SENTENCE,
    GOAL_SENTENCE,
    MOVES_SENTENCE,
    TONES_SENTENCE,
    SaccadeInstructions,
)
from gazebias.sessions.saccade.settings import SaccadeSettings
from gazebias.sessions.settings.pages import Page, Question, fill, is_reworded
from gazebias.sessions.settings.study import Study

PERCENT = "{percent}"
# The parts of built-in sentences that a design can make false. They may be left over in a sentence
# that a lab has edited, which can then no longer be replaced.
THREE_MOVES = "three such moves"
MAJORITY_PHRASES = ("which way most of them lean", "if most patches leaned")


def opening_pages(
    words: SaccadeInstructions, played: Sequence[SaccadeSettings], has_sound: bool
) -> list[Page]:
    """Return the pages that come before the comprehension check.

    `played` has the settings of each condition in this visit, so nobody reads of another's.
    """
    pages = _adapted_pages(words, played, has_sound)
    texts = []
    # The pages ask how most patches lean, but an answer is marked against the trial's category.
    # With the paper's chance of 0.7 for each of nine patches, the two differ in one trial of ten.
    if is_reworded(words, "chance") or not is_reworded(words, "pages"):
        texts.append(words.chance)
    # Rates that differ within the visit are stated as they come, by `announcement`.
    match_rates = {settings.match_probability for settings in played}
    if played[0].states_match_probability and len(match_rates) == 1:
        texts.append(_with_percent(words.match_rate, *match_rates))
    if validities := _validities(played):
        with_example = fill(words.prior, cue=words.prior_anticlockwise)
        texts.append(_with_percent(with_example, max(validities)))
    if any(settings.confidence_levels for settings in played):
        texts.append(words.rating)
    return pages + [Page.model_construct(text=text) for text in texts]


def opening_questions(
    words: SaccadeInstructions, played: Sequence[SaccadeSettings]
) -> tuple[Question, ...]:
    """Return the comprehension check of a visit whose conditions have the settings `played`."""
    return words.questions + (words.prior_questions if _validities(played) else ())


def announcement(study: Study, condition: str | None) -> str:
    """Return what is said before each block of a condition, or an empty text.

    A block whose conditions change from trial to trial has none of its own.
    """
    if study.saccade.mixed_conditions and _match_rate_varies(study):
        return ""
    return _condition_in_words(study, condition, _shows_matching(study, condition))


def trial_notice(study: Study, condition: str | None) -> str:
    """Return what is said before each trial of a condition that is mixed with others, if anything.

    The analysis takes people to know the match rate, so one that changes is stated every time.
    """
    if not study.saccade.mixed_conditions:
        return ""
    with_rate = _match_rate_varies(study) and _shows_matching(study, condition)
    return _condition_in_words(study, condition, with_rate)


def prior_cue(study: Study, condition: str | None, prior: int | None) -> str:
    """Return the cue that names the category `prior`, +1 or -1, or what stands in its place.

    Trials without a cue that are mixed among cued ones say so, and then have the same timing.
    """
    words, saccade = study.instructions.saccade, study.saccade
    if validity := saccade.under(condition).prior_validity:
        cue = words.prior_clockwise if prior == 1 else words.prior_anticlockwise
        return _with_percent(cue, validity)
    return words.no_prior if _validities(map(saccade.under, saccade.mixed_conditions)) else ""


def is_match_rate_stated(study: Study, condition: str | None) -> bool:
    """Say whether a condition's match rate is stated. A lab's own text is not known to state it."""
    return _shows_matching(study, condition) and PERCENT in study.instructions.saccade.matching


def false_promises(study: Study) -> list[str]:
    """Return each way in which this design would mislead, with its remedy."""
    return [*_false_tones(study), *_false_sentences(study), *_unstated_chances(study)]


def _adapted_pages(
    words: SaccadeInstructions, played: Sequence[SaccadeSettings], has_sound: bool
) -> list[Page]:
    """Return the study's pages, with each built-in sentence replaced that would be false."""
    saccades = played[0].saccades
    replacements = {}
    if not has_sound:
        replacements[TONES_SENTENCE] = words.without_tones
    if saccades != PAPER_SACCADES:
        replacements[MOVES_SENTENCE] = words.one_move if saccades == 1 else words.moves
    if _validities(played):
        # With a cue, the best answer is no longer always the way that most patches leaned.
        replacements[GOAL_SENTENCE] = words.goal_with_prior
        replacements[ANSWER_SENTENCE] = words.answer_with_prior
    pages = []
    for page in words.pages:
        text = page.text
        for sentence, replacement in replacements.items():
            text = text.replace(sentence, replacement)
        pages.append(page.model_copy(update={"text": fill(text, saccades=saccades)}))
    return pages


def _condition_in_words(study: Study, condition: str | None, with_rate: bool) -> str:
    """Join the lab's own text for a condition, if any, and the sentence on its match rate."""
    words = study.instructions.saccade
    paragraphs = [words.conditions[condition]] if condition in words.conditions else []
    if with_rate:
        match_rate = study.saccade.under(condition).match_probability
        paragraphs.append(_with_percent(words.matching, match_rate))
    return "\n\n".join(paragraphs)


def _shows_matching(study: Study, condition: str | None) -> bool:
    """Say whether a condition gets the sentence on its match rate, which is called `matching`."""
    if study.saccade.states_match_probability:
        return True
    return _match_rate_varies(study) and condition not in study.instructions.saccade.conditions


def _match_rate_varies(study: Study) -> bool:
    return "match_probability" in study.saccade.overridden()


def _validities(variants: Iterable[SaccadeSettings]) -> list[float]:
    """List the validities of the prior cues in those of the conditions that have any."""
    return [settings.prior_validity for settings in variants if settings.prior_validity]


def _with_percent(template: str, chance: float) -> str:
    return fill(template, percent=f"{100 * chance:g}")


def _false_tones(study: Study) -> Iterator[str]:
    correct_hz, wrong_hz = study.saccade.correct_tone_hz, study.saccade.wrong_tone_hz
    is_promised = any(TONES_SENTENCE in page.text for page in study.instructions.saccade.pages)
    if correct_hz == wrong_hz:
        yield (
            f"saccade.correct_tone_hz and wrong_tone_hz are both {correct_hz:g}, so the tone would "
            "not tell a right answer from a wrong one. Raise correct_tone_hz."
        )
    elif is_promised and correct_hz < wrong_hz:
        yield (
            "The saccade task's instructions say that a high tone means a right answer, but "
            "saccade.correct_tone_hz is below wrong_tone_hz. Swap the two, or reword "
            "instructions.saccade.pages."
        )


def _false_sentences(study: Study) -> Iterator[str]:
    """Find what is left of the paper's wording in a lab's pages, where the design is another."""
    variants = list(study.saccade.variants().values())
    pages = _adapted_pages(study.instructions.saccade, variants, has_sound=True)
    shown = " ".join(page.text for page in pages)
    if study.saccade.saccades != PAPER_SACCADES and THREE_MOVES in shown:
        yield (
            f'instructions.saccade.pages speak of "{THREE_MOVES}", but saccade.saccades is '
            f"{study.saccade.saccades}. Write {{saccades}} in the place of the number."
        )
    left_over = [phrase for phrase in MAJORITY_PHRASES if phrase in shown]
    if left_over and _validities(variants):
        yield (
            f'instructions.saccade.pages say "{left_over[0]}", but with saccade.prior_validity the '
            "best answer also depends on the cue. Ask for the trial's true direction there."
        )


def _unstated_chances(study: Study) -> Iterator[str]:
    """Find texts that are meant to state a chance, and would not state the true one."""
    words = study.instructions.saccade
    setting_by_text: dict[str, str] = {}
    if study.saccade.states_match_probability:
        setting_by_text |= dict.fromkeys(("match_rate", "matching"), "match_probability")
    if _validities(study.saccade.variants().values()):
        cues = ("prior_anticlockwise", "prior_clockwise")
        setting_by_text |= dict.fromkeys(cues, "prior_validity")
        if words.prior_anticlockwise == words.prior_clockwise:
            yield (
                "instructions.saccade.prior_anticlockwise and prior_clockwise are the same, so "
                "the cue would name no direction. Reword one of them."
            )
    for text, setting in setting_by_text.items():
        if PERCENT not in getattr(words, text):
            yield (
                f"instructions.saccade.{text} is to state saccade.{setting}, but has no {PERCENT}. "
                "Write that in the place of the number, so that the text stays true."
            )

"""Choose what a participant is told about the saccade task, and find what would be false.

The texts are settings (instructions.py). Those that come out here are still templates:
experiments/saccade/ fills in the keys.
"""

from gazebias.sessions.saccade.instructions import TONES_SENTENCE, SaccadeInstructions
from gazebias.sessions.settings.pages import Page, fill, is_reworded
from gazebias.sessions.settings.study import Study


def opening_pages(words: SaccadeInstructions, has_sound: bool) -> list[Page]:
    """Return the pages that come before the comprehension check."""
    pages = list(words.pages)
    if not has_sound:
        pages = [
            page.model_copy(update={"text": page.text.replace(TONES_SENTENCE, words.without_tones)})
            for page in pages
        ]
    # The pages ask how most patches lean, but an answer is marked against the trial's category.
    # With the paper's chance of 0.7 for each of nine patches, the two differ in one trial of ten.
    if is_reworded(words, "chance") or not is_reworded(words, "pages"):
        pages.append(Page(text=words.chance))
    return pages


def announcement(study: Study, condition: str | None) -> str:
    """Return what is said of a condition before each of its blocks, or an empty text."""
    words = study.instructions.saccade
    if condition in words.conditions:
        return words.conditions[condition]
    if "match_probability" not in study.saccade.overridden():
        return ""
    percent = 100 * study.saccade.under(condition).match_probability
    return fill(words.matching, percent=f"{percent:g}")


def false_promises(study: Study) -> list[str]:
    """Return each way in which this design would mislead, with its remedy."""
    correct_hz, wrong_hz = study.saccade.correct_tone_hz, study.saccade.wrong_tone_hz
    if correct_hz == wrong_hz:
        return [
            f"saccade.correct_tone_hz and wrong_tone_hz are both {correct_hz:g}, so the tone would "
            "not tell a right answer from a wrong one. Raise correct_tone_hz."
        ]
    is_promised = any(TONES_SENTENCE in page.text for page in study.instructions.saccade.pages)
    if is_promised and correct_hz < wrong_hz:
        return [
            "The saccade task's instructions say that a high tone means a right answer, but "
            "saccade.correct_tone_hz is below wrong_tone_hz. Swap the two, or reword "
            "instructions.saccade.pages."
        ]
    return []

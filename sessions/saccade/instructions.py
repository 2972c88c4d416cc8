"""Every word that a participant reads in the saccade task, as settings that a lab can reword.

The protocol's hash counts a text that differs from its default here, so a default must not change.
"""

from pydantic import Field

from gazebias.sessions.settings.base import Settings
from gazebias.sessions.settings.pages import Page, Question, Words

TONES_SENTENCE = "A high tone means that you were right, a low tone that you were wrong."


class SaccadeHints(Settings):
    """One hint for each reason for which a trial can be aborted."""

    blink: Words = "Try not to blink until you have answered."
    early_saccade: Words = "Too early. Wait until the patch that you are looking at disappears."
    broke_fixation: Words = "Keep your eyes on the cross until its patch disappears."
    late_saccade: Words = "Too slow. Move your eyes as soon as the patch disappears."
    missed_landing: Words = "Look straight at the cross in one of the two patches."
    contradicted_trigger: Words = "Move to one patch, in a single movement."
    no_answer: Words = "Too slow. Answer as soon as the question mark appears."


class SaccadeInstructions(Settings):
    """`instructions.saccade` in study.yaml."""

    pages: tuple[Page, ...] = (
        Page(
            text="You will see faint patches that lean to the left or to the right. On each trial, "
            "decide which way most of them lean.\n\nBelow, an exaggerated example of each kind "
            "stands beside a real one.",
            picture="tilts",
        ),
        Page(
            text="Look at the white cross. Three patches appear. When the one that you are looking "
            "at disappears, look straight away at the cross in either of the other two. You will "
            "make three such moves.\n\nAt the question mark, press {left_key} if most patches "
            "leaned left, or {right_key} if most leaned right. " + TONES_SENTENCE
        ),
    )
    """Shown first. A picture may be none, tilts or clockwise_patch."""
    questions: tuple[Question, ...] = (
        Question(
            text="Which way does this patch lean?",
            picture="clockwise_patch",
            left="Left",
            right="Right",
            answer="right",
            explanation="The tops of its streaks point to the right, like this: /",
        ),
        Question(
            text="When should you move your eyes?",
            left="When my patch disappears",
            right="When new patches appear",
            answer="left",
            explanation="Stay on your patch until it disappears, then move at once.",
        ),
    )
    """The comprehension check. After a wrong answer the pages are shown again."""
    chance: Words = (
        "Each trial has a true direction, which the patches tend to follow. Now and then most of "
        "them lean the other way by chance, so even a careful answer can count as wrong."
    )
    """Shown after the pages, unless you have changed those and not this."""
    without_tones: Words = "A word then tells you whether you were right."
    """Where there is no sound, this replaces the English pages' sentence about tones."""
    anticlockwise_label: Words = "Leans left  \\"
    clockwise_label: Words = "Leans right  /"
    correct: Words = "Correct"
    """Shown instead of the tone where there is no sound."""
    wrong: Words = "Wrong"
    strength: Words = (
        "In this part, keep your eyes on the cross all the time. One patch appears beside it. "
        "Press {left_key} if it leaned left, or {right_key} if it leaned right. Guess if unsure."
    )
    fovea_test: Words = (
        "First, a short test of how well you see the patches. Look at the cross. One patch "
        "appears around it. At the question mark, press {left_key} if it leaned left, or "
        "{right_key} if it leaned right."
    )
    training: Words = "First, {trials} training trials."
    block: Words = "Block {block} of {blocks}. Rest your eyes for as long as you like."
    matching: Words = "Here, a patch leans the trial's way {percent}% of the time."
    """Shown before each block, if conditions differ in match_probability."""
    conditions: dict[str, Words] = Field(default_factory=dict)
    """By a condition's name, your own text before its blocks, in place of that."""
    end: Words = "That was the last trial of this visit. Thank you."
    hints: SaccadeHints = SaccadeHints()
    """What a participant reads after each kind of aborted trial."""

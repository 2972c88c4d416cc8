"""Every word that a participant reads in the saccade task, as settings that a lab can reword.

The protocol's hash counts a text that differs from its default here, so a default must not change.
"""

from pydantic import Field

from gazebias.sessions.settings.base import Settings
from gazebias.sessions.settings.pages import Page, Question, Words

# The sentences of the built-in pages that briefing.py replaces where they would be false.
GOAL_SENTENCE = "On each trial, decide which way most of them lean."
MOVES_SENTENCE = "You will make three such moves."
ANSWER_SENTENCE = (
    "At the question mark, press {left_key} if most patches leaned left, or {right_key} if most "
    "leaned right."
)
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
            text="You will see faint patches that lean to the left or to the right. "
            f"{GOAL_SENTENCE}\n\nBelow, an exaggerated example of each kind stands beside a real "
            "one.",
            picture="tilts",
        ),
        Page(
            text="Look at the white cross. Three patches appear. When the one that you are looking "
            "at disappears, look straight away at the cross in either of the other two. "
            f"{MOVES_SENTENCE}\n\n{ANSWER_SENTENCE} {TONES_SENTENCE}"
        ),
    )
    """Shown first. A picture may be none, tilts or clockwise_patch. {saccades} is their number."""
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
    moves: Words = "Each trial has {saccades} such moves."
    """With 2, 4 or 5 saccades, this replaces their sentence about three."""
    one_move: Words = "Each trial has just one such move."
    goal_with_prior: Words = "Each trial has a true direction, left or right, for you to find."
    """With a prior cue, this and the next replace their sentences about most of the patches."""
    answer_with_prior: Words = (
        "At the question mark, press {left_key} if you think that the true direction is to the "
        "left, or {right_key} if it is to the right."
    )
    match_rate: Words = (
        "Each patch leans in the trial's true direction {percent}% of the time, and otherwise the "
        "other way.\n\nThat is decided afresh for every patch, whichever ones you look at."
    )
    """A further page with states_match_probability, if a visit has only one such chance."""
    prior: Words = (
        'Before a trial you may get a clue, such as "{cue}". Of 100 trials with that clue, about '
        "{percent} have left as their true direction. You can trust these "
        "numbers.\n\nUse both the clue and the patches to find the true direction."
    )
    """A further page, in a visit with prior cues. {cue} is prior_anticlockwise."""
    prior_questions: tuple[Question, ...] = (
        Question(
            text="Can the true direction differ from the clue?",
            left="No, never",
            right="Yes, sometimes",
            answer="right",
            explanation="A clue says how often it is true. In the other trials it is false.",
        ),
    )
    """These then join the comprehension check."""
    prior_anticlockwise: Words = "Leans left: {percent}%"
    """The two prior cues. Each must state its validity, as {percent}."""
    prior_clockwise: Words = "Leans right: {percent}%"
    no_prior: Words = "No clue"
    """In the cue's place, where trials without one are mixed among the others."""
    rating: Words = "After an answer you may be asked how sure you are. There is no hurry for that."
    """A further page, if any of a visit's trials have a rating. Its scale has the next four."""
    confidence: Words = "How sure are you of your answer?"
    rating_keys: Words = "Move with {left_key} and {right_key}, then press {continue_key}."
    unsure_label: Words = "Guessing"
    sure_label: Words = "Certain"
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
    """Shown before each block with states_match_probability, or if conditions differ in that
    chance. If it changes from trial to trial, it is shown before each trial."""
    conditions: dict[str, Words] = Field(default_factory=dict)
    """By a condition's name, your own text before its blocks or trials. It takes the place of that
    sentence, except with states_match_probability."""
    end: Words = "That was the last trial of this visit. Thank you."
    hints: SaccadeHints = SaccadeHints()
    """What a participant reads after each kind of aborted trial."""

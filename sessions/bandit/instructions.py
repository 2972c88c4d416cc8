"""Every word that a participant reads in the bandit task, as settings that a lab can reword.

`pages` and `questions` describe the paper's design. Any other design is described by the general
pages and questions, and by the rules that apply to it. briefing.py chooses among them.

The protocol's hash counts a text that differs from its default here, so a default must not change.
"""

from typing import Annotated

from pydantic import Field

from gazebias.sessions.settings.base import Settings
from gazebias.sessions.settings.pages import Page, Question, Words


class BanditRules(Settings):
    """One sentence for each rule that a design can have."""

    drifting_rates: Words = "The chances change slowly over time."
    jumping_rates: Words = "The chances can change quickly."
    fixed_rates: Words = "A symbol's chance always stays the same."
    reversing_rates: Words = "At some moments, the better and the worse symbols trade chances."
    complete: Words = "You see what both symbols gave, but only your chosen one counts."
    partial: Words = "You see only what your chosen symbol gave. The other box stays grey."
    none: Words = "You do not see what the symbols gave, but your chosen one still counts."
    mixed_feedback: Words = "On some trials a box stays grey. Your chosen symbol still counts."
    even_pace: Words = "The circle appears after every choice."
    brief_trials: Words = (
        "When neither outcome is going to show, there is no circle, and two grey boxes appear only "
        "briefly. These choices count as much as any other, so make each one with care."
    )
    free: Words = "Every choice is your own."
    forced: Words = "When a black frame surrounds a symbol, you must take it. It counts as usual."
    rewards: Words = "Each reward adds {reward_pay} to your pay."
    points: Words = (
        "A symbol gives either {better} or {worse} points. A point is worth {reward_pay}."
    )
    starting_points: Words = "You start with {starting_points} points."
    no_debt: Words = "If you end with fewer than 0 points, they count as 0. Your fee is safe."
    always: Words = "Outcomes show whether or not you look at them."
    gaze: Words = "An outcome shows only while you look at its box."
    timed: Words = "Each outcome shows for a short time only. Look at it as it appears."
    no_deadline: Words = "Take the time that you need to choose."
    deadline: Words = "Choose within {seconds} seconds, or you get the worse outcome."
    no_rating: Words = "You do not rate your choices."
    rating: Words = "After a choice of your own, you say how sure you are of it."
    on_some_trials: Annotated[Words, Field(pattern=r"\{rule\}")] = "On some trials: {rule}"
    """Where a schedule file mixes conditions within a block, this frames a rule that differs."""


class BanditInstructions(Settings):
    """`instructions.bandit` in study.yaml."""

    pages: tuple[Page, ...] = (
        Page(
            text="On each trial you will see two symbols. Choose one with the {left_key} or the "
            "{right_key} key.\n\nEach symbol has its own chance of giving a reward. These chances "
            "change slowly over time. Try to win as many rewards as you can: each adds "
            "{reward_pay} to your pay."
        ),
        Page(
            text="After you choose, look at the circle in the middle until it disappears. A box "
            "then appears around each symbol, and you may look wherever you like.\n\nYou win "
            "only what your chosen symbol gives. The other box shows what you would have won.",
            picture="outcomes",
        ),
    )
    """Shown first. A picture may be none, outcomes, reward_box or no_reward_box."""
    questions: tuple[Question, ...] = (
        Question(
            text="What does this box mean?",
            picture="reward_box",
            left="A reward",
            right="No reward",
            answer="left",
            explanation="A box of this colour means a reward.",
        ),
        Question(
            text="The symbol that you did not choose gets this box. Would it have given a reward?",
            picture="no_reward_box",
            left="Yes",
            right="No",
            answer="right",
            explanation="A box of this colour means no reward, whichever symbol it surrounds.",
        ),
        Question(
            text="Can a symbol's chance of a reward change during the main task?",
            left="Yes",
            right="No",
            answer="left",
            explanation="The chances change slowly, so the best symbol may not stay the best.",
        ),
    )
    """The comprehension check. After a wrong answer the pages are shown again."""
    reward_label: Words = "Reward"
    no_reward_label: Words = "No reward"
    practice: Words = "First, {trials} practice trials. They do not count towards your pay."
    main: Words = "Now the main task: {trials} trials with new symbols. Every reward counts."
    rest: Words = "Take a short break. You have done {done} of {trials} trials and won {bonus}."
    end: Words = "That was the last trial. Rewards won: {rewards}. Your pay: {pay}."
    general_pages: tuple[Page, ...] = (
        Page(
            text="On each trial you will see two symbols. Choose one with the {left_key} or the "
            "{right_key} key.\n\nEach symbol has its own chance of giving the better of two "
            "outcomes. Try to get the better one as often as you can."
        ),
        Page(
            text="After you choose, look at the circle in the middle until it disappears. A box "
            "then appears around each symbol, and you may look wherever you like.\n\nThe colour "
            "of a box tells what its symbol gave.",
            picture="outcomes",
        ),
    )
    """Shown in place of pages where the design is not the paper's, unless you have changed pages
    and not these. The rules follow."""
    centre_pages: tuple[Page, ...] = (
        Page(
            text="On each trial you will see two symbols. Choose one with the {left_key} or the "
            "{right_key} key.\n\nEach symbol has its own chance of giving the better of two "
            "outcomes. Try to get the better one as often as you can."
        ),
        Page(
            text="After you choose, look at the circle in the middle. A coloured box then shows "
            "around each symbol. Keep looking at the circle, and try to blink only once it has "
            "gone.\n\nThe colour of a box tells what its symbol gave.",
            picture="outcomes",
        ),
    )
    """Shown in place of general_pages where gaze must stay at the centre, on the same terms."""
    general_questions: tuple[Question, ...] = (
        Question(
            text="Which outcome does a box of this colour mean?",
            picture="reward_box",
            left="The better one",
            right="The worse one",
            answer="left",
            explanation="A box of this colour means the better outcome.",
        ),
        Question(
            text="Which outcome counts towards your pay?",
            left="The better of the two symbols'",
            right="My chosen symbol's",
            answer="right",
            explanation="Only your chosen symbol counts, whether or not you see what it gave.",
        ),
    )
    """Asked in place of questions there, unless you have changed questions and not these."""
    points_main: Words = "Now the main task: {trials} trials with new symbols."
    """This and the next two stand for main, rest and end where points are counted, unless you have
    changed the other text and not this one."""
    points_rest: Words = (
        "Take a short break. You have done {done} of {trials} trials, and have {bonus}."
    )
    points_end: Words = "That was the last trial. Your points: {rewards}. Your pay: {pay}."
    rules: BanditRules = BanditRules()
    """Those that apply are shown: before each block if conditions differ in them, else at first."""
    conditions: dict[str, Words] = Field(default_factory=dict)
    """By a condition's name, your own text before its blocks, in place of the rules that differ."""
    block: Words = "Block {block} of {blocks}."
    new_symbols: Words = "The symbols are new."
    better_label: Words = "Better outcome"
    worse_label: Words = "Worse outcome"
    scanner_wait: Words = "The scan is about to start. Please lie still."
    too_slow: Words = "Too slow."
    confidence: Words = "How sure are you that you chose the better symbol?"
    rating_keys: Words = "Move with {left_key} and {right_key}, then press {continue_key}."
    unsure_label: Words = "Guessing"
    sure_label: Words = "Certain"

"""Every word that a participant reads."""

from typing import Annotated, Literal

from pydantic import Field

from gazebias.sessions.settings.base import AnyCase, Settings

Words = Annotated[str, Field(min_length=1, max_length=900)]
Picture = Annotated[
    Literal["none", "outcomes", "reward_box", "no_reward_box", "tilts", "clockwise_patch"], AnyCase
]


class Page(Settings):
    text: Words
    picture: Picture = "none"


class Question(Page):
    left: Words
    right: Words
    answer: Annotated[Literal["left", "right"], AnyCase]
    explanation: Words


class BanditRules(Settings):
    drifting_rates: Words = "The chances change slowly over time."
    fixed_rates: Words = "A symbol's chance always stays the same."
    reversing_rates: Words = "At some moments, the better and the worse symbols trade chances."
    complete: Words = "You see what both symbols gave, but only your chosen one counts."
    partial: Words = "You see only what your chosen symbol gave. The other box stays grey."
    none: Words = "You do not see what the symbols gave, but your chosen one still counts."
    mixed_feedback: Words = "On some trials a box stays grey. Your chosen symbol still counts."
    free: Words = "Every choice is your own."
    forced: Words = "When a black frame surrounds a symbol, you must take it. It counts as usual."
    rewards: Words = "Each reward adds {reward_pay} to your pay."
    points: Words = (
        "A symbol gives either {better} or {worse} points. A point is worth {reward_pay}."
    )
    starting_points: Words = "You start with {starting_points} points."
    always: Words = "Outcomes show whether or not you look at them."
    gaze: Words = "An outcome shows only while you look at its box."
    timed: Words = "Each outcome shows for a short time only. Look at it as it appears."
    no_deadline: Words = "Take the time that you need to choose."
    deadline: Words = "Choose within {seconds} seconds, or you get the worse outcome."
    no_rating: Words = "You do not rate your choices."
    rating: Words = "After a choice of your own, you say how sure you are of it."


class BanditInstructions(Settings):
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
    """Shown in place of unchanged pages, where the design is not the paper's. The rules follow."""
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
    """Asked in place of unchanged questions there."""
    rules: BanditRules = BanditRules()
    """Those that apply are shown: before each block if conditions differ in them, else at first."""
    conditions: dict[str, Words] = Field(default_factory=dict)
    """By a condition's name, your own text before its blocks, in place of the rules that differ."""
    block: Words = "Block {block} of {blocks}."
    new_symbols: Words = "The symbols are new."
    better_label: Words = "Better outcome"
    worse_label: Words = "Worse outcome"
    too_slow: Words = "Too slow."
    confidence: Words = "How sure are you that you chose the better symbol?"
    rating_keys: Words = "Move with {left_key} and {right_key}, then press {continue_key}."
    unsure_label: Words = "Guessing"
    sure_label: Words = "Certain"


class SaccadeHints(Settings):
    blink: Words = "Try not to blink until you have answered."
    early_saccade: Words = "Too early. Wait until the patch that you are looking at disappears."
    broke_fixation: Words = "Keep your eyes on the cross until its patch disappears."
    late_saccade: Words = "Too slow. Move your eyes as soon as the patch disappears."
    missed_landing: Words = "Look straight at the cross in one of the two patches."
    contradicted_trigger: Words = "Move to one patch, in a single movement."
    no_answer: Words = "Too slow. Answer as soon as the question mark appears."


class SaccadeInstructions(Settings):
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
            "leaned left, or {right_key} if most leaned right. A high tone means that you were "
            "right, a low tone that you were wrong."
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


class Instructions(Settings):
    font: Words = "Arial"
    """An installed font that has your language's letters."""
    direction: Annotated[Literal["ltr", "rtl", "arabic"], AnyCase] = "ltr"
    """Writing direction; arabic also joins the letters."""
    go_on: Words = "Press {continue_key} to go on."
    about: Annotated[Words, Field(pattern=r"\{amount\}")] = "about {amount}"
    """A rounded amount of money, as in {reward_pay}."""
    not_quite: Words = "Not quite."
    look_at_dot: Words = "Look at the centre of each dot until it moves or disappears."
    paused: Words = "Paused. Please wait for the experimenter."
    resuming: Words = "We will now go on from where you stopped."
    bandit: BanditInstructions = BanditInstructions()
    saccade: SaccadeInstructions = SaccadeInstructions()

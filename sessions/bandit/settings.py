"""`bandit` in study.yaml: the bandit task's protocol. Defaults are Tarantola et al.'s (2021).

On each trial a participant chooses one of two symbols, each of which has a chance (a *reward rate*)
of giving the better of two outcomes. plans.py draws the trials from these settings.

The checks here refuse what could not be run, and every stored session passes through them again. So
a new objection to a design that can be run belongs in promises.py.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.base import (
    DERIVED,
    MAX_CONFIDENCE_LEVELS,
    AnyCase,
    Degrees,
    PathText,
    PhaseMilliseconds,
    Pixels,
    Probability,
    Settings,
)
from gazebias.sessions.settings.conditions import (
    Conditions,
    ConditionsBy,
    ReadFromFile,
    TaskSettings,
)
from gazebias.sessions.settings.intervals import (
    Interval,
    TrialIntervals,
    length_ms,
    longest_ms,
    shortest_ms,
)

MAX_TRIALS = 5000
MAX_SYMBOLS = 100
MIN_LABEL_PX = 20
MIN_SCANNER_GAP_MS = 1000
# The settings that decide which symbols meet, and how their chances run.
RATE_SETTINGS = ("start_reward_rates", "pairs", "walk_step_probability", "reverse_every_trials")
# The settings that may be a range, or a column of a schedule file.
INTERVALS = ("fixation_hold_ms", "feedback_ms", "between_trials_ms")
# What a dry run with the mouse changes, and what a rehearsal adds to that to have a break.
BANDIT_MOUSE_CHANGES = {
    "bandit.practice_trials": "2",
    "bandit.main_trials": "12",
    "bandit.fixation_timeout_ms": "30000",
}
BANDIT_REHEARSAL_CHANGES = {"bandit.main_trials": "12", "bandit.break_every_trials": "6"}

Side = Literal["left", "right"]
Feedback = Literal["complete", "partial", "none"]
Points = Annotated[int, Field(ge=-1000, le=1000)]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]


class ScheduledTrial(Settings):
    """A row of a lab's own schedule. Pairs are (left, right), and None leaves it to a setting."""

    arms: tuple[int, int]  # symbols, numbered from 0 as they first appear
    block: int = 1
    condition: str | None = None
    reward_rates: tuple[Probability, Probability] | None = None
    rewards: tuple[bool, bool] | None = None
    forced: Side | Literal["no"] | None = None
    feedback: Feedback | None = None
    # The lengths of those of the INTERVALS that the file has a column for.
    intervals_ms: dict[str, PhaseMilliseconds] = Field(default_factory=dict)


class BanditSettings(TaskSettings):
    """The settings. The ones from `visits` on make designs other than the paper's."""

    VARIABLE = (
        *RATE_SETTINGS,
        *("feedback", "no_feedback_share", "forced_share", "outcomes", "reveal", "reveal_ms"),
        *("response_deadline_ms", "confidence_levels"),
        *(*INTERVALS, "no_feedback_ms"),
    )

    practice_trials: int = Field(20, ge=0, le=1000)
    """Unpaid trials with two symbols of their own."""
    practice_reward_rates: tuple[Probability, Probability] = (0.75, 0.25)
    """Fixed chances of a reward for the two practice symbols."""
    main_trials: int = Field(240, ge=1, le=MAX_TRIALS)
    """Paid trials of a visit. With four symbols, every 12 show each pair once on each side."""
    start_reward_rates: tuple[Probability, ...] = Field(
        (0.2, 0.4, 0.6, 0.8), min_length=2, max_length=24
    )
    """Chances of a reward at the start, one for each main symbol."""
    walk_step_probability: float = Field(0.03, ge=0, le=0.5)
    """How far a symbol's chance moves, up or down, after each showing. 0 keeps it fixed."""
    fixation_hold_ms: Interval = 1000
    """How long gaze must rest on the circle before the outcomes show. May be a range."""
    feedback_ms: Interval = 3000
    """How long the outcome boxes show. May be a range."""
    box_width_px: Pixels = 400
    """Width of an outcome box, which is also its interest area."""
    box_height_px: Pixels = 329
    """Height of an outcome box."""
    box_offset_px: Pixels = 440
    """From the screen's centre to a box's centre (not in the paper)."""
    box_line_px: Pixels = 16
    """Thickness of a box's frame, drawn inside its edge (not in the paper)."""
    orange: Colour = "#d55e00"
    """One outcome colour. Which colour means a reward is counterbalanced."""
    purple: Colour = "#9b4dff"
    """The other outcome colour."""
    symbol_size_px: Pixels = 200
    """Width and height of a symbol (not in the paper)."""
    symbol_images: tuple[PathText, ...] = ()
    """Image files, relative to the study: each main symbol's, then two for practice. Or none."""
    fixation_radius_px: Pixels = 100
    """How near the circle's centre gaze must stay (not in the paper)."""
    fixation_timeout_ms: PhaseMilliseconds = 10_000
    """How long to wait for that fixation before calling the operator."""
    between_trials_ms: Interval = 500
    """Blank screen before each trial (not in the paper). A range, as in [500, 900], jitters it."""
    break_every_trials: int = Field(60, ge=1, le=5000)
    """Main trials between breaks (not in the paper)."""
    gaze_error_limit_deg: Degrees = 1.0
    """Largest mean error of a validation or drift check before a new calibration is offered."""
    worst_gaze_error_limit_deg: Degrees = 1.5
    """Largest error at any one validation point."""
    visits: int = Field(1, ge=1, le=20)
    """Sessions for each participant, each with new symbols. From here on, none is in the paper."""
    blocks: int = Field(1, ge=1, le=40)
    """Equal parts of the main trials, each announced by a page."""
    fresh_symbols: bool = True
    """Each block has new symbols. If false, the symbols and their chances run on."""
    pairs: Annotated[Literal["all", "fixed"], AnyCase] = "all"
    """all: every symbol meets every other. fixed: the first meets the second, and so on."""
    reverse_every_trials: int | None = Field(None, ge=1, le=MAX_TRIALS)
    """After this many trials, the better symbols trade chances with the worse. Empty: never."""
    schedule_file: PathText = ""
    """Your own table of main trials, relative to the study, in place of blocks and rates."""
    schedule: Annotated[tuple[ScheduledTrial, ...], DERIVED] = ()
    feedback: Annotated[Feedback, AnyCase] = "complete"
    """Which outcomes show: complete (both), partial (the chosen symbol's) or none."""
    no_feedback_share: Probability = 0
    """Share of a block's trials in which no outcome shows. They are paid all the same."""
    no_feedback_ms: PhaseMilliseconds | None = None
    """Makes trials without feedback brief: no fixation, and grey boxes for this long. Empty: they
    are timed like any other."""
    forced_share: Probability = 0
    """Share of a block's trials in which a frame marks the symbol that must be taken."""
    outcomes: tuple[Points, Points] = (0, 1)
    """Points for the worse outcome and the better, as in [-1, 0]. A point pays as a reward."""
    reveal: Annotated[Literal["always", "gaze", "timed", "timed_by_choice"], AnyCase] = "always"
    """When an outcome shows: always, while gaze is on it, or for a time in reveal_ms."""
    reveal_ms: tuple[PhaseMilliseconds, PhaseMilliseconds] = (600, 1800)
    """timed deals these to the two outcomes at random. timed_by_choice gives the first to the
    chosen one. The outcomes show one after the other, in a random order."""
    feedback_gaze: Annotated[Literal["free", "centre"], AnyCase] = "free"
    """centre: the circle stays during the outcomes, and people are told to keep looking at it, as
    the pupil and the EEG need. There is then no dwell."""
    covers_before_outcomes: bool = False
    """Grey boxes appear with the circle, so that an outcome changes only the colour of a box."""
    cover_colour: Colour = "#808080"
    """The grey of a box whose outcome does not show."""
    response_deadline_ms: PhaseMilliseconds | None = None
    """Time to choose. A missed trial shows no outcome, and earns the worse one. Empty: none."""
    confidence_levels: int | None = Field(None, ge=2, le=MAX_CONFIDENCE_LEVELS)
    """Steps of a confidence rating after each free choice. Empty: no rating."""
    paced_by: Annotated[Literal["participant", "scanner"], AnyCase] = "participant"
    """scanner: after each page, the main trials wait for an MRI scanner's key. They then keep to a
    fixed clock, and do not wait for fixation."""
    scanner_rest_ms: PhaseMilliseconds = 10_000
    """With a scanner, the blank screen at the start and at the end of each run."""
    conditions: Conditions = Field(default_factory=dict)
    """Names, each with the settings that it overrides, as in {a: {}, b: {feedback: partial}}."""
    conditions_by: ConditionsBy = "block"
    """What a condition is given to: a block, a visit or a participant."""

    @property
    def block_count(self) -> int:
        return self.schedule[-1].block if self.schedule else self.blocks

    @property
    def planned_trials(self) -> int:
        return self.main_trials

    @property
    def allocated_conditions(self) -> tuple[str, ...]:
        """All conditions, or none if a schedule file names (or may yet name) each trial's."""
        is_by_file = self._awaits_file or any(trial.condition for trial in self.schedule[:1])
        return () if is_by_file else tuple(self.conditions)

    @property
    def symbols_per_set(self) -> int:
        """The most main symbols that are learned together."""
        if self.schedule:
            return 1 + max(max(trial.arms) for trial in self.schedule)
        return max(len(variant.start_reward_rates) for variant in self.variants().values())

    @property
    def symbols_per_visit(self) -> int:
        """The main symbols that a visit needs, over all of its blocks."""
        return self.symbols_per_set * (self.blocks if self.fresh_symbols else 1)

    @property
    def counts_points(self) -> bool:
        """Whether any condition's outcomes are other than a reward or none, and need numbers."""
        return any(settings.outcomes != (0, 1) for settings in self.variants().values())

    @property
    def label_room_px(self) -> float:
        """The height between a symbol and its box's frame, for points or a question mark."""
        return (self.box_height_px - self.symbol_size_px) / 2 - self.box_line_px

    def is_brief(self, feedback: Feedback) -> bool:
        """Say whether a trial with this kind of feedback goes from choice to boxes at once."""
        return feedback == "none" and self.no_feedback_ms is not None

    def feedback_period_ms(self, feedback: Feedback, intervals_ms: TrialIntervals) -> float:
        """Return how long the boxes show in a trial with this feedback and these intervals."""
        if self.is_brief(feedback) and self.no_feedback_ms:
            return self.no_feedback_ms
        return length_ms(self, "feedback_ms", intervals_ms)

    def fitted_size(self, name: str, wanted: int) -> int:
        if name != "main_trials":
            return wanted
        if self.schedule:
            return min(wanted, len(self.schedule))
        return max(wanted, 2 * self.blocks)

    def read_files(self, study_folder: Path, names_set: Collection[str], /) -> list[ReadFromFile]:
        """Read the trials of schedule_file. Only a command may ask for fewer than it has."""
        if not self.schedule_file:
            return []
        # The reader needs pandas, which a study without such a file should not wait for.
        from gazebias.sessions.bandit.schedule_file import read_schedule

        path = study_folder / self.schedule_file
        trials = read_schedule(path, self)
        if len(trials) != self.main_trials and "main_trials" not in names_set:
            raise GazebiasError(
                f"{path} has {len(trials)} trials, and bandit.main_trials is "
                f"{self.main_trials}. If the file is right, set main_trials to {len(trials)}."
            )
        return [ReadFromFile(path, "schedule", trials)]

    @property
    def _awaits_file(self) -> bool:
        """Whether schedule_file is still unread, as it is until the other settings are sound."""
        return bool(self.schedule_file and not self.schedule)

    def _cleared_in_variants(self) -> dict[str, object]:
        return {"conditions": {}, "symbol_images": (), "schedule_file": "", "schedule": ()}

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        if self.main_trials < self.blocks:
            raise ValueError("main_trials must be at least as many as blocks")
        if self.pairs == "fixed" and len(self.start_reward_rates) % 2:
            raise ValueError("fixed pairs need an even number of start_reward_rates")
        worse, better = self.outcomes
        if worse >= better:
            raise ValueError("outcomes must have the worse one first, as in [-1, 1]")
        if self.reveal.startswith("timed") and sum(self.reveal_ms) > shortest_ms(self.feedback_ms):
            raise ValueError("the two reveal_ms must add up to feedback_ms or less")
        if self.no_feedback_ms and self.no_feedback_ms > shortest_ms(self.feedback_ms):
            raise ValueError("no_feedback_ms must be no longer than feedback_ms")
        if self.feedback_gaze == "centre" and self.reveal != "always":
            raise ValueError("feedback_gaze: centre needs reveal: always")
        by_block = self.overridden() if self.conditions_by == "block" else set()
        if not self.fresh_symbols and (clash := sorted(by_block & set(RATE_SETTINGS))):
            raise ValueError(f"blocks that differ in {clash[0]} need fresh_symbols: true")
        if self.schedule_file:
            self._check_schedule()
        if not self._awaits_file:
            self._check_symbols()
        return self

    @model_validator(mode="after")
    def _check_scanner(self) -> Self:
        if self.paced_by != "scanner":
            return self
        if not self.response_deadline_ms or self.confidence_levels:
            raise ValueError(
                "a scanner's clock cannot wait for the participant, so paced_by: scanner needs a "
                "response_deadline_ms and no confidence_levels"
            )
        if self.no_feedback_ms:
            raise ValueError("a scanner's clock has no brief trials. Leave no_feedback_ms empty")
        if shortest_ms(self.between_trials_ms) < MIN_SCANNER_GAP_MS:
            raise ValueError(
                f"paced_by: scanner needs between_trials_ms of at least {MIN_SCANNER_GAP_MS}, in "
                "which the last trial is saved"
            )
        return self

    def _check_schedule(self) -> None:
        for name in ("blocks", *RATE_SETTINGS):
            default = type(self).model_fields[name].default
            if getattr(self, name) != default or name in self.overridden():
                raise ValueError(f"schedule_file takes the place of {name}. Remove one of the two")
        if 0 < len(self.schedule) < self.main_trials:
            raise ValueError(f"main_trials is more than the {len(self.schedule)} of schedule_file")

    def _check_symbols(self) -> None:
        count = self.symbols_per_visit * self.visits
        if count > MAX_SYMBOLS:
            raise ValueError(
                f"a participant would meet {count} symbols, and the most is {MAX_SYMBOLS}. Lower "
                "blocks, visits or the number of start_reward_rates"
            )
        if len(self.symbol_images) not in (0, count + 2):
            raise ValueError(
                f"symbol_images must list {count + 2} files ({count} main symbols over all blocks "
                "and visits, then 2 for practice), or none"
            )

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if self.box_offset_px - self.box_width_px / 2 < self.fixation_radius_px:
            raise ValueError(
                "the boxes would overlap the fixation window: box_offset_px must be at least "
                "fixation_radius_px plus half of box_width_px"
            )
        if self.symbol_size_px + 2 * self.box_line_px > min(self.box_width_px, self.box_height_px):
            raise ValueError("symbol_size_px must fit inside the frame of a box")
        has_labels = self.outcomes != (0, 1) or self.reveal != "always"
        if has_labels and self.label_room_px < MIN_LABEL_PX:
            raise ValueError(
                f"a box needs {MIN_LABEL_PX} px under its symbol for points or a question mark. "
                "Raise box_height_px, or lower symbol_size_px"
            )
        if self.fixation_timeout_ms <= longest_ms(self.fixation_hold_ms):
            raise ValueError("fixation_timeout_ms must be longer than fixation_hold_ms")
        if self.orange.lower() == self.purple.lower():
            raise ValueError("orange and purple must be different colours")
        return self

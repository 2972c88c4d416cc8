"""study.yaml: a study's protocol, instructions and pay, and the choices of its analysis.

`Study` is the whole file, and every session stores a copy of it. So no setting may be removed or
renamed, and a new one needs a default that means what older files meant.

The models here name each task, because the file has a typed group for each. Shared code reaches
a task's settings through `Study.of_task`.
"""

from decimal import Decimal
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings, BanditCohort
from gazebias.sessions.bandit.settings import (
    BANDIT_MOUSE_CHANGES,
    BANDIT_REHEARSAL_CHANGES,
    BanditSettings,
)
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from gazebias.sessions.saccade.settings import (
    SACCADE_MOUSE_CHANGES,
    SACCADE_REHEARSAL_CHANGES,
    SaccadeSettings,
)
from gazebias.sessions.saccade.trigger_settings import TriggerSettings
from gazebias.sessions.settings.base import AnyCase, Probability, Settings, WholeNumber
from gazebias.sessions.settings.conditions import MAX_LEVELS, LevelName, TaskSettings
from gazebias.sessions.settings.fields import MAX_FIELDS, FieldName, PersonField
from gazebias.sessions.settings.gaze import GazeSettings
from gazebias.sessions.settings.instructions import Instructions
from gazebias.sessions.settings.markers import PhysiologySettings
from gazebias.sessions.settings.synthetic_pupil import SyntheticPupilSettings

Task = Literal["bandit", "saccade"]
TASK_NAMES: tuple[Task, ...] = get_args(Task)
# A key that the keyboard cannot name would leave a participant unable to answer.
Key = Annotated[
    str, Field(pattern=r"^([a-z0-9]|left|right|up|down|space|comma|period|slash)$"), AnyCase
]
# The keys of the pause menu and of the operator's terminal.
OPERATOR_LETTERS = ("c", "g", "n", "p", "q")
REHEARSAL_CHANGES = BANDIT_REHEARSAL_CHANGES | SACCADE_REHEARSAL_CHANGES


class Keys(Settings):
    """The three keys that a participant uses."""

    left: Key = "left"
    """Chooses the left symbol, answers anticlockwise, or turns a page back."""
    right: Key = "right"
    """Chooses the right symbol, or answers clockwise."""
    go_on: Key = "space"
    """Turns a page and ends a break."""

    @model_validator(mode="after")
    def _check_distinct(self) -> Self:
        if len({self.left, self.right, self.go_on}) < 3:
            raise ValueError("left, right and go_on must be three different keys")
        if {self.left, self.right, self.go_on}.intersection(OPERATOR_LETTERS):
            raise ValueError(
                f"{', '.join(OPERATOR_LETTERS)} work the pause menu and the terminal, where one "
                "person's press would count as the other's. Choose other keys"
            )
        return self


class PaymentSettings(Settings):
    """What a session pays: a fee, and a bonus for the points that were won."""

    currency: str = Field("GBP", min_length=1, max_length=12)
    """The name of the unit in which the two amounts below are given."""
    fee_per_visit: Decimal = Field(Decimal("10.00"), ge=0, le=10**7, decimal_places=4)
    """Paid for every session, finished or not."""
    pay_per_reward: Decimal = Field(Decimal("0.0208"), ge=0, le=10**6, decimal_places=8)
    """Added for each reward in the bandit's main trials (2.08 pence)."""
    starting_points: int = Field(0, ge=0, le=10**6)
    """Rewards that a bandit session begins with. Losses come out of them, never out of the fee."""
    decimal_places: int = Field(2, ge=0, le=4)
    """A session's pay is rounded once, half up, to this many places."""


class MouseSettings(Settings):
    """How a dry run with the mouse as gaze differs from a real session."""

    rehearsal: bool = False
    """Add what an operator must practise: a stand-in for calibration, gaze checks and a break."""
    show_gaze_windows: bool = False
    """Outline the places where gaze must be."""
    clear_patches: bool = True
    """Show the saccade task's patches far stronger than a real session does, to suit a laptop."""
    changes: dict[str, str] = BANDIT_MOUSE_CHANGES | SACCADE_MOUSE_CHANGES
    """Settings that differ with the mouse: a short protocol, and deadlines that a hand can meet."""

    @property
    def all_changes(self) -> dict[str, str]:
        """The changes, and in a rehearsal also those that give it a break to practise."""
        return self.changes | (REHEARSAL_CHANGES if self.rehearsal else {})


class SyntheticSettings(Settings):
    """The simulated participants of `simulate`, `demo`, `power` and `recover`."""

    bandit: BanditCohort = BanditCohort()
    """The population from which synthetic learners are drawn."""
    saccade: SaccadeCohort = SaccadeCohort()
    """The population from which synthetic observers are drawn."""
    pupil: SyntheticPupilSettings = SyntheticPupilSettings()
    """Their pupil, and the camera that measures it."""
    gaze_noise_deg: float = Field(0.02, ge=0, le=1)
    """Standard deviation of the simulated tracker's noise."""
    mistake_probability: Probability = 0.12
    """Chance that a saccade trial holds a blink, a mistimed or stray saccade, or no answer."""
    gaze_loss_probability: Probability = 0.01
    """Chance that gaze is lost during a bandit trial's feedback."""


class AnalysisSettings(Settings):
    """The choices of `gazebias analyze`. They are no part of the protocol."""

    by: tuple[str, ...] = ()
    """Columns to compare by, as with --by, beside group, condition and visit."""
    bandit: BanditAnalysisSettings = BanditAnalysisSettings()
    saccade: SaccadeAnalysisSettings = SaccadeAnalysisSettings()


class Study(Settings):
    """The whole of study.yaml."""

    format_version: Annotated[Literal[1], WholeNumber] = 1
    """Leave as it is."""
    title: str = Field("Confirmation bias study", min_length=1, max_length=200)
    """Heads the report and names an export."""
    seed: int = Field(1, ge=0)
    """Fixes the allocation and every participant's schedule."""
    tasks: tuple[Annotated[Task, AnyCase], ...] = Field(TASK_NAMES, min_length=1)
    """The tasks that each participant does. Their order is counterbalanced."""
    groups: tuple[LevelName, ...] = Field((), max_length=MAX_LEVELS)
    """What `run --group` may be, as in [patient, control]. Each is counterbalanced by itself."""
    fields: dict[FieldName, PersonField] = Field({}, max_length=MAX_FIELDS)
    """What is entered about each person, as in {age: {kind: number, min: 18, share: true}}. The
    kinds are consent, number, choice (with choices) and text. Only `share: true` is exported."""
    keys: Keys = Keys()
    """A letter (not c, g, n, p, q), digit, left, right, up, down, space, comma, period or slash."""
    payment: PaymentSettings = PaymentSettings()
    bandit: BanditSettings = BanditSettings()
    """The two-armed bandit of Tarantola et al. (2021)."""
    saccade: SaccadeSettings = SaccadeSettings()
    """The gaze-contingent task of Chattoraj et al. (2021)."""
    trigger: TriggerSettings = TriggerSettings()
    """How a saccade is recognised while the eye is still in flight."""
    gaze: GazeSettings = GazeSettings()
    """How samples become fixations, saccades, blinks and dwell."""
    physiology: PhysiologySettings = PhysiologySettings()
    """For a study that also records EEG or fMRI."""
    instructions: Instructions = Instructions()
    """What participants read, in any language. A name in braces is filled in."""
    mouse: MouseSettings = MouseSettings()
    """Dry runs with the mouse as gaze."""
    synthetic: SyntheticSettings = SyntheticSettings()
    """Synthetic participants."""
    analysis: AnalysisSettings = AnalysisSettings()
    """What `gazebias analyze` assumes."""

    def of_task(self, task: Task) -> TaskSettings:
        """Return a task's own group of settings."""
        settings: TaskSettings = getattr(self, task)
        return settings

    def scanner_key_in(self, task: Task) -> str | None:
        """Return the key of the scanner that paces a task, or None if none does."""
        is_paced = getattr(self.of_task(task), "paced_by", None) == "scanner"
        return self.physiology.scanner_key if is_paced else None

    def under(self, task: Task, condition: str | None) -> Self:
        """Return the study as it is in one of a task's conditions."""
        if condition is None:
            return self
        return self.model_copy(update={task: self.of_task(task).under(condition)})

    @model_validator(mode="after")
    def _check_scanner_key(self) -> Self:
        taken = {*self.keys.model_dump().values(), *OPERATOR_LETTERS, "r", "return", "escape"}
        if any(self.scanner_key_in(task) in taken for task in TASK_NAMES):
            raise ValueError(
                f"physiology.scanner_key is {self.physiology.scanner_key}, which is also a key of "
                "the participant or of the pause menu. Change keys, or the key that the scanner "
                "sends"
            )
        return self

    @model_validator(mode="after")
    def _check_announcements(self) -> Self:
        for task in TASK_NAMES:
            announced = getattr(self.instructions, task).conditions
            if unknown := sorted(announced.keys() - self.of_task(task).conditions.keys()):
                raise ValueError(
                    f"instructions.{task}.conditions has a text for {unknown[0]}, which is not in "
                    f"{task}.conditions. Spell the two alike, or remove the text"
                )
        return self

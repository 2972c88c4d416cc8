"""What the settings of every task have in common, above all their conditions.

A *condition* is a name and the settings of its task that it overrides, as in
`hard: {match_probability: 0.6}`. The settings as they are in one condition are its *variant*. A
task without conditions has one variant, whose name is None. Who gets which condition when is
decided in sessions/design/allocation.py.
"""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from gazebias.sessions.settings.base import AnyCase, Settings
from gazebias.sessions.settings.explain import explain

# The most conditions that a task may have, and the most groups of participants.
MAX_LEVELS = 12


def _check_name(name: str) -> str:
    is_word = name[:1].isalnum() and all(letter.isalnum() or letter in "_-" for letter in name)
    # A table's reader would take the last three for an empty cell.
    if not is_word or len(name) > 30 or name in ("na", "nan", "null"):
        raise PydanticCustomError(
            "name", "A name has up to 30 letters, digits, - and _, and is not na, nan or null."
        )
    return name


# The name of a condition or of a group. It ends up in tables and in file names.
LevelName = Annotated[str, AnyCase, AfterValidator(_check_name)]
# A condition's values by their settings' names, nested as the settings are. They may be of any
# type here, and are checked by validating the condition's variant.
Overrides = Annotated[dict[str, Any], BeforeValidator(lambda given: {} if given is None else given)]
Conditions = Annotated[dict[LevelName, Overrides], Field(max_length=MAX_LEVELS)]
ConditionsBy = Annotated[Literal["block", "visit", "participant"], AnyCase]
# For a task that can also mix its conditions within a block.
ConditionsByOrTrial = Annotated[Literal["trial", "block", "visit", "participant"], AnyCase]


class ReadFromFile(NamedTuple):
    """The value of a setting that a task has read from a file of the lab's."""

    file: Path
    setting: str
    value: object


class TaskSettings(Settings):
    """The base of each task's settings, through which shared code asks about any task."""

    # The dotted names of the settings that a condition may override.
    VARIABLE: ClassVar[tuple[str, ...]]

    # Each subclass declares these fields itself, where study.yaml should list them.
    if TYPE_CHECKING:
        visits: int = 1
        conditions: dict[str, dict[str, Any]] = Field(default_factory=dict)
        conditions_by: ConditionsByOrTrial = "block"
        confidence_levels: int | None = None
        gaze_error_limit_deg: float = 1.0
        worst_gaze_error_limit_deg: float = 1.0

    @property
    def block_count(self) -> int:
        """The number of main blocks in a visit."""
        raise NotImplementedError

    @property
    def planned_trials(self) -> int:
        """The number of main trials in a visit."""
        raise NotImplementedError

    @property
    def allocated_conditions(self) -> tuple[str, ...]:
        """The conditions whose order the allocation decides. By trial, a session draws it."""
        return () if self.conditions_by == "trial" else tuple(self.conditions)

    def fitted_size(self, name: str, wanted: int) -> int:
        """Return the nearest value of a count, such as `blocks`, that a shortened run can have."""
        raise NotImplementedError

    def read_files(self, _study_folder: Path, _names_set: Collection[str], /) -> list[ReadFromFile]:
        """Read the files that these settings name, and that hold the values of other settings.

        It is given the study's folder, and the names of the settings that the command has set.
        """
        return []

    def under(self, condition: str | None) -> Self:
        """Return a condition's variant, as the settings of a task without conditions."""
        if condition is None:
            return self
        values = _overridden_values(self, self.conditions[condition])
        return self.model_validate(values | self._cleared_in_variants())

    def variants(self) -> dict[str | None, Self]:
        """Return the variant of each condition by its name."""
        return {name: self.under(name) for name in self.conditions} or {None: self}

    def overridden(self) -> set[str]:
        """Return the dotted names of the settings that any condition overrides."""
        return {name for overrides in self.conditions.values() for name, _ in dotted(overrides)}

    def _cleared_in_variants(self) -> dict[str, object]:
        """Return empty values for the settings that belong to the whole task, and to no variant."""
        return {"conditions": {}}

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        for name, overrides in self.conditions.items():
            if fixed := [key for key, _ in dotted(overrides) if key not in self.VARIABLE]:
                raise ValueError(
                    f"the condition {name} cannot set {fixed[0]}. A condition may set: "
                    f"{', '.join(self.VARIABLE)}"
                )
            try:
                variant = self.under(name)
            except ValidationError as failure:
                problem = explain(type(self), failure.errors()[0], []).removeprefix("the file: ")
                raise ValueError(f"in the condition {name}, {problem.rstrip('.')}") from None
            # Typed values replace the text, so that 0.5 and 0.50 are one protocol.
            self.conditions[name] = _typed_overrides(variant, overrides)
        room = {"block": self.block_count, "visit": self.visits, "participant": MAX_LEVELS}
        count = len(self.allocated_conditions)
        if count and count > room[self.conditions_by]:
            raise ValueError(
                f"{count} conditions by {self.conditions_by} need at least {count} "
                f"{self.conditions_by}s. Raise {self.conditions_by}s, or change conditions_by"
            )
        return self


def dotted(overrides: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yield each value among nested overrides after its dotted name, such as patch.tilt_deg."""
    for name, value in overrides.items():
        if "." in name:
            raise ValueError(f"write {name} as indented lines, one for each part of the name")
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _overridden_values(group: Settings, overrides: Mapping[str, object]) -> dict[str, object]:
    """Return all of a group's values, with the overrides in their places at any depth."""
    values = dict(group)
    for name, value in overrides.items():
        if isinstance(value, dict):
            values[name] = _overridden_values(values[name], value)
        else:
            values[name] = value
    return values


def _typed_overrides(variant: Settings, overrides: Mapping[str, object]) -> dict[str, object]:
    """Return the overrides with the values that validation made of their text."""
    typed = variant.model_dump(mode="json", include=set(overrides))
    for name, value in overrides.items():
        if isinstance(value, dict):
            typed[name] = _typed_overrides(getattr(variant, name), value)
    return {name: typed[name] for name in overrides}

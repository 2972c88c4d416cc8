"""Conditions, which both tasks may have: each is a name and the settings that it overrides."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from gazebias.sessions.settings.base import AnyCase, Settings
from gazebias.sessions.settings.explain import explain

MAX_LEVELS = 12


def _check_name(name: str) -> str:
    is_word = name[:1].isalnum() and all(letter.isalnum() or letter in "_-" for letter in name)
    # A table's reader would take the last three for an empty cell.
    if not is_word or len(name) > 30 or name in ("na", "nan", "null"):
        raise PydanticCustomError(
            "name", "A name has up to 30 letters, digits, - and _, and is not na, nan or null."
        )
    return name


LevelName = Annotated[str, AnyCase, AfterValidator(_check_name)]
Changes = Annotated[dict[str, Any], BeforeValidator(lambda given: {} if given is None else given)]
Conditions = Annotated[dict[LevelName, Changes], Field(max_length=MAX_LEVELS)]
ConditionsBy = Annotated[Literal["block", "visit", "participant"], AnyCase]


class TaskSettings(Settings):
    """A task's protocol. A subclass declares the three fields where its file should have them."""

    # The dotted names of the settings that a condition may override.
    VARIABLE: ClassVar[tuple[str, ...]]

    if TYPE_CHECKING:
        visits: int = 1
        conditions: dict[str, dict[str, Any]] = Field(default_factory=dict)
        conditions_by: ConditionsBy = "block"

    @property
    def block_count(self) -> int:
        """The main blocks of a visit, each of which has one condition."""
        raise NotImplementedError

    @property
    def planned_trials(self) -> int:
        """The main trials of a visit."""
        raise NotImplementedError

    @property
    def allocated_conditions(self) -> tuple[str, ...]:
        """Those whose order the allocation decides."""
        return tuple(self.conditions)

    def fitted_size(self, name: str, wanted: int) -> int:
        """The nearest value of a setting, such as blocks, that a shortened run can have."""
        raise NotImplementedError

    def under(self, condition: str | None) -> Self:
        """The settings that hold in a condition, as those of a task without conditions."""
        if condition is None:
            return self
        changed = _changed(self, self.conditions[condition])
        return self.model_validate(changed | self._without_conditions())

    def variants(self) -> dict[str | None, Self]:
        """The settings of each condition, or these under None if there are no conditions."""
        return {name: self.under(name) for name in self.conditions} or {None: self}

    def overridden(self) -> set[str]:
        """The dotted names of the settings that any condition overrides."""
        return {name for changes in self.conditions.values() for name, _ in dotted(changes)}

    def _without_conditions(self) -> dict[str, Any]:
        return {"conditions": {}}

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        for name, changes in self.conditions.items():
            if fixed := [key for key, _ in dotted(changes) if key not in self.VARIABLE]:
                raise ValueError(
                    f"the condition {name} cannot set {fixed[0]}. A condition may set: "
                    f"{', '.join(self.VARIABLE)}"
                )
            try:
                settings = self.under(name)
            except ValidationError as failure:
                problem = explain(type(self), failure.errors()[0], []).removeprefix("the file: ")
                raise ValueError(f"in the condition {name}, {problem.rstrip('.')}") from None
            # Typed values replace the text, so that 0.5 and 0.50 are one protocol.
            self.conditions[name] = _typed(settings, changes)
        room = {"block": self.block_count, "visit": self.visits}.get(self.conditions_by, MAX_LEVELS)
        if room < (count := len(self.allocated_conditions)):
            raise ValueError(
                f"{count} conditions by {self.conditions_by} need at least {count} "
                f"{self.conditions_by}s. Raise {self.conditions_by}s, or change conditions_by"
            )
        return self


def dotted(changes: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting among nested changes, by its dotted name."""
    for name, value in changes.items():
        if "." in name:
            raise ValueError(f"write {name} as indented lines, one for each part of the name")
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _changed(group: Settings, changes: Mapping[str, Any]) -> dict[str, Any]:
    return dict(group) | {
        name: _changed(getattr(group, name), value) if isinstance(value, dict) else value
        for name, value in changes.items()
    }


def _typed(group: Settings, changes: Mapping[str, Any]) -> dict[str, Any]:
    values = group.model_dump(mode="json", include=set(changes))
    return {
        name: _typed(getattr(group, name), value) if isinstance(value, dict) else values[name]
        for name, value in changes.items()
    }

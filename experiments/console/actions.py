"""Turn what the operator filled in on the page into the words of a gazebias command.

The page decides nothing: the command checks the values, asks for confirmation and does the work.
Only the commands named here can be started, and each value stays inside one option.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from gazebias.sessions.commands import SOURCE_OPTIONS
from gazebias.sessions.settings.study import Task
from gazebias.sessions.storage.records import Source

Text = Annotated[str, Field(max_length=600)]
Action = Literal[
    "run", "resume", "check", "verify", "fetch", "pay", "exclude", "include", "discard", "analyze"
]


def report_folder_name(source: Source) -> str:
    """Name the folder, within the study's, of the console's report on one source of data."""
    return "gazebias-report" if source == "real" else f"gazebias-report-{source}"


class Form(BaseModel):
    """A button of the page, with the values that go with it."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    action: Action
    source: Source = "real"
    participant: Text = ""
    task: Task | None = None
    visit: int = Field(1, ge=1)
    group: Text = ""
    fields: dict[Text, Text] = Field(default_factory=dict)  # the study's own, such as age
    is_rehearsal: bool = False
    reason: Text = ""  # for an exclusion
    typed: Text = ""  # the answer to the command's request for confirmation

    @property
    def can_be_cancelled(self) -> bool:
        """Whether the command is long, and changes nothing in the study's data."""
        return self.action in ("analyze", "verify")

    def words(self) -> list[str]:
        """Return the command, which is to be run in the study's folder."""
        who = [f"--participant={self.participant}", f"--source={self.source}"]
        match self.action:
            case "run":
                return self._run_words()
            case "resume":
                return [*self._run_words(), "--resume"]
            case "check":
                return ["check"]
            case "verify":
                return ["status", "--verify"]
            case "fetch":
                return ["fetch-edf", f"--participant={self.participant}"]
            case "pay":
                return ["pay", *who, f"--session={self.task}-{self.visit}"]
            case "exclude":
                return ["exclude", *who, f"--reason={self.reason}"]
            case "include":
                return ["exclude", *who, "--undo"]
            case "discard":
                return ["discard", str(self.task), *who, f"--visit={self.visit}"]
            case "analyze":
                out = report_folder_name(self.source)
                return ["analyze", ".", f"--source={self.source}", f"--out={out}"]

    def _run_words(self) -> list[str]:
        words = ["run", f"--participant={self.participant}", *SOURCE_OPTIONS[self.source]]
        if self.task:
            words += [self.task, f"--visit={self.visit}"]
        if self.group:
            words.append(f"--group={self.group}")
        if self.is_rehearsal:
            words.append("--set=mouse.rehearsal=true")
        return words + [f"--field={name}={value}" for name, value in self.fields.items()]

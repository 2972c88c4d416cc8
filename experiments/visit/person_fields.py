"""Take in the values of a study's own fields, such as age, that come with a visit.

sessions/settings/fields.py says what fields are. They are checked against today's study.yaml before
a window opens, also when a session is resumed, and stored once the person is in the register.
"""

from gazebias.experiments.engine.operator_console import Tell
from gazebias.experiments.visit.planning import VisitPlan, VisitRequest
from gazebias.sessions.bids.root import PARTICIPANT_COLUMNS
from gazebias.sessions.cohort.register import editing_register, read_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.fields import (
    Fields,
    read_field_options,
    require_complete,
    require_no_refusal,
)
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import TASK_NAMES
from gazebias.sessions.trials.columns import schema


class GivenFields:
    """The values of --field. Making one raises for anything amiss, and writes nothing."""

    def __init__(self, request: VisitRequest, plan: VisitPlan) -> None:
        self._request, self._source = request, plan.source
        study = plan.study
        if plan.stored:
            study, _ = load_settings(request.study_folder, request.overrides)
        _require_free_names(study.fields)
        self._values = read_field_options(study.fields, request.fields)
        if not study.fields or (plan.stored and plan.stored.is_finished):
            return
        person = read_register(request.study_folder, plan.source).people.get(request.participant)
        values = (person.fields if person else {}) | self._values
        require_no_refusal(study.fields, values)
        # A field that the study has gained since must not hold up a session that has begun.
        if not plan.is_dry_run and plan.stored is None:
            require_complete(study.fields, values)

    def store(self, tell: Tell) -> None:
        """Save the values in the person's entry, and say which earlier ones they replace."""
        if not self._values:
            return
        code = self._request.participant
        with editing_register(self._request.study_folder, self._source) as register:
            person = register.people[code]
            for name, value in self._values.items():
                if person.fields.get(name, "") not in ("", value):
                    tell(f"This replaces the {name} that was entered for participant {code}.")
                person.set_field(name, value)


def _require_free_names(fields: Fields) -> None:
    """Refuse a field that could not become a column beside those of gazebias.

    The settings do not check this themselves, because each session stores them, and must still
    open when a later release has gained a column.
    """
    taken = {*PARTICIPANT_COLUMNS, *(column for task in TASK_NAMES for column in schema(task))}
    if clashes := sorted(taken & fields.keys()):
        raise GazebiasError(
            f"study.yaml has a field {clashes[0]}, which is also a column of the tables that "
            f"gazebias writes. Rename it, for example to own_{clashes[0]}."
        )

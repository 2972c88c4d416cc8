"""When the tracker's own account of a calibration calls for the operator."""

import pytest

from gazebias.experiments.engine.validation import is_measured, validation_problem
from gazebias.sessions.storage.records import Calibration
from support.visits import visit


@pytest.fixture(scope="module")
def info(tmp_path_factory):
    return visit(tmp_path_factory.mktemp("study"), "saccade").info


def validation(mean_deg, worst_deg, eye="right"):
    errors = {"mean_error_deg": mean_deg, "max_error_deg": worst_deg}
    return Calibration(kind="validation", eye=eye, succeeded=True, **errors)


@pytest.mark.parametrize(
    ("attempts", "words", "measured"),
    [
        ([validation(0.4, 0.9)], None, True),
        ([validation(0.9, 1.2), validation(0.3, 0.5)], None, True),
        ([validation(0.3, 0.5), validation(2, 3, "left")], "2.00 degrees", True),
        ([validation(0.6, 0.9)], "0.60 degrees on average", True),
        ([validation(0.4, 1.1)], "1.10 at worst", True),
        ([Calibration(kind="calibration", succeeded=False)], "calibration failed", False),
        ([validation(0.3, 0.5), Calibration(kind="calibration", succeeded=True)], None, False),
        ([validation(None, None)], None, False),
        ([], None, False),
    ],
)
def test_a_validation_is_held_to_the_tasks_limits(info, attempts, words, measured):
    problem = validation_problem(attempts, info)
    assert problem is None if words is None else words in problem
    assert is_measured(attempts, info.rig.tracker) == measured

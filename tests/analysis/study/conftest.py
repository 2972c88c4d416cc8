import shutil

import pytest

from gazebias.sessions.session import read_session
from support.browser import browser
from support.visits import visit


@pytest.fixture(scope="package")
def study(tmp_path_factory):
    """Two synthetic people who did both tasks. Tests must not change it."""
    folder = tmp_path_factory.mktemp("study")
    for participant in ("007", "008"):
        visit(folder, "bandit", "synthetic.gaze_loss_probability=0", participant=participant)
        visit(folder, "saccade", "synthetic.mistake_probability=0.4", participant=participant)
    return folder


@pytest.fixture(scope="package")
def page(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def own_study(study, tmp_path):
    return shutil.copytree(study, tmp_path / "study")


@pytest.fixture
def bandit(own_study):
    return read_session(own_study / "data/synthetic/sub-007/bandit-1")


@pytest.fixture
def saccade(own_study):
    return read_session(own_study / "data/synthetic/sub-007/saccade-1")

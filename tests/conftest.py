import os
from pathlib import Path

import pytest
from hypothesis import settings

from support.private_network import (
    NO_PRIVATE_NETWORK,
    allow_lsl_only_if_private,
    move_to_private_network,
)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
allow_lsl_only_if_private()

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=8, help="how often to kill a running session")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("private_network"):
            move_to_private_network(item)


@pytest.fixture(scope="session", autouse=True)
def compiled_models(tmp_path_factory):
    """Kept apart from the user's own cache."""
    os.environ["GAZEBIAS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the checkout, which may not be redistributed."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI a skipped test has failed, unless it lacks what cannot be installed.

    That is the outside data, or the right to make a network of its own.
    """
    report = yield
    lacks_data = "shared" in item.fixturenames and not SHARED.is_dir()
    lacks_network = report.skipped and NO_PRIVATE_NETWORK in str(report.longrepr)
    if report.skipped and os.environ.get("CI") and not (lacks_data or lacks_network):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[-1]}"
    return report

import pytest

from support.fake_pylink import installed
from support.fake_pylink_host import Host
from support.fake_pylink_session import Desktop


@pytest.fixture
def host():
    with installed(Host()) as host:
        yield host


@pytest.fixture
def desktop(host):
    return Desktop(host)

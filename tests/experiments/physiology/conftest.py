import pytest

from support.amplifier import Amplifier


@pytest.fixture
def amplifier(tmp_path):
    amplifier = Amplifier(tmp_path)
    with amplifier.on_virtual_clock():
        yield amplifier
    amplifier.unplug()

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gazebias.hardware import lsl
from gazebias.sessions.settings.rig import LslSettings
from support.private_network import private_lsl


def packets_without_a_route():
    names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(counts[names.index("OutNoRoutes")])


@pytest.mark.slow
@pytest.mark.private_network
def test_a_stream_is_found_on_this_computer_and_sought_nowhere_else(capfd):
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert routes == []
    pylsl = private_lsl()
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo("here", "Markers", 1, 0, "int32", "here"))
    assert len(pylsl.resolve_byprop("name", "here", timeout=20)) == 1
    assert not outlet.have_consumers()
    assert packets_without_a_route() == 0
    # LSL logs such lines unless it has taken the configuration.
    assert "INFO" not in capfd.readouterr().err


@pytest.mark.slow
def test_no_other_test_can_load_lsl_even_in_a_child_process():
    child = subprocess.run([sys.executable, "-c", "import pylsl"], capture_output=True, text=True)
    assert child.returncode and "private_network.py' found but could not be loaded" in child.stderr


@pytest.fixture
def stand_in(monkeypatch):
    """What is imported in place of pylsl, in a process that has not started LSL."""
    module = SimpleNamespace(configured=[])
    module.set_config_content = module.configured.append

    def import_module(name):
        monkeypatch.setitem(sys.modules, name, module)
        return module

    monkeypatch.setattr(lsl, "_in_force", None)
    monkeypatch.setattr(lsl, "importlib", SimpleNamespace(import_module=import_module))
    return module


def test_only_rig_yaml_opens_lsl_to_the_network(stand_in):
    assert lsl.load_lsl(LslSettings(network=True)).configured == []
    with pytest.raises(lsl.LslUnavailable, match="Start gazebias again"):
        lsl.load_lsl(LslSettings())


def test_a_library_that_cannot_be_configured_is_never_used(stand_in):
    del stand_in.set_config_content
    for _ in range(2):
        with pytest.raises(lsl.LslUnavailable, match="too old"):
            lsl.load_lsl(LslSettings())


def test_lsl_that_other_code_may_have_started_is_refused(stand_in, monkeypatch):
    monkeypatch.setitem(sys.modules, "pylsl", stand_in)
    with pytest.raises(lsl.LslUnavailable, match="loaded pylsl first"):
        lsl.load_lsl(LslSettings())


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setattr(lsl, "_in_force", None)
    monkeypatch.setitem(sys.modules, "pylsl", None)
    with pytest.raises(lsl.LslUnavailable, match="--extra lsl"):
        lsl.load_lsl(LslSettings())

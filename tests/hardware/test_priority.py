import os

import pytest

from gazebias.hardware.priority import NICENESS, raised_priority


@pytest.mark.parametrize("is_allowed", [True, False])
def test_the_priority_rises_if_it_may_and_comes_back(monkeypatch, is_allowed):
    history = [3]

    def set_priority(_which, _who, niceness):
        if niceness < history[-1] and not is_allowed:
            raise PermissionError
        history.append(niceness)

    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(os, "PRIO_PROCESS", 0, raising=False)
    monkeypatch.setattr(os, "getpriority", lambda *_: history[-1], raising=False)
    monkeypatch.setattr(os, "setpriority", set_priority, raising=False)
    with raised_priority():
        assert history[-1] == (NICENESS if is_allowed else 3)
    assert history[-1] == 3

"""The far end of a marker cable: a pseudo-terminal, which pyserial opens like a serial port."""

import os
import select
from contextlib import contextmanager
from typing import NamedTuple
from unittest import mock

import pandas as pd
import pytest

from gazebias.hardware.virtual_display import VirtualDisplay


class Arrival(NamedTuple):
    time_ms: float
    code: int


class Amplifier:
    """`port` is a link to the terminal, so that it can be unplugged and come back by one name."""

    def __init__(self, folder):
        self.port = folder / "marker-port"
        self.arrivals = []
        self.plug_in()

    @property
    def settings(self):
        return "markers.kind=serial", f"markers.port={self.port}"

    @property
    def codes(self):
        self.read()
        return [arrival.code for arrival in self.arrivals if arrival.code]

    def plug_in(self):
        tty = pytest.importorskip("tty", reason="Windows has no pseudo-terminals")
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        self.port.symlink_to(os.ttyname(self._theirs))

    def unplug(self):
        if self.port.is_symlink():
            self.read()
            self.port.unlink()
            os.close(self._ours)
            os.close(self._theirs)

    def read(self, now_ms=None):
        while self.port.is_symlink() and select.select([self._ours], [], [], 0)[0]:
            self.arrivals += [Arrival(now_ms, code) for code in os.read(self._ours, 4096)]

    @contextmanager
    def on_virtual_clock(self):
        """Stamp what has arrived whenever a virtual display's clock is about to move on."""

        def after_reading(method):
            def moved(display, *arguments):
                self.read(display.now_ms())
                return method(display, *arguments)

            return moved

        idle, show = after_reading(VirtualDisplay.idle), after_reading(VirtualDisplay.show)
        with mock.patch.multiple(VirtualDisplay, idle=idle, show=show):
            yield


def markers_csv(session):
    return pd.read_csv(session.folder / "markers.csv")

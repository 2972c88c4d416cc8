"""The device behind hardware/trackers/eyelink.py, for the contract tests."""

from contextlib import contextmanager

from support.fake_pylink import installed
from support.fake_pylink_host import Host
from support.fake_pylink_session import attach_host


@contextmanager
def plugged_in(display, gaze_px, rig):
    """Fake the vendor's library, on the display's clock. Gives the tracker's window."""
    with installed(Host()) as host:
        yield attach_host(host, display, gaze_px, rig)

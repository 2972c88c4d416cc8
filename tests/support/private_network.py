"""Run a test in a network of its own that has only loopback, as every use of LSL must.

Mark the test `@pytest.mark.private_network`. conftest.py then has it run by a second pytest inside
`unshare`, with all its fixtures and whatever processes it starts. That costs about a second.
Get pylsl from `private_lsl()`. Outside such a network, no test and no child of one can load it.
"""

import os
import shutil
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import pytest

from gazebias.hardware.lsl import load_lsl
from gazebias.sessions.settings.rig import LslSettings

# Set for the second pytest, to the identity of the network that it must have left.
OUTER_NETWORK = "GAZEBIAS_OUTER_NETWORK"
# pylsl loads the file that this variable names, and gives up if that is no library.
LSL_LIBRARY = "PYLSL_LIB"
WITH_LOOPBACK = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
NO_PRIVATE_NETWORK = "needs `unshare --net` and `ip`, to keep LSL off the network"


def _this_network():
    return str(Path("/proc/self/ns/net").stat().st_ino)


def is_private():
    return OUTER_NETWORK in os.environ and os.environ[OUTER_NETWORK] != _this_network()


def allow_lsl_only_if_private():
    if is_private():
        os.environ.pop(LSL_LIBRARY, None)
    else:
        os.environ[LSL_LIBRARY] = __file__


def private_lsl():
    """pylsl as the product configures it by default."""
    assert is_private(), "mark this test private_network"
    return load_lsl(LslSettings())


@cache
def _command_prefix():
    if shutil.which("unshare"):
        # Anyone but root needs a user namespace as well.
        for options in (["--net"], ["--net", "--map-root-user"]):
            prefix = ["unshare", *options, *WITH_LOOPBACK]
            if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
                return prefix
    return None


def _run_privately(item):
    prefix = _command_prefix()
    if prefix is None:
        pytest.skip(NO_PRIVATE_NETWORK)
    environment = {name: text for name, text in os.environ.items() if "PYTEST" not in name}
    environment[OUTER_NETWORK] = _this_network()
    pytest_command = [sys.executable, "-m", "pytest", "-n0", "-q", "-p", "no:cacheprovider"]
    inner = subprocess.run(
        [*prefix, *pytest_command, "--color=no", item.nodeid],
        cwd=item.config.rootpath,
        env=environment,
        capture_output=True,
        text=True,
    )
    if inner.returncode:
        pytest.fail(inner.stdout + inner.stderr, pytrace=False)
    # A skip in there must not look like a pass out here.
    for line in inner.stdout.splitlines():
        if line.startswith("SKIPPED"):
            pytest.skip(line)


def move_to_private_network(item):
    """Make a collected test run there, and set up none of its fixtures here."""
    if not is_private():
        item.setup = lambda: None
        item.runtest = partial(_run_privately, item)

"""The one way in to Lab Streaming Layer (LSL), which carries markers out and gaze in.

Left to itself, LSL announces and seeks streams across the whole local network. It reads its
configuration once, at its first use in a process, and goes back to that default if it finds any
fault in it. So nothing else imports pylsl, and no text of the user's goes into the configuration.
Where the configuration cannot be applied, LSL is not used at all.

No configuration stops LSL from listening on every network interface. Someone who knows this
computer's address can still ask it for a stream, unless a firewall prevents that.
"""

import importlib
import sys
from types import ModuleType

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.rig import LslSettings

# Log level -2 keeps all but LSL's errors out of the operator's terminal.
THIS_COMPUTER_ONLY = """\
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
[lab]
KnownPeers = {127.0.0.1}
[log]
level = -2
"""

# The settings that LSL was started with in this process, if it has been.
_in_force: LslSettings | None = None


class LslUnavailable(GazebiasError):
    """LSL is not installed, or cannot be kept to the reach that rig.yaml gives it."""


def load_lsl(settings: LslSettings) -> ModuleType:
    """Return the pylsl module, configured as the `lsl` part of rig.yaml says."""
    global _in_force
    if _in_force is None:
        _start(settings)
        _in_force = settings
    if settings != _in_force:
        raise LslUnavailable(
            "The lsl settings in rig.yaml have changed since LSL was started, and it reads them "
            "only once. Start gazebias again."
        )
    return sys.modules["pylsl"]


def _start(settings: LslSettings) -> None:
    may_have_been_used = sys.modules.get("pylsl") is not None
    try:
        pylsl = importlib.import_module("pylsl")
    # pylsl raises RuntimeError if it cannot load its compiled library.
    except (ImportError, RuntimeError) as error:
        raise LslUnavailable(
            f"LSL cannot be loaded ({error}). In the gazebias folder, add `--extra lsl` to the "
            "`uv sync` command that you installed with, and run it again."
        ) from None
    if settings.network:
        # LSL's own defaults apply, or the lab's lsl_api.cfg if it has one.
        return

    try:
        pylsl.set_config_content(THIS_COMPUTER_ONLY)
    except (AttributeError, NotImplementedError):
        # Forgotten, so that another try gets this message and not the one below.
        del sys.modules["pylsl"]
        raise LslUnavailable(
            "This LSL library is too old to be kept to this computer. Install gazebias with "
            "`--extra lsl`, and unset PYLSL_LIB if it names an older library."
        ) from None
    if may_have_been_used:
        raise LslUnavailable(
            "Other code in this program loaded pylsl first, so LSL may already be open to the "
            "network. Run gazebias in a process of its own, or set lsl.network: true in rig.yaml."
        )

"""The three ways in which a marker can leave this computer: serial, parallel and LSL.

A *marker* is a number from 1 to 255. On a cable it is a *pulse*: eight lines hold the number until
they are set back to 0. An LSL stream carries it as one sample with a time stamp. A port only puts
numbers out. When to do so is decided in pulses.py.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from gazebias.hardware.lsl import load_lsl
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.markers import MarkerSettings
from gazebias.sessions.settings.rig import LslSettings, Rig

if TYPE_CHECKING:
    from pylsl import StreamOutlet

# A write normally takes microseconds. One that takes this long has found a device that is stuck.
WRITE_TIMEOUT_S = 0.1
RECORDER_PATIENCE_S = 2
# LSL sends from a thread of its own, which needs a moment for the last marker.
LAST_DELIVERY_S = 0.3


class MarkerError(GazebiasError):
    """The markers cannot be sent. The text gives the cause and the remedy."""


class MarkerPort(ABC):
    """Somewhere to send markers. When it fails, a method raises a GazebiasError."""

    # Whether a marker occupies the port for a while, so that the next must wait.
    has_pulses = True

    @abstractmethod
    def open(self) -> None:
        """Get ready to send. After a failure, this is called again."""

    @abstractmethod
    def send(self, code: int, age_ms: float, /) -> None:
        """Put a code out. `age_ms` is how long ago the event that it marks took place."""

    def end_pulse(self) -> None:
        """Set the lines back to 0."""
        self.send(0, 0)

    @abstractmethod
    def close(self) -> None:
        """Release the device. This never raises, and may be called in any state."""


class SerialPort(MarkerPort):
    """A trigger box or cable that appears as a serial port. Each marker is one byte."""

    def __init__(self, settings: MarkerSettings) -> None:
        import serial

        self._settings = settings
        # Without a name it is not opened yet. Being exclusive keeps a second session off the port.
        self._serial = serial.Serial(
            baudrate=settings.baud_rate, write_timeout=WRITE_TIMEOUT_S, exclusive=True
        )
        self._serial.port = settings.port

    def open(self) -> None:
        from serial.tools.list_ports import comports

        self.close()
        try:
            self._serial.open()
        # pyserial raises ValueError for a baud rate that the device does not have.
        except (OSError, ValueError) as error:
            present = ", ".join(sorted(port.device for port in comports())) or "none"
            raise MarkerError(
                f"The marker port {self._settings.port} cannot be opened ({error}). Plug it in, "
                "and close any other program that uses it. On Linux, join the group dialout. If "
                "its name has changed, stop, correct markers.port in rig.yaml, and resume. This "
                f"computer's serial ports: {present}."
            ) from None
        # A run that was killed may have left a pulse standing.
        self.end_pulse()

    def send(self, code: int, _age_ms: float, /) -> None:
        try:
            self._serial.write(bytes([code]))
        except OSError as error:
            # What is still waiting must not reach the amplifier later, as if it were on time. A
            # port that is gone refuses this with an error of the system's own kind.
            with suppress(Exception):
                self._serial.reset_output_buffer()
            self.close()
            raise MarkerError(
                f"The marker port {self._settings.port} was lost ({error}). Check its cable, and "
                "that the amplifier is still recording. Going on opens it again."
            ) from None

    def end_pulse(self) -> None:
        if not self._settings.resets_itself:
            super().end_pulse()

    def close(self) -> None:
        with suppress(OSError):
            self._serial.close()


class ParallelPort(MarkerPort):
    """The data lines of a parallel port, through PsychoPy. It cannot notice a missing cable."""

    def __init__(self, settings: MarkerSettings) -> None:
        self._address = settings.port
        self._set_data: Callable[[int], None] | None = None

    def open(self) -> None:
        self.close()
        try:
            from psychopy import parallel

            # On Windows without a driver, PsychoPy leaves None in place of this class.
            if parallel.ParallelPort is None:
                raise OSError("no driver was found")
            port = parallel.ParallelPort(address=self._address)
            port.setData(0)
            self._set_data = port.setData
        # Each of PsychoPy's drivers fails in a way of its own, some with a bare Exception.
        except Exception as error:
            raise MarkerError(
                f"The parallel port {self._address} cannot be opened ({error}). On Windows, "
                "install the InpOut driver, and give the address from the Device Manager, such as "
                "0x378, as markers.port in rig.yaml. On Linux, give a device such as "
                "/dev/parport0, join the group lp, and unload the module lp. A Mac has none."
            ) from None

    def send(self, code: int, _age_ms: float, /) -> None:
        assert self._set_data is not None, "the port must be opened first"
        try:
            self._set_data(code)
        except OSError as error:
            raise MarkerError(
                f"The parallel port {self._address} was lost ({error}). Check its card and its "
                "driver. Going on opens it again."
            ) from None

    def close(self) -> None:
        # PsychoPy releases the port when nothing refers to it.
        self._set_data = None


class LslPort(MarkerPort):
    """A stream of whole numbers, each stamped with the time of its event on LSL's clock."""

    has_pulses = False

    def __init__(self, settings: MarkerSettings, reach: LslSettings) -> None:
        self._name, self._reach = settings.stream_name, reach
        self._pylsl = load_lsl(reach)
        self._outlet: StreamOutlet | None = None

    def open(self) -> None:
        # The stream stays through a pause, so that the operator can find it in the recorder.
        if self._outlet is None:
            # By the last argument, a recorder knows the stream again when a session is resumed.
            description = self._pylsl.StreamInfo(
                self._name, "Markers", 1, self._pylsl.IRREGULAR_RATE, "int32", self._name
            )
            self._outlet = self._pylsl.StreamOutlet(description)
        assert self._outlet is not None
        if not self._outlet.wait_for_consumers(RECORDER_PATIENCE_S):
            raise self._no_recorder()

    def send(self, code: int, age_ms: float, /) -> None:
        assert self._outlet is not None, "the port must be opened first"
        # This comes first, since any time that passes from here on would be missing from the age.
        stamp_s = self._pylsl.local_clock() - age_ms / 1000
        # LSL keeps nothing for a recorder that comes later.
        if not self._outlet.have_consumers():
            raise self._no_recorder()
        self._outlet.push_sample([code], stamp_s)

    def close(self) -> None:
        if self._outlet is not None:
            time.sleep(LAST_DELIVERY_S)
            self._outlet = None

    def _no_recorder(self) -> MarkerError:
        text = (
            f"Nothing is recording the marker stream {self._name}. In the recorder, update the "
            "list of streams, select this one, and start recording."
        )
        if not self._reach.network:
            text += " A recorder on another computer needs lsl.network: true in rig.yaml."
        return MarkerError(text)


def marker_port(rig: Rig) -> MarkerPort | None:
    """Return the port that rig.yaml names, not yet opened, or None if the rig sends no markers."""
    match rig.markers.kind:
        case "serial":
            return SerialPort(rig.markers)
        case "parallel":
            return ParallelPort(rig.markers)
        case "lsl":
            return LslPort(rig.markers, rig.lsl)
    return None

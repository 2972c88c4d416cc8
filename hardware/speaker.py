"""Play tones on the system's default sound output. The window holds the session's `Speaker`."""

from gazebias.sessions.errors import GazebiasError
from gazebias.stimuli.tones import Tone

# sounddevice would choose "high", which can put a tone a tenth of a second behind its key press.
LATENCY = "low"


class Speaker:
    """A sound output that works. Creating one raises GazebiasError if there is none."""

    def __init__(self) -> None:
        try:
            import sounddevice

            self._rate_hz = sounddevice.query_devices(kind="output")["default_samplerate"]
            sounddevice.check_output_settings(samplerate=self._rate_hz, channels=1)
        # A missing PortAudio library and a missing device raise unrelated exceptions.
        except Exception as error:
            raise GazebiasError(
                f"No sound output works ({error}). Connect a loudspeaker, or set room.sound to "
                "false in rig.yaml to give feedback as a word on the screen."
            ) from None
        self._sounddevice = sounddevice

    def play(self, tone: Tone) -> float:
        """Start a tone without waiting for it, and return the ms until it will be heard."""
        try:
            self._sounddevice.play(tone.waveform(self._rate_hz), self._rate_hz, latency=LATENCY)
            return 1000 * float(self._sounddevice.get_stream().latency)
        except self._sounddevice.PortAudioError as error:
            raise GazebiasError(
                f"The tone could not be played ({error}). Check the loudspeaker."
            ) from None

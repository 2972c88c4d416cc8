"""Tones on the system's default sound output."""

from gazebias.sessions.errors import GazebiasError
from gazebias.stimuli.tones import Tone


class Speaker:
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

    def play(self, tone: Tone) -> None:
        try:
            self._sounddevice.play(tone.waveform(self._rate_hz), self._rate_hz)
        except self._sounddevice.PortAudioError as error:
            raise GazebiasError(
                f"The tone could not be played ({error}). Check the loudspeaker."
            ) from None

"""Measure a small ASC text."""

from gazebias.analysis.recording.measures import measure_recording
from gazebias.analysis.recording.trials import TrialOptions
from gazebias.sessions.settings.gaze import GazeSettings
from support.asc_text import block, look, read_text


def messages(*lines):
    """Each line is a time and a text."""
    return "".join(f"MSG\t{line}\n" for line in lines)


def trial(start_ms, *lines, name="1"):
    """500 ms: 200 ms at (100, 100), then 300 ms at (500, 100)."""
    turn_ms, end_ms = start_ms + 200, start_ms + 500
    gaze = look(start_ms, turn_ms, 100, 100) + look(turn_ms, end_ms, 500, 100)
    opening = messages(f"{start_ms - 10} TRIALID {name}") + block(start_ms, gaze, end_ms)
    return opening + messages(*lines, f"{end_ms + 10} TRIAL_RESULT 0")


def measured(folder, text, **options):
    recording = read_text(folder, text)
    return measure_recording(recording, GazeSettings(), TrialOptions(folder, **options))


def dwell_ms(measures):
    return measures.dwell.groupby("area")["dwell_ms"].sum().to_dict()

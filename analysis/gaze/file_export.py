"""Turn one EyeLink file into an output folder."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gazebias.analysis.gaze.sample_csv import write_samples_csv
from gazebias.hardware.recordings.read import read_recording
from gazebias.hardware.recordings.recording import Recording
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.gaze import GazeSettings


def export_recording(
    file: Path,
    out: Path,
    settings: GazeSettings,
    px_per_deg: float | None = None,
    progress: Progress = silent,
) -> tuple[Path, Recording]:
    """Write the report and the tables. Returns the report's path and what was read."""
    progress("Reading the file", 0, 1)
    # Arrow reads and writes samples without the interpreter, which meanwhile makes the report.
    with ThreadPoolExecutor(1) as background:
        reading = background.submit(read_recording, file)
        from gazebias.analysis.gaze.file_report import recording_sections
        from gazebias.analysis.report.write import write_report

        recording = reading.result()
        progress("Reading the file", 1, 1)
        samples_path = out / "tables" / "samples.csv"
        writing = background.submit(write_samples_csv, samples_path, recording.samples)
        sections = recording_sections(recording, settings, file.parent, px_per_deg)
        page = write_report(out, f"Gaze recording {file.name}", sections, progress=progress)
        writing.result()
    return page, recording

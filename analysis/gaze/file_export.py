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
    recording = read_recording(file)
    progress("Reading the file", 1, 1)
    with ThreadPoolExecutor(1) as background:
        # Arrow writes the samples without the interpreter, which meanwhile loads matplotlib.
        samples = background.submit(
            write_samples_csv, out / "tables" / "samples.csv", recording.samples
        )
        from gazebias.analysis.gaze.file_report import recording_sections
        from gazebias.analysis.report.write import write_report

        sections = recording_sections(recording, settings, file.parent, px_per_deg)
        page = write_report(out, f"Gaze recording {file.name}", sections, progress=progress)
        samples.result()
    return page, recording

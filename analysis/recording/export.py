"""Turn one EyeLink file into an output folder."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gazebias.analysis.recording.sample_csv import write_samples_csv
from gazebias.analysis.recording.sections import recording_sections
from gazebias.analysis.report.out_folder import OutFolder
from gazebias.analysis.report.write import write_report
from gazebias.hardware.recordings.read import read_recording
from gazebias.hardware.recordings.recording import Recording
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.gaze import GazeSettings

SAMPLES_FILE = "tables/samples.csv"


def export_recording(
    file: Path,
    out: Path,
    settings: GazeSettings,
    px_per_deg: float | None = None,
    progress: Progress = silent,
) -> tuple[Path, Recording]:
    """Write the report and the tables. Returns the report's path and what was read."""
    folder = OutFolder(out, "gaze")
    folder.check([file])
    progress("Reading the file", 0, 1)
    recording = read_recording(file)
    progress("Reading the file", 1, 1)
    progress("Measuring gaze", 0, 1)
    sections = recording_sections(recording, settings, file.parent, px_per_deg)
    progress("Measuring gaze", 1, 1)
    # Arrow writes the samples without the interpreter, which meanwhile draws the figures.
    with folder.replacing(sections, SAMPLES_FILE), ThreadPoolExecutor(1) as background:
        writing = background.submit(write_samples_csv, out / SAMPLES_FILE, recording.samples)
        page = write_report(out, f"Gaze recording {file.name}", sections, progress=progress)
        writing.result()
    return page, recording

"""Turn one EyeLink file into an output folder."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gazebias.analysis.recording.measures import Measures, measure_recording
from gazebias.analysis.recording.sample_csv import write_samples_csv
from gazebias.analysis.recording.sections import SAMPLES_FILE, recording_sections
from gazebias.analysis.recording.trials import AreaOptions
from gazebias.analysis.report.out_folder import OutFolder
from gazebias.analysis.report.write import write_report
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.gaze import GazeSettings


def export_recording(
    file: Path,
    out: Path,
    settings: GazeSettings,
    px_per_deg: float | None = None,
    progress: Progress = silent,
    *,
    encoding: str = "utf-8",
    area_folder: Path | None = None,
    whole_trial_areas: bool = False,
) -> tuple[Path, Measures]:
    """Write the report and the tables. Returns the report's path and what was measured."""
    if area_folder and not area_folder.is_dir():
        raise GazebiasError(f"{area_folder} is not a folder. Name the one with the .ias files.")
    folder = OutFolder(out, "gaze")
    folder.check([file])
    progress("Reading the file", 0, 1)
    recording = read_recording(file, encoding)
    progress("Reading the file", 1, 1)
    progress("Measuring gaze", 0, 1)
    areas = AreaOptions(file.parent, area_folder, whole_trial_areas)
    measures = measure_recording(recording, settings, areas, px_per_deg)
    sections = recording_sections(measures)
    progress("Measuring gaze", 1, 1)
    # Arrow writes the samples without the interpreter, which meanwhile draws the figures.
    with folder.replacing(sections, SAMPLES_FILE), ThreadPoolExecutor(1) as background:
        writing = background.submit(write_samples_csv, out / SAMPLES_FILE, measures.samples())
        page = write_report(out, f"Gaze recording {file.name}", sections, progress=progress)
        writing.result()
    return page, measures

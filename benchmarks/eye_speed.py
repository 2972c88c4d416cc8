"""What the fixations, first looks and pupil cost: beside MNE, and within `analyze`.

It takes about two minutes. One synthetic person does the paper's bandit, and the others are copies
under new IDs. Times are CPU seconds in one Python that has the modules loaded.
"""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import mne
import numpy as np
from large_study import copied_study, cpu_s
from rows import Row, beside, judged

from gazebias.analysis.bandit import section
from gazebias.analysis.bandit.measures import choice_dwell, first_look
from gazebias.analysis.pupil.cleaning import PupilSamples, clean, in_bins
from gazebias.analysis.pupil.position import BIN_MS
from gazebias.analysis.report.blocks import Section
from gazebias.analysis.study import review
from gazebias.analysis.study.analyze import analyze
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import create_study

HOUR_MS, BLINK_EVERY_MS, BLINK_MS = 3_600_000, 4000, 150
PEOPLE = 29


def least_cpu_s(job: Callable[[], object]) -> float:
    return min(cpu_s(job) for _ in range(2))


def cleaning(seed: int) -> Row:
    """Time all of our cleaning, and MNE's interpolation of known blinks with its 4 Hz filter."""
    rng = random_stream(seed, "hour")
    time_ms = np.arange(HOUR_MS, dtype=float)
    area = 1000 + 50 * np.sin(time_ms / 700) + rng.normal(0, 2, HOUR_MS)
    x_px, y_px = rng.uniform(200, 900, (2, HOUR_MS // 400)).repeat(400, axis=1)
    blinks_ms = np.arange(BLINK_EVERY_MS / 2, HOUR_MS, BLINK_EVERY_MS)
    in_blink = (time_ms - blinks_ms[0]) % BLINK_EVERY_MS < BLINK_MS
    area[in_blink] = x_px[in_blink] = y_px[in_blink] = np.nan
    samples = PupilSamples(time_ms, area, "area", x_px, y_px, 40)

    mne.set_log_level("ERROR")
    raw = mne.io.RawArray(np.nan_to_num(area)[None], mne.create_info(["pupil"], 1000, "pupil"))
    raw.info["chs"][0]["loc"][3] = -1  # This marks the left eye.
    channels = [["pupil"]] * len(blinks_ms)
    raw.set_annotations(
        mne.Annotations(blinks_ms / 1000, BLINK_MS / 1000, "BAD_blink", ch_names=channels)
    )

    def with_mne() -> None:
        cleaned = mne.preprocessing.eyetracking.interpolate_blinks(raw.copy(), buffer=(0.05, 0.2))
        cleaned.filter(None, 4, picks=[0])

    ours_s = least_cpu_s(lambda: clean(in_bins(samples, 0, HOUR_MS // BIN_MS)))
    theirs_s = least_cpu_s(with_mne)
    row = judged("an hour at 1000 Hz", "CPU s to clean", ours_s, ">= 5", theirs_s >= 5 * ours_s)
    return row | beside("MNE", theirs_s, theirs_s / ours_s)


@contextmanager
def with_dwell_alone() -> Iterator[None]:
    """Leave out the fixations, the first look, the choice phase and the pupil."""
    task = ANALYSED_TASKS["bandit"]
    added = (first_look, choice_dwell)
    measures = task.measures._replace(
        of_trial=[measure for measure in task.measures.of_trial if measure.derive not in added],
        tables={"looks": task.measures.tables["looks"]},
    )
    with (
        mock.patch.dict(ANALYSED_TASKS, bandit=task._replace(measures=measures)),
        mock.patch.object(section, "attention_part", return_value=Section("")),
        mock.patch.object(section, "deciding_part", return_value=Section("")),
    ):
        yield


def one_session(folder: Path, seed: int) -> Session:
    create_study(folder, Study(seed=seed))
    return run_visit(VisitRequest(folder, "1", "bandit", headless=True))


def added_time(base: Path, new: Session, old: Session) -> Iterator[Row]:
    """An old session costs more, as its journal lacks the first look and the choice dwell."""
    fit_models = section.model_findings
    findings, fitting_s = None, 0.0

    def fitted_once(*arguments: object) -> object:
        """Reuse the first fits. Nothing here changes them, and they would only add noise."""
        nonlocal findings, fitting_s
        if findings is None:
            start_s = time.process_time()
            findings = fit_models(*arguments)
            fitting_s = time.process_time() - start_s
        return findings

    def analysis_s(study: Path) -> float:
        # In one process, so that all of its CPU time is counted.
        with (
            mock.patch.object(review, "MAX_WORKERS", 1),
            mock.patch.object(section, "model_findings", fitted_once),
        ):
            return cpu_s(lambda: analyze([study], base / "report"))

    # This loads the modules, and compiles the models.
    analyze([new.folder], base / "warm")
    studies = {
        "stored now": copied_study(base / "new copies", [new], PEOPLE),
        "stored by 0.4.0": copied_study(base / "old copies", [old], PEOPLE),
    }
    with with_dwell_alone():
        plain_s = analysis_s(studies["stored by 0.4.0"])
    case = f"analyze {PEOPLE} sessions, dwell alone"
    yield {"case": case, "measure": "CPU s", "ours": plain_s}
    yield {"case": case, "measure": "of which fitting models", "ours": fitting_s}
    for name, study in studies.items():
        added_s = analysis_s(study) + fitting_s - plain_s
        row = judged(
            f"{PEOPLE} sessions {name}", "CPU s added", added_s, "< 1/3", added_s < plain_s / 3
        )
        yield row | beside("dwell alone", plain_s, added_s / plain_s)


def added_memory(session: Session) -> Row:
    """Set what a report keeps of each session against that session's samples."""
    samples_mb = sum(session.samples(trial).nbytes for trial in session.episodes("bandit")) / 1e6
    tracemalloc.start()
    reviewed = review.review_session(session.folder)
    kept_mb, peak_mb = (size / 1e6 for size in tracemalloc.get_traced_memory())
    tracemalloc.stop()
    row = judged(reviewed.label, "MB kept", kept_mb, "< 1/10", kept_mb < samples_mb / 10)
    return row | {"peak_mb": peak_mb} | beside("its samples", samples_mb, kept_mb / samples_mb)


def measure(seed: int) -> Iterator[Row]:
    yield cleaning(seed)
    with TemporaryDirectory() as name:
        base = Path(name)
        new = one_session(base / "new", seed)
        with with_dwell_alone():
            old = one_session(base / "old", seed)
        yield from added_time(base, new, old)
        yield added_memory(new)

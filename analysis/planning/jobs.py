"""Run the simulations of a power or recovery study in parallel, and continue after a stop.

A "job" is one simulated study, described by a few plain fields such as its number of participants
and its replicate. Each finished job is saved as a small JSON file, whose name is a digest of all
that the result depends on. Running the command again therefore skips what is done, and never
mistakes a job made with other settings for one of its own.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
from pydantic import BaseModel

from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import derive_seed
from gazebias.sessions.storage.files import plain, write_json

JOBS_FOLDER = "jobs"
CONNECT_S = 10

# What a job returns: anything that JSON can hold.
Result = dict[str, Any]
Job = Mapping[str, str | int | float]


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Inside this context, send jobs to the Dask scheduler at this address, if one is given."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise GazebiasError(
            '--cluster needs Dask. Install gazebias with its extra, as in pip install ".[cluster]".'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_S)
    except (OSError, ValueError) as error:
        raise GazebiasError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client, joblib.parallel_config(backend="dask"):
        versions = client.run(_installed_version)
        if set(versions.values()) != {_installed_version()}:
            raise GazebiasError(
                f"The cluster needs workers, each with gazebias {_installed_version()}, and has: "
                f"{', '.join(versions.values()) or 'none'}. Start them with "
                f"`dask worker {address}`."
            )
        yield


def _installed_version() -> str:
    return version("gazebias")


def run_jobs(
    work: Callable[..., Result],
    jobs: Sequence[Job],
    shared: Mapping[str, object],
    seed: int,
    out: Path | None,
    *,
    label: str,
    workers: int | None = None,
    progress: Progress = silent,
) -> list[Result]:
    """Call `work(seed=, **shared, **job)` for each job, and give its fields and result.

    `work` is a module-level function. Its arguments are settings, models or plain values, and it
    returns what JSON can hold (NaN comes back as None). A job's seed depends on `seed` and the
    job's own fields alone, so a larger study reuses a smaller one's jobs. Finished jobs are kept
    in out/jobs, named by all that they depend on. By default there is a worker for each core,
    or each of a cluster's.
    """
    recipe = [_installed_version(), f"{work.__module__}.{work.__qualname__}", shared, seed]
    # Both are by the job's place in `jobs`.
    paths: dict[int, Path] = {}
    results: dict[int, Result] = {}
    if out is not None:
        for index, job in enumerate(jobs):
            paths[index] = out / JOBS_FOLDER / f"{_digest([recipe, job])}.json"
            if kept := _read(paths[index]):
                results[index] = kept
    progress(label, len(results), len(jobs))

    calls = [
        joblib.delayed(_run)(index, work, derive_seed(seed, _digest(job)), shared, job)
        for index, job in enumerate(jobs)
        if index not in results
    ]
    worker_count = max(1, min(workers or joblib.effective_n_jobs(-1), len(calls)))
    # Without batches, a job is saved as soon as it ends.
    parallel = joblib.Parallel(worker_count, batch_size=1, return_as="generator_unordered")
    for index, result in parallel(calls):
        results[index] = result
        if index in paths:
            write_json(paths[index], result)
        progress(label, len(results), len(jobs))
    return [results[index] for index in range(len(jobs))]


def _run(
    index: int,
    work: Callable[..., Result],
    seed: int,
    shared: Mapping[str, object],
    job: Job,
) -> tuple[int, Result]:
    """Do one job in a worker. Its index comes back too, since jobs end in any order."""
    # Plain types make a fresh result equal to one that was read back.
    return index, plain({**job, **work(seed=seed, **shared, **job)})


def _digest(value: object) -> str:
    """Give a short name that differs whenever anything in the value does."""
    text = json.dumps(plain(value), sort_keys=True, default=_contents)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _contents(value: BaseModel | Model) -> object:
    """Tell JSON what identifies a group of settings, or a learning model."""
    return value.model_dump(mode="json") if isinstance(value, BaseModel) else value.content


def _read(path: Path) -> Result | None:
    """Read a finished job, or return None if it is absent or damaged and must be run again."""
    try:
        kept = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return kept if isinstance(kept, dict) else None

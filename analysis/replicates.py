"""Run the seeded jobs of a simulation study in parallel, and continue after an interruption."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
from pydantic import BaseModel

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import derive_seed
from gazebias.sessions.storage.files import plain, write_json

JOBS_FOLDER = "jobs"
CONNECT_S = 10

Result = dict[str, Any]


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Meanwhile, jobs run on the Dask cluster whose scheduler has this address, if there is one."""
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
        found = client.run(_installed_version)
        if not found or set(found.values()) != {_installed_version()}:
            raise GazebiasError(
                f"The cluster needs workers, each with gazebias {_installed_version()}, and has: "
                f"{', '.join(found.values()) or 'none'}. Start them with `dask worker {address}`."
            )
        yield


def _installed_version() -> str:
    return version("gazebias")


def run_jobs(
    work: Callable[..., Result],
    jobs: Sequence[Mapping[str, str | int | float]],
    shared: Mapping[str, Any],
    seed: int,
    out: Path | None,
    *,
    label: str,
    workers: int | None = None,
    progress: Progress = silent,
) -> list[Result]:
    """For each job in order, the job's own fields and those of `work(seed=, **shared, **job)`.

    `work` is a module-level function. Its arguments are settings, models or plain values, and it
    returns what JSON can hold (NaN comes back as None). A job's seed depends on `seed` and the
    job's own fields alone, so a larger study reuses a smaller one's jobs. Finished jobs are kept
    in out/jobs, named by all that they depend on. By default there is a worker for each core,
    or each of a cluster's.
    """
    name = f"{work.__module__}.{work.__qualname__}"
    recipe = [_installed_version(), name, shared, seed]
    paths = [out and out / JOBS_FOLDER / f"{_digest([recipe, job])}.json" for job in jobs]
    results = {index: kept for index, path in enumerate(paths) if (kept := _read(path))}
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
        if path := paths[index]:
            write_json(path, result)
        progress(label, len(results), len(jobs))
    return [results[index] for index in range(len(jobs))]


def _run(
    index: int,
    work: Callable[..., Result],
    seed: int,
    shared: Mapping[str, Any],
    job: Mapping[str, Any],
) -> tuple[int, Result]:
    # Plain types make a fresh result equal to one that was read back.
    return index, plain({**job, **work(seed=seed, **shared, **job)})


def _digest(value: Any) -> str:
    text = json.dumps(plain(value), sort_keys=True, default=_contents)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _contents(value: Any) -> Any:
    return value.model_dump(mode="json") if isinstance(value, BaseModel) else value.content


def _read(path: Path | None) -> Result | None:
    """A kept job, unless it is absent or damaged and must be run again."""
    if path is None:
        return None
    try:
        kept = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return kept if isinstance(kept, dict) else None

"""The main functions of `import gazebias as gb`, for scripts and notebooks.

They do no analysis of their own. They take arguments in the forms that people give them, such as a
path as text or one model's name where a list is meant, and hand them to the code behind the
commands. Heavy libraries are imported only by the function that needs them. The docstrings are the
manual's reference (docs/make_reference.py).
"""

import json
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from gazebias.analysis.contrasts.compared_by import AskedBy, ComparedBy, require_references
from gazebias.analysis.contrasts.factors import columns_to_compare
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.files import enclosing_study, load_settings
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.files import plain
from gazebias.sessions.tables import (
    analysed_rows,
    check_trials,
    task_of,
    with_participants,
)

if TYPE_CHECKING:
    from gazebias.analysis.modelling.fitting.fit import Fit
    from gazebias.analysis.study.dataset import Dataset, Selection

PathName = str | PathLike[str]
# A trial table as a file or a DataFrame, a session or a study, or several of those.
Data: TypeAlias = PathName | pd.DataFrame | Sequence[PathName | pd.DataFrame]
# Changes to the settings, as for --set: {"analysis.bandit.initial_value": 0.5}.
Changes = Mapping[str, Any] | None


def read_trials(paths: Data, task: str | None = None, **selection: Any) -> pd.DataFrame:
    """Read the analysed trials of a table, a session or a study, or of several.

    Practice trials, aborted trials and excluded people are left out, and whatever else `analyze`
    would note comes as a warning. `task` is needed where there are two. `selection` may give
    `source`, `protocols`, `columns`, `values` and `encoding`, like the options of `analyze`.
    """
    data, chosen_task = _gathered(paths, task, selection)
    for note in data.notes:
        warnings.warn(note, stacklevel=2)
    return analysed_rows(data.trials[chosen_task])


def read_fixations(paths: Data, task: str | None = None, **selection: Any) -> pd.DataFrame:
    """Read a row for each fixation in the analysed trials of a session or a study, or of several.

    Each has its phase, area, order, onset and duration, what was there, and the tracker's time.
    Onsets count from the change of the display that began the phase, and fixations are cut to
    their phase. The arguments, and what is left out, are as for `read_trials`.
    """
    return _read_gaze_table(paths, task, "fixations", selection)


def read_pupil(paths: Data, task: str | None = None, **selection: Any) -> pd.DataFrame:
    """Read the cleaned pupil epochs of a session or a study, with a row for every 10 ms.

    `time_ms` counts from the bandit's outcomes, or from the saccade task's first patches.
    `change_percent` is the diameter against its first 50 ms, corrected for the eye's position, and
    `uncorrected_percent` is without that correction. The arguments are as for `read_trials`. A
    warning counts the trials that have no usable epoch.
    """
    return _read_gaze_table(paths, task, "pupil", selection)


def fit(
    trials: Data,
    model: str | Model = "m6",
    *,
    by: AskedBy | None = None,
    reference: Mapping[str, object] | None = None,
    participants: pd.DataFrame | PathName | None = None,
    study: PathName | None = None,
    settings: Changes = None,
    seed: int | None = None,
) -> "Fit":
    """Fit one learning model to everyone in a bandit table, hierarchically.

    `by` is a column, a list of columns or a formula on which every parameter depends, or a dict of
    these for some parameters. By default it is whichever of group, condition and visit vary, and
    `by=[]` pools them. `reference`, as in {"group": "patient"}, names the level that comes first in
    a column's differences. `participants` adds columns about people. The settings are those of
    `study`, or else the defaults, with the changes in `settings`. An unreliable fit comes with a
    warning, and so does a column that nearly follows from another.
    """
    from gazebias.analysis.bandit.models import find_model
    from gazebias.analysis.contrasts.overlap import overlap_warnings, overlaps_among
    from gazebias.analysis.modelling.fitting.fit import fit_model

    find_model(model)  # A mistake in this argument should not have to wait for the data.
    study = study or _study_of(trials)
    trials = _bandit_trials(trials)
    if participants is not None:
        trials = with_participants(trials, participants)
    chosen = _settings(study, settings, seed)
    asked = columns_to_compare(trials) if by is None else by
    by = ComparedBy.parse(asked, trials.columns, _references(reference))
    if reference:
        require_references(reference, [by.factor(name, trials) for name in by])
    fitted = fit_model(trials, model, chosen.analysis.bandit, chosen.seed, by)
    for warning in overlap_warnings(
        overlaps_among(fitted.design.factors, fitted.design.choices.table)
    ):
        warnings.warn(warning, stacklevel=2)
    if not fitted.is_reliable:
        warnings.warn(f"Do not trust this fit: {', '.join(fitted.problems)}.", stacklevel=2)
    return fitted


def compare(*fits: "Fit | Iterable[Fit]") -> pd.DataFrame:
    """Rank fits of the same trials by leave-one-trial-out prediction, the best first.

    `difference_se` treats people as the independent units, and `difference_se_by_trial` trials.
    Fits whose models share a name are numbered in the order given, as in `m1 (2)`. Models that
    predict different things, such as choices with and without their times, are refused.
    """
    from gazebias.analysis.modelling.fitting.comparison import ranking
    from gazebias.analysis.modelling.fitting.fit import Fit

    given = _flattened(fits)
    if not given or not all(isinstance(fitted, Fit) for fitted in given):
        raise GazebiasError("`compare` takes fits, as in compare(fit_1, fit_2).")
    keys = ["participant", "visit", "trial", "choice", "forced"]
    if all(fitted.design.step.response.has_time for fitted in given):
        keys.append("rt_ms")
    keys += [name for name in given[0].design.step.columns if name in given[-1].design.step.columns]
    tables = [fitted.design.choices.table.reindex(columns=keys) for fitted in given]
    if not all(table.equals(tables[0]) for table in tables):
        raise GazebiasError("These fits are of different trials. Fit each model to the same table.")
    if unreliable := [fitted.model for fitted in given if not fitted.is_reliable]:
        warnings.warn(f"Do not trust the fit of {', '.join(unreliable)}.", stacklevel=2)
    return ranking(given)


def log_likelihood(trials: Data, model: str | Model, parameters: pd.DataFrame) -> pd.Series:
    """Return each participant's log likelihood under a model, at parameters that you give.

    `parameters` has the column `participant`, and one for each of the model's parameters. With
    response times it is a density per second. Nothing is fitted, and priors play no part.
    """
    from gazebias.analysis.bandit.choices import arrange
    from gazebias.analysis.bandit.models import find_model
    from gazebias.analysis.modelling.fitting.evaluation import person_log_likelihoods

    settings = _settings(_study_of(trials), None, None).analysis.bandit
    model = find_model(model, settings)
    return person_log_likelihoods(arrange(_bandit_trials(trials)), model, parameters)


def simulate(
    model: str | Model | None = None,
    participants: int = 29,
    *,
    trials: int | None = None,
    mean: Mapping[str, float] | None = None,
    scale: Mapping[str, float] | None = None,
    shifts: Mapping[str, Mapping[Any, Mapping[str, float]]] | None = None,
    study: PathName | None = None,
    settings: Changes = None,
    seed: int | None = None,
    with_truth: bool = False,
) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
    """Make the trial table of people who follow a model through a study's bandit task.

    `mean`, `scale` and `shifts` change the settings under synthetic.bandit, and `trials` the number
    of main trials. `with_truth` also returns a table of each person's parameters. Unless they are
    given, a built-in model has the paper's means, and your own the centres of its priors.
    """
    from gazebias.analysis.bandit.simulation.cohort import simulate_cohort
    from gazebias.analysis.bandit.simulation.population import Population

    changes = {f"synthetic.bandit.mean.{name}": value for name, value in (mean or {}).items()}
    changes |= {f"synthetic.bandit.scale.{name}": value for name, value in (scale or {}).items()}
    given = {"bandit.main_trials": trials, "synthetic.bandit.shifts": shifts}
    named = {key: value for key, value in given.items() if value is not None}
    chosen = _settings(study, {**(settings or {}), **changes, **named}, seed)
    if not (isinstance(participants, int) and participants > 0):
        raise GazebiasError(f"participants is how many to simulate, which {participants!r} is not.")
    population = Population.of(chosen.synthetic.bandit, chosen.analysis.bandit, model)
    table, truth = simulate_cohort(
        population, chosen, participants, random_stream(chosen.seed, "cohort")
    )
    return (table, truth) if with_truth else table


def analyze(
    paths: Data,
    out: PathName,
    *,
    models: str | Model | Iterable[str | Model] | None = None,
    by: AskedBy = (),
    reference: Mapping[str, object] | None = None,
    participants: pd.DataFrame | PathName | None = None,
    study: PathName | None = None,
    settings: Changes = None,
    seed: int | None = None,
    **selection: Any,
) -> Path:
    """Do what `gazebias analyze` does, and return the report's path.

    `paths` may also be a DataFrame of trials. `models` is a model, a name, names with commas
    between them, or a list. `by` and `reference` are as for `fit`, but `by` adds to the columns
    that are compared by default. `selection` is as for `read_trials`.
    """
    from gazebias.analysis.study import analyze as report

    selected = _selection(selection)
    chosen = _settings(study or _study_of(paths), settings, seed)
    if isinstance(models, str):
        models = models.split(",")
    if isinstance(participants, str | PathLike):
        participants = Path(participants)
    with _as_files(paths, selected) as files:
        return report.analyze(
            files,
            Path(out),
            chosen,
            selection=selected,
            models=None if models is None else _flattened([models]),
            by=_as_options(by),
            reference=_references(reference),
            participants=participants,
            tell=partial(warnings.warn, stacklevel=3),
        )


def _gathered(paths: Data, task: str | None, options: Mapping[str, Any]) -> "tuple[Dataset, Task]":
    """Read the data, and settle which of their tasks is meant."""
    from gazebias.analysis.study.dataset import gather

    selected = _selection(options)
    with _as_files(paths, selected) as files:
        data = gather(files, selected)
    matching = [name for name in data.trials if not task or name == task]
    if len(matching) != 1:
        choices = " or ".join(f'task="{name}"' for name in data.trials)
        raise GazebiasError(f"Say which of the tasks in these data to read: {choices}.")
    return data, matching[0]


def _read_gaze_table(
    paths: Data, task: str | None, name: str, options: Mapping[str, Any]
) -> pd.DataFrame:
    """Read one of a task's tables of gaze, and warn the caller's caller of what is left out."""
    from gazebias.analysis.study.gaze_tables import read_gaze_table

    data, chosen_task = _gathered(paths, task, options)
    table = read_gaze_table(data, chosen_task, name)
    for note in data.notes:
        warnings.warn(note, stacklevel=3)
    return table


def _as_options(by: AskedBy) -> list[str]:
    """Write `by` as the texts that would follow --by."""
    if isinstance(by, Mapping):
        return [f"{name} ~ {text}" for name, texts in by.items() for text in _flattened([texts])]
    return _flattened([by])


def _references(reference: Mapping[str, object] | None) -> Mapping[str, object]:
    if reference is not None and not isinstance(reference, Mapping):
        raise GazebiasError('Give `reference` as a dict, as in reference={"group": "patient"}.')
    return reference or {}


def _bandit_trials(data: Data) -> pd.DataFrame:
    """Return the checked, analysed trials that a learning model is given."""
    trials = data if isinstance(data, pd.DataFrame) else read_trials(data, "bandit")
    trials = analysed_rows(check_trials(trials))
    if task_of(trials) != "bandit":
        raise GazebiasError("A model takes bandit trials. For the saccade task use `analyze`.")
    return trials


def _flattened(arguments: Iterable[Any]) -> list[Any]:
    """Unpack each argument that is a list, a generator, or a dict such as `MODELS`."""
    items: list[Any] = []
    for argument in arguments:
        if isinstance(argument, Mapping):
            items += argument.values()
        elif isinstance(argument, Iterable) and not isinstance(argument, str | pd.DataFrame):
            items += argument
        else:
            items.append(argument)
    return items


def _selection(options: Mapping[str, Any]) -> "Selection":
    from gazebias.analysis.study.dataset import Selection

    known = [field.name for field in fields(Selection)]
    for name in options:
        if name not in known:
            raise GazebiasError(
                f"There is no argument {name!r}. The options for reading are {', '.join(known)}, "
                "and help() on this function shows its other arguments."
            )
    return Selection(**options)


def _sources(data: Data) -> list[Path | pd.DataFrame]:
    sources = [] if isinstance(data, Mapping) else _flattened([data])
    if not sources or not all(isinstance(s, str | PathLike | pd.DataFrame) for s in sources):
        raise GazebiasError(
            "Give the trials as a DataFrame, as the path of a table, a session or a study, or as a "
            "list of those. For a list of rows, write pd.DataFrame(rows)."
        )
    return [source if isinstance(source, pd.DataFrame) else Path(source) for source in sources]


def _study_of(data: Data) -> Path | None:
    """Find the study whose settings apply: the one that holds the first of the data."""
    first = _sources(data)[0]
    return enclosing_study(first) if isinstance(first, Path) else None


@contextmanager
def _as_files(data: Data, selection: "Selection") -> Iterator[list[Path]]:
    """Yield the data's paths. A DataFrame is saved for now, to be read like any other table."""
    with ExitStack() as cleanup:
        paths = []
        for number, source in enumerate(_sources(data), start=1):
            if isinstance(source, pd.DataFrame):
                # Checked here, a fault is named by its index and not by its row in a passing file.
                check_trials(source, "the DataFrame", selection.columns, selection.values)
                path = Path(cleanup.enter_context(TemporaryDirectory()), f"DataFrame {number}.csv")
                source.to_csv(path, index=False, encoding=selection.encoding)
                source = path
            paths.append(source)
        yield paths


def _settings(study: PathName | None, changes: Changes, seed: int | None) -> Study:
    """Load a study's settings, or else the defaults, and apply the changes.

    Without a study this package's own folder is searched, which holds none. The working folder is
    never used, as a script's results must not depend on where it is run.
    """
    overrides = [f"{key}={_as_typed(value)}" for key, value in (changes or {}).items()]
    folder = Path(__file__).parent if study is None else Path(study)
    return load_settings(folder, overrides, seed, required=study is not None)[0]


def _as_typed(value: object) -> str:
    """Write a value as it would be typed after --set."""
    return value if isinstance(value, str) else json.dumps(plain(value))

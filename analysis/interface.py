"""The functions that `import gazebias` offers. Each takes paths as text too."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gazebias.analysis.contrasts.factors import columns_to_compare
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.files import enclosing_study, load_settings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.files import plain
from gazebias.sessions.tables import (
    analysed_rows,
    check_trials,
    task_of,
    with_participants,
)

if TYPE_CHECKING:
    from gazebias.analysis.modelling.fitting.design import By
    from gazebias.analysis.modelling.fitting.fit import Fit

PathName = str | PathLike[str]
Paths = PathName | Sequence[PathName]
# Changes to the settings, as for --set: {"analysis.bandit.initial_value": 0.5}.
Changes = Mapping[str, Any] | None


def read_trials(paths: Paths, task: str | None = None, **selection: Any) -> pd.DataFrame:
    """The analysed trials of a table, a session or a study, or of several.

    Practice trials, aborted trials and excluded people are left out, and whatever else `analyze`
    would note comes as a warning. `task` is needed where there are two. `selection` may give
    `source`, `protocols`, `columns`, `values` and `encoding`, like the options of `analyze`.
    """
    from gazebias.analysis.study.dataset import Selection, gather

    data = gather(_paths(paths), Selection(**selection))
    if task not in data.trials and (task or len(data.trials) != 1):
        found = " or ".join(f'task="{name}"' for name in data.trials)
        raise GazebiasError(f"Say which of the tasks in these data to read: {found}.")
    for note in data.notes:
        warnings.warn(note, stacklevel=2)
    return analysed_rows(data.trials[task or next(iter(data.trials))])


def fit(
    trials: pd.DataFrame | Paths,
    model: str | Model = "m6",
    *,
    by: "By" = None,
    participants: pd.DataFrame | PathName | None = None,
    study: PathName | None = None,
    settings: Changes = None,
    seed: int | None = None,
) -> "Fit":
    """Fit one learning model to everyone in a bandit table, hierarchically.

    `by` is a column, a list of columns or a formula on which every parameter depends, or a dict of
    these for some parameters. By default it is whichever of group, condition and visit vary, and
    `by=[]` pools them. `participants` adds columns about people. The settings are those of `study`,
    or else the defaults, with the changes in `settings`. An unreliable fit comes with a warning.
    """
    from gazebias.analysis.modelling.fitting.fit import fit_model

    if not isinstance(trials, pd.DataFrame):
        study, trials = study or enclosing_study(_paths(trials)[0]), read_trials(trials, "bandit")
    trials = analysed_rows(check_trials(trials))
    if task_of(trials) != "bandit":
        raise GazebiasError("`fit` takes bandit trials. For the saccade task use `analyze`.")
    if participants is not None:
        trials = with_participants(trials, participants)
    chosen = _settings(study, settings, seed)
    by = columns_to_compare(trials) if by is None else by
    found = fit_model(trials, model, chosen.analysis.bandit, chosen.seed, by)
    if not found.is_reliable:
        warnings.warn(f"Do not trust this fit: {', '.join(found.problems)}.", stacklevel=2)
    return found


def compare(*fits: "Fit | Iterable[Fit]") -> pd.DataFrame:
    """Rank fits of the same trials by leave-one-trial-out prediction, the best first.

    `difference_se` treats people as the independent units, and `difference_se_by_trial` trials.
    """
    from gazebias.analysis.modelling.fitting.comparison import ranking
    from gazebias.analysis.modelling.fitting.fit import Fit

    every = [each for given in fits for each in ([given] if isinstance(given, Fit) else given)]
    if not every or not all(isinstance(each, Fit) for each in every):
        raise GazebiasError("`compare` takes fits, as in compare(fit_1, fit_2).")
    keys = ["participant", "visit", "trial", "choice", "forced"]
    if not all(
        each.design.choices.table[keys].equals(every[0].design.choices.table[keys])
        for each in every
    ):
        raise GazebiasError("These fits are of different trials. Fit each model to the same table.")
    if poor := [each.model for each in every if not each.is_reliable]:
        warnings.warn(f"Do not trust the fit of {', '.join(poor)}.", stacklevel=2)
    return ranking(every)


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
) -> Any:
    """The trial table of people who follow a model through a study's bandit task.

    `mean`, `scale` and `shifts` change the settings under synthetic.bandit, and `trials` the number
    of main trials. `with_truth` also returns a table of each person's parameters.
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
    paths: Paths,
    out: PathName,
    *,
    models: Sequence[str | Model] | None = None,
    by: str | Sequence[str] = (),
    participants: pd.DataFrame | PathName | None = None,
    study: PathName | None = None,
    settings: Changes = None,
    seed: int | None = None,
    **selection: Any,
) -> Path:
    """Do what `gazebias analyze` does, and return the report's path."""
    from gazebias.analysis.study import analyze as report
    from gazebias.analysis.study.dataset import Selection

    inputs = _paths(paths)
    chosen = _settings(study or enclosing_study(inputs[0]), settings, seed)
    return report.analyze(
        inputs,
        Path(out),
        chosen,
        selection=Selection(**selection),
        models=models,
        by=[by] if isinstance(by, str) else by,
        participants=Path(participants)
        if isinstance(participants, str | PathLike)
        else participants,
        tell=partial(warnings.warn, stacklevel=3),
    )


def _paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else [Path(each) for each in paths]


def _settings(study: PathName | None, changes: Changes, seed: int | None) -> Study:
    """Without a study, the defaults: a script's results must not depend on where it is run."""
    overrides = [f"{key}={_as_typed(value)}" for key, value in (changes or {}).items()]
    folder = Path(__file__).parent if study is None else Path(study)
    return load_settings(folder, overrides, seed, required=study is not None)[0]


def _as_typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(plain(value))

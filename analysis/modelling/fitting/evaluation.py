"""The log likelihood of a model at given parameters, with no fitting. This is `gb.log_likelihood`.

It serves to check a model against published fits, or to hand it to an optimiser. The model is run
in NumPy, in double precision, so nothing is compiled.
"""

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import Choices, Floats
from gazebias.analysis.modelling.fitting.design import Design, make_design
from gazebias.analysis.modelling.fitting.faults import refusal
from gazebias.analysis.modelling.fitting.likelihood import OBSERVED_RESPONSE, observations
from gazebias.analysis.modelling.fitting.posterior import plain_run
from gazebias.analysis.modelling.fitting.soundness import with_what_it_reads
from gazebias.analysis.modelling.language.expression import as_expression
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.errors import GazebiasError


def person_log_likelihoods(choices: Choices, model: Model, parameters: pd.DataFrame) -> pd.Series:
    """Sum each person's trials. It is minus infinity if one of their responses is impossible."""
    design = make_design(model, with_what_it_reads(model, choices))
    # There is one draw, as (draw, row, person).
    people = _numbers_by_person(design, parameters)[None]
    is_possible = as_expression(design.step.response.is_possible(OBSERVED_RESPONSE))
    response, *_ = observations(design.step)
    totals = np.zeros((len(choices.people), 1))
    with np.errstate(all="ignore"):
        for trial, learners in enumerate(plain_run(design, people)):
            of_trial = learners.compute(design.log_likelihood)
            totals += np.where(design.is_counted[trial, :, None], of_trial, 0)
            has_response = design.choices.facts[response.counts][trial, :, None] > 0
            totals[has_response & (learners.compute(is_possible) == 0)] -= np.inf
    if np.isnan(totals).any():
        raise refusal(design, people, "The likelihood is not a number")
    return pd.Series(totals[:, 0], choices.people, name="log_likelihood")


def _numbers_by_person(design: Design, parameters: pd.DataFrame) -> Floats:
    """Return the user's parameters as (parameter, person), in the order of the design."""
    model, people = design.model, design.choices.people
    for name, prior in model.parameters.items():
        if prior.per_symbol:
            raise GazebiasError(
                f"{model.name} has the parameter {name!r} for each symbol, which a table with a "
                "row for each person cannot give. Use a model without it."
            )
    wanted = ["participant", *model.parameters]
    given = parameters.columns if isinstance(parameters, pd.DataFrame) else []
    if missing := [name for name in wanted if name not in given]:
        raise GazebiasError(
            f"`parameters` must be a DataFrame with the columns {', '.join(wanted)}. It lacks "
            f"{', '.join(missing)}."
        )
    ids = parameters["participant"].map(_id_text)
    if ids.duplicated().any():
        raise GazebiasError(
            f"`parameters` has several rows for participant {ids[ids.duplicated()].iloc[0]}. "
            "Keep one row for each person."
        )
    table = parameters[list(model.parameters)].set_axis(ids).reindex(people)
    numbers = table.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(lacking := people[~np.isfinite(numbers).all(axis=1)]):
        raise GazebiasError(
            f"`parameters` does not have a number for every parameter of participant {lacking[0]}. "
            "Add their row, or leave their trials out. Read IDs such as 007 with dtype=str."
        )
    return numbers.T


def _id_text(participant: object) -> str:
    """Write an ID as the trial table has it. pandas may have read 1 as 1.0."""
    if isinstance(participant, float) and participant.is_integer():
        return str(int(participant))
    return str(participant)

"""Other labs' saccade tables, with any number of saccades, a prior cue and ratings."""

import numpy as np
import pandas as pd
import pytest

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.columns import patch_columns, saccades_in
from gazebias.sessions.settings.study import Study
from gazebias.sessions.tables import (
    analysed_rows,
    check_trials,
    pool_trials,
    read_trials,
    reading_notes,
    unused_columns,
    with_settings,
)

TRIALS = 400


def table(saccades=3, participant="a", match_rate=0.7, cues_right=None):
    rng = np.random.default_rng(saccades)
    category = rng.choice([-1, 1], TRIALS)

    def matching(chance):
        return np.where(rng.random(TRIALS) < chance, category, -category)

    columns = {name: matching(match_rate) for name in ("choice", *patch_columns(saccades))}
    if cues_right is not None:
        columns |= {"prior": matching(cues_right), "prior_validity": 0.8}
    return pd.DataFrame(
        {"participant": participant, "trial": range(TRIALS), "category": category} | columns
    )


@pytest.mark.parametrize("saccades", [1, 2, 3, 4, 5])
def test_the_number_of_saccades_is_read_from_the_patches(saccades, tmp_path):
    cut_from_a_wider_one = table(saccades).reindex(columns=table(5).columns)
    cut_from_a_wider_one.to_csv(tmp_path / "trials.csv", index=False)
    for trials in (check_trials(table(saccades)), read_trials(tmp_path / "trials.csv")):
        assert saccades_in(analysed_rows(trials)) == saccades
        assert unused_columns(with_settings(trials, Study())[0]) == []
    with pytest.raises(GazebiasError, match="where 70% were assumed"):
        with_settings(check_trials(table(saccades, match_rate=0.9)), Study())


@pytest.mark.parametrize("column", ["fovea_3", "fovea_5", "skipped_2", "skipped_4"])
def test_a_lacking_patch_is_not_taken_for_a_shorter_trial(column):
    with pytest.raises(GazebiasError, match=f"with 4 saccades .* needs the column {column}"):
        check_trials(table(4).drop(columns=column))
    with pytest.raises(GazebiasError, match=f"{column} has no value"):
        check_trials(table(4).assign(**{column: np.nan}))


def test_different_numbers_of_saccades_are_not_pooled():
    tables = {"short.csv": table(2), "long.csv": table(3, "b")}
    with pytest.raises(GazebiasError, match=r"short\.csv: fovea_4 .* analysed apart"):
        pool_trials({name: check_trials(rows) for name, rows in tables.items()})
    with pytest.raises(GazebiasError, match="analysed apart"):
        check_trials(pd.concat(tables.values(), ignore_index=True))


def test_cued_and_uncued_trials_may_be_mixed():
    trials = table(cues_right=0.8)
    trials.loc[::2, ["prior", "prior_validity"]] = np.nan
    checked = check_trials(trials)
    assert checked["prior"].notna().sum() == TRIALS / 2
    assert reading_notes(checked) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda trials: trials.drop(columns="prior_validity"), "prior_validity has no value"),
        (lambda trials: trials.assign(prior_validity=80), "0.5 or more, and below 1"),
        (lambda trials: trials.assign(prior=trials.prior.clip(0)), r"\+1 \(clockwise\) or -1"),
        (lambda trials: trials.assign(prior=-trials.prior), "Code prior as category is"),
    ],
)
def test_a_cue_that_cannot_be_what_it_claims_is_refused(change, cause):
    with pytest.raises(GazebiasError, match=cause):
        check_trials(change(table(cues_right=0.8)))


def test_a_misstated_validity_is_noted():
    (note,) = reading_notes(check_trials(table(cues_right=0.5)))
    assert "where prior_validity is 0.8" in note


def test_ratings_in_words_and_a_validity_without_cues_are_named_as_unused():
    assert unused_columns(check_trials(table().assign(confidence=3))) == []
    odd = check_trials(table().assign(confidence="high", prior_validity=0.8))
    assert unused_columns(odd) == ["confidence", "prior_validity"]

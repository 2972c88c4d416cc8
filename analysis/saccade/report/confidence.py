"""The report's part "Confidence": whether people's ratings say anything about their answers.

Both measures are areas under an ROC curve: the chance that a trial of one kind is rated above a
trial of the other, with a tie counting as a half. They use only the order of a person's ratings,
so any scale will do if higher means surer. The verdict does not rest on ratings.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from gazebias.analysis.by_level import levels_of, strata_of, subsets_of
from gazebias.analysis.report.blocks import Heading, Paragraph, Section, Table
from gazebias.analysis.report.levels import COLUMN_WORDS, MeasureWords, tests_part
from gazebias.analysis.saccade.behaviour.weights import answer_log_odds
from gazebias.analysis.saccade.report.latencies import categories_among
from gazebias.analysis.saccade.verdict.judgement import JudgedPerson

TITLE = "Confidence"
MEASURES = {
    "right_over_wrong": MeasureWords(
        "A right answer was rated above a wrong one with a chance of {}", "share", 0.5
    ),
    "strong_over_weak": MeasureWords(
        "An answer with more than the median evidence for it, by the person's choice weights, was "
        "rated above one with less with a chance of {}",
        "share",
        0.5,
    ),
}
CONFIDENCE_DESCRIPTIONS = {
    "saccade_confidence*": COLUMN_WORDS
    | {
        "rated": "Completed main trials with a rating",
        "mean_rating": "The mean rating, on the study's own scale",
        "right_over_wrong": "The chance that a right answer is rated above a wrong one",
        "strong_over_weak": "The same for answers with more and less than the median evidence",
    }
}


def confidence_part(members: Sequence[JudgedPerson], by: Sequence[str] = ()) -> Section:
    """Build the part from the people whose belief is known, split by the categories among `by`.

    It is empty without numeric ratings.
    """
    part = Section(TITLE)
    raters = [person for person in members if _has_ratings(person.trials)]
    if not raters:
        return part
    trials = pd.concat([person.trials for person in raters], ignore_index=True)
    categories = categories_among(by, trials)
    people = pd.concat([_measures(person, categories) for person in raters], ignore_index=True)
    subsets = subsets_of(people, levels_of(trials, categories))
    tests = tests_part("saccade_confidence_tests", TITLE, subsets, MEASURES)
    text = (
        f"These are {people['rated'].sum():,} rated answers, where a higher rating is taken to be "
        "surer. A tie counts as a half, so ratings that say nothing score 50%."
    )
    part.blocks += [
        Heading(TITLE, folded=True),
        Paragraph(text),
        *tests.blocks,
        Table("saccade_confidence_people", "Each person's ratings", people),
    ]
    part.results = {"confidence": tests.results}
    return part


def _has_ratings(trials: pd.DataFrame) -> bool:
    ratings = trials.get("confidence")
    return ratings is not None and pd.api.types.is_numeric_dtype(ratings) and ratings.notna().any()


def _measures(person: JudgedPerson, by: Sequence[str]) -> pd.DataFrame:
    """Take the MEASURES in each of a person's strata among the columns `by`."""
    trials = person.trials
    answers = pd.DataFrame(
        {
            "stratum": strata_of(trials, by),
            "rating": trials["confidence"].astype(float),
            "is_right": trials["choice"] == trials["category"],
            "evidence": trials["choice"] * answer_log_odds(trials, person.weights.by_term),
        }
    ).dropna(subset="rating")
    return pd.DataFrame(
        {
            "participant": person.name,
            "stratum": stratum,
            "rated": len(rows),
            "mean_rating": rows["rating"].mean(),
            "right_over_wrong": _rated_above(rows["rating"], rows["is_right"]),
            "strong_over_weak": _rated_above(
                rows["rating"], rows["evidence"] > rows["evidence"].median()
            ),
        }
        for stratum, rows in answers.groupby("stratum")
    )


def _rated_above(ratings: pd.Series, is_first_kind: pd.Series) -> float:
    """Give the chance that a rating of the first kind exceeds another, or NaN without both."""
    first, others = ratings[is_first_kind], ratings[~is_first_kind]
    if first.empty or others.empty:
        return np.nan
    return float(stats.mannwhitneyu(first, others).statistic / (len(first) * len(others)))

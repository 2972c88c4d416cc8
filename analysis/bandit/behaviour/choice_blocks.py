"""The report's parts on who was analysed and how well they chose.

`inclusion` and `performance` compute the results. This module turns them into paragraphs, figures,
tables and entries of results.json. Each part is a `Section`, which the bandit's section.py joins.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.behaviour.figures import learning_curve_figure
from gazebias.analysis.bandit.behaviour.inclusion import FAILED, FIXED_SIDES, PASSED, UNTESTED
from gazebias.analysis.bandit.behaviour.performance import (
    MEASURES,
    learning_curves,
    performance,
    varying_levels,
)
from gazebias.analysis.bandit.behaviour.summary import Bootstrap, by_name, headline_results
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.report.blocks import Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted, file_word, listed
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.bandit.outcomes import chosen_first, has_graded_outcomes, scaled_rewards

# By measure: its group "mean", "se" and "participants".
Rates = dict[str, dict[str, float]]


def performance_part(trials: pd.DataFrame, bootstrap: Bootstrap, by: Sequence[str] = ()) -> Section:
    """Report how the included people chose.

    Group, condition and each of the columns `by` also get a table of their levels, if they vary.
    """
    columns = varying_levels(trials, by)
    people = performance(trials)
    measures = [*MEASURES, *people.filter(like="confidence")]
    rates = by_name(bootstrap.summarise(people, measures), "measure")
    counts = {name: int(people[name].sum()) for name in ("choices", "forced", "missed")}
    is_graded = has_graded_outcomes(trials)
    headline = _performance_headline(trials, counts, rates, is_graded)

    part = Section("Choices", headlines=[headline])
    text = " ".join([headline, *_performance_notes(counts, rates)])
    part.blocks = [Heading(part.title), Paragraph(text)]
    if columns:
        text = f"These results pool all levels of {listed(columns)}. Each level follows them."
        part.blocks.append(Paragraph(text, is_caution=True))
    if rates.keys() & MEASURES:
        curves = learning_curves(trials)
        summary = bootstrap.summarise(curves, MEASURES, ["trial"])
        part.blocks.append(learning_curve_figure(curves, summary, is_graded=is_graded))
    part.blocks.append(
        Table("bandit_performance", "Each person's performance", people, shown=False)
    )
    levels = {}
    for number, column in enumerate(columns, start=1):
        summary = bootstrap.summarise(performance(trials, [column]), measures, [column])
        name = f"bandit_performance_by_{file_word(column, number)}"
        part.blocks.append(Table(name, f"Choices by {column}", summary))
        levels[column] = {
            level: by_name(rows, "measure") for level, rows in summary.groupby(column)
        }
    part.results = {"performance": {**rates, **counts}, "graded_outcomes": is_graded}
    if levels:
        part.results["performance"]["by"] = levels
    if not is_graded:
        part.results["outcome_shares"] = _outcome_shares(trials)
    return part


def _performance_headline(
    trials: pd.DataFrame, counts: dict[str, int], rates: Rates, is_graded: bool
) -> str:
    """Say how many people chose how well, by whichever measures the table allows."""
    who = counted(trials["participant"].nunique(), "participant")
    choices = counted(counts["choices"], "free choice" if counts["forced"] else "choice")
    deeds = []
    if "better_option" in rates:
        deeds.append(f"chose the better symbol in {_percent(rates['better_option'])}")
    if "reward" in rates and not is_graded:
        has_losses = (trials[["left_reward", "right_reward"]] < 0).any(axis=None)
        deed = "got the better outcome" if has_losses else "earned a reward"
        deeds.append(f"{deed} in {_percent(rates['reward'])}")
    if deeds:
        headline = f"{who} ({choices}) {' and '.join(deeds)} of trials."
    else:
        headline = f"{who} made {choices}."
    if "reward" in rates and is_graded:
        headline += (
            f" Their mean outcome lay {_percent(rates['reward'])} of the way from its condition's "
            "lowest to its highest."
        )
    return headline


def _performance_notes(counts: dict[str, int], rates: Rates) -> list[str]:
    """Write the sentences that follow the headline: on confidence, and on what was left out."""
    notes = []
    if "better_option" not in rates:
        notes.append(
            "No better symbol can be named: left_p and right_p are absent or equal, and so are "
            "left_mean and right_mean."
        )
    if "confidence" in rates:
        notes.append(f"Mean confidence was {rates['confidence']['mean']:.3g}.")
    if {"confidence_better", "confidence_worse"} <= rates.keys():
        notes.append(
            f"It was {rates['confidence_better']['mean']:.3g} in choices of the better symbol, "
            f"and {rates['confidence_worse']['mean']:.3g} in those of the worse."
        )
    if counts["forced"]:
        notes.append(f"Not counted as choices: {counted(counts['forced'], 'forced trial')}.")
    if counts["missed"]:
        notes.append(f"Left out for having no choice: {counted(counts['missed'], 'trial')}.")
    return notes


def inclusion_part(
    everyone: pd.DataFrame,
    log: pd.DataFrame,
    settings: BanditAnalysisSettings,
    feedback_ms: float,
    bootstrap: Bootstrap,
) -> Section:
    """Report the inclusion `log` of `everyone`, and how the exclusions change the results."""
    part = Section("Who was analysed")
    note = _inclusion_note(log, settings)
    rule = (
        "The paper's rule: the difference in true reward rates must predict a person's free "
        f"choices better than an intercept alone (likelihood ratio, "
        f"p < {settings.inclusion_alpha:g}). The effect must also favour the better symbol."
    )
    if log["reason"].str.endswith(FIXED_SIDES).any():
        rule += (
            " Where the table has the better symbol nearly always on one side, an intercept would "
            "explain learning away, so the comparison there is with guessing."
        )
    was_tested = bool((log["result"] != UNTESTED).any())
    part.blocks = [
        Heading(part.title, folded=True),
        Paragraph(rule),
        note,
        Table("bandit_inclusion", "Every inclusion decision", log, shown=was_tested),
    ]
    # The summary names those who were left out, but not those who stayed in despite failing.
    if (log["included"] & (log["result"] == FAILED)).any():
        part.headlines = [note.text]
    part.results = {
        "inclusion": log.set_index("participant").to_dict("index"),
        "excluded": log.loc[~log["included"], "participant"].tolist(),
    }

    kept = log.loc[(log["result"] != FAILED) & (log["choices"] > 0), "participant"]
    if len(kept) and (log["result"] == FAILED).any():
        samples = {
            "with_exclusions": everyone[everyone["participant"].isin(kept)],
            "without_exclusions": everyone,
        }
        tables = {
            name: headline_results(rows, feedback_ms, bootstrap) for name, rows in samples.items()
        }
        both = pd.concat(tables, names=["sample"]).reset_index("sample")
        title = "Results with and without exclusions"
        part.blocks.append(Table("bandit_exclusion_effect", title, both.sort_values("measure")))
        part.results |= {name: by_name(table, "measure") for name, table in tables.items()}
    return part


def _inclusion_note(log: pd.DataFrame, settings: BanditAnalysisSettings) -> Paragraph:
    """Say in a few sentences what the inclusion test did."""
    choosers = log[log["choices"] > 0]
    results = Counter(choosers["result"])
    passed, failed, untested = results[PASSED], results[FAILED], results[UNTESTED]
    of_all = f"of {counted(len(choosers), 'participant')}"
    if untested == len(choosers):
        text = (
            "The inclusion test could not run, because it needs true reward rates (left_p and "
            "right_p) or means (left_mean and right_mean) that differ, and outcomes to learn them "
            "from. Nobody was excluded by it."
        )
    elif not failed:
        text = f"{passed} {of_all} passed the inclusion test, and it excluded nobody."
    elif not settings.exclude_non_learners:
        text = f"{failed} {of_all} failed the inclusion test, but exclude_non_learners is off."
    elif failed == len(choosers):
        text = (
            "Nobody passed the inclusion test, so these data do not show that the task was "
            "learned. They are analysed all the same; read the results with that in mind."
        )
    else:
        text = f"The inclusion test excluded {failed} {of_all}."
    if 0 < untested < len(choosers):
        text += f" It could not run for {untested}, who stayed in."
    if without_choices := len(log) - len(choosers):
        text += f" Left out for making no free choice: {counted(without_choices, 'participant')}."
    return Paragraph(text, is_caution=bool(failed or without_choices))


def _outcome_shares(trials: pd.DataFrame) -> dict[str, float]:
    """Return each cell's share of the outcomes shown, averaged over people.

    A cell is chosen or not, and rewarded or not. The shares weight the agents' average rate.
    """
    rewards = chosen_first(scaled_rewards(trials), trials)
    chosen_reward, unchosen_reward = np.where(trials[["choice"]].notna(), rewards, np.nan).T
    is_in_cell = {
        cell: (chosen_reward if is_chosen else unchosen_reward) == is_rewarded
        for cell, (is_chosen, is_rewarded) in CELLS.items()
    }
    counts = pd.DataFrame(is_in_cell).groupby(trials["participant"].to_numpy()).sum()
    return counts.div(counts.sum(axis=1), axis=0).mean().to_dict()


def _percent(rate: dict[str, float]) -> str:
    """Write a group's share as a percentage, with its standard error if it has one."""
    if pd.isna(rate["se"]):
        return f"{rate['mean']:.1%}"
    return f"{rate['mean']:.1%} (SE {rate['se']:.1%})"

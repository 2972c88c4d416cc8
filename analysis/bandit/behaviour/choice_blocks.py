"""The report's parts on who was analysed and how well they chose."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.behaviour.figures import learning_curve_figure
from gazebias.analysis.bandit.behaviour.inclusion import FAILED, PASSED, UNTESTED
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
from gazebias.sessions.tables import chosen_first, scaled_rewards


def performance_part(trials: pd.DataFrame, bootstrap: Bootstrap, by: Sequence[str] = ()) -> Section:
    """`by` adds categories to `group` and `condition`, for a table of each."""
    columns = varying_levels(trials, by)
    people = performance(trials)
    measures = [*MEASURES, *people.filter(like="confidence")]
    rates = by_name(bootstrap.summarise(people, measures), "measure")
    counts = {name: int(people[name].sum()) for name in ("choices", "forced", "missed")}
    has_losses = bool((trials[["left_reward", "right_reward"]] < 0).any(axis=None))
    notes = _performance_notes(len(people), counts, rates, has_losses)

    part = Section("Choices", headlines=notes[:1])
    part.blocks = [Heading(part.title), Paragraph(" ".join(notes))]
    if columns:
        text = f"These results pool all levels of {listed(columns)}. Each level follows them."
        part.blocks.append(Paragraph(text, is_caution=True))
    if rates.keys() & MEASURES:
        curves = learning_curves(trials)
        summary = bootstrap.summarise(curves, MEASURES, ["trial"])
        part.blocks.append(learning_curve_figure(curves, summary))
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
    part.results = {
        "performance": {**rates, **counts, **({"by": levels} if levels else {})},
        "outcome_shares": _outcome_shares(trials),
    }
    return part


def _performance_notes(
    people: int, counts: dict[str, int], rates: dict[str, dict[str, float]], has_losses: bool
) -> list[str]:
    choices = counted(counts["choices"], "free choice" if counts["forced"] else "choice")
    deeds = {
        "better_option": "chose the better symbol",
        "reward": "got the better outcome" if has_losses else "earned a reward",
    }
    done = [f"{deed} in {_percent(rates[name])}" for name, deed in deeds.items() if name in rates]
    who = counted(people, "participant")
    notes = [
        f"{who} ({choices}) {' and '.join(done)} of trials." if done else f"{who} made {choices}."
    ]
    if "better_option" not in rates:
        notes.append("No better symbol can be named: left_p and right_p are absent or equal.")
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
    part = Section("Who was analysed")
    note = _inclusion_note(log, settings)
    rule = (
        "The paper's rule: the difference in true reward rates must predict a person's free "
        f"choices better than an intercept alone (likelihood ratio, "
        f"p < {settings.inclusion_alpha:g}). The effect must also favour the better symbol."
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
    choosers = log[log["choices"] > 0]
    passed, failed, untested = (
        int((choosers["result"] == result).sum()) for result in (PASSED, FAILED, UNTESTED)
    )
    of_all = f"of {counted(len(choosers), 'participant')}"
    if untested == len(choosers):
        text = (
            "The inclusion test could not run, because it needs true reward rates (left_p and "
            "right_p) that vary, and outcomes to learn them from. Nobody was excluded by it."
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
    if silent := len(log) - len(choosers):
        text += f" Left out for making no free choice: {counted(silent, 'participant')}."
    return Paragraph(text, is_caution=bool(failed or silent))


def _outcome_shares(trials: pd.DataFrame) -> dict[str, float]:
    """Each kind's share of the outcomes shown, which weights the agents' average learning rate."""
    outcomes = chosen_first(scaled_rewards(trials), trials)
    outcomes = np.where(trials[["choice"]].notna(), outcomes, np.nan)
    kinds = {cell: outcomes[:, int(not chosen)] == paid for cell, (chosen, paid) in CELLS.items()}
    counts = pd.DataFrame(kinds).groupby(trials["participant"].to_numpy()).sum()
    return counts.div(counts.sum(axis=1), axis=0).mean().to_dict()


def _percent(rate: dict[str, float]) -> str:
    return f"{rate['mean']:.1%}" + ("" if pd.isna(rate["se"]) else f" (SE {rate['se']:.1%})")
